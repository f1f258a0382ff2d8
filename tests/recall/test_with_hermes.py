"""The real Hermes Agent 0.19.0 after Keryx has compacted, undone, branched and deleted."""

import json
import subprocess

import pytest
from support.peers import install, isolated
from support.server import Raw, call

pytestmark = pytest.mark.slow


@isolated
def test_hermes_carries_on(keryx, server, home, talk, store, found, files_holding):
    def hermes(*args):
        done = subprocess.run(
            [install("hermes"), *args], input="", capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def answer(request):
        if request.get("stream"):
            return "ok" if request.get("tools") else "Summary: bees."
        reply = {"choices": [{"message": {"role": "assistant", "content": "T"}, "finish_reason": "stop"}]}
        return Raw([json.dumps(reply)], headers={"Content-Type": "application/json"})

    with (home / "config.yaml").open("a") as config:
        config.write("  context_length: 128000\nsecurity: {allow_lazy_installs: false}\n")
    server.default = answer
    talk(
        "I keep bees " * 200,
        lambda _: server.script(call("todo", todos=[{"id": "1", "content": "Paint the hive"}])),
        "and hens",
        lambda chat: chat.compress(),
        "and oops",
        lambda chat: chat.session.rewind(),
    )
    first = store.latest()
    branch = store.branch(first, "Twig")
    assert "Twig" in hermes("sessions", "list")
    hermes("chat", "-Q", "-q", "and a zyzzyva", "-r", first.id)
    sent = [request for request in server.requests if request.get("tools")][-1]["messages"][1:]
    assert [message["role"][0] for message in sent] == list("uauatau")
    assert "Summary: bees." in sent[0]["content"] and "Paint the hive" in sent[0]["content"]
    assert "oops" not in str(sent) and "I keep bees" not in str(sent)
    assert found("zyzzyva") == [first.id]
    keryx("sessions", "delete", first.id, "--yes")
    assert not [name for name in files_holding("zyzzyva") if not name.endswith(".log")]
    hermes("sessions", "delete", branch.id, "--yes")
    assert found("bees") == []
