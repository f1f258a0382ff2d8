"""Where the home is, and the name of each thing in it."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from keryx.core.errors import FileError, KeryxError
from keryx.core.notice import ignore
from keryx.home.files import make_private_folder, read_document, read_text, user_path

PROFILE_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
PROJECT_MEMORY = "PROJECT.md"
INHERITABLE = ("user", "memory", "skills", "limits", "model")
HOOK_CONSENTS = "shell-hooks-allowlist.json"


class Home:
    """A Hermes home or profile: the paths of the things in it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.soul = path / "SOUL.md"
        self.config = path / "config.yaml"
        self.env = path / ".env"
        self.state_db = path / "state.db"
        self.memories = path / "memories"
        self.skills = path / "skills"
        self.cron = path / "cron"
        self.data_dir = path / "keryx"  # everything that Hermes does not know
        is_profile = path.parent.name == "profiles"
        self.root = path.parent.parent if is_profile else path
        self.profile = path.name if is_profile else "default"

    @property
    def command(self) -> str:
        """How a command for this profile begins."""
        return "keryx" if self.profile == "default" else f"keryx -p {self.profile}"

    @property
    def archive(self) -> Path:
        return self.data_dir / "archive"

    @property
    def projects(self) -> Path:
        """A folder for each repository's memory."""
        return self.data_dir / "projects"

    @property
    def model_states(self) -> Path:
        """Of the embedded model."""
        return self.data_dir / "cache" / "model-states"

    @property
    def soul_tests(self) -> Path:
        """The latest results."""
        return self.data_dir / "cache" / "soul-tests"

    @property
    def checkpoints(self) -> Path:
        return self.data_dir / "checkpoints"

    @property
    def heartbeats(self) -> Path:
        return self.data_dir / "heartbeats"

    def heartbeat(self, place: str) -> Path:
        """The file of a chat's heartbeat, or of a conversation's."""
        return self.heartbeats / (re.sub(r"[^\w.-]", "+", place) + ".json")

    def create(self) -> None:
        make_private_folder(self.data_dir)

    def memory_files(self) -> list[Path]:
        """MEMORY.md and USER.md, whether they exist or not, and every repository's file."""
        projects = sorted(self.projects.glob(f"*/{PROJECT_MEMORY}")) if self.projects.is_dir() else []
        return [self.memories / "MEMORY.md", self.memories / "USER.md", *projects]

    def inherited_memory_files(self) -> list[Path]:
        bases = {part: self.base_for(part) for part in ("memory", "user")}
        return [base.memories / f"{part.upper()}.md" for part, base in bases.items() if base]

    def is_memory(self, path: Path) -> bool:
        return path.parent == self.memories or (
            path.name == PROJECT_MEMORY and path.parent.parent == self.projects
        )

    @property
    def inherit_file(self) -> Path:
        return self.data_dir / "inherit"

    def inherited(self) -> tuple[str, ...]:
        """The parts that it takes from the default profile. A doubt is an error, or limits could be lost."""
        if self.profile == "default":
            return ()
        text = re.sub(r"#.*", "", read_document(self.inherit_file).text)
        named = text.lower().replace(",", " ").split()
        for word in named:
            if word not in INHERITABLE:
                message = f"{word!r} cannot be inherited. The parts are: {', '.join(INHERITABLE)}."
                raise FileError(message, self.inherit_file)
        return tuple(part for part in INHERITABLE if part in named)

    @property
    def key_lender(self) -> "Home":
        """Whose pools and login fill its gaps. A profile that names what it inherits gets nothing else."""
        return self if self.inherited() else Home(self.root)

    def heirs(self) -> list["Home"]:
        """The profiles that are linked to this home, if it is the default one."""
        links = sorted(self.path.glob("profiles/*/keryx/inherit"))
        return [Home(link.parent.parent) for link in links]

    def base_for(self, part: str) -> "Home | None":
        """The home that this one inherits `part` from, if it does."""
        return Home(self.root) if part in self.inherited() else None


def default_root(environ: Mapping[str, str], platform: str = sys.platform) -> Path:
    if platform == "win32":
        return Path(environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local") / "hermes"
    return Path.home() / ".hermes"


def named_home(environ: Mapping[str, str] = os.environ) -> Home:
    """The home that the environment names, before any profile is chosen."""
    named = environ.get("HERMES_HOME", "").strip()
    return Home(user_path(named).absolute() if named else default_root(environ))


def resolve_home(profile: str | None = None, environ: Mapping[str, str] = os.environ) -> Home:
    """In order: `profile`, a HERMES_HOME that is itself a profile, `active_profile`, the root."""
    home = named_home(environ)
    if profile is None and home.path != home.root:
        return home
    active = home.root / "active_profile"
    name = (profile or read_text(active, ignore)).strip().lower() or "default"
    if name == "default":
        return Home(home.root)
    path = home.root / "profiles" / name
    if not re.fullmatch(PROFILE_NAME, name) or not path.is_dir():
        origin = "" if profile else f" ({active} names it; `keryx profile use default` resets that)"
        raise KeryxError(f"There is no profile named {name!r}{origin}. See `keryx profile list`.")
    return Home(path)
