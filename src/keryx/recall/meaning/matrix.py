"""A home's vectors in memory, a byte for each number, so that a search compares with them all."""

import sqlite3
import threading
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from keryx.recall.meaning.bert import Floats, unit

BLOCK = 1024  # rows that are read, or widened to floats, at once
# Everyday talk is somewhat like any query, so the same cosine says more of a piece that is unlike the rest.
TYPICAL = 0.35  # the cosine with the history's mean from which a piece gets no lift
LIFT = 0.25  # the share of its shortfall from that, which is added to its cosine with a query
ENOUGH = 100  # vectors, to tell what is typical
EVEN_LIFT = 0.03  # for every piece, where there are fewer


def packed(vector: Floats) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8))


class Similarities:
    """How like a query each vector is: its cosine, and its standing, which is that with its lift."""

    def __init__(self, ids: NDArray[np.int64], cosines: Floats, typicalities: Floats) -> None:
        self._ids, self._cosines, self._standings = ids, cosines, cosines + EVEN_LIFT
        self.usual = 0.0  # the median standing
        if len(ids) >= ENOUGH:
            self._standings = cosines + LIFT * np.maximum(TYPICAL - typicalities, 0)
            self.usual = float(np.median(self._standings))

    def best(self, least: float, most: int) -> list[int]:
        """The ids of at most `most` whose standing reaches `least`."""
        rows = np.flatnonzero(self._standings >= least)
        return [int(each) for each in self._ids[rows[np.argsort(-self._standings[rows])[:most]]]]

    def revise(self, cosines: Mapping[int, float], trust: float) -> None:
        """Move these ids' cosines that share of the way to the given ones. Each keeps its lift."""
        rows = np.searchsorted(self._ids, list(cosines))
        change = trust * (np.array(list(cosines.values())) - self._cosines[rows])
        self._cosines[rows] += change
        self._standings[rows] += change

    def of(self, ids: Sequence[int]) -> list[tuple[float, float]]:
        """Cosines and standings. An id that is newer than this comparison gets 0."""
        rows = np.searchsorted(self._ids, ids)
        cosines, standings = (np.append(each, 0)[rows].tolist() for each in (self._cosines, self._standings))
        return list(zip(cosines, standings, strict=True))


class VectorMatrix:
    """Kept between searches, each of which reads only the vectors that are new."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start_era(None)

    def compare(self, db: sqlite3.Connection, query: Floats) -> Similarities:
        with self._lock:
            self._read_on(db)
            centre, parts = unit(self._sum), [np.empty((2, 0), np.float32)]
            for block in self._blocks:
                widened = block.astype(np.float32)
                parts.append(np.stack([widened @ query, widened @ centre]))
            return Similarities(self._ids, *np.concatenate(parts, axis=1) / self._lengths)

    def _start_era(self, era: int | None) -> None:
        self._era = era
        self._blocks: list[NDArray[np.int8]] = []
        self._ids: NDArray[np.int64] = np.empty(0, np.int64)
        self._lengths: Floats = np.empty(0, np.float32)
        self._sum: Floats = np.zeros(1, np.float32)  # of the vectors, each at length 1

    def _read_on(self, db: sqlite3.Connection) -> None:
        (era,) = db.execute("SELECT era FROM mark").fetchone()
        if era != self._era:
            self._start_era(era)
        last = int(self._ids[-1]) if len(self._ids) else 0
        new = db.execute("SELECT id, vector FROM vectors WHERE id > ? ORDER BY id", (last,))
        while rows := new.fetchmany(BLOCK):
            ids, vectors = zip(*rows, strict=True)
            block = np.frombuffer(b"".join(vectors), np.int8).reshape(len(rows), -1)
            self._blocks.append(block)
            self._ids = np.append(self._ids, ids)
            widened = block.astype(np.float32)
            lengths = np.linalg.norm(widened, axis=1)
            self._lengths = np.append(self._lengths, lengths)
            self._sum = self._sum + (1 / lengths) @ widened
