"""Whether a folder of real skills converts to valid flat skills and comes back byte for byte.

python benchmarks/convert.py SKILLS_DIR
"""

import subprocess
import sys
import tempfile
from pathlib import Path

BIN = Path(sys.executable).parent


def contents(root: Path) -> dict[Path, tuple[bytes, bool]]:
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root): (path.read_bytes(), bool(path.stat().st_mode & 0o100)) for path in files}


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        flat, back = Path(scratch, "flat"), Path(scratch, "back")
        for start, layout, out in ((source, "flat", flat), (flat, "hermes", back)):
            command = [BIN / "keryx", "skills", "convert", start, "--to", layout, "--out", out]
            subprocess.run(command, env={"HOME": scratch}, capture_output=True, check=True)
        checks = [
            subprocess.run([BIN / "agentskills", "validate", skill], capture_output=True, text=True)
            for skill in flat.iterdir()
        ]
        before, after = contents(source), contents(back)
    invalid = [check.stderr for check in checks if check.returncode]
    different = [str(name) for name in before | after if before.get(name) != after.get(name)]
    print(f"{len(checks) - len(invalid)} of {len(checks)} flat skills are valid.", *invalid, sep="\n")
    print(f"{len(different)} of {len(before)} files differ after the round trip.", *different, sep="\n")
    sys.exit(bool(invalid or different))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
