"""The routes of skills. One is named in the query, since its name may hold a slash."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from keryx.core.errors import KeryxError
from keryx.core.notice import Notice, ignore
from keryx.frontends.dashboard.desk import Desk
from keryx.frontends.dashboard.paging import paged
from keryx.frontends.dashboard.routes import PageCall, PageRoutes
from keryx.frontends.dashboard.text_files import open_file, save_file
from keryx.home.files import real_path
from keryx.plugins.skills import plugin_skills
from keryx.secrets.files import is_secret_file
from keryx.skills.check import check_skill
from keryx.skills.discovery import SKILL_FILE
from keryx.skills.grants import revoke
from keryx.skills.install import Addition, Installer
from keryx.skills.keys import skill_keys
from keryx.skills.library import Library, Skill, slash_name
from keryx.skills.loading import file_in
from keryx.skills.operations import allow_keys, check_skills, open_library, plan_removal, view_skill
from keryx.skills.search import search
from keryx.undo.log import UndoLog

routes = PageRoutes()


class InstallWish(Struct):
    """The form of `keryx skills install`."""

    source: str
    category: str = ""
    replace: bool = False


class InstallChoice(Struct):
    """Which skills of the plan that was shown are to be installed."""

    plan: str
    chosen: list[int]
    force: bool = False


class _ShownPlan:
    """The latest one. It is installed as it was shown, even if its source has changed since."""

    def __init__(self, _: Desk) -> None:
        self.id = ""
        self.additions: list[Addition] = []
        self.replaced: list[list[bytes | None]] = []


@routes.get("/skills")
def skills(call: PageCall) -> dict[str, Any]:
    library = _library(call)
    everything = library.skills + library.hidden
    chosen = [skill for skill in everything if skill.is_under(call.query.get("category", ""))]
    if words := call.query.get("q", "").strip():
        chosen = [match.skill for match in search(chosen, words)]
    categories = sorted({skill.category.partition("/")[0] for skill in everything} - {""})
    return paged(call, chosen, _summary) | {"categories": categories, "doubts": len(library.notices)}


@routes.get("/skills/check")
def check(call: PageCall) -> dict[str, Any]:
    report = check_skills(_library(call, with_plugins=False))
    return paged(call, report.findings, str) | {"checked": report.checked}


@routes.get("/skill")
def view(call: PageCall) -> dict[str, Any]:
    skill = _skill(call)
    text = view_skill(call.home, skill, SKILL_FILE, call.notify)
    keys = skill_keys(call.home, call.config(), skill)
    return _summary(skill) | {
        "folder": skill.folder,
        "command": slash_name(skill.name),
        "author": text.author,
        "files": [SKILL_FILE, *text.files],
        "findings": list(map(str, check_skill(skill.folder))),
        "variables": keys.states(),
        "granted": bool(keys.given),
        "reason": keys.reason,
        "version": keys.version,
    }


@routes.get("/skill/file")
def open_text(call: PageCall) -> dict[str, Any]:
    skill, name = _skill(call), call.query.get("file", SKILL_FILE)
    view_skill(call.home, skill, name, call.notify)  # it refuses what is not a text of the skill's
    return open_file(call, _editable(skill, name))


@routes.post("/skill/file")
def save_text(call: PageCall) -> dict[str, Any]:
    skill = _skill(call)
    skill.check_own()
    return save_file(call, _editable(skill, call.query.get("file", SKILL_FILE)))


@routes.post("/skill/allow")
def allow(call: PageCall) -> int | None:
    skill, config = _skill(call), call.config()
    if skill_keys(call.home, config, skill).version != call.body(dict[str, str]).get("version"):
        raise KeryxError("The skill has changed since this page showed it. Reload, and read it again.")
    change = allow_keys(call.home, config, skill)
    return change.id if change else None


@routes.post("/skill/revoke")
def take_keys_back(call: PageCall) -> int | None:
    change = revoke(call.home, _skill(call))
    return change.id if change else None


@routes.get("/skill/remove")
def removal(call: PageCall) -> dict[str, Any]:
    plan = plan_removal(call.home, _library(call), call.query.get("name", ""))
    return {"place": plan.place, "outside_home": plan.outside_home, "link_target": plan.link_target}


@routes.post("/skill/remove")
def remove(call: PageCall) -> int | None:
    plan = plan_removal(call.home, _library(call), call.query.get("name", ""))
    change = plan.apply(UndoLog(call.home))
    if kept := plan.left_behind():
        call.notify(Notice(f"Left in {plan.skill.folder}: {', '.join(kept)}"))
    return change.id if change else None


@routes.post("/skills/plan")
def plan_install(call: PageCall) -> dict[str, Any]:
    wish, shown = call.body(InstallWish), call.desk.kept(_ShownPlan)
    additions = _installer(call, wish.category.strip(), wish.replace).plan(wish.source.strip())
    with call.desk.saving:
        shown.id, shown.additions = os.urandom(6).hex(), additions
        shown.replaced = list(map(_in_the_way, additions))
        return {"id": shown.id, "skills": list(map(_described, additions))}


@routes.post("/skills/install")
def install(call: PageCall) -> int | None:
    choice, shown = call.body(InstallChoice), call.desk.kept(_ShownPlan)
    with call.desk.saving:
        chosen = [place for place in range(len(shown.additions)) if place in choice.chosen]
        is_as_shown = all(_in_the_way(shown.additions[at]) == shown.replaced[at] for at in chosen)
        if choice.plan != shown.id or not is_as_shown:
            raise KeryxError("Things have changed since this preview, so nothing was installed. Start again.")
        change = _installer(call, force=choice.force).apply([shown.additions[at] for at in chosen])
        shown.id, shown.additions, shown.replaced = "", [], []
    return change.id if change else None


def _library(call: PageCall, with_plugins: bool = True) -> Library:
    config = call.config()
    return open_library(call.home, config, plugin_skills(call.home, config, ignore) if with_plugins else ())


def _skill(call: PageCall) -> Skill:
    return _library(call).find(call.query.get("name", ""), hidden_too=True)


def _editable(skill: Skill, name: str) -> Path:
    path = file_in(skill, name)
    if is_secret_file(path) or is_secret_file(real_path(path)):
        raise KeryxError(f"{name} is a file of secrets, so it is not shown here.")
    return path


def _summary(skill: Skill) -> dict[str, Any]:
    return {**skill.summary(), "hidden": skill.hidden, "inherited": skill.inherited, "plugin": skill.plugin}


def _installer(call: PageCall, category: str = "", replace: bool = False, force: bool = False) -> Installer:
    from keryx.registry.lookup import find_skill

    by_name = partial(find_skill, call.home)
    library = _library(call, with_plugins=False)
    return Installer(call.home, library, call.notify, by_name, category, replace, force)


def _in_the_way(addition: Addition) -> list[bytes | None]:
    paths = [*addition.replaces, *(addition.folder / file.name for file in addition.files)]
    return [path.read_bytes() if path.is_file() else None for path in paths]


def _described(addition: Addition) -> dict[str, Any]:
    return {
        "name": addition.header.name,
        "description": addition.header.description,
        "folder": addition.folder,
        "replaces": bool(addition.replaces),
        "files": [f"{file.name}{' (executable)' if file.executable else ''}" for file in addition.files],
        "dropped": [path.name for path in addition.dropped],
        "flagged": list(map(str, addition.flagged)),
    }
