"""A small BERT, run with numpy straight from the safetensors file that its makers publish."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keryx.core.codec import well_formed
from keryx.providers.local.safetensors import read_tensors
from keryx.recall.meaning.tokens import Tokens, read_vocabulary

Floats = NDArray[np.float32]
Stress = Mapping[tuple[int, int], float]  # the start and end of a word in a text, and its weight


class Bert:
    """Turns a text into the mean of its tokens' last states, as sentence-transformers does."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._depth, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._file = folder / "model.safetensors"
        self._weights = self._mapped()
        self._tokens = read_vocabulary(folder)

    def embed(self, texts: Sequence[str]) -> Floats:
        """A row of length 1 for each text."""
        encoded = [self._tokens(well_formed(text)) for text in texts]
        return np.stack([unit(states.mean(axis=0)) for states in self._states(encoded)])

    def embed_stressed(self, text: str, stress: Stress) -> Floats:
        """Halfway between the text's vector and the weighted mean of the stressed words, read in context."""
        encoded = self._tokens(well_formed(text))
        (states,) = self._states([encoded])
        starts, ends = np.array(encoded.offsets).T
        stressed = np.zeros_like(states[0])
        for (start, end), weight in stress.items():
            tokens = states[(starts < end) & (ends > start)]
            if len(tokens):  # a word past MOST_TOKENS has none
                stressed += weight * tokens.mean(axis=0)
        return unit(unit(states.mean(axis=0)) + unit(stressed))

    def _mapped(self) -> dict[str, Floats]:
        return dict(read_tensors(self._file))

    def _bias(self, length: int) -> Floats | float:
        """What is added to attention in a text of this length, by head, key and query."""
        return 0

    def _states(self, encoded: Sequence[Tokens]) -> list[Floats]:
        """The texts lie end to end in one matrix, so no work is spent on padding."""
        edges = np.cumsum([0, *(len(each.ids) for each in encoded)])
        spans = [slice(start, end) for start, end in pairwise(edges)]
        looked_up = {
            "word": np.concatenate([each.ids for each in encoded]),
            "position": np.concatenate([np.arange(len(each.ids)) for each in encoded]),
            "token_type": np.zeros(edges[-1], int),
        }
        rows = [self._weights[f"embeddings.{name}_embeddings.weight"][ids] for name, ids in looked_up.items()]
        states = self._normed("embeddings.LayerNorm", np.sum(rows, axis=0))
        for number in range(self._depth):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states, spans)
            states = self._added(f"{layer}.attention.output", attended, states)
            widened = _gelu(self._dense(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", widened, states)
        return [states[span] for span in spans]

    def _attend(self, name: str, states: Floats, spans: list[slice]) -> Floats:
        query, key, value = (
            self._dense(f"{name}.{part}", states).reshape(len(states), self._heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        query *= query.shape[-1] ** -0.5
        mixed = np.empty_like(query)
        for span in spans:
            shares = key[:, span] @ query[:, span].swapaxes(1, 2)
            shares += self._bias(span.stop - span.start)
            shares -= shares.max(axis=1, keepdims=True)
            np.exp(shares, out=shares)
            shares /= shares.sum(axis=1, keepdims=True)
            mixed[:, span] = shares.swapaxes(1, 2) @ value[:, span]
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _added(self, name: str, change: Floats, states: Floats) -> Floats:
        return self._normed(f"{name}.LayerNorm", self._dense(f"{name}.dense", change) + states)

    def _dense(self, name: str, states: Floats) -> Floats:
        result = states @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _normed(self, name: str, states: Floats) -> Floats:
        centred: Floats = states - states.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + self._epsilon)
        centred *= self._weights[f"{name}.weight"]
        return centred + self._weights[f"{name}.bias"]


def unit(vector: Floats) -> Floats:
    """Of length 1, unless it is all zeros."""
    return vector / (float(np.linalg.norm(vector)) or 1)


def _gelu(x: Floats) -> Floats:
    """The usual approximation by tanh, as numpy has no erf."""
    result: Floats = 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))
    return result
