"""One ranking from two: the passages that have a query's words, and those that are like it in meaning."""

import math
import re
import sqlite3
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

from keryx.recall.meaning.bert import Stress
from keryx.recall.meaning.index import MeaningIndex, Nearness
from keryx.recall.passages import FIELDS, Candidate
from keryx.recall.query import MAX_WORDS, Query
from keryx.text.words import QUESTION_FILLERS, fold, fts_phrase, telling_words

UNRELATED = 0.2  # the similarity that counts for nothing
MEANING = 3.5  # what similarity above that counts, where the best match of words counts 1
EVERY_WORD = 3.5  # for a passage that has them all: more than meaning alone can give
IDENTIFIER = 7.5  # for one that has a path, a number or the like from the query: more than any other can get
LONE_WORD = 0.1  # what is left of the score for words, where it rests on one common word of several
RARE_SHARE, RARE_COUNT = 0.005, 3  # a word is rare if at most this share, or this many, passages have it
LEEWAY = 0.1  # how far under the threshold a passage may be, if it is nearer than all that words found
WORD_LEEWAY = 0.05  # the same, if it has a lesser word of a subject that was never named
SUBJECT_WORDS = 3  # more telling words make a sentence, which has no main word and gains nothing by reranking


def compared(meaning: MeaningIndex, words: sqlite3.Connection, query: Query, asker: str) -> Nearness:
    nearness = meaning.compare(query.subject, _rarities(words, query.subject))
    if len(query.words) <= SUBJECT_WORDS:
        # The asker's conversation holds the question itself, which is always plainly like the query.
        asked = words.execute("SELECT id FROM passages WHERE source = ?", (asker,))
        meaning.rerank(query.subject, nearness, [number for (number,) in asked])
    return nearness


def strays(
    meaning: MeaningIndex, words: sqlite3.Connection, query: Query, nearness: Nearness, asker: str
) -> set[int]:
    """If the query's main word was never said, the passages that have one other word and little likeness.

    A "plate" is no answer to "plate tectonics", while a "Corolla" is one to "problem with Corolla".
    """
    # The multilingual model too often takes a vague word for the main one.
    is_english = meaning.model.latin_only and all(map(str.isascii, query.words))
    if query.identifiers or query.period or not (is_english and 1 < len(query.words) <= SUBJECT_WORDS):
        return set()
    said = "SELECT 1 FROM words CROSS JOIN passages ON id = words.rowid WHERE words MATCH ? AND source != ?"
    unsaid = [not words.execute(said, (phrase, asker)).fetchone() for phrase in query.words]
    if not any(unsaid):
        return set()
    whole, *parts = meaning.embed([query.subject, *(phrase.strip('"') for phrase in query.words)])
    _, main_is_unsaid = max(zip((float(part @ whole) for part in parts), unsaid, strict=True))
    if not main_is_unsaid:
        return set()
    having = "SELECT rowid FROM words WHERE words MATCH ?"
    held = Counter(number for phrase in query.words for (number,) in words.execute(having, (phrase,)))
    alike = meaning.nearest(nearness._replace(least=nearness.least - WORD_LEEWAY))
    return {number for number, count in held.items() if count == 1}.difference(alike)


def fused(
    meaning: MeaningIndex,
    words: sqlite3.Connection,
    query: Query,
    nearness: Nearness,
    by_words: list[Candidate],
    sources: Sequence[str],
    asker: str,
) -> list[Candidate]:
    """`by_words` with new scores, and the passages that only meaning finds, in `sources` if any are given."""
    pieces = meaning.pieces_of([candidate.id for candidate in by_words], nearness)
    # Tool output, and what is not yet indexed, has no vector. It is taken to be like the other matches.
    unknown = statistics.median([own[0].similarity for own in pieces.values()] or [0])
    # Not the asker's conversation: it holds the question itself, beside which any answer scores little.
    answers = [candidate for candidate in by_words if candidate.source != asker] or by_words
    nearness = _eased(nearness, [piece.standing for each in answers for piece in pieces.get(each.id, [])])
    candidates = {candidate.id: candidate for candidate in by_words}
    if sources:
        others = words.execute(
            f"SELECT 0, {FIELDS} FROM passages WHERE source IN ({_marks(sources)})", sources
        )
    else:
        ids = meaning.nearest(nearness)
        others = words.execute(f"SELECT 0, {FIELDS} FROM passages WHERE id IN ({_marks(ids)})", ids)
    candidates = {row[1]: Candidate(*row) for row in others} | candidates
    pieces |= meaning.pieces_of(candidates.keys() - pieces.keys(), nearness)
    held, named = (_holders(words, phrases, candidates) for phrases in (query.words, query.identifiers))
    rare = _holders(words, _rare(words, query.words), candidates)
    best = max((candidate.score / query.timeliness(candidate.at) for candidate in answers), default=1)
    found = []
    for number, candidate in candidates.items():
        own = pieces.get(number, [])
        candidate.near = [piece for piece in own if piece.standing >= nearness.least]
        candidate.by_meaning = not candidate.score and not held[number]
        if not candidate.score and not candidate.near:
            continue
        share = held[number] / len(query.words)
        gain = EVERY_WORD * (share == 1) + IDENTIFIER * bool(named[number])
        similarity = own[0].similarity if own else unknown
        if candidate.by_meaning:
            similarity = max(piece.standing for piece in own)
        gain += MEANING * max(similarity - UNRELATED, 0)
        if held[number] == 1 and share < 1 and not rare[number]:
            share *= LONE_WORD
        # By its share, so that "job" alone does not outweigh a passage that means "job interview".
        candidate.score = share * candidate.score / best + gain * query.timeliness(candidate.at)
        found.append(candidate)
    return sorted(found, key=lambda candidate: (-candidate.score, -candidate.at))


def _rarities(words: sqlite3.Connection, subject: str) -> Stress:
    """BM25's weight for each telling word. The model cannot know that a name is all over this history."""
    (total,) = words.execute("SELECT count(*) FROM passages").fetchone()
    telling = [word for word in re.finditer(r"\w+", subject) if telling_words(word[0], QUESTION_FILLERS)]
    rarities = {}
    for word in telling[:MAX_WORDS]:
        count = _count(words, fts_phrase(fold(word[0])))
        rarities[word.span()] = math.log((total + 1) / (min(count, total) + 0.5))
    return rarities


def _rare(words: sqlite3.Connection, phrases: Iterable[str]) -> list[str]:
    (total,) = words.execute("SELECT count(*) FROM passages").fetchone()
    return [phrase for phrase in phrases if _count(words, phrase) <= max(RARE_SHARE * total, RARE_COUNT)]


def _count(words: sqlite3.Connection, phrase: str) -> int:
    return int(words.execute("SELECT count(*) FROM words WHERE words MATCH ?", (phrase,)).fetchone()[0])


def _eased(nearness: Nearness, of_matches: Sequence[float]) -> Nearness:
    """The threshold lets a search find nothing. Where words find something anyway, it hides a better hit."""
    to_beat = max(of_matches, default=nearness.least)
    return nearness._replace(least=min(nearness.least, max(to_beat, nearness.least - LEEWAY)))


def _holders(words: sqlite3.Connection, phrases: Iterable[str], among: Iterable[int]) -> Counter[int]:
    """How many of the phrases each passage has."""
    ids, counts = str(list(among)), Counter[int]()
    having = "SELECT rowid FROM words WHERE words MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
    for phrase in phrases:
        counts.update(number for (number,) in words.execute(having, (phrase, ids)))
    return counts


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
