"""`keryx` and `keryx chat`: their flags, and the choice between one turn and a chat."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from keryx.core.errors import NotConfigured
from keryx.frontends.cli.common import COUNT, accept_hooks_option, current_home
from keryx.lean import import_asyncio

if TYPE_CHECKING:
    from keryx.agent.feature import Options

C = TypeVar("C", bound=Callable[..., Any])
Flags = dict[str, Any]


def _stacked(*options: Callable[[C], C]) -> Callable[[C], C]:
    def decorate(command: C) -> C:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def prompt_options(command: C) -> C:
    """The flags that shape a conversation's prompt and tools."""
    return _stacked(
        click.option("-m", "--model", metavar="MODEL", help="Use this model."),
        click.option("--provider", metavar="NAME", help="Use this provider."),
        click.option("--local", is_flag=True, help="Use the embedded model: no key, no server."),
        click.option(
            "-s", "--skills", "--skill", "skills", multiple=True, metavar="SKILL", help="Load a skill."
        ),
        click.option(
            "-t", "--toolsets", multiple=True, metavar="A,B", help="Offer only these tools, or none."
        ),
        click.option("--ignore-rules", is_flag=True, help="Leave out project rules and memory."),
    )(command)


def chat_options(command: C) -> C:
    picture = click.Path(exists=True, dir_okay=False, path_type=Path)
    return _stacked(
        click.option("-q", "--query", metavar="TEXT", help="Run one turn."),
        click.option("-Q", "--quiet", is_flag=True, help="With -q: print only the answer."),
        click.option("-z", "--oneshot", metavar="TEXT", help="Run one turn and print only the answer."),
        click.option(
            "-c",
            "--continue",
            "latest",
            is_flag=False,
            flag_value="",
            metavar="[TITLE]",
            help="Continue the latest conversation, or the one with this title.",
        ),
        click.option("-r", "--resume", metavar="ID_OR_TITLE", help="Resume a conversation."),
        click.option("--fresh", is_flag=True, help="Start a new conversation (the default)."),
        click.option("--no-restore-cwd", is_flag=True, help="Resume here, not in the conversation's folder."),
        prompt_options,
        click.option("--image", "images", multiple=True, type=picture, help="Attach an image."),
        click.option("--max-turns", type=COUNT, metavar="N", help="Most tool steps in a turn."),
        click.option("--yolo", is_flag=True, help="Approve ordinary prompts. Hard limits still hold."),
        accept_hooks_option,
        click.option("--checkpoints", is_flag=True, help="Save checkpoints even if the settings say not to."),
        click.option("--source", metavar="NAME", help="Store the conversation under this source."),
    )(command)


@click.command()
@chat_options
def chat(**flags: Any) -> None:
    """Talk to your agent. Piped input is added to the text of -q or -z."""
    start_chat(flags)


def merged(flags: Flags) -> Flags:
    """A command's flags over those given before its name."""
    outer: Flags = click.get_current_context().meta["flags"]
    return outer | {name: value for name, value in flags.items() if value not in (None, False, ())}


def options_from(flags: Flags) -> "Options":
    from keryx.agent.feature import Options

    def names(flag: str) -> tuple[str, ...]:
        return tuple(name.strip() for value in flags[flag] for name in value.split(",") if name.strip())

    plain = ("model", "provider", "local", "max_turns", "yolo", "ignore_rules", "source")
    return Options(
        checkpoints=bool(flags.get("checkpoints")),
        toolsets=names("toolsets"),
        skills=names("skills"),
        **{name: flags[name] for name in plain},
    )


def start_chat(own_flags: Flags) -> None:
    import_asyncio()
    from msgspec.structs import replace

    from keryx.frontends.cli.converse import ChatStart, converse, with_piped_text

    flags = merged(own_flags)
    conversation_flags = [flags["latest"] is not None, flags["resume"] is not None, flags["fresh"]]
    if conversation_flags.count(True) > 1:
        raise click.UsageError("Use only one of -c, -r and --fresh.")
    if flags["query"] is not None and flags["oneshot"] is not None:
        raise click.UsageError("Use only one of -q and -z.")
    text = with_piped_text(flags["query"] if flags["oneshot"] is None else flags["oneshot"])
    if text == "":
        raise click.UsageError("There is nothing to send. Give -z some text, or start keryx in a terminal.")
    start = ChatStart(
        text,
        replace(options_from(flags), stays_here=flags["no_restore_cwd"]),
        continues_latest=flags["latest"] == "",
        resume=flags["latest"] or flags["resume"],
        images=flags["images"],
        shows_its_work=flags["query"] is not None and not flags["quiet"] and sys.stdout.isatty(),
    )
    try:
        converse(current_home(), start)
    except NotConfigured:
        if text is not None:
            raise
        from keryx.frontends.cli.setup import first_run

        first_run(current_home())
        converse(current_home(), start)
