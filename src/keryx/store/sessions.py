"""Conversations in state.db."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from keryx.core.errors import KeryxError
from keryx.core.messages import Message, Usage
from keryx.store.database import connect
from keryx.store.rows import from_row, to_row

_COLUMNS = "id, source, started_at, title, model, cwd, parent_session_id, coalesce(message_count, 0)"
_CONTINUES = "parent_session_id IN (SELECT id FROM sessions WHERE end_reason = 'compression')"
_LISTED = f"""source NOT IN ('tool', 'subagent')
  AND (parent_session_id IS NULL OR instr(model_config, '_branched_from') OR {_CONTINUES})
  AND id NOT IN (SELECT parent_session_id FROM sessions WHERE {_CONTINUES})"""


class SessionInfo(Struct, frozen=True):
    id: str
    source: str
    started_at: float
    title: str | None = None
    model: str | None = None
    cwd: str | None = None
    parent_session_id: str | None = None
    message_count: int = 0


def new_session_id() -> str:
    return time.strftime("%Y%m%d_%H%M%S_") + os.urandom(3).hex()


class Store:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._db: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    @contextmanager
    def database(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Opened on first use. Keep a write short: Hermes waits only so long for the lock."""
        try:
            with self._lock:
                self._db = self._db or connect(self.path)
                with self._db:
                    if write:
                        self._db.execute("BEGIN IMMEDIATE")
                    yield self._db
        except sqlite3.Error as error:
            outcome = "The conversation could not be saved." if write else "The history could not be read."
            raise KeryxError(f"{self.path}: {error}. {outcome}") from None

    def append(self, info: SessionInfo, messages: Sequence[Message], usage: Usage | None = None) -> None:
        """The conversation's row is made with its first message, so that empty ones leave nothing."""
        usage = usage or Usage()
        with self.database(write=True) as db:
            db.execute(
                "INSERT OR IGNORE INTO sessions (id, source, started_at, cwd, parent_session_id)"
                " VALUES (?, ?, ?, ?, ?)",
                (info.id, info.source, info.started_at, info.cwd, info.parent_session_id),
            )
            for message in messages:
                row = to_row(message) | {"session_id": info.id, "timestamp": time.time()}
                message_id = db.execute(
                    "INSERT INTO messages (session_id, role, content, timestamp, tool_calls, tool_call_id,"
                    " tool_name, reasoning) VALUES (:session_id, :role, :content, :timestamp, :tool_calls,"
                    " :tool_call_id, :tool_name, :reasoning)",
                    row,
                ).lastrowid
                if row["parts"]:
                    db.execute("INSERT OR REPLACE INTO keryx_parts VALUES (?, ?)", (message_id, row["parts"]))
            calls = sum(len(message.calls) for message in messages)
            db.execute(
                "UPDATE sessions SET model = ?, message_count = coalesce(message_count, 0) + ?,"
                " tool_call_count = coalesce(tool_call_count, 0) + ?,"
                " input_tokens = coalesce(input_tokens, 0) + ?,"
                " output_tokens = coalesce(output_tokens, 0) + ? WHERE id = ?",
                (info.model, len(messages), calls, usage.input, usage.output, info.id),
            )

    def messages(self, session_id: str) -> list[Message]:
        with self.database() as db:
            rows = db.execute(
                "SELECT * FROM messages LEFT JOIN keryx_parts ON message_id = id"
                " WHERE session_id = ? AND active AND role IN ('user', 'assistant', 'tool') ORDER BY id",
                (session_id,),
            )
            return [from_row(row) for row in rows]

    def rewind(self, session_id: str) -> None:
        """Mark the last user message and all after it as undone. The rows stay."""
        with self.database(write=True) as db:
            undone = db.execute(
                "UPDATE messages SET active = 0 WHERE session_id = ?1 AND active AND id >="
                " (SELECT max(id) FROM messages WHERE session_id = ?1 AND active AND role = 'user')",
                (session_id,),
            ).rowcount
            db.execute(
                "UPDATE sessions SET message_count = max(message_count - ?, 0) WHERE id = ?",
                (undone, session_id),
            )

    def recent(self, limit: int = -1) -> list[SessionInfo]:
        return self._select(f"{_LISTED} ORDER BY started_at DESC LIMIT ?", limit)

    def latest(self, source: str = "cli") -> SessionInfo:
        """The conversation from `source` that was last spoken in."""
        last_spoken = "(SELECT max(id) FROM messages WHERE session_id = sessions.id)"
        found = self._select(f"source = ? AND {_LISTED} ORDER BY {last_spoken} DESC LIMIT 1", source)
        if not found:
            raise KeryxError("There is no conversation to continue. Start one with `keryx`.")
        return found[0]

    def find(self, name: str) -> SessionInfo:
        """By id, by title, or by the start of an id; followed to where compression continued it."""
        found = (
            self._select("id = ?", name)
            or self._select("title = ?", name)
            or self._select("title = ?1 COLLATE NOCASE OR (?1 != '' AND instr(id, ?1) = 1)", name)
        )
        if len(found) != 1:
            problem = f"{len(found)} conversations match" if found else "No conversation has the id or title"
            raise KeryxError(f"{problem} {name!r}. See `keryx sessions list`.")
        chain = found
        while later := self._select(
            f"parent_session_id = ? AND {_CONTINUES} ORDER BY started_at", chain[-1].id
        ):
            if later[-1] in chain:
                break
            chain.append(later[-1])
        return chain[-1]

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _select(self, where: str, *values: object) -> list[SessionInfo]:
        if self.path and not self.path.exists():
            return []
        with self.database() as db:
            return [
                SessionInfo(*row)
                for row in db.execute(f"SELECT {_COLUMNS} FROM sessions WHERE {where}", values)
            ]
