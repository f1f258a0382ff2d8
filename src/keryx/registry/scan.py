"""A scan: find every tool's files, then read those that changed since the last one."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from keryx.core.notice import Notice, Notify
from keryx.home.skills.discovery import CATEGORY_FILE, SKILL_FILE
from keryx.registry.configs import Unreadable, unreadable
from keryx.registry.entries import Entry, Source
from keryx.registry.index import Index, KnownFile, Record, Stored
from keryx.registry.never_open import may_open
from keryx.registry.patterns import Machine, Matcher, Place, git_root
from keryx.registry.tools import TOOL_NAMES, TOOLS
from keryx.registry.walk import Folders, Node

# When two patterns take one whole file, the narrower kind is the true one.
_PRECEDENCE = ("skill", "category", "hook", "subagent", "persona", "rule", "command", "memory")

Track = Callable[[Sequence[str]], Iterable[str]]


class Found(Struct):
    """One real file, and what each tool wants from it."""

    path: str
    scope: str
    project: str | None
    wanted: dict[tuple[str, str], list[str]] = {}  # (kind, key in a config file): tools
    paths: list[str] = []


class Summary(Struct):
    paths: set[str]
    new: int = 0
    changed: int = 0
    removed: int = 0


def current_projects() -> list[Path]:
    """The working directory, and the repository that it is part of."""
    here = Path.cwd()
    return list(dict.fromkeys([git_root(here) or here, here]))


def scan(
    index: Index, machine: Machine, projects: Sequence[Path], notify: Notify, track: Track = iter
) -> Summary:
    """Records of other projects stay, for as long as their files exist."""
    said: set[Notice] = set()

    def say(notice: Notice) -> None:
        if notice not in said:
            said.add(notice)
            notify(notice)

    found, known = _find(Matcher(machine, projects, Folders(say))), index.files()
    summary = Summary(set(found))
    for real in track(list(found)):
        signature, old = _signature(real, found[real]), known.get(real)
        if old and old.signature == signature:
            for message, line in msgspec.json.decode(old.notices) if old.notices else ():
                say(Notice(message, Path(found[real].path), line))
            continue
        notices: list[Notice] = []
        stored = list(_read(real, found[real], notices.append))
        if old:
            index.remove(real)
        kept = msgspec.json.encode([(notice.message, notice.line) for notice in notices]) if notices else None
        index.put(real, KnownFile(signature, found[real].project, kept), stored)
        summary.changed += len(stored) if old else 0
        summary.new += 0 if old else len(stored)
        for notice in notices:
            say(notice)
    covered = {None, *map(str, projects)}
    for path in known.keys() - found.keys():
        if known[path].project in covered or not os.path.lexists(path):
            summary.removed += index.remove(path)
    return summary


def _find(matcher: Matcher) -> dict[str, Found]:
    found: dict[str, Found] = {}
    skill_files: dict[str, list[tuple[str, Node]]] = {}
    for tool in TOOLS:
        for kind, location in tool.locations():
            pattern, _, key = (
                location.rpartition("#") if "#" in location.rpartition(">")[2] else (location, "", "")
            )
            for place in matcher.match(tool, pattern):
                if kind != "skill":
                    _claim(found, place, place.node, (kind, key), tool.name)
                    continue
                if place.node.path not in skill_files:
                    skill_files[place.node.path] = list(_skill_files(matcher.folders, place.node))
                for file_kind, node in skill_files[place.node.path]:
                    _claim(found, place, node, (file_kind, ""), tool.name)
    for real in [real for real, file in found.items() if not _is_text(real + "".join(file.paths))]:
        shown = Path(found.pop(real).path.encode(errors="replace").decode())
        matcher.folders.notify(Notice("not indexed: its name is not UTF-8. Rename it.", shown))
    return found


def _skill_files(folders: Folders, top: Node) -> Iterator[tuple[str, Node]]:
    for folder in folders.skill_folders(top):
        children = folders.children(folder)
        if SKILL_FILE in children:
            yield "skill", children[SKILL_FILE]
        elif CATEGORY_FILE in children:
            yield "category", children[CATEGORY_FILE]


def _claim(found: dict[str, Found], place: Place, node: Node, what: tuple[str, str], tool: str) -> None:
    if node.is_dir:
        return
    file = found.get(node.real)
    if file is None:
        file = found[node.real] = Found(node.path, place.scope, place.project, {what: [tool]}, [node.path])
        return
    if place.scope == "global":  # ~/.claude stays global when a project's ancestors reach it
        file.scope, file.project = "global", None
    if tool not in (tools := file.wanted.setdefault(what, [])):
        tools.append(tool)
    if node.path not in file.paths:
        file.paths.append(node.path)


def _signature(real: str, file: Found) -> str:
    """The change time and inode catch an edit that kept the size and set the clock back."""
    try:
        status = os.stat(real)  # noqa: PTH116 - a Path for each of thousands of files doubles a rescan
    except OSError as error:
        return str(error.errno)
    times = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"
    return f"{times} {file.project} {file.wanted} {file.paths if file.paths != [real] else ''}"


def _read(real: str, file: Found, notify: Notify) -> Iterator[Stored]:
    path, target = Path(file.path), Path(real)
    readers: dict[Entry, set[str]] = {}
    try:
        status = target.stat()
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "not a regular file")
        source = Source(path, target, status.st_size, notify)
        for (kind, key), tools in _settled(file.wanted).items():
            if not may_open(path, target, by_key=bool(key)):
                notify(Notice("not opened: a file of this name, or its target, may hold secrets.", path))
                return
            for entry in source.entries(kind, key):
                readers.setdefault(entry, set()).update(tools)
    except (OSError, Unreadable) as error:
        notify(unreadable(error, path))
    links = tuple(link for link in file.paths if link != real)
    for entry, names in readers.items():
        scope, project = ("project", entry.project) if entry.project else (file.scope, file.project)
        ordered = tuple(name for name in TOOL_NAMES if name in names)
        record = Record(
            entry.kind, entry.name, real, ordered, scope, project, entry.description, links, entry.imports
        )
        yield Stored(record, entry.text, entry.digest)


def _settled(wanted: dict[tuple[str, str], list[str]]) -> dict[tuple[str, str], list[str]]:
    whole = [kind for kind, key in wanted if not key]
    if len(whole) < 2:
        return wanted
    readers = [tool for kind in whole for tool in wanted[kind, ""]]
    return {(min(whole, key=_PRECEDENCE.index), ""): readers} | {w: t for w, t in wanted.items() if w[1]}


def _is_text(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)
