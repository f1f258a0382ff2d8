"""Listing folders once each, safe from link loops. Paths are strings: a rescan is mostly this file."""

import os
from collections import deque
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import NamedTuple

from keryx.core.notice import Notice, Notify
from keryx.home.skills.discovery import SKILL_FILE, SKIPPED_FOLDERS, SUPPORT_FOLDERS


class Node(NamedTuple):
    path: str  # as it was reached
    real: str
    is_dir: bool
    is_link: bool = False


def node_at(path: str | Path) -> Node | None:
    try:
        found = Path(path)
        if found.is_symlink() or found.exists():
            return Node(str(found), os.path.realpath(found), found.is_dir(), found.is_symlink())
    except (OSError, ValueError):  # a setting can name anything
        pass
    return None


class Folders:
    """Several tools look in the same folders, so each listing is kept."""

    def __init__(self, notify: Notify) -> None:
        self.notify = notify
        self._listings: dict[str, dict[str, Node]] = {}

    def children(self, folder: Node) -> dict[str, Node]:
        listing = self._listings.get(folder.path)
        if listing is None:
            listing = self._listings[folder.path] = self._list(folder) if folder.is_dir else {}
        return listing

    def below(self, top: Node, enter: Callable[[str, Node, Container[str]], bool]) -> Iterator[Node]:
        """`top` and the folders under it, each once, and by its own name rather than a link's."""
        seen: set[str] = set()
        plain, links = deque([top]), deque[Node]()
        while plain or links:
            folder = (plain or links).popleft()
            if folder.real in seen or not folder.is_dir:
                continue
            seen.add(folder.real)
            yield folder
            children = self.children(folder)
            for name, child in children.items():
                if child.is_dir and enter(name, child, children):
                    if not child.is_link:
                        plain.append(child)
                    elif not Path(folder.real).is_relative_to(child.real):  # not back up the tree
                        links.append(child)

    def skill_folders(self, top: Node) -> Iterator[Node]:
        """Every folder that is a skill or may hold one."""
        return self.below(top, _may_hold_skills)

    def _list(self, folder: Node) -> dict[str, Node]:
        listing = {}
        inside = folder.real.rstrip(os.sep) + os.sep
        try:
            with os.scandir(folder.path) as entries:
                for entry in entries:
                    if entry.is_symlink():
                        real = os.path.realpath(entry.path)
                        listing[entry.name] = Node(entry.path, real, os.path.isdir(real), True)  # noqa: PTH112
                    else:
                        listing[entry.name] = Node(entry.path, inside + entry.name, entry.is_dir())
        except OSError as error:
            self.notify(Notice(f"not read: {error.strerror}. Check the folder's mode.", Path(folder.path)))
        return dict(sorted(listing.items())) if len(listing) > 1 else listing


def _may_hold_skills(name: str, _: Node, siblings: Container[str]) -> bool:
    return name not in SKIPPED_FOLDERS and not (name in SUPPORT_FOLDERS and SKILL_FILE in siblings)
