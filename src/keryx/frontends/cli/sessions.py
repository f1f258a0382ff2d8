"""`keryx sessions`: list, read, search, export and delete conversations."""

import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from keryx.core.codec import json_text, to_bytes
from keryx.core.notice import Notice
from keryx.frontends.cli.common import (
    COUNT,
    DefaultGroup,
    confirm,
    home_and_config,
    json_option,
    print_json,
    yes_option,
)
from keryx.frontends.cli.output import echo, show_notice
from keryx.home.files import user_path, write_atomic
from keryx.text.display import plural, printable

if TYPE_CHECKING:
    from keryx.config.loading import Config
    from keryx.home.paths import Home
    from keryx.recall.search import Hit
    from keryx.sessions.store import SessionInfo, Store

_WORDS_ALONE = "Search is by words alone. `keryx sessions index --meaning` lets it find other wordings too."

source_option = click.option(
    "--source", metavar="NAME", help="Only from this source, such as cli or telegram."
)


def _with_config() -> tuple["Home", "Config", "Store"]:
    from keryx.sessions.store import Store

    home, config = home_and_config()
    return home, config, click.get_current_context().with_resource(closing(Store(home.state_db)))


def _opened() -> tuple["Home", "Store", tzinfo | None]:
    from keryx.config.zone import user_zone

    home, config, store = _with_config()
    return home, store, user_zone(config)


def show_list(infos: Sequence["SessionInfo"], zone: tzinfo | None, if_empty: str = "") -> None:
    from keryx.sessions.export import when

    if not infos:
        echo(if_empty)
        return
    id_width = max(len(info.id) for info in infos)
    source_width = max(len(info.source) for info in infos)
    for info in infos:
        echo(
            f"{info.id:{id_width}}  {when(info.started_at, zone)}  {info.source:{source_width}}"
            f"  {info.message_count:4} msgs  {info.title or ''}"
        )


@click.group(cls=DefaultGroup, default="list")
def sessions() -> None:
    """List, search and manage conversations. Name one by its id, the start of its id, or its title."""


@sessions.command("list")
@click.option(
    "-n", "--limit", type=COUNT, metavar="N", help="At most this many.  [default: 20; all with --json]"
)
@source_option
@click.option("--archived", is_flag=True, help="Also those that were archived or hidden in Hermes.")
@json_option
def list_(limit: int | None, source: str | None, archived: bool, as_json: bool) -> None:
    """List conversations, newest first."""
    _, store, zone = _opened()
    if as_json:
        print_json(store.recent(limit or -1, source, archived=archived))
        return
    limit = limit or 20
    infos = store.recent(limit + 1, source, archived=archived)
    show_list(infos[:limit], zone, "There are no conversations yet.")
    if infos[limit:]:
        click.echo("There are older ones: raise --limit.", err=True)


@sessions.command()
@click.argument("conversation")
@json_option
def show(conversation: str, as_json: bool) -> None:
    """Print a whole conversation. The parts that compaction has summarised are included."""
    from keryx.sessions.export import as_markdown, as_record

    _, store, zone = _opened()
    info = store.find(conversation)
    entries = store.transcript(info.id)
    if as_json:
        print_json(as_record(info, entries))
    else:
        echo(as_markdown(info, entries, zone).rstrip())


@sessions.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=COUNT, default=10, show_default=True, metavar="N", help="At most this many.")
@json_option
def search(query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search conversations and the memory archive. With - as the query, read one query a line.

    \b
    keryx sessions search when is my dentist visit
    keryx sessions search '"connection reset" last week'
    keryx sessions search 'kuber* NOT helm'
    """
    from keryx.recall.search import open_search
    from keryx.runtime.notices import NoticeLog

    if query == ("-h",):  # as an option it would swallow a query such as -hello
        echo(click.get_current_context().get_help())
        return
    if not "".join(query).strip():
        raise click.UsageError("There is nothing to search for.")
    home, config, store = _with_config()
    notices = NoticeLog(show_notice, home.data_dir / "cache", "cli")
    click.get_current_context().call_on_close(notices.remember)
    finder = open_search(home, config, store, notices, _IndexingBar())
    batch = query == ("-",)
    for text in _input_lines() if batch else [" ".join(query)]:
        hits = finder.find(text, limit)
        if as_json and batch:
            click.echo(json_text(hits))
        elif as_json:
            print_json(hits)
        elif hits:
            _show_hits(hits, finder.zone)
        else:
            echo(f"Nothing matches {text.strip()!r}.")
        if not hits and config.settings.recall.meaning == "off":
            notices(Notice(_WORDS_ALONE, once=True))


@sessions.command()
@click.option(
    "--meaning/--no-meaning", default=None, help="Turn search by meaning on, or off, for this home."
)
@click.option(
    "--model",
    type=click.Choice(["english", "multilingual"], case_sensitive=False),
    help="english (530 MB, the default) or multilingual (480 MB, about 50 languages).",
)
def index(meaning: bool | None, model: str | None) -> None:
    """Bring the search index up to date. Each search does that too.

    With --meaning, download a small model once and search by meaning from then on. If it is interrupted,
    run it again and it goes on where it stopped.
    """
    from keryx.recall.index import SearchIndex
    from keryx.recall.meaning.operations import turn_off, turn_on

    if model and meaning is False:
        raise click.UsageError("--model cannot go with --no-meaning.")
    home, config, store = _with_config()
    words = SearchIndex(home, store, show_notice, _IndexingBar())
    current = config.settings.recall.meaning
    if meaning is False:
        turn_off(config, words)
    if meaning is False or (current == "off" and not meaning and not model):
        words.read(lambda _: None)
        echo("The index is up to date. Search is by words alone; --meaning adds search by meaning.")
        return
    model = model or ("english" if current == "off" else current)
    count = turn_on(config, model, words)
    echo(f"Search is by words and meaning ({model} model). Pieces of text in the index: {count:,}.")


def _show_hits(hits: Sequence["Hit"], zone: tzinfo | None) -> None:
    from keryx.sessions.export import when

    for hit in hits:
        heading = f"{when(hit.timestamp, zone)}  {hit.title or ''}  ({hit.path or hit.session_id})"
        click.secho(printable(heading + ("  by meaning" if hit.by_meaning else "")), bold=True)
        echo(textwrap.indent(hit.snippet, "    ") + "\n")


def _input_lines() -> Iterator[str]:
    """Each as soon as it has come, for a script that waits for its answer."""
    from webencodings import iter_decode

    rest = ""
    for text in iter_decode(sys.stdin.buffer, "utf-8")[0]:
        *lines, rest = (rest + text).split("\n")
        yield from lines
    yield from filter(None, [rest])


class _IndexingBar:
    """Shown only when the index has much to catch up on."""

    def __init__(self) -> None:
        self._advance: Callable[[int], None] | None = None
        self._percent = 0
        self._shown = click.get_current_context().with_resource(ExitStack())  # gives the cursor back

    def __call__(self, done: int, total: int) -> None:
        if not self._advance:
            bar = click.progressbar(length=100, label="Indexing messages", file=sys.stderr)
            self._advance, self._percent = self._shown.enter_context(bar).update, 0
        percent = 100 * done // total
        self._advance(percent - self._percent)
        self._percent = percent
        if done == total:
            self._shown.close()
            self._advance = None


@sessions.command()
@click.argument("what", nargs=-1, metavar="[CONVERSATION]... [FILE]")
@click.option("--session-id", "named", multiple=True, metavar="ID", help="A conversation to export.")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["md", "markdown", "jsonl"]),
    help="By default JSONL, one conversation a line, unless FILE ends in .md.",
)
@source_option
@yes_option
def export(
    what: tuple[str, ...],
    named: tuple[str, ...],
    output: str | None,
    form: str | None,
    source: str | None,
    yes: bool,
) -> None:
    """Export some conversations, or all. A last argument of -, *.md or *.jsonl is the file."""
    from keryx.sessions.export import export as exported

    if what and not output and (what[-1] == "-" or what[-1].endswith((".md", ".jsonl", ".json"))):
        what, output = what[:-1], what[-1]
    output = output or "-"
    _, store, zone = _opened()
    infos = [store.find(name) for name in (*what, *named)] or store.recent(source=source, archived=True)[::-1]
    markdown = form != "jsonl" if form else output.endswith(".md")
    text = exported(store, infos, markdown, zone)
    if output != "-":
        _save(user_path(output), text, yes)
        echo(f"Exported {counted(infos)} to {user_path(output)}.")
    elif sys.stdout.isatty():
        echo(text)
    else:
        click.echo(to_bytes(text), nl=False)


def _save(path: Path, text: str, yes: bool) -> None:
    if path.exists():
        confirm(f"Overwrite {path}?", yes)
    write_atomic(path, to_bytes(text), 0o600)


@sessions.command()
@click.argument("conversation")
@click.argument("title", nargs=-1, required=True)
def rename(conversation: str, title: tuple[str, ...]) -> None:
    """Give a conversation a title."""
    _, store, _ = _opened()
    info = store.find(conversation)
    echo(f"{info.id} is now titled {store.rename(info, ' '.join(title))!r}.")


@sessions.command()
@click.argument("conversation", nargs=-1, required=True)
@yes_option
def delete(conversation: tuple[str, ...], yes: bool) -> None:
    """Delete conversations for good."""
    home, store, zone = _opened()
    infos = list(dict.fromkeys(map(store.find, conversation)))
    show_list(infos, zone)
    _delete(home, store, infos, yes)


@sessions.command()
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(0, 10**6),
    default=90,
    show_default=True,
    metavar="DAYS",
    help="Days since the last message.",
)
@source_option
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@yes_option
@json_option
def prune(days: int, source: str | None, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Delete long-idle conversations. They are listed first, and you are asked."""
    home, store, zone = _opened()
    infos = store.idle_since(time.time() - days * 86_400, source)
    if as_json:
        print_json(infos)
    else:
        show_list(infos, zone, f"No conversation has been idle for {days} days.")
    if infos and not dry_run:
        _delete(home, store, infos, yes)


def _delete(home: "Home", store: "Store", infos: Sequence["SessionInfo"], yes: bool) -> None:
    from keryx.recall.erase import erase

    confirm(f"Delete {counted(infos)}? This cannot be undone.", yes)
    erase(home, store, [info.id for info in infos], show_notice)
    click.echo(f"Deleted {counted(infos)}.", err=True)


def counted(infos: Sequence["SessionInfo"]) -> str:
    return plural(len(infos), "conversation")
