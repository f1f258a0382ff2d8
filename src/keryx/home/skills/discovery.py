"""Finding skills below a folder. Paths are plain strings here: thousands are walked at each start."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from keryx.core.notice import Notice, Notify, ignore
from keryx.home.files import real_path

SKILL_FILE = "SKILL.md"
CATEGORY_FILE = "DESCRIPTION.md"
SUPPORT_FOLDERS = ("references", "templates", "assets", "scripts")
SKIPPED_FOLDERS = frozenset(
    {".git", ".github", ".hub", ".archive", ".venv", "venv", "node_modules", "site-packages", "__pycache__"}
    | {".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
)

Seen = set[tuple[int, int]]


def find_skills(root: Path, notify: Notify = ignore) -> list[Path]:
    """Every folder at or below `root` that holds a SKILL.md, each once, however it is linked."""
    return sorted(root / place for place, file in walk(root, notify, set()) if file.name == SKILL_FILE)


def walk(root: Path, notify: Notify, seen: Seen) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each SKILL.md and DESCRIPTION.md, with its folder's path below `root`.

    Links come last, so that a skill is known by its own place rather than by an alias.
    """
    folders = deque([(str(root), "")] if os.path.lexists(root) else [])
    links: deque[tuple[str, str]] = deque()
    while folders or links:
        folder, place = (folders or links).popleft()
        entries = _entries(folder, seen, notify)
        is_skill = SKILL_FILE in entries
        for name in sorted(entries):
            entry = entries[name]
            if name in (SKILL_FILE, CATEGORY_FILE):
                yield place, entry
            elif name in SKIPPED_FOLDERS or (is_skill and name in SUPPORT_FOLDERS):
                continue
            elif name.lower() == "skill.md" and not is_skill:
                notify(Notice(f"not loaded. Rename it to {SKILL_FILE}.", Path(entry.path)))
            elif entry.is_dir(follow_symlinks=False):
                folders.append((entry.path, f"{place}/{name}" if place else name))
            elif entry.is_symlink() and _leads_on(Path(entry.path), ignore if is_skill else notify):
                links.append((entry.path, f"{place}/{name}" if place else name))


def skill_files(folder: Path) -> list[Path]:
    """The files and links that make up one skill: not those of a skill nested in it, nor `.git`."""
    files = []
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        is_support = here != folder and here.relative_to(folder).parts[0] in SUPPORT_FOLDERS
        if here != folder and SKILL_FILE in names and not is_support:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in SKIPPED_FOLDERS]
        files += [here / name for name in names if name not in SKIPPED_FOLDERS]
        files += [here / name for name in folders if (here / name).is_symlink()]
    return sorted(files)


def _entries(folder: str, seen: Seen, notify: Notify) -> dict[str, os.DirEntry[str]]:
    try:
        folder.encode()
        status = os.stat(folder)  # noqa: PTH116
        if (status.st_dev, status.st_ino) in seen:
            return {}
        seen.add((status.st_dev, status.st_ino))
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except UnicodeEncodeError:
        shown = Path(folder.encode(errors="replace").decode())
        notify(Notice("not searched for skills: its name is not UTF-8. Rename the folder.", shown))
    except OSError as error:
        notify(Notice(f"not searched for skills: {error.strerror}. Mend or remove it.", Path(folder)))
    return {}


def _leads_on(link: Path, notify: Notify) -> bool:
    """A link to one of its own parents is a loop, and would also bring in all of that parent."""
    if not os.path.exists(link):  # noqa: PTH110 - Path.exists raises where access is denied
        notify(Notice("not loaded: the link's target is missing. Mend or remove the link.", link))
        return False
    return link.is_dir() and not real_path(link.parent).is_relative_to(real_path(link))
