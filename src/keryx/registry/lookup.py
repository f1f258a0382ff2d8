"""Finding another tool's skill by name, for `keryx skills install NAME`."""

import difflib
from pathlib import Path

from keryx.core.errors import KeryxError
from keryx.core.notice import ignore
from keryx.home.files import real_path
from keryx.home.paths import Home
from keryx.registry.duplicates import skill_fingerprints
from keryx.registry.index import Filter, open_index
from keryx.registry.patterns import Machine
from keryx.registry.scan import current_projects, scan


def find_skill(home: Home, name: str) -> Path:
    """The folder of the skill. The index is brought up to date first, so no earlier scan is needed."""
    with open_index(home, to_scan=True) as index:
        scan(index, Machine(), current_projects(), ignore)
        skills = [(record.name, Path(record.path)) for record in index.records(Filter(kinds=["skill"]))]
    wanted = name.strip().lower()
    named = [path for own, path in skills if own.lower() == wanted]
    named = named or [path for _, path in skills if path.parent.name.lower() == wanted]
    if not named:
        close = difflib.get_close_matches(wanted, {own for own, _ in skills}, 3)
        hint = f"Did you mean {' or '.join(close)}?" if close else "See `keryx registry list --kind skill`."
        raise KeryxError(f"No tool on this machine has a skill named {name!r}. {hint}")
    paths = [path for path in named if not path.is_relative_to(real_path(home.skills))] or named
    if len({str(sorted(skill_fingerprints(path).items())) for path in paths}) > 1:
        listed = "".join(f"\n  {path.parent}" for path in paths)
        raise KeryxError(
            f"The copies of {name!r} differ (`keryx registry duplicates` shows how). Name one folder:{listed}"
        )
    return paths[0].parent
