"""`keryx memory remove --forget`: erase an entry everywhere, and offer to delete the talk that holds it."""

import sys
from collections.abc import Sequence
from contextlib import closing

import click

from keryx.config.loading import Config
from keryx.config.zone import user_zone
from keryx.core.errors import KeryxError
from keryx.frontends.cli.output import echo, show_notice
from keryx.frontends.cli.sessions import counted, show_list
from keryx.home.paths import Home
from keryx.memory.file import Target
from keryx.memory.operations import Memories
from keryx.messaging.post_book import PostBook
from keryx.recall.erase import erase
from keryx.recall.wording import holding
from keryx.sessions.store import SessionInfo, Store


def forget_entry(memories: Memories, old_text: str, target: Target | None, yes: bool) -> None:
    plan = memories.plan_forgetting(old_text, target)
    config, file = memories.config, plan.file
    older_too = False
    if plan.older:
        echo("\n    ".join(["Older wordings with those words:", *plan.older]))
        older_too = _agreed("Erase these?", yes)
        if not older_too and not plan.lines:
            raise KeryxError("Nothing was changed. Confirm in a terminal, or pass --yes.")
        if not older_too:
            echo("They are kept. To erase them, run this again with --yes.")
    done = memories.forget(plan, older_too)
    if done.lines:
        PostBook(file.home).erase(holding(done.lines))
    echo("\n    ".join([f"Erased from {file.path.name}, the archive and the undo history:", *done.lines]))
    _offer(file.home, config, done.holders, "Still held in", yes)
    # A few words in common are too little for --yes to delete a conversation over.
    _offer(file.home, config, done.mentions, f"{old_text!r} is also mentioned in", False, ask=not yes)


def _offer(
    home: Home, config: Config, infos: Sequence[SessionInfo], lead: str, yes: bool, ask: bool = True
) -> None:
    if not infos:
        return
    echo(f"{lead} {counted(infos)}:")
    show_list(infos, user_zone(config))
    ids = [info.id for info in infos]
    if ask and _agreed(f"Delete {counted(infos)}? This cannot be undone.", yes):
        with closing(Store(home.state_db)) as store:
            erase(home, store, ids, show_notice)
        echo(f"Deleted {counted(infos)}.")
    else:
        echo(f"Kept. To delete: {home.command} sessions delete {' '.join(ids)}")


def _agreed(question: str, yes: bool) -> bool:
    return yes or (sys.stdin.isatty() and click.confirm(question, err=True))
