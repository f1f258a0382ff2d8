"""Telling when the code that reads a soul has changed, and what it found must be found again."""

import os
from functools import cache
from pathlib import Path

from keryx.core.version import __version__

_READERS = ("recognise.py", "reading.py", "together.py")


@cache
def readers_version() -> str:
    limits = Path(__file__).parent
    kinds = [entry.path for entry in _entries(limits / "kinds") if entry.is_dir()]
    folders: list[str | Path] = [
        limits / "wording",
        limits / "spotting",
        *kinds,
        limits.parent / "text/markdown",
    ]
    files: list[Path | os.DirEntry[str]] = [limits / name for name in _READERS]
    files += (entry for folder in folders for entry in _entries(folder) if entry.name.endswith(".py"))
    return f"{__version__} {max(file.stat().st_mtime_ns for file in files)}"


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """Every start comes here, and Path.glob takes three times as long."""
    return list(os.scandir(folder))
