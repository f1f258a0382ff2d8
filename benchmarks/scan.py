"""How `keryx scan` grows with the number of artifacts, and what an unchanged rescan saves.

    python benchmarks/scan.py [--sizes 1000 3000 10000] [--runs 3]

Each size gets a scratch home of made-up files of about 3 kB: 60% skills, the rest rules,
commands, subagents and MCP servers. Times include starting the program.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KERYX = str(Path(sys.executable).with_name("keryx"))
SKILL_FOLDERS = (".hermes/skills/area-{area}", ".claude/skills", ".agents/skills")
OTHER_FOLDERS = (".claude/rules", ".cursor/commands", ".gemini/agents")
TECHNICAL = """
## Setup

Set `SERVICE_API_KEY=replace-me` and read https://docs.example.org/guide/setup?ref=skill first.

```bash
tool run --input ./data/input-file.json --token "$SERVICE_TOKEN"
```
"""


def build(user: Path, size: int) -> None:
    chance = random.Random(size)
    words = ["".join(chance.choices("etaoinshrdlucmfwypkvb", k=chance.randint(2, 9))) for _ in range(5000)]
    servers = {}
    for number in range(size):
        name, slot = f"item-{number}", number % 10
        if slot == 9:
            servers[name] = {"command": "npx", "args": ["-y", name], "env": {"API_KEY": "made-up"}}
            continue
        folder = user / (SKILL_FOLDERS if slot < 6 else OTHER_FOLDERS)[slot % 3].format(area=number % 47)
        path = folder / name / "SKILL.md" if slot < 6 else folder / f"{name}.md"
        lines = [" ".join(chance.choices(words, k=12)) for _ in range(36)]
        header = f"---\nname: {name}\ndescription: {lines.pop()}\nversion: 1.0.0\ntags: [one, two]\n---\n"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(header + "\n".join(lines) + TECHNICAL)
    (user / ".cursor/mcp.json").write_text(json.dumps({"mcpServers": servers}))


def timed_scan(user: Path, size: int) -> tuple[float, float]:
    """Wall and CPU seconds. On a terminal the progress bar shows, and is part of the time."""
    environ = {"HOME": str(user), "KERYX_SYSTEM_ROOT": str(user / "system"), "TERM": os.getenv("TERM", "")}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(
        [KERYX, "scan"], env=environ, cwd=user, stdout=subprocess.PIPE, text=True, check=True
    )
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if f"{size:,} found" not in done.stdout:
        sys.exit(f"The scan did not find all {size:,}:\n{done.stdout}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 3000, 10000])
    parser.add_argument("--runs", type=int, default=3, help="the fastest run counts")
    options = parser.parse_args()
    print("artifacts  scan wall/CPU s  rescan wall/CPU s  wall ratio  CPU ms per artifact")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            user = Path(scratch)
            build(user, size)
            firsts, seconds = [], []
            for _ in range(options.runs):
                (user / ".hermes/keryx/registry.db").unlink(missing_ok=True)
                firsts.append(timed_scan(user, size))
                seconds.append(timed_scan(user, size))
        (wall, cpu), (wall_again, cpu_again) = (
            map(min, zip(*runs, strict=True)) for runs in (firsts, seconds)
        )
        print(
            f"{size:>9,}  {wall:>8.2f} /{cpu:>5.2f}  {wall_again:>10.2f} /{cpu_again:>5.2f}"
            f"  {wall / wall_again:>10.1f}  {1000 * cpu / size:>19.2f}"
        )


if __name__ == "__main__":
    main()
