"""MPNet, a larger relative of BERT. It is too slow to index with, so it reads only a query's best pieces."""

import re
from collections.abc import Mapping

import numpy as np

from keryx.core.codec import well_formed
from keryx.recall.meaning.bert import Bert, Floats

TOKENS_READ = 80  # for one query, with its own: each takes 2 to 3 ms of one core
_BERT_NAMES = {
    "attn.q": "self.query",
    "attn.k": "self.key",
    "attn.v": "self.value",
    "attn.o": "output.dense",
    "LayerNorm": "output.LayerNorm",
}
_OWN_NAME = re.compile(rf"(?<=attention\.)({'|'.join(_BERT_NAMES)})")
_DISTANCES = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91)  # at each, another bias begins


class Reranker(Bert):
    """Differs from BERT in its names, and in that attention is biased by the distance between tokens."""

    def cosines(self, query: str, texts: Mapping[int, str]) -> dict[int, float]:
        """Of as many texts as there is time to read, the earlier ones first."""
        room, read = TOKENS_READ - self._length(query), {}
        for number, text in texts.items():
            if (length := self._length(text)) <= room:
                read[number], room = text, room - length
        if not read:
            return {}
        asked, *others = self.embed([query, *read.values()])
        return {number: float(other @ asked) for number, other in zip(read, others, strict=True)}

    def _length(self, text: str) -> int:
        return len(self._tokens(well_formed(text)).ids)

    def _mapped(self) -> dict[str, Floats]:
        own = super()._mapped()
        weights = {_OWN_NAME.sub(lambda found: _BERT_NAMES[found[0]], name): own[name] for name in own}
        positions = own["embeddings.position_embeddings.weight"]
        weights["embeddings.position_embeddings.weight"] = positions[2:]
        weights["embeddings.token_type_embeddings.weight"] = np.zeros_like(positions[:1])
        return weights

    def _attend(self, name: str, states: Floats, spans: list[slice]) -> Floats:
        self._weights = self._mapped()  # lets go of the layer before, as all of them would take 340 MB
        return super()._attend(name, states, spans)

    def _bias(self, length: int) -> Floats:
        ahead = np.subtract.outer(np.arange(length), np.arange(length))  # of the key, from the query
        rows = np.digitize(abs(ahead), _DISTANCES) + (len(_DISTANCES) + 1) * (ahead > 0)
        return self._weights["encoder.relative_attention_bias.weight"].T[:, rows]
