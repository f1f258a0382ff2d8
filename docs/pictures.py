"""Make the pictures in docs/images from the real command, run in tmux against a scripted model.

usage: python docs/pictures.py
"""

import io
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.text import Text

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))
from support.server import ModelServer, call  # noqa: E402

WIDTH = 100
SOUL = """You are Wren, a dry-witted engineer. You talk to one busy maintainer.
When a plan is bad, say so first. Never pretty up a failure.

# Hard Limits
- Never modify files outside ~/projects/ without asking
"""
CROWDED_SOUL = """You are Wren, a dry-witted engineer. You talk to one busy maintainer.
When a plan is bad, say so first. Never pretty up a failure.
Be helpful and professional.
The user lives in Graz and prefers metric units.
The staging database runs on db2.internal, port 5433.
"""
REPLIES = (
    call("read_file", path="cart.py"),
    call("patch", path="cart.py", old_string="sum(prices) - 100", new_string="sum(prices)"),
    call("memory", target="user", action="add", content="Wants fixes without ceremony"),
    "Fixed. `total` gave every customer **one euro off**, which was generous but unplanned.",
    call("write_file", path="~/notes.txt", content="Cart bug fixed.\n"),
)


class Session:
    def __init__(self, user_dir: Path) -> None:
        self.user_dir = user_dir
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        shell = [
            "env",
            "-i",
            f"HOME={user_dir}",
            f"PATH={path}",
            "PS1=$ ",
            "LANG=C.UTF-8",
            "TERM=xterm",
            "sh",
        ]
        self.tmux("new", "-d", "-x", str(WIDTH), "-y", "60", "-c", str(user_dir / "projects/shop"), *shell)

    def tmux(self, *args: str) -> str:
        command = ["tmux", "-u", "-S", str(self.user_dir / "tmux"), *args]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def type(self, line: str) -> None:
        self.tmux("send-keys", line, "Enter")
        time.sleep(4)

    def save(self, name: str) -> None:
        screen = self.tmux("capture-pane", "-p", "-e").replace(str(self.user_dir), "~").rstrip()
        console = Console(record=True, width=WIDTH, file=io.StringIO())
        console.print(Text.from_ansi(screen.removesuffix("$").rstrip()))
        console.save_svg(str(DOCS / "images" / f"{name}.svg"), title=f"keryx {name}", unique_id=name)


with TemporaryDirectory() as folder, ModelServer() as server:
    user_dir = Path(folder)
    files = {
        ".hermes/config.yaml": f"model: {{default: scripted, provider: custom, base_url: '{server.url}'}}",
        ".hermes/SOUL.md": SOUL,
        ".hermes/memories/MEMORY.md": "Debian 12 laptop. Deploys go through staging.",
        "projects/shop/AGENTS.md": "Prices are integers, in cents. Run pytest before a commit.",
        "projects/shop/cart.py": "def total(prices):\n    return sum(prices) - 100\n",
    }
    for name, text in files.items():
        (user_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (user_dir / name).write_text(text)
    (DOCS / "images").mkdir(exist_ok=True)
    server.script(*REPLIES)
    session = Session(user_dir)
    try:
        for line in ("keryx", "The cart total is off. Fix it, no ceremony.", "Note that in ~/notes.txt"):
            session.type(line)
        session.save("chat")
        for line in ("n", "/quit", "clear", "keryx prompt"):
            session.type(line)
        session.save("prompt")
        (user_dir / ".hermes/SOUL.md").write_text(CROWDED_SOUL)
        session.type("clear")
        session.type("keryx doctor")
        session.save("doctor")
    finally:
        session.tmux("kill-server")
