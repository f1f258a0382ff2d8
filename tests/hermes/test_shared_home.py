"""Keryx and the real Hermes Agent 0.19.0 in one home."""

import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.peers import install, isolated
from support.server import Raw, call

pytestmark = pytest.mark.slow


@pytest.fixture
def hermes(server, home):
    command = install("hermes")
    with (home / "config.yaml").open("a") as config:
        config.write("  context_length: 128000\nsecurity: {allow_lazy_installs: false}\n")

    def run(*args):
        done = subprocess.run([command, *args], input="", capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def play(server, *replies, then=lambda request: "ok"):
    """Script the conversation itself. Hermes also sends side requests, for a title and to probe."""
    waiting = list(replies)

    def answer(request):
        if request.get("tools"):
            return waiting.pop(0) if waiting else then(request)
        reply = {"choices": [{"message": {"role": "assistant", "content": "Title"}, "finish_reason": "stop"}]}
        return Raw([json.dumps(reply)], headers={"Content-Type": "application/json"})

    server.default = answer


def last_sent(server):
    messages = [request for request in server.requests if request.get("tools")][-1]["messages"]
    return messages[0]["content"], [(message["role"], message["content"] or "") for message in messages[1:]]


def check_whole(server, question, answer, fact):
    system, history = last_sent(server)
    assert system.startswith("You are Wren.") and fact in system
    assert [role for role, _ in history[:5]] == ["user", "assistant", "tool", "assistant", "user"]
    assert (history[0][1], history[3][1]) == (question, answer)


@isolated
def test_hermes_resumes_a_keryx_conversation_and_reads_its_memory(keryx, hermes, server, home):
    (home / "SOUL.md").write_text("You are Wren.")
    play(server, call("memory", target="user", action="add", content="Keeps bees"), "Noted by Keryx")
    keryx("-z", "I keep bees")
    [session] = keryx.json("sessions", "list")
    assert session["id"] in hermes("sessions", "list")
    hermes("chat", "-Q", "-q", "And hens", "-r", session["id"])
    check_whole(server, "I keep bees", "Noted by Keryx", "Keeps bees")
    keryx("-c", "-z", "And goats")  # in the database as Hermes has now upgraded it
    assert [text for role, text in last_sent(server)[1] if role == "user"] == [
        "I keep bees",
        "And hens",
        "And goats",
    ]


@isolated
def test_keryx_resumes_a_hermes_conversation_and_reads_its_memory(keryx, hermes, server, home):
    (home / "SOUL.md").write_text("You are Wren.")
    play(server, call("memory", target="memory", action="add", content="Port 8100"), "Noted by Hermes")
    hermes("chat", "-Q", "-q", "The port is 8100")
    keryx("-c", "-z", "Thanks")
    check_whole(server, "The port is 8100", "Noted by Hermes", "Port 8100")
    [session] = keryx.json("sessions", "list")
    assert keryx.json("sessions", "search", "which port")[0]["session_id"] == session["id"]
    hermes("chat", "-Q", "-q", "Bye", "-r", session["id"])
    assert ("user", "Thanks") in last_sent(server)[1]
    with sqlite3.connect(home / "state.db") as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@isolated
def test_both_write_memory_at_once_and_lose_nothing(keryx, hermes, server, home):
    def facts(request):
        who = next(message["content"] for message in request["messages"] if message["role"] == "user")
        step = sum(message["role"] == "tool" for message in request["messages"])
        if who == "hermes" and step == 0:  # it starts so much later that Keryx must wait for it
            started.append(pool.submit(keryx, "-z", "keryx"))
        return call("memory", target="memory", action="add", content=f"{who} {step}.") if step < 60 else "ok"

    play(server, then=facts)
    started = []
    with ThreadPoolExecutor() as pool:
        hermes("-z", "hermes")
        started[0].result()
    entries = (home / "memories/MEMORY.md").read_text().split("\n§\n")
    assert sorted(entries) == sorted(f"{who} {step}." for who in ("hermes", "keryx") for step in range(60))
    writers = [entry.split()[0] for entry in entries]
    assert writers not in (sorted(writers), sorted(writers, reverse=True)), "they did not overlap"
