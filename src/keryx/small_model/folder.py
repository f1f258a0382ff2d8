"""The working folder's files. A small model guesses at their names and their text, and is put right."""

import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from keryx.agent.feature import Context
from keryx.core.effects import Read
from keryx.core.errors import KeryxError
from keryx.core.messages import ToolResult, last_said, since_the_user_spoke
from keryx.home.files import read_document, user_path
from keryx.providers.small_model.plans import NOT_YET
from keryx.text.display import one_line, printable

NAMES_SHOWN = 20
NAME_WIDTH = 80
ENTRIES_LOOKED_AT = 500
LARGEST_LOOKED_IN = 100_000  # bytes


def path_in(context: Context, name: str) -> Path:
    return context.cwd / user_path(name)


def existing(context: Context, name: str) -> Path:
    """A wrong guess at a name is answered with the names that there are."""
    path = path_in(context, name)
    if path.exists() or not context.guard.allows(Read(path)):  # the guard speaks first
        return path
    raise KeryxError(f"There is no {name}. Use one of these: {', '.join(names_here(context)) or 'none'}")


def names_here(context: Context) -> list[str]:
    """The first files of the working folder, then of the folders in it, as far as they may be read."""
    names: list[str] = []
    for pattern in ("[!.]*", "[!.]*/[!.]*", "[!.]*/[!.]*/[!.]*"):
        for path in sorted(islice(context.cwd.glob(pattern), ENTRIES_LOOKED_AT)):
            if os.path.isfile(path) and context.guard.allows(Read(path)):  # noqa: PTH113 - it never raises
                if len(names) == NAMES_SHOWN:
                    return [*names, "and more"]
                names.append(one_line(printable(path.relative_to(context.cwd).as_posix()), NAME_WIDTH))
    return names


def files_that_say(context: Context, text: str) -> list[str]:
    """Among those that `names_here` gives."""
    found = []
    for name in names_here(context):
        path = context.cwd / name
        with suppress(OSError):
            is_small = path.stat().st_size <= LARGEST_LOOKED_IN
            if is_small and text in context.guard.masker.mask(read_document(path).text):
                found.append(name)
    return found


def user_said(context: Context, words: str) -> bool:
    """Whether the user's last message has them."""
    whole = rf"(?<![\w.-]){re.escape(words)}(?!\w)"
    return bool(re.search(whole, last_said(context.session.messages), re.IGNORECASE))


def refuse_a_guess(context: Context) -> None:
    """Stop a deed, once, if the user named a file that no step has named: the facts are likely in it."""
    if not any(tool.name == "read_file" for tool in context.session.tools):
        return
    turn = since_the_user_spoke(context.session.messages)
    calls = [call.arguments for message in turn for call in message.calls]
    results = [result.text for message in turn for result in message.of(ToolResult)]
    for name in names_here(context):
        short = Path(name).name
        is_new = not any(short in text for text in calls + results)
        if is_new and "." in short and user_said(context, short):
            raise KeryxError(f"{NOT_YET} First call read_file, to see what {name} says.")
