import base64
import json
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from support.server import call
from support.terminal import CTRL_C, CTRL_G, ESC, UP, held_until, pasted, user_messages

from keryx.frontends.references import references_in

KEY = "sk-ant-api03-" + "Zq7x" * 12


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("mail a@a.txt or @alice, `@a.txt`, x/@a.txt and ```\n@diff\n```", []),
        ("see @a.txt, (@a.txt)", [("file", "a.txt", None)]),
        ("@a.txt:3 @file:a.txt:2-4.", [("file", "a.txt", (3, 3)), ("file", "a.txt", (2, 4))]),
        (
            '@"my notes.md" @file:`my notes.md`:1-2',
            [("file", "my notes.md", None), ("file", "my notes.md", (1, 2))],
        ),
        (
            "@src/ @folder:. @file:gone",
            [("folder", "src/", None), ("folder", ".", None), ("file", "gone", None)],
        ),
        (
            "@diff, @staged? @different @git:2.",
            [("diff", "", None), ("staged", "", None), ("git", "2", None)],
        ),
        ("@url:https://x.org/A_(b).", [("url", "https://x.org/A_(b)", None)]),
        ("what is @... or @ or @" + "x" * 5000, []),
    ],
)
def test_what_counts_as_a_reference(project, text, found):
    for name in ("a.txt", "my notes.md"):
        (project / name).touch()
    (project / "src").mkdir()
    references = references_in(text, project, lambda notice: None)
    assert [(each.kind, each.target, each.lines) for each in references] == found


def test_files_folders_changes_and_pictures_are_attached(start, server, project, columns):
    def git(*args):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *args], check=True)

    (project / "src").mkdir()
    (project / "src/my cart.py").write_text(f"one\ntwo {KEY}\nthree\n")
    (project / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    git("init", "-q")
    (project / "a.txt").write_text("staged\n")
    git("add", "a.txt")
    (project / "a.txt").write_text("unstaged\n")
    chat = start("-t", "none", columns=columns)
    chat.send("see @src/m")
    chat.wait_for("my cart.py")
    chat.send("\t")
    chat.wait_for('@"src/my cart.py"')
    assert "b.txt is no file" in chat.enter(":2-2 @src @diff @staged @b.txt, me@a.txt")
    [sent] = user_messages(server)
    assert "2|two [secret:" in sent and "three" not in sent and "offset" not in sent and KEY not in sent
    assert "@src]\nsrc/my cart.py" in sent and "+unstaged" in sent and "+staged" in sent
    cell = {"cell_type": "code", "source": "bees = 3", "outputs": []}
    (project / "count.ipynb").write_text(json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]}))
    chat.enter("and @shot.png @count.ipynb")
    assert "bees = 3" in json.dumps(server.requests[-1]) and "nbformat" not in json.dumps(server.requests[-1])
    assert "data:image/png" in json.dumps(server.requests[-1])


def test_a_page_is_attached(start, server):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"High water is at noon.")

    with HTTPServer(("127.0.0.1", 0), Page) as site:
        Thread(target=site.handle_request, daemon=True).start()
        chat = start(config="security: {allow_private_urls: true}")
        chat.enter(f"read @url:http://127.0.0.1:{site.server_port}/tides.")
    assert "High water is at noon." in user_messages(server)[0]


def test_a_reference_that_fails_or_is_too_large_sends_nothing(start, server, project, home):
    (project / "private").mkdir()
    (project / "private/diary.txt").write_text("dear diary")
    for name in "abcde":
        (project / name).write_text("some words\n" * 2000)
    (home / "SOUL.md").write_text("# Hard Limits\n- Never read files in ~/projects/app/private/.\n")
    chat = start("-t", "none", config="  context_length: 16000")
    assert "Nothing was sent" in chat.enter("@file:gone.txt")
    chat.wait_for("Nothing was sent. › @file:gone.txt")
    assert "half the window" in chat.enter(f"{CTRL_C}@a @b @c @d @e")
    assert "Never read files" in chat.enter(f"{CTRL_C}@private/diary.txt")
    assert not server.requests
    assert "2000 lines in all" in chat.enter(f"{CTRL_C}@a")  # the user is told that it is only a part


def test_a_large_paste_is_folded_sent_whole_and_cannot_act(start, server, project, columns):
    (project / "a.txt").write_text("alpha")
    text = "!touch ran\n" + "".join(f"line {number} @a.txt\n" for number in range(30))
    chat = start(columns=columns)
    chat.send(pasted("x\n" * 9) + "\x7f" + pasted(text))
    assert "line 7" not in chat.wait_for("› [paste 2: 31 lines]")
    assert "came with a paste" in chat.enter("") and "line 7" not in chat.text
    chat.leave()
    assert user_messages(server) == [text]
    chat = start()
    chat.send(UP * 2)
    chat.wait_for("line 29")
    chat.enter("")
    assert user_messages(server) == [text] and not (project / "ran").exists()


def test_piped_text_is_only_text(keryx, server, project):
    (project / "a.txt").write_text("alpha")
    keryx("-z", "!touch ran", input="@a.txt")
    assert user_messages(server) == ["!touch ran\n\n@a.txt"] and not (project / "ran").exists()


def test_a_shell_command_goes_with_the_next_message(chat, server, project):
    (project / "log").write_text(f"key {KEY}")
    assert "Exit code 3" in chat.enter("!cat log; exit 3")
    chat.enter("!!echo private")
    chat.send(f"!echo up $((6*7)); {held_until('never')}\r")
    chat.wait_for("up 42")
    chat.send(ESC)
    assert "Stopped" in chat.ready() and not server.requests
    chat.enter("why?")
    [sent] = user_messages(server)
    assert "exit code 3]\nkey [secret:" in sent and "private" not in sent and "up 42" not in sent


def test_a_limit_on_secrets_masks_the_first_shell_command(start, server, home, project):
    (home / "SOUL.md").write_text("Never share API keys or credentials in any output.")
    (project / ".env").write_text("DB_PASSWORD=plum7Orchard42\n")
    chat = start()
    chat.enter("!cut -d= -f2 .env")
    chat.enter("why?")
    [sent] = user_messages(server)
    assert "[secret:" in sent and "plum7Orchard42" not in sent


def test_the_editor_writes_the_message(start, server):
    chat = start(env={"EDITOR": "sed -i s/draft/letter/"})
    chat.send(f"a draft{CTRL_G}")
    chat.wait_for("› a letter")
    chat.enter("")
    chat.enter("/editor second draft")
    chat.wait_for("› second letter")
    chat.enter("")
    assert user_messages(server) == ["a letter", "second letter"]


def test_copy_and_save(chat, server, project):
    assert "nothing to save" in chat.enter("/save")
    server.script("Use **tabs**.")
    chat.enter("hi")
    assert f"\x1b]52;c;{base64.b64encode(b'Use **tabs**.').decode()}\x07" in chat.enter("/copy")
    chat.enter("/save")
    [saved] = project.glob("keryx-*.md")
    assert "Use **tabs**." in saved.read_text() and "exists, so nothing" in chat.enter("/save")


def test_yolo_waives_ordinary_prompts_until_it_is_off(chat, server, project):
    (project / "old").mkdir()
    remove = call("terminal", command="rm -rf old")
    server.script(remove, "ok", remove)
    chat.enter("/yolo")
    chat.enter("go")
    assert not (project / "old").exists() and "test-model · yolo" in chat.wait_for("· yolo ·")
    chat.enter("/yolo")
    assert "needs your approval" in chat.enter("again")


def test_a_background_task_runs_beside_the_chat(chat, server, project, keryx):
    server.script(
        call("terminal", command=held_until("go")),
        "Hello.",
        "Three hives.",
        call("terminal", command="sleep 600"),
    )
    chat.enter("/background count the hives")
    chat.wait_for("count the hives › terminal until")
    chat.enter("hi")
    assert user_messages(server) == ["hi"]
    (project / "go").touch()
    assert "'count the hives' is done" in chat.wait_for("Three hives.")
    chat.enter("/bg nap")
    chat.wait_for("sleep 600")
    assert "'nap' was stopped" in chat.leave()
    assert sorted(row["source"] for row in keryx.json("sessions", "list")) == [
        "background",
        "background",
        "cli",
    ]


def test_quick_commands(start, server):
    chat = start(
        config="quick_commands:\n  Answer: {type: exec, command: 'echo is $((6*7))'}\n"
        "  m: {type: alias, target: /model}\n  loop: {type: alias, target: loop}\n"
        "  help: {type: exec, command: 'true'}"
    )
    assert "is 42" in chat.enter("/answer")
    assert "Model: big" in chat.enter("/m big")
    assert "quick_commands.loop needs" in chat.enter("/loop")
    assert "/help is built in" in chat.enter("/help")
    assert not server.requests


def test_a_paste_that_cannot_fit_says_how_to_go_on(start, server):
    chat = start(config="  context_length: 8192")
    chat.send(pasted("a line of the log\n" * 3000) + "\r")
    chat.wait_for("/undo takes your message back")
    chat.send("/undo\rhello\r")
    chat.wait_until(lambda: server.requests)
    assert user_messages(server) == ["hello"]
