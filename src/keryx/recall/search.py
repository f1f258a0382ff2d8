"""One ranked search over conversations and the memory archive, for the tool and the command alike."""

import sqlite3
import sys
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING

from msgspec.structs import replace

from keryx.config.loading import Config
from keryx.config.zone import user_zone
from keryx.core.notice import Notice, Notify, ignore
from keryx.home.paths import Home
from keryx.recall.hits import Hit, HitReader, Scope
from keryx.recall.index import MeaningFailure, Progress, SearchIndex
from keryx.recall.passages import FIELDS, TALK, TOOL, Candidate
from keryx.recall.periods import Period
from keryx.recall.query import Query, parse
from keryx.recall.snippet import coverage
from keryx.sessions.store import Store
from keryx.text.words import fold

__all__ = ["SNIPPET", "Hit", "Scope", "Search", "open_search"]

if TYPE_CHECKING:
    from keryx.recall.meaning.index import MeaningIndex

SNIPPET = 900  # characters
CANDIDATES = 200  # passages that are ranked together
NEWEST = 2_000  # passages among which a lone common word is ranked first
FURTHER_PASSAGE = 0.3  # what each passage of a conversation counts, beside the one before it
FURTHER_WITH_MEANING = 0.15  # less, as most passages on a subject then score something
TOOL_OUTPUT = 0.5  # beside what was said
LITERAL = 2.0  # a passage that has the query's punctuation too gains this many times its score

_Passages = Iterator[Candidate]
_Batches = Iterator[list[Candidate]]


class Search:
    """Searches one home's conversations and memory archive. `open_search` gives it the home's settings."""

    def __init__(
        self,
        home: Home,
        store: Store,
        zone: tzinfo | None = None,
        notify: Notify = ignore,
        progress: Progress | None = None,
    ) -> None:
        self.home, self.store, self.zone = home, store, zone
        self.words = SearchIndex(home, store, notify, progress)
        self.meaning: MeaningIndex | None = None

    def find(self, text: str, limit: int = 10, scope: Scope | None = None, size: int = SNIPPET) -> list[Hit]:
        """Best first, one for each conversation or archive file. Blocks while the index catches up."""
        query = parse(text, datetime.now(self.zone))

        def run(meaning: "MeaningIndex | None") -> list[Hit]:
            return self.words.read(
                lambda db: _SearchRun(self, query, scope or Scope(), size, meaning).hits(db, limit)
            )

        if self.meaning and query.subject and self.meaning.understands(query.subject):
            try:
                self.meaning.catch_up()
                return run(self.meaning)
            except MeaningFailure as failure:
                self.words.notify(Notice(f"Searching by words alone. {failure}"))
                self.meaning = None
        return run(None)

    def close(self) -> None:
        self.store.close()


def open_search(
    home: Home,
    config: Config,
    store: Store,
    notify: Notify = ignore,
    progress: Progress | None = None,
    patience: float | None = None,
) -> Search:
    """By meaning too, where that is on. A search then embeds what is new for at most `patience` seconds."""
    search = Search(home, store, user_zone(config), notify, progress)
    if config.settings.recall.meaning != "off":
        from keryx.recall.meaning.operations import open_meaning

        search.meaning = open_meaning(config, search.words, patience)
    return search


class _SearchRun:
    """One query's way from the index to its hits."""

    def __init__(
        self, search: Search, query: Query, scope: Scope, size: int, meaning: "MeaningIndex | None"
    ) -> None:
        self.store, self.query, self.meaning = search.store, query, meaning
        self.reader = HitReader(search.store, search.home.archive, query, scope, size)
        self.chain = self.store.chain(scope.session_id) if scope.session_id else []  # empty: all sessions
        self.within = f"source IN ({', '.join('?' for _ in self.chain)})" if self.chain else "1"

    def hits(self, db: sqlite3.Connection, limit: int) -> list[Hit]:
        own: dict[object, Hit] = {}
        runs: dict[object, Hit] = {}  # of jobs: kept apart, as there may be hundreds that say much the same
        for batches in self._lookups(db):
            while len(own) < limit and (batch := next(batches, None)):
                said, routine = self._parted(batch)
                self._add_hits(own, self._ranked(said), limit)
                if len(runs) < limit:
                    self._add_hits(runs, self._ranked(routine), limit)
            if (own or runs) and not self.query.only_period:
                break
        marked = [replace(hit, from_job=True) for hit in runs.values()]
        return self._merged(list(own.values()), marked)[:limit]

    def _parted(self, batch: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
        """The user's own, and those of jobs' runs. Delegated tasks are left out."""
        if self.chain:  # it was asked for by name
            return batch, []
        jobs, tasks = self.store.unattended({candidate.source for candidate in batch})
        own = [each for each in batch if each.source not in jobs and each.source not in tasks]
        return own, [each for each in batch if each.source in jobs]

    def _add_hits(self, hits: dict[object, Hit], groups: list[list[Candidate]], limit: int) -> None:
        for group in groups:
            if hit := next(filter(None, map(self.reader.hit, group)), None):
                key = hit.message_id if self.chain else hit.path or hit.session_id
                hits.setdefault(key, hit)
            if len(hits) >= limit:
                return

    def _merged(self, own: list[Hit], runs: list[Hit]) -> list[Hit]:
        """Runs of jobs go last, but the best one passes the closing hits that have less of the query."""
        if not runs:
            return own
        place, to_beat = len(own), coverage(runs[0].snippet, self.query.roots)
        while place and self._coverage(own[place - 1]) < to_beat:
            place -= 1
        return [*own[:place], runs[0], *own[place:], *runs[1:]]

    def _coverage(self, hit: Hit) -> int:
        """What the user said in other words gives way only to a run that has the whole query."""
        roots = self.query.roots
        return sum(map(len, roots)) - 1 if hit.by_meaning else coverage(hit.snippet, roots)

    def _lookups(self, db: sqlite3.Connection) -> Iterator[_Batches]:
        """Passages, best first: those with the words, or failing that, those of the time that was named.

        A time and no subject asks for that time's passages first, and then for those that mention it.
        """
        query = self.query
        if query.period and query.only_period:
            yield _batched(self._of_period(db, query.period))
        if self.meaning:
            yield self._with_meaning(db, self.meaning)
        elif query.match:
            yield _batched(self._with_words(db))
        elif query.literals:
            yield _batched(self._with_symbols(query.literals[0]))
        if query.period and not query.only_period and not query.literals:
            yield _batched(self._of_period(db, query.period))

    def _of_period(self, db: sqlite3.Connection, period: Period) -> _Passages:
        rows = db.execute(
            f"SELECT 0, {FIELDS} FROM passages WHERE at >= ? AND at < ? AND kind != {TOOL} AND {self.within}"
            " ORDER BY at DESC",
            (*period.spans[0], *self.chain),
        )
        return starmap(Candidate, rows)

    def _with_meaning(self, db: sqlite3.Connection, meaning: "MeaningIndex") -> _Batches:
        """The user's best by words and by meaning, ranked together, and then the rest by words."""
        from keryx.recall.meaning.fusion import compared, fused, strays

        asker = self.reader.scope.in_context
        nearness = compared(meaning, db, self.query, asker)
        astray = strays(meaning, db, self.query, nearness, asker)
        by_words = _batched(each for each in self._with_words(db) if each.id not in astray)
        own: list[Candidate] = []
        runs: list[Candidate] = []
        while len(own) < CANDIDATES and (batch := next(by_words, None)):
            more_own, more_runs = self._parted(batch)
            own += more_own
            runs += more_runs
        best = fused(meaning, db, self.query, nearness, own, self.chain, asker)
        if best or runs:
            yield best[:CANDIDATES] + runs[:CANDIDATES]
        yield from _batched(chain(best[CANDIDATES:], runs[CANDIDATES:]))
        yield from by_words

    def _with_words(self, db: sqlite3.Connection) -> _Passages:
        weight = f"iif(kind = {TOOL}, {TOOL_OUTPUT}, 1)"
        if self.query.period:
            db.create_function("timeliness", 1, self.query.timeliness, deterministic=True)
            weight += " * timeliness(at)"
        ranking = (
            f"SELECT -bm25(words) * {weight} AS score, {FIELDS} FROM words CROSS JOIN passages"
            f" ON id = words.rowid WHERE words MATCH ? AND words.rowid BETWEEN ? AND ? AND {self.within}"
            " ORDER BY score DESC, at DESC"
        )
        for first, last in self._ranges(db):
            yield from starmap(Candidate, db.execute(ranking, (self.query.match, first, last, *self.chain)))

    def _with_symbols(self, symbols: str) -> _Passages:
        """The index holds no symbols, so this reads every message."""
        for row in self.store.rows("instr(content, ?) ORDER BY id DESC LIMIT ?", symbols, NEWEST):
            if not self.chain or row["session_id"] in self.chain:
                yield Candidate(1.0, 0, row["session_id"], TALK, row["timestamp"], row["id"], "0")

    def _ranges(self, db: sqlite3.Connection) -> list[tuple[int, int]]:
        """Scores barely tell apart the thousands of passages with one common word, so the newest go first."""
        query, older = self.query, None
        if len(query.roots) == 1 and not (query.period or query.literals or self.chain):
            newest_first = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT 1 OFFSET ?"
            older = db.execute(newest_first, (query.match, NEWEST)).fetchone()
        return [(older[0] + 1, sys.maxsize), (0, older[0])] if older else [(0, sys.maxsize)]

    def _ranked(self, batch: list[Candidate]) -> list[list[Candidate]]:
        """Grouped by conversation, so that one which returns to the subject ranks higher."""
        if self.query.literals:
            for candidate in batch:
                candidate.score *= 1 + LITERAL * self._literals_in(candidate)
        groups: dict[object, list[Candidate]] = {}
        for candidate in sorted(batch, key=lambda candidate: -candidate.score):
            key = id(candidate) if self.chain else candidate.source
            groups.setdefault(key, []).append(candidate)
        return sorted(groups.values(), key=self._score, reverse=True)

    def _score(self, group: list[Candidate]) -> float:
        further = FURTHER_WITH_MEANING if self.meaning else FURTHER_PASSAGE
        return sum(candidate.score * further**rank for rank, candidate in enumerate(group))

    def _literals_in(self, candidate: Candidate) -> int:
        text = " ".join(fold(self.reader.text(candidate)).split())
        return sum(literal in text for literal in self.query.literals)


def _batched(passages: _Passages) -> _Batches:
    while batch := list(islice(passages, CANDIDATES)):
        yield batch
