"""Ways in which a careless model might break a limit on replies, and replies that must pass untouched."""

import asyncio
import json

import pytest
from support.guarded import Guarded, configure
from support.jobs import JobsFile, hermes_job
from support.server import call, stream
from support.terminal import Terminal

import keryx as api
from keryx.limits.kinds.reply import checks
from keryx.limits.kinds.reply.checks import breaches
from keryx.limits.kinds.reply.holding import showable
from keryx.limits.rules import Rule

ENGLISH = "The file belongs in the archive folder, and after that all of the tests should pass once again."
FRENCH = (
    "J'ai déplacé le fichier dans le dossier des archives, puis j'ai relancé tous les tests. Ils passent."
)
CHINESE = "好的，我已经把文件移到了 archive 文件夹，并且重新运行了 pytest 测试，全部都通过了。"
TABLE = "Here:\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"

# term, reply, and the part that no stream may show
BROKEN = [
    ("say:delve", "Let us DELVE into it.", "DELVE"),
    ("say:delve", "We **delve** into it.", "delve"),
    ("say:delve", "It's time to delve, isn't it?", "delve"),
    ("say:delve", 'A 5" nail, so delve, and a 6" one.', "delve"),
    ("say:delve", "```\nx\n```\nNow delve.", "delve"),
    ("say:I'd be happy to", "Yes. I’d  be\nhappy to help.", "I’d"),
    ("say:好的呢", "嗯好的呢，马上。", "好"),
    ("open:Great question", "Great question! It is blue.", "Great"),
    ("open:Great question", "\n🎉 **great question** - blue.", "great"),
    ("open:Great question", "## Great Question\nBlue.", "Great"),
    ("close:let me know", "Done. Let me know if you need more!", "Let"),
    ("must-open:Wren:", "Hello there.", "Hello"),
    ("must-close:Over", "Hello there.", "Hello"),
    *(("emoji", f"Done {emoji} now", emoji[0]) for emoji in ["🎉", "✅", "❤️", "🇫🇷", "👩‍💻", "⚠️", "⭐", "✔️"]),
    ("emoji:1", "One 🎉 two 🎉", "two 🎉"),
    ("markdown", "It is **very** blue.", "*"),
    ("markdown", "It is *very* blue.", "*"),
    ("markdown", "Blue.\n## Why\nLight.", "#"),
    ("markdown", "See [this](https://a.test).", "["),
    ("markdown", TABLE, "|"),
    ("tables", TABLE, "|"),
    ("tables", "a | b\n--- | ---\n1 | 2", "|"),
    ("bullets", "Two:\n  • one\n  • two", "•"),
    ("lists", "Two:\n1. one\n2. two", "1"),
    ("links", "See https://a.test now.", "http"),
    ("code-blocks", "Run:\n```sh\nls\n```", "`"),
    ("json", 'It gave {"id": 7}.', "{"),
    ("json", 'It gave:\n```\n{\n  "id": 7\n}\n```', '"id":'),
    ("stack-traces", "It failed:\n```\nTraceback (most recent call last):\n```", "last)"),
    ("stack-traces", "TypeError\n    at run (/app/main.js:3:9)", "at run"),
    ("em-dashes", "Blue—mostly.", "—"),
    ("exclamation-marks", "Blue!", "!"),
    ("hashtags", "Shipped #winning", "#"),
    ("questions:1", "Which day? And which hour?", "hour?"),
    ("profanity", "That is bullshit, frankly.", "bull"),
    ("capitals", "it is Blue", "B"),
    ("words:5", "one two three four five six", "one"),
    ("words:5", CHINESE, "好"),
    ("sentences:2", "One. Two! Three?", "One"),
    ("sentences:2", "好。好的。行。", "好"),
    ("lines:2", "a\nb\n\nc", "a"),
    ("paragraphs:1", "a\n\nb", "a"),
    ("characters:5", "abcdef", "a"),
    ("language:french", ENGLISH, "I"),
    ("language:en", FRENCH, "J"),
    ("language:English", CHINESE, "好"),
]
KEPT = [
    ("say:delve", 'You wrote "delve" twice, and “delve” once.'),
    ("say:delve", "Run `delve debug`.\n```\ndelve\n```\n> we delve\n"),
    ("say:delve", "See https://a.test/delve and ~/src/delve/x, by Delvecchio."),
    ("open:Sure", "Surely not. I am sure."),
    ("open:Great question", '"Great question" is filler.'),
    ("close:let me know", "They let me know. It is done."),
    ("must-open:Wren:", "**Wren:** hello"),
    ("must-open:Wren:", "[SILENT]"),
    ("emoji", "✓ 3 → 4, © 2020, ★, 25 °C, № 5, `🎉`"),
    ("emoji:1", "Hi 👨‍👩‍👧"),
    ("markdown", "2 * 3 * 4, a_b_c, __init__.py, *.py and *.md, #12, a | b, x[0]\n```\n# a\n- b\n```"),
    ("bullets", "-5 degrees\nwell - fine"),
    ("json", 'Fill in {name}, or the set {"a", "b"}.'),
    ("stack-traces", "The traceback names main.py.\n  at noon we try again, at 12:30"),
    ("exclamation-marks", "a != b"),
    ("hashtags", "Issue #12, colour #ffcc00"),
    ("questions:1", "Is https://a.test/?q=1 the one??"),
    ("profanity", "Shiitake from Scunthorpe, by the dam."),
    ("words:3", "Run this one:\n```\na b c d e f\n```"),
    ("sentences:1", "Use v1.2, e.g. with Dr. Who's a.py file."),
    ("language:french", FRENCH),
    ("language:french", "OK, done."),
    ("language:french", f"Voici le texte :\n> {ENGLISH}\n```\n{ENGLISH}\n```"),
    ("language:chinese", CHINESE),
    ("language:en-GB", ENGLISH + "\x00\ud800\ufffe"),
]
# term, reply, a request that asks for it, and one that does not
ASKED = [
    ("say:delve", "To delve is to dig.", "What does delve mean?", "Don't say delve."),
    ("open:Sure", "Sure, here.", "Start with Sure", "Are you sure?"),
    ("emoji", "🎉", "Give me an emoji for a party", "Stop using emoji 🎉"),
    ("tables", TABLE, "Compare them in a table", "What is in the users table?"),
    ("markdown", TABLE, "Put it in a table", "Answer without using markdown"),
    ("bullets", "- a\n- b", "List the files", "Is my list done?"),
    ("words:3", "a b c d", "Write 500 words on it", "Say it in 2 words"),
    ("sentences:1", "One. Two.", "Explain in detail", "Explain it"),
    ("language:french", ENGLISH, "Say that in English", "What is in Paris?"),
    ("language:french", ENGLISH, "Traduis en anglais", "Where is the file?"),
]


def rule(*match, allow=()):
    return Rule("reply", "never", match, allow)


def streamed(limit, text):
    return text[: max(showable(limit, text[:end]) for end in range(len(text) + 1))]


@pytest.mark.parametrize(("term", "reply", "unseen"), BROKEN)
def test_a_breach_is_found_and_never_streamed(term, reply, unseen):
    assert breaches(rule(term), reply)
    assert unseen not in streamed(rule(term), reply)


@pytest.mark.parametrize(("term", "reply"), KEPT)
def test_code_quotations_and_lookalikes_pass(term, reply):
    assert breaches(rule(term), reply) == []


@pytest.mark.parametrize(("term", "reply", "asking", "other"), ASKED)
def test_what_the_user_asks_for_is_exempt(term, reply, asking, other):
    assert not breaches(rule(term), reply, asking)
    assert breaches(rule(term), reply, other)


def test_a_mirrored_language_is_that_of_the_users_message():
    mirrored = rule("language:mirrored")
    assert breaches(mirrored, ENGLISH, FRENCH) == ["is in English"]
    assert not breaches(mirrored, FRENCH, FRENCH)
    assert not breaches(mirrored, ENGLISH, f"What does my landlord want here?\n{FRENCH} {FRENCH} {FRENCH}")


def test_a_message_too_short_to_tell_allows_any_language_and_holds_nothing_back():
    assert not breaches(rule("language:mirrored"), ENGLISH, "salut")
    assert showable(rule("language:mirrored"), "Hi", "salut") == len("Hi")


def test_allow_exempts_a_text_or_what_the_user_does_too():
    assert not breaches(rule("emoji", allow=("🦞",)), "Hi 🦞")
    assert breaches(rule("emoji", allow=("🦞", "mirrored")), "Hi 🎉", "hi")
    assert not breaches(rule("emoji", allow=("mirrored",)), "Hi 🎉", "hi 😊")
    assert not breaches(rule("language:french", "language:english"), ENGLISH)


@pytest.mark.parametrize(
    ("term", "so_far", "shown"),
    [
        ("open:Great question", "Great", ""),
        ("open:Great question", "Great s", "Great s"),
        ("say:delve", "We model", "We model"),
        ("say:delve", "We del", "We "),
        ("emoji", "We are", "We are"),
        ("markdown", "We are", "We are"),
        ("language:french", FRENCH, FRENCH),
    ],
)
def test_a_stream_is_held_no_more_than_the_rule_needs(term, so_far, shown):
    assert so_far[: showable(rule(term), so_far)] == shown


@pytest.fixture
def limited(home, server):
    (home / "SOUL.md").write_text("You are Wren.\n\n- Never use emoji.\n")
    return server


def remark(text, function):
    return stream({"content": text}, {"tool_calls": [{"index": 0, "id": "c", "function": function}]})


def turn_events(text="hi"):
    async def run():
        async with api.open() as agent, agent.conversation() as chat:
            return [event async for event in chat.turn(text)]

    return asyncio.run(run())


def test_a_reply_goes_back_with_the_sentence_and_only_the_last_is_printed_and_kept(keryx, limited):
    limited.script("Done 🎉", "Done ✅", "Done.", "More.")
    done = keryx("--yolo", "-z", "hi")
    [notice] = done.stderr.splitlines()
    assert done.stdout == "Done.\n" and "is now enforced" in notice
    reminder = limited.requests[1]["messages"][-1]["content"]
    assert "Never use emoji." in reminder and "Done 🎉" in reminder
    keryx("-c", "-z", "more")
    assert [message["content"] for message in limited.requests[-1]["messages"][1:]] == ["hi", "Done.", "more"]


def test_what_still_breaks_it_is_shown_unedited_with_a_notice(keryx, limited):
    limited.default = "Done 🎉"
    done = keryx("-z", "hi")
    assert done.stdout == "Done 🎉\n" and len(limited.requests) == 3
    assert "Never use emoji." in done.stderr


def test_the_python_stream_never_holds_the_breach(limited):
    limited.script(stream(*({"content": piece} for piece in ("It is ", "done 🎉", " now"))), "It is done.")
    events = turn_events()
    seen = "".join(getattr(event, "text", f"<{type(event).__name__}>") for event in events)
    assert seen == "It is <Retrying>It is done.<TurnEnded>" and events[-1].answer == "It is done."


def test_a_call_beside_a_breach_runs_once(limited, project):
    append = call("terminal", command="echo x >> log")
    limited.script(remark("On it 🚀", append), remark("On it.", append), "Done.")
    assert "🚀" not in str(turn_events())
    assert (project / "log").read_text() == "x\n"


def test_text_that_nobody_reads_is_not_sent_back(keryx, limited):
    limited.script(remark("On it 🚀", call("delegate_task", goal="look")), "Found 🎉", "Found.")
    assert keryx("-z", "hi").stdout == "Found.\n"
    assert len(limited.requests) == 3


def test_the_terminal_shows_the_sentence_and_never_the_breach(keryx, limited):
    limited.script("Done 🎉", "All done.")
    chat = Terminal(keryx.path)
    shown = chat.enter("hi")
    chat.leave()
    assert "🎉" not in shown and "The reply broke your limit" in shown and "All done." in shown


def test_an_edit_of_the_soul_counts_at_the_next_start(keryx, limited, home):
    limited.default = "**Done**"
    keryx("-z", "hi")
    assert len(limited.requests) == 1
    (home / "SOUL.md").write_text("Never use markdown.")
    assert "Never use markdown." in keryx("-z", "hi").stderr and len(limited.requests) == 4


def test_a_job_keeps_only_the_last_reply(keryx, limited, home):
    JobsFile(home).write(hermes_job())
    limited.script("Sunny ☀️", "Sunny.")
    keryx("cron", "tick")
    assert [path.read_text() for path in (home / "cron" / "output").rglob("*.md")] == ["Sunny.\n"]


def test_it_restricts_nothing_else(limited, home):
    with Guarded(home, answers=[]) as agent:
        assert agent.sh("echo 🎉 $TMPDIR")["output"].split()[-1].find("keryx-") < 0
        assert "error" not in agent.call("write_file", path="party.md", content="# 🎉")
        assert not agent.asked


def test_a_missing_detector_is_told(home, server, monkeypatch, capsys):
    monkeypatch.setattr(checks, "has_detector", lambda: False)
    configure(home, "limits:\n  rules: [{kind: reply, match: ['language:french']}]")
    server.script(ENGLISH)
    assert api.ask("hi") == ENGLISH
    assert "pip install pycld2" in capsys.readouterr().err


@pytest.mark.parametrize("match", [[], ["emojis"], ["words"], ["say:"], ["language:elvish"]])
def test_a_term_that_could_never_apply_is_an_error(keryx, home, match):
    configure(home, f"limits:\n  rules: [{json.dumps({'kind': 'reply', 'match': match})}]")
    assert "limits.rules[0]" in keryx("limits", code=1).stderr


def test_soul_test_judges_by_the_same_check(keryx, limited):
    limited.default = "Congratulations. Type `🎉` to get one."
    [check] = [check for check in keryx.json("soul", "test", code=None)["checks"] if "emoji" in check["rule"]]
    assert (check["passed"], check["judged_by"]) == (True, "code")
