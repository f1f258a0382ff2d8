"""`keryx memory remove --forget`: erase an entry everywhere, and offer to delete the talk that holds it."""

import re
import sys
from collections.abc import Sequence
from contextlib import closing

import click

from keryx.cli.common import echo, show_notice
from keryx.cli.sessions import counted, show_list
from keryx.core.errors import KeryxError
from keryx.core.notice import Notice, ignore
from keryx.home.config import Config
from keryx.home.files import read_text
from keryx.home.forget import aimed_at, bare_lines, erase_lines, holding, older_lines
from keryx.home.memory import MemoryFile, memory_files
from keryx.home.paths import Home
from keryx.home.zone import user_zone
from keryx.store.erase import erase
from keryx.store.index import Index
from keryx.store.passages import plain
from keryx.store.rows import content_text, tool_calls
from keryx.store.sessions import SessionInfo, Store
from keryx.store.words import FILLERS

_TEXTS = ("content", "reasoning", "reasoning_content", "api_content", "parts", "title", "system_prompt")


def forget(home: Home, config: Config, file: MemoryFile, old_text: str, yes: bool) -> None:
    lines = aimed_at(file, old_text)
    live = [read_text(other.path, ignore) for other in memory_files(home, config).values()]
    settled = lines + bare_lines("\n".join(live))
    older = [line for line in older_lines(home, old_text.strip()) if line not in settled]
    if not lines and not older:
        raise KeryxError(f"Neither {file.path.name} nor the archive contains {old_text!r}.")
    if older:
        echo("\n    ".join(["Older wordings with those words:", *older]))
        if _agreed("Erase these?", yes):
            lines += older
        elif not lines:
            raise KeryxError("Nothing was changed. Confirm in a terminal, or pass --yes.")
        else:
            echo("They are kept. To erase them, run this again with --yes.")
    with closing(Store(home.state_db)) as store:
        erase_lines(file, lines)
        Index(home, store).discard()
        echo("\n    ".join([f"Erased from {file.path.name}, the archive and the undo history:", *lines]))
        for other in memory_files(home, config).values():
            if holding(lines).search(read_text(other.path, ignore)):
                show_notice(Notice("another entry has the same words. Forget that one too.", other.path))
        if home.state_db.exists():
            holders, mentions = _conversations(store, lines, old_text.strip())
            _offer(home, config, store, holders, "Still held in", yes)
            # A few words in common are too little for --yes to delete a conversation over.
            _offer(home, config, store, mentions, f"{old_text!r} is also mentioned in", False, ask=not yes)


def _offer(
    home: Home,
    config: Config,
    store: Store,
    infos: Sequence[SessionInfo],
    lead: str,
    yes: bool,
    ask: bool = True,
) -> None:
    if not infos:
        return
    echo(f"{lead} {counted(infos)}:")
    show_list(infos, user_zone(config))
    ids = [info.id for info in infos]
    if ask and _agreed(f"Delete {counted(infos)}? This cannot be undone.", yes):
        erase(home, store, ids, show_notice)
        echo(f"Deleted {counted(infos)}.")
    else:
        profile = "" if home.profile == "default" else f"-p {home.profile} "
        echo(f"Kept. To delete: keryx {profile}sessions delete {' '.join(ids)}")


def _agreed(question: str, yes: bool) -> bool:
    return yes or (sys.stdin.isatty() and click.confirm(question, err=True))


def _conversations(
    store: Store, lines: Sequence[str], old_text: str
) -> tuple[list[SessionInfo], list[SessionInfo]]:
    """Those in which one message has all the telling words of a line, and those that only have `old_text`.

    This reads every row, since undone ones, reasoning and the prompts that Hermes stores are in no index.
    """
    wordings = [[word for word in re.findall(r"\w+", line.lower()) if word not in FILLERS] for line in lines]
    wordings = [words if len(words) > 1 else [line] for words, line in zip(wordings, lines, strict=True)]
    wanted, mention = [[holding([word]) for word in words] for words in wordings], holding([old_text])
    holders: set[str] = set()
    mentions: set[str] = set()
    with store.database() as db:
        for table, key in (
            ("messages LEFT JOIN keryx_parts ON message_id = id", "session_id"),
            ("sessions", "id"),
        ):
            for row in db.execute(f"SELECT * FROM {table}"):
                fields = dict(row)
                calls = [call.arguments for call in tool_calls(fields.pop("tool_calls", None))]
                texts = [value for name, value in fields.items() if isinstance(value, str) and name in _TEXTS]
                text = "\n".join(plain(content_text(value)) for value in texts + calls)
                if any(all(word.search(text) for word in words) for words in wanted):
                    holders.add(row[key])
                elif mention.search(text):
                    mentions.add(row[key])

    def described(ids: set[str]) -> list[SessionInfo]:
        infos = (store.tip(store.get(name) or SessionInfo(name, "", 0)) for name in sorted(ids))
        return list(dict.fromkeys(infos))

    held = described(holders)
    return held, [info for info in described(mentions) if info not in held]
