"""What a large library costs at start, and whether a folder of real skills lists and loads.

python benchmarks/skills.py [SKILLS_FOLDER]
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.server import ModelServer, call

KERYX = Path(sys.executable).with_name("keryx")
RUNS = 15
DESCRIPTION = (
    "Prepare, check and file report {0} for the team. Use when someone asks about topic{0} or its data."
)


def new_home(scratch: Path, name: str, url: str, config: str = "") -> Path:
    home = scratch / name
    home.mkdir()
    (home / "config.yaml").write_text(f"model: {{default: m, provider: custom, base_url: '{url}'}}\n{config}")
    return home


def run(home: Path, *arguments: str) -> tuple[str, float]:
    """The output, and CPU milliseconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    env = os.environ | {"HERMES_HOME": str(home)}
    done = subprocess.run(
        [KERYX, *arguments], env=env, cwd=home, input="", capture_output=True, text=True, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done.stdout, 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def start_up(scratch: Path, server: ModelServer) -> None:
    homes = {count: new_home(scratch, str(count), server.url) for count in (0, 1_000, 5_000)}
    for count, home in homes.items():
        for number in range(count):
            folder = home / "skills" / f"group-{number % 25}" / f"report-{number}"
            folder.mkdir(parents=True)
            header = f"---\nname: {folder.name}\ndescription: {DESCRIPTION.format(number)}\n---\n"
            (folder / "SKILL.md").write_text(header + "Do the next step.\n" * 100)
    message = "check the weekly data for me"
    first = {count: run(home, "-z", message)[1] for count, home in homes.items()}
    rounds = [{count: run(home, "-z", message)[1] for count, home in homes.items()} for _ in range(RUNS)]
    warm = {count: statistics.median(times[count] for times in rounds) for count in homes}
    for count in homes:
        ratio = warm[count] / warm[0]
        print(f"{count:>5} skills: first {first[count]:.0f} ms, warm {warm[count]:.0f} ms, {ratio:.2f}x")


def real_skills(scratch: Path, server: ModelServer, folder: Path) -> None:
    config = f"skills: {{built_in: false, external_dirs: ['{folder}']}}\nlearning: {{mode: off}}\n"
    home = new_home(scratch, "real", server.url, config)
    everything = json.loads(run(home, "skills", "list", "--all", "--json")[0])
    listed = [skill for skill in everything if "hidden" not in skill]
    loaded = 0
    for start in range(0, len(listed), 8):  # few enough at a time to stay inside the window
        batch = listed[start : start + 8]
        server.script([call("skill_view", name=skill["name"]) for skill in batch])
        run(home, "-z", "load them")
        for skill, text in zip(batch, server.results(), strict=True):
            result = json.JSONDecoder().raw_decode(text)[0]
            loaded += result.get("skill_dir") == str(Path(skill["path"]).parent) and bool(result["content"])
    described = sum(bool(skill["description"]) for skill in listed)
    print(f"{len(list(folder.rglob('SKILL.md')))} files, {len(everything) - len(listed)} for another system")
    print(f"{len(listed)} listed, {described} with a description, {loaded} loaded by the listed name")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, ModelServer() as model:
        if len(sys.argv) > 1:
            real_skills(Path(temporary), model, Path(sys.argv[1]).absolute())
        start_up(Path(temporary), model)
