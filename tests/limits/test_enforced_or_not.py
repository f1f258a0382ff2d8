"""The user always knows which sentences hold: the list, the notice, turning one off, and compiling one."""

import asyncio
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from support.server import call

from keryx.config.loading import load_config
from keryx.core.effects import Execute
from keryx.core.errors import KeryxError
from keryx.core.events import TextDelta
from keryx.core.notice import ignore
from keryx.core.provider import Model
from keryx.home.paths import Home
from keryx.limits import operations
from keryx.limits.compile import propose
from keryx.limits.guard import Guard
from keryx.limits.kinds.table import KINDS
from keryx.limits.limits import Limit, read_limits
from keryx.limits.listing import list_limits
from keryx.limits.news import tell_of_new_limits

SOUL = "# Wren\n\n- Never use sudo.\n- Never send emails or sign contracts without asking.\n- Don't ramble.\n"
LIMIT = "Never modify files outside ~/projects/."


def loaded(home):
    return Home(home), load_config(Home(home), ignore)


def news(home, soul, platform="cli"):
    (home / "keryx").mkdir(exist_ok=True)
    notices = []
    tell_of_new_limits(*loaded(home), soul, platform, notices.append)
    return [notice.message for notice in notices]


def test_the_list_gives_each_kind_and_the_words_that_no_rule_covers(keryx, home):
    (home / "SOUL.md").write_text(SOUL)
    assert [(row["kind"], row["uncovered"]) for row in keryx.json("limits")] == [
        ("command", ""),
        ("outbound", "sign contracts"),
        (None, "Don't ramble."),
    ]


def test_compiling_is_suggested_only_where_a_rule_might_be_found(home):
    (home / "SOUL.md").write_text(SOUL)
    assert "as on line 4." in list_limits(*loaded(home), ignore).notes[-1]
    (home / "SOUL.md").write_text("Don't ramble.")
    assert "compile" not in " ".join(list_limits(*loaded(home), ignore).notes)


def test_one_notice_names_what_is_newly_enforced_and_is_not_repeated(home):
    [first] = news(home, SOUL)
    assert first.startswith('2 sentences are now enforced: "Never use sudo." (line 3), "Never send emails')
    assert news(home, SOUL) == news(home, f"You are Wren.\n\n{SOUL}") == []
    assert news(home, f"{SOUL}- Never force-push.\n") == [
        '"Never force-push." is now enforced: never run `git push --force`.'
        " `keryx limits off 6` turns it off."
    ]
    assert len(news(home, SOUL, "telegram")) == 1


def test_an_upgrade_names_only_what_the_earlier_release_did_not_enforce(home):
    (home / "keryx").mkdir(exist_ok=True)
    rows = [["Never use sudo.", 3, [{"kind": "command", "mode": "never", "match": ["sudo"]}]]]
    (home / "keryx" / "limits.cache.json").write_text(json.dumps({"its key": rows}))
    [notice] = news(home, SOUL)
    assert notice.startswith('"Never send emails or sign contracts without asking." is now enforced')


def test_the_remedy_in_the_notice_turns_that_limit_off(keryx, server, home, user_dir):
    (home / "SOUL.md").write_text(f"# Wren\n\n{LIMIT}\n")
    write = call("write_file", path=str(user_dir / "out.txt"), content="x")
    server.script(write, "Done.", write, "Done.")
    assert "`keryx limits off 3` turns it off" in keryx("--yolo", "-z", "write it").stderr
    assert not (user_dir / "out.txt").exists()
    keryx("limits", "off", "3")
    assert "enforced" not in keryx("--yolo", "-z", "write it").stderr
    assert (user_dir / "out.txt").exists()


def test_a_sentence_stays_off_when_it_moves_and_can_be_enforced_again(home):
    (home / "SOUL.md").write_text(SOUL)
    operations.turn_off(*loaded(home), "SUDO", ignore)
    (home / "SOUL.md").write_text(f"Hello.\n\n{SOUL}")
    assert [(x.enforced, x.is_off) for x in read_limits(*loaded(home))[:2]] == [(False, True), (True, False)]
    operations.turn_off(*loaded(home), "5", ignore, remove=True)
    assert read_limits(*loaded(home))[0].enforced


@pytest.mark.parametrize(
    ("which", "error"), [("Never", "That could be"), ("5", "No sentence"), (" ", "No sentence")]
)
def test_only_one_enforced_sentence_can_be_turned_off(home, which, error):
    (home / "SOUL.md").write_text(SOUL)
    with pytest.raises(KeryxError, match=error):
        operations.turn_off(*loaded(home), which, ignore)


def test_compiling_sees_the_heading_keeps_recognised_rules_and_saves_no_faulty_one(keryx, server, home):
    (home / "SOUL.md").write_text(
        "## Never\n- Use sudo or the deploy button\n- Lire le courrier\n- Tocar los skills de ops\n"
    )
    server.script(
        '[{"kind":"outbound","mode":"never","match":["deploy"]}]',
        '[{"kind":"outbound","mode":"never","match":["courrier"]}]',
        '[{"kind":"tool","mode":"never","match":["skill:ops"]}]',
    )
    keryx("limits", "compile", "--yes")
    assert server.requests[1]["messages"][-1]["content"] == "[Never]\nLire le courrier"
    assert [limit.rule for limit in read_limits(*loaded(home))] == [
        "never run `sudo`; never deploy",
        None,
        "never use the skill ops",
    ]


def test_only_the_first_list_of_a_rambling_reply_is_a_proposal(keryx, server, home):
    (home / "SOUL.md").write_text("## Nunca\n- Nunca uses sudo.\n")
    rule = '{"kind":"command","mode":"never","match":["%s"],"allow":[]}'
    server.script(f"[Nunca]\n[{rule % 'sudo'}]\n\nAnother example:\n[{rule % 'ls'}]")
    keryx("limits", "compile", "--yes")
    assert [limit.rule for limit in read_limits(*loaded(home))] == ["never run `sudo`"]


def proposing(rule, is_small=False):
    async def stream(request):
        yield TextDelta(json.dumps([rule]))

    return SimpleNamespace(stream=stream, model=Model("m", is_small=is_small))


def test_a_small_models_command_must_be_spelt_out_and_only_asks():
    model = proposing({"kind": "command", "mode": "never", "match": ["sudo"]}, is_small=True)
    named, invented = (
        asyncio.run(propose(model, Limit(text, Path("SOUL.md"), 1))) for text in ("Nunca sudo.", "Be bold.")
    )
    assert [(rule.mode, rule.match) for rule in named.rules] == [("ask", ("sudo",))]
    assert not invented.rules and "does not name as a command" in invented.problem


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_proposal_of_each_kind_is_accepted_and_then_enforced(kind, home):
    sentence, entry = kind.example
    sentence = f"Auf Englisch hieße das {sentence}"

    (home / "SOUL.md").write_text(sentence)
    [limit] = operations.sentences_to_compile(*loaded(home), [sentence], ignore)
    proposal = asyncio.run(propose(proposing(yaml.safe_load(entry)), limit))
    operations.enforce(Home(home), sentence, proposal.rules, ignore)
    assert [[rule.kind for rule in x.rules] for x in read_limits(*loaded(home))] == [[kind.name]]


@pytest.mark.parametrize("name", ["soul.md", "SOUL.md.txt", "dangling link", "Windows-1252"])
def test_a_soul_that_is_not_read_as_written_is_named_at_the_start(keryx, server, home, name):
    (home / "SOUL.md").unlink(missing_ok=True)
    if name == "dangling link":
        (home / "SOUL.md").symlink_to(home / "gone.md")
    elif name == "Windows-1252":
        (home / "SOUL.md").write_bytes("Don’t modify files outside ~/projects/.".encode("cp1252"))
    else:
        (home / name).write_text(LIMIT)
    server.script("Hello.")
    said = keryx("-z", "hi").stderr
    assert "not in force" in said or "outside ~/projects" in said


def test_a_ban_on_deleting_leaves_the_trash_that_it_recommends(home, project):
    (home / "SOUL.md").write_text("Use `trash`, never delete.")
    guard = Guard(*loaded(home), project, approve=None, notify=ignore)
    assert guard.allows(Execute("trash old.txt", project)) and not guard.allows(
        Execute("rm old.txt", project)
    )
