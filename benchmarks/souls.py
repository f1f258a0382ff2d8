"""Check that each SOUL.md in a folder opens the first request, byte for byte.

usage: python benchmarks/souls.py FOLDER
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import ModelServer

souls = sorted(Path(sys.argv[1]).glob("*.md"))
unchanged = 0
with TemporaryDirectory() as home, ModelServer() as server:
    Path(home, "config.yaml").write_text(f"model: {{default: m, provider: custom, base_url: '{server.url}'}}")
    for soul in souls:
        Path(home, "SOUL.md").write_bytes(soul.read_bytes())
        command = [sys.executable, "-m", "keryx", "-z", "hi"]
        env = os.environ | {"HERMES_HOME": home}
        subprocess.run(command, env=env, cwd=home, input=b"", stdout=subprocess.DEVNULL, check=True)
        if server.system().encode().startswith(soul.read_bytes()):
            unchanged += 1
        else:
            print(f"changed: {soul.name}")
print(f"{unchanged} of {len(souls)} souls reached the request unchanged")
