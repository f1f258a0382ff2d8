"""What all commands share: the chosen home, JSON and confirmation."""

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from keryx.core.errors import KeryxError
from keryx.frontends.cli.output import show_notice

if TYPE_CHECKING:
    from keryx.config.loading import Config
    from keryx.home.paths import Home
    from keryx.undo.editing import Merge

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")


def _accept_hooks(context: click.Context, _: click.Parameter, given: bool) -> None:
    if given:
        os.environ["HERMES_ACCEPT_HOOKS"] = "1"  # so that it reaches every conversation of this process


accept_hooks_option = click.option(
    "--accept-hooks",
    is_flag=True,
    expose_value=False,
    callback=_accept_hooks,
    help="Consent to the shell hooks in config.yaml.",
)
_TEXT_MARK = "\0"  # hides a hyphen from click; no real argument can hold it


class _Count(click.ParamType):  # type: ignore[type-arg]  # it takes none before click 8.4
    """As IntRange, without showing in --help an upper bound that only keeps SQLite from overflowing."""

    name = "n"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return int(click.IntRange(1, 10**9).convert(value, param, ctx))


EDITOR_LAUNCH_SECONDS = 5  # `code` and `open` return within this, and leave their window open
COUNT = _Count()


class DefaultGroup(click.Group):
    """Runs one of its commands when none is named, so `keryx memory --json` is `memory show --json`."""

    def __init__(self, *args: Any, default: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.default = default
        self.epilog = f"With no command, it runs {default}."

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        only_options = not args or args[0].startswith("-")
        named = set(args) & {*self.commands, *ctx.help_option_names}
        use_default = only_options and not named and not ctx.resilient_parsing
        return super().parse_args(ctx, [self.default, *args] if use_default else args)


class TextCommand(click.Command):
    """Takes an argument such as "- likes tea" or "-5" as text, not as a run of short options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, [_TEXT_MARK + arg if _is_text(arg) else arg for arg in args])
        for name, value in ctx.params.items():
            if isinstance(value, str):
                ctx.params[name] = value.removeprefix(_TEXT_MARK)
        return rest


def _is_text(arg: str) -> bool:
    """Whether it starts with a hyphen and is yet no option."""
    second = arg[1:2]
    return arg.startswith("-") and second != "-" and not second.isalpha()


def add_aliases(group: click.Group, **commands: click.Command) -> None:
    """Hermes's other names for them, which --help does not list."""
    for alias, command in commands.items():
        group.add_command(click.Command(alias, None, command.callback, command.params, hidden=True))


def chosen_profile() -> str | None:
    profile: str | None = click.get_current_context().meta.get("profile")
    return profile


def current_home() -> "Home":
    """The home for this run, with any change that a crash left half made now finished."""
    from keryx.home.paths import resolve_home
    from keryx.undo.log import UndoLog

    home = resolve_home(chosen_profile())
    UndoLog(home).recover()
    return home


def home_and_config() -> tuple["Home", "Config"]:
    from keryx.config.loading import load_config

    home = current_home()
    return home, load_config(home, show_notice)


def print_json(value: Any) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=2))


def confirm(question: str, yes: bool) -> None:
    """Return on a yes. With nobody to ask, the answer is no."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise KeryxError(f"{question} Nothing was changed: confirm in a terminal, or pass --yes.")
    if not click.confirm(question, err=True):
        raise KeryxError("Nothing was changed.")


def edit_file(home: "Home", path: Path, merge: "Merge | None" = None) -> None:
    """Open the user's editor, and keep the change in the undo history."""
    from keryx.undo.editing import edit_copy, merge_lines
    from keryx.undo.log import UndoLog

    def editor(draft: Path) -> None:
        before, opened_at = draft.read_bytes(), time.monotonic()
        click.edit(filename=str(draft))
        came_straight_back = time.monotonic() - opened_at < EDITOR_LAUNCH_SECONDS
        if came_straight_back and sys.stdin.isatty() and draft.exists() and draft.read_bytes() == before:
            question = "If the editor is still open, save there first. Then press Enter"
            click.prompt(question, default="", show_default=False, err=True)

    edit_copy(UndoLog(home), path, editor, show_notice, merge or merge_lines)
