"""A full disk and a read-only home, made with real mounts in a namespace of the test's own."""

import shutil
import subprocess

import pytest

UNSHARE = ["unshare", "--map-root-user", "--mount"]
FULL = (
    'cp -a "$HERMES_HOME" "$HOME/copy" && mount -t tmpfs -o size=2m disk "$HERMES_HOME"'
    ' && cp -a "$HOME/copy/." "$HERMES_HOME" && { cat /dev/zero 2>/dev/null >"$HERMES_HOME/filler"; true; }'
)
READ_ONLY = 'mount --bind "$HERMES_HOME" "$HERMES_HOME" && mount -o remount,bind,ro "$HERMES_HOME"'
KEPT = ("SOUL.md", "config.yaml", "memories/MEMORY.md")

pytestmark = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode,
    reason="needs mount namespaces",
)


@pytest.mark.parametrize("mount", [FULL, READ_ONLY], ids=["full", "read-only"])
@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["-c", "-z", "hi"], 1),
        (["memory", "add", "new"], 1),
        (["config", "set", "a", "1"], 1),
        (["prompt"], 0),
    ],
    ids=["chat", "memory", "config", "prompt"],
)
def test_the_user_is_told_and_nothing_is_lost(keryx, server, home, user_dir, mount, args, code):
    (home / "memories/MEMORY.md").write_text("Port: 8100")
    keryx("-z", "first")
    script = f'{mount} || exit 99; "$@"; code=$?; cp -a "$HERMES_HOME" "$HOME/after"; exit $code'
    done = subprocess.run(
        [*UNSHARE, "sh", "-c", script, "sh", keryx.path, *args], input="", capture_output=True, text=True
    )
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    if code:
        assert f"error: {home}" in done.stderr
    assert all((user_dir / "after" / name).read_bytes() == (home / name).read_bytes() for name in KEPT)
    keryx("-c", "-z", "again", env={"HERMES_HOME": str(user_dir / "after")})
    assert server.requests[-1]["messages"][1]["content"] == "first"
