"""Where the command begins, and where errors become messages and exit codes."""

import io
import sys

from keryx.core.errors import KeryxError, describe
from keryx.frontends.cli.output import show_aside
from keryx.lean import import_asyncio


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        sys.exit(_exit_code(sys.argv[1:]))
    except KeyboardInterrupt:
        if sys.stderr.isatty():
            show_aside("")  # leave the line that holds ^C
        sys.exit(130)
    except (KeryxError, OSError, UnicodeError) as error:
        show_aside(f"error: {describe(error)}")
        sys.exit(1)


def _exit_code(arguments: list[str]) -> int:
    match arguments:
        case ["-z", text] if text.strip():
            # Scripts' commonest call has nothing to parse, and loading click takes a tenth of its start.
            import_asyncio()
            from keryx.frontends.cli.converse import ChatStart, converse, with_piped_text
            from keryx.home.paths import resolve_home

            converse(resolve_home(None), ChatStart(with_piped_text(text)))
            return 0
        case _:
            from keryx.frontends.cli.main import run_command

            return run_command()
