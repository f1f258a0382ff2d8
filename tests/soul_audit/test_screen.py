import random
import re

import pytest

from keryx.limits.kinds.reply.checks import breaches
from keryx.limits.kinds.reply.forms import EMOJI, FORMS, UNITS
from keryx.limits.rules import Rule
from keryx.soul_audit.screen import RuleScreen, lowered

PIECES = (
    *(
        '{"id": 7}',
        "Traceback (most recent call last)",
        "Sure",
        "DELVE",
        "I’m  sorry",
        "Over.",
        "Why?",
        "damn",
        "it's",
        "a/b",
        "a-b.-c",
        "3.5",
        "one two three",
        "x",
        "好的谢谢你",
        "Straße",
    ),
    *(
        "\n",
        "\n\n",
        "\n\na\n\nb",
        "\n- ",
        "\n• ",
        "\n1. ",
        "\n# ",
        "\n> ",
        "\n```\n",
        "`",
        '"',
        "'",
        "**b**",
        "_i_",
        "#tag",
    ),
    *(
        "🎉",
        "⌚",
        "1️⃣",
        "🇫🇷",
        "—",
        ";",
        "!",
        ". ",
        "[a](b)",
        "https://a.b/c",
        "\na|b\n-|-\n",
        "\nMEDIA:/a b c d",
    ),
)
TERMS = [*FORMS, "emoji:1", *(f"{unit}:{most}" for unit in UNITS for most in (1, 2))]
TERMS += [
    "say:delve",
    "say:I'm sorry",
    "say:straße",
    "open:sure",
    "close:over",
    "must-open:sure",
    "must-close:over",
]


@pytest.mark.parametrize("term", TERMS)
def test_the_first_look_never_changes_a_verdict(term):
    chance, rule = random.Random(1), Rule("reply", match=(term,))
    screen, verdicts = RuleScreen(rule), set()
    for _ in range(400):
        text = "x" * chance.randint(0, 1) + " ".join(chance.choices(PIECES, k=chance.randint(1, 8)))
        request = chance.choice(["", "Explain in detail, with emoji.", "LIST them.", "Use Bullets."])
        if text.strip():
            verdicts.add(verdict := screen.is_broken(text, lowered(text), request))
            assert verdict == bool(breaches(rule, text, request)), text
    assert verdicts == {True, False}


def test_the_first_look_sees_every_emoji():
    screen = RuleScreen(Rule("reply", match=("emoji",)))
    pictures = re.findall(EMOJI, " ".join(map(chr, range(0xA0, 0x20000))))
    assert len(pictures) > 1000
    assert all(screen.is_broken(f"a {picture}", lowered(picture), "") for picture in pictures)
