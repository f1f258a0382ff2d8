"""The index of meaning: making the vectors that are missing, and finding the passages near a query."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from keryx.core.notice import Notice
from keryx.recall.index import MeaningFailure, SearchIndex
from keryx.recall.meaning.bert import Bert, Floats, Stress
from keryx.recall.meaning.matrix import Similarities, VectorMatrix, packed
from keryx.recall.meaning.models import EmbeddingModel
from keryx.recall.meaning.pieces import Piece, PieceReader
from keryx.recall.meaning.reranker import Reranker
from keryx.recall.meaning.vectors import VectorFile, VectorsDiscarded
from keryx.recall.passages import NearPiece

SAVED_AT_ONCE = 32  # pieces: at most a second or two of work is lost to an interruption
EMBEDDED_AT_ONCE = 8  # more take more memory, and are no faster
WORTH_A_BAR = 100  # pieces
LAST_LATIN = "\u024f"
NEAREST = 200  # vectors that a query brings up
# In a language that the model does not know, any text is like any other. So a hit must also stand out.
ABOVE_MEDIAN = 0.25
RERANKED = 6  # pieces
REACH = 0.15  # how far under the threshold a piece may be, for the reranker to read it
SURE = 0.55  # a standing that needs no reranker
TRUST = 0.7  # the reranker's share of a similarity

_Model = TypeVar("_Model", bound=Bert)


class Nearness(NamedTuple):
    """What one query is like."""

    similarities: Similarities
    least: float  # the standing at which a piece is a hit without any of the query's words


class MeaningIndex:
    """One home's vectors, with the model that makes them."""

    def __init__(
        self,
        model: EmbeddingModel,
        folder: Path,
        words: SearchIndex,
        patience: float | None = None,
        reranker: Path | None = None,
    ) -> None:
        self.model, self._folder, self._words, self._patience = model, folder, words, patience
        self._reranker = reranker
        self.file = VectorFile(words.vector_file(model.name), words)

    def understands(self, text: str) -> bool:
        """To the English model, all text in another script is much the same."""
        letters = re.findall(r"[^\W\d_]", text)
        if not self.model.latin_only or sum(letter <= LAST_LATIN for letter in letters) * 2 > len(letters):
            return True
        remedy = "For other languages, run `keryx sessions index --meaning --model multilingual`."
        self._words.notify(Notice(f"Only English is searched by meaning. {remedy}", once=True))
        return False

    def catch_up(self) -> None:
        """Embed what is new, the newest first. What patience leaves over waits for the next call."""
        with suppress(VectorsDiscarded):
            return self._catch_up()
        return self._catch_up()

    def _catch_up(self) -> None:
        self._words.read(self.file.follow)
        began, done, total = time.monotonic(), 0, self.file.count("waiting")
        while done < total and (batch := self.file.waiting(SAVED_AT_ONCE)):
            if done and self._patience is not None and time.monotonic() - began > self._patience:
                remedy = "Each search indexes more, and `keryx sessions index` does them all."
                self._words.notify(Notice(f"Older messages are found only by their words so far. {remedy}"))
                return
            unchanged = {digest: text for digest, text in batch if text}
            vectors = map(packed, self.embed(list(unchanged.values())))
            self.file.save([digest for digest, _ in batch], zip(unchanged, vectors, strict=True))
            done = min(done + len(batch), total)
            if self._words.progress and total > WORTH_A_BAR:
                self._words.progress(done, total)

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        parts = (texts[start : start + EMBEDDED_AT_ONCE] for start in range(0, len(texts), EMBEDDED_AT_ONCE))
        return [vector for part in parts for vector in loaded(Bert, self._folder).embed(part)]

    def compare(self, text: str, stress: Stress) -> Nearness:
        query = loaded(Bert, self._folder).embed_stressed(text, stress)
        with self.file.opened() as db:
            similarities = _matrix(self.file.path).compare(db, query)
        return Nearness(similarities, max(self.model.near, similarities.usual + ABOVE_MEDIAN))

    def rerank(self, text: str, nearness: Nearness, left_out: Collection[int]) -> None:
        """If no piece is plainly like the text, have the best few read again. `left_out` are passages."""
        if not self._reranker:
            return
        similarities = nearness.similarities
        with self.file.opened() as db:
            rows = db.execute(
                "SELECT value, pieces.* FROM json_each(?) CROSS JOIN vectors ON vectors.id = value"
                " CROSS JOIN pieces USING (digest) WHERE passage NOT IN (SELECT value FROM json_each(?))"
                " GROUP BY key ORDER BY key LIMIT ?",
                (str(similarities.best(nearness.least - REACH, NEAREST)), str(list(left_out)), RERANKED),
            ).fetchall()
        if any(standing >= SURE for _, standing in similarities.of([row[0] for row in rows])):
            return
        reader = PieceReader(self._words.home, self._words.store)
        if texts := {number: reader.text(Piece(*piece)) for number, *piece in rows}:
            similarities.revise(loaded(Reranker, self._reranker).cosines(text, texts), TRUST)

    def nearest(self, nearness: Nearness) -> list[int]:
        """The passages that are hits by meaning alone. Of one text said many times, the newest."""
        with self.file.opened() as db:
            rows = db.execute(
                "SELECT passage FROM json_each(?) CROSS JOIN vectors ON vectors.id = value"
                " CROSS JOIN pieces USING (digest) ORDER BY key, passage DESC LIMIT ?",
                (str(nearness.similarities.best(nearness.least, NEAREST)), 2 * NEAREST),
            )
            return [passage for (passage,) in rows]

    def pieces_of(self, passages: Collection[int], nearness: Nearness) -> dict[int, list[NearPiece]]:
        """For each passage that has vectors, its pieces, the one most like the query first."""
        with self.file.opened() as db:
            rows = db.execute(
                "SELECT vectors.id, passage, place, start, stop FROM pieces CROSS JOIN vectors USING (digest)"
                " WHERE passage IN (SELECT value FROM json_each(?))",
                (str(list(passages)),),
            ).fetchall()
        found = defaultdict(list)
        for likeness, row in zip(nearness.similarities.of([row[0] for row in rows]), rows, strict=True):
            found[row[1]].append(NearPiece(*likeness, *row[2:]))
        return {passage: sorted(pieces, reverse=True) for passage, pieces in found.items()}


@cache
def loaded(kind: type[_Model], folder: Path) -> _Model:
    try:
        return kind(folder)
    except Exception as error:  # noqa: BLE001  # for a damaged file, tokenizers raises a bare Exception
        raise MeaningFailure(
            f"{folder}: the model cannot be read ({error}). Delete it and run `keryx sessions index`."
        ) from None


@cache
def _matrix(_path: Path) -> VectorMatrix:
    return VectorMatrix()
