"""A small model of where a sentence belongs. training/train_placement.py writes its weights."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from operator import mul
from pathlib import Path

from keryx.doctor.features import features, heading_features
from keryx.text.markdown.sentences import Sentence

LABELS = ("soul", "filler", "user", "memory", "project", "skill")
ELSEWHERE = LABELS[2:]
WORDS = Path(__file__).with_name("placement.tsv")
CUES = Path(__file__).with_name("cues.tsv")
SCALE, CUE_SCALE = 10, 1000  # the weights are stored as whole numbers
BIAS, OUTPUT = "#bias", "#output"

Odds = dict[str, float]


class PlacementModel:
    """Two linear models, of a sentence's words and of its headings, and a network that weighs its cues.

    A row of `words` has each other label's lead over `soul`, and then the word's weight in a heading.
    A row of `cues` has a weight for each hidden unit.
    """

    def __init__(self, words: Mapping[str, str], cues: Mapping[str, str]) -> None:
        self._words = words
        rows = {name: [int(weight) / CUE_SCALE for weight in row.split()] for name, row in cues.items()}
        self._output = rows.pop(OUTPUT, [])  # and, last, its bias
        self._names = list(rows)
        self._units = list(zip(*rows.values(), strict=True))

    def probabilities(self, text: str, is_step: bool = False) -> Odds:
        """By its own words alone."""
        scores = [0.0, *self._sums(features(text, is_step))[:-1]]
        powers = [math.exp(score - max(scores)) for score in scores]
        return {label: power / sum(powers) for label, power in zip(LABELS, powers, strict=True)}

    def knows(self, word: str) -> bool:
        return word in self._words

    def by_headings(self, sentence: Sentence) -> float:
        """The log odds that what stands under its headings belongs outside the soul."""
        return self._sums(heading_features(sentence))[-1]

    def by_cues(self, cues: Mapping[str, float]) -> float:
        """The log odds that a sentence belongs outside the soul, all things considered."""
        values = [1.0 if name == BIAS else float(cues[name]) for name in self._names]
        hidden = [max(_dot(unit, values), 0) for unit in self._units]
        return _dot(self._output, [*hidden, 1])

    def _sums(self, found: dict[str, float]) -> list[float]:
        sums = [0.0] * len(LABELS)
        for name, value in (found | {BIAS: 1}).items():
            for index, weight in enumerate(self._words.get(name, "").split()):
                sums[index] += value * int(weight) / SCALE
        return sums


def _dot(weights: Sequence[float], values: Sequence[float]) -> float:
    return float(sum(map(mul, weights, values)))


@cache
def trained() -> PlacementModel:
    return PlacementModel(_table(WORDS), _table(CUES))


def _table(path: Path) -> dict[str, str]:
    return dict(line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
