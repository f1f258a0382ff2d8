"""`keryx skills`."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import asdict

from keryx.frontends.cli.common import (
    COUNT,
    DefaultGroup,
    confirm,
    home_and_config,
    json_option,
    print_json,
    yes_option,
)
from keryx.frontends.cli.convert import convert
from keryx.frontends.cli.output import echo, show_notice
from keryx.frontends.views.skills import skill_lines, skill_listing
from keryx.home.paths import Home
from keryx.plugins.skills import plugin_skills
from keryx.skills.discovery import SKILL_FILE
from keryx.skills.grants import revoke
from keryx.skills.keys import skill_keys
from keryx.skills.library import Library, Skill
from keryx.skills.operations import allow_keys, check_skills, open_library, plan_removal, view_skill
from keryx.text.display import one_line, visible
from keryx.undo.log import UndoLog

if TYPE_CHECKING:
    from keryx.skills.install import Addition


@click.group(cls=DefaultGroup, default="list")
def skills() -> None:
    """List, install, check and convert skills: procedures that are loaded on demand."""


skills.add_command(convert)


@skills.command("list")
@click.option("--category", default="", metavar="NAME", help="Only this category and those below it.")
@click.option("--all", "hidden_too", is_flag=True, help="Also those turned off or for another system.")
@json_option
def list_skills(category: str, hidden_too: bool, as_json: bool) -> None:
    """List the skills that can be loaded here."""
    _, library = _open()
    for notice in library.notices:
        show_notice(notice)
    listed = library.skills + library.hidden if hidden_too else library.skills
    chosen = [skill for skill in listed if skill.is_under(category)]
    if as_json:
        print_json([_as_json(skill) for skill in chosen])
        return
    echo(skill_listing(chosen, library.categories, _width()) or "No skills.")
    if library.hidden and not hidden_too:
        echo(f"{len(library.hidden)} more turned off or for another system: see --all.")


@skills.command()
@click.argument("name")
@click.argument("file", default=SKILL_FILE)
@json_option
def view(name: str, file: str, as_json: bool) -> None:
    """Print a skill, or one of its other files."""
    home, library = _open()
    skill = library.find(name, hidden_too=True)
    text = view_skill(home, skill, file, show_notice)
    if as_json:
        print_json(_as_json(skill) | asdict(text))
        return
    echo(text.content.removesuffix("\n"))
    if text.files and file == SKILL_FILE:
        click.echo(visible(f"Other files in {skill.folder}: {', '.join(text.files)}"), err=True)


@skills.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=COUNT, default=10, show_default=True, help="Most results.")
@json_option
def search(query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find skills by name, description, category and tags, best first."""
    from keryx.skills.search import search as rank

    found = [match.skill for match in rank(_open()[1].skills, " ".join(query))[:limit]]
    if as_json:
        print_json([_as_json(skill) for skill in found])
    else:
        echo("\n".join(skill_lines(found, _width())) or "No skill found.")


@skills.command()
@click.argument("targets", nargs=-1, metavar="[NAME_OR_FOLDER]...")
@json_option
def check(targets: tuple[str, ...], as_json: bool) -> None:
    """Report what is wrong with skills, by default all of the home's. Exits 1 on a finding."""
    report = check_skills(_open(with_plugins=bool(targets))[1], targets)
    if as_json:
        print_json(report)
    else:
        for problem in report.findings:
            echo(str(problem))
        echo(f"Skills checked: {report.checked}. Findings: {len(report.findings)}.")
    if report.findings:
        click.get_current_context().exit(1)


@skills.command()
@click.argument("source")
@click.option("--category", default="", metavar="NAME", help="Put it in this category.")
@click.option("--only", multiple=True, metavar="NAME", help="Of several skills, install this one.")
@click.option("--replace", is_flag=True, help="Overwrite a skill of the same name.")
@click.option("--force", is_flag=True, help="Install even if the scan flags a line.")
@click.option("--dry-run", is_flag=True, help="Only show what would be added.")
@yes_option
@json_option
def install(source: str, category: str, only: tuple[str, ...], **flags: bool) -> None:
    """Copy in the skills of a folder or git URL, or one that another agent tool has. Nothing is run."""
    from keryx.registry.lookup import find_skill
    from keryx.skills.install import Installer

    home, library = _open(with_plugins=False)
    find_by_name = partial(find_skill, home)
    installer = Installer(
        home, library, show_notice, find_by_name, category, flags["replace"], flags["force"]
    )
    additions = installer.plan(source, only)
    if flags["as_json"]:
        print_json([_addition_as_json(addition) for addition in additions])
    else:
        click.echo(visible("\n".join(line for addition in additions for line in _described(addition))))
    installer.check(additions)
    if flags["dry_run"]:
        return
    confirm("Install?", flags["yes"] or not (sys.stdin and sys.stdin.isatty()))
    change = installer.apply(additions)
    outcome = f"Installed. `keryx undo {change.id}` takes it back." if change else "It is up to date."
    click.echo(outcome, err=flags["as_json"])


@skills.command()
@click.argument("name")
@yes_option
def remove(name: str, yes: bool) -> None:
    """Delete a skill. Of a linked skill, only the link goes."""
    home, library = _open()
    removal = plan_removal(home, library, name)
    if removal.outside_home:
        confirm(f"{removal.place} is outside the home, and other tools may use it. Delete it?", yes)
    change = removal.apply(UndoLog(home))
    undo = f"keryx undo {change.id}" if change else "keryx undo"
    echo(f"Removed {removal.skill.name}. `{undo}` brings it back.")
    if removal.link_target:
        echo(f"Only the link went. The skill itself is still at {removal.link_target}.")
    if kept := removal.left_behind():
        echo(f"Left in {removal.skill.folder}: {', '.join(kept)}")


@skills.command()
@click.argument("name")
@click.option("--allow/--revoke", default=None, help="Say yes to those that wait for it, or take that back.")
@json_option
def keys(name: str, allow: bool | None, as_json: bool) -> None:
    """Show the variables that a skill declares, and whether its commands get them."""
    home, config = home_and_config()
    skill = open_library(home, config, plugin_skills(home, config, show_notice)).find(name)
    if allow:
        allow_keys(home, config, skill)
    elif allow is False:
        revoke(home, skill)
    found = skill_keys(home, config, skill)
    states = found.states()
    if as_json:
        print_json(states | {"reason": found.reason})
        return
    meanings = {
        "given": "its commands get it",
        "waiting": f"waits for --allow, since {found.reason}",
        "missing": f"not set. Add it to {home.env}",
        "refused": "never given to a skill, since it changes what commands run",
    }
    lines = [f"{variable}: {meanings[state]}" for state, names in states.items() for variable in names]
    echo("\n".join(lines) or f"{skill.name} needs no variable.")


def _open(with_plugins: bool = True) -> tuple[Home, Library]:
    home, config = home_and_config()
    return home, open_library(home, config, plugin_skills(home, config, show_notice) if with_plugins else ())


def _width() -> int:
    return shutil.get_terminal_size().columns


def _as_json(skill: Skill) -> dict[str, Any]:
    fields = skill.summary() | {"path": skill.path}
    return fields | {"hidden": skill.hidden} if skill.hidden else fields


def _described(addition: "Addition") -> Iterator[str]:
    header = addition.header
    yield f"{header.name}: {one_line(header.description, 300)}"
    yield f"  {'replaces' if addition.replaces else 'into'} {addition.folder}"
    for file in addition.files:
        yield f"  + {file.name} ({len(file.data):,} bytes{', executable' if file.executable else ''})"
    for path in addition.dropped:
        yield f"  - {path.relative_to(addition.folder)}"
    if not header.suits():
        yield f"  It loads only on {', '.join(header.platforms)}."
    yield from (f"  flagged: {notice}" for notice in addition.flagged)


def _addition_as_json(addition: "Addition") -> dict[str, Any]:
    return {
        "name": addition.header.name,
        "description": addition.header.description,
        "path": addition.folder / SKILL_FILE,
        "files": [file.name for file in addition.files],
        "flagged": [str(notice) for notice in addition.flagged],
    }
