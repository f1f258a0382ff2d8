"""The embedding models, and getting them. Imports nothing from the extra until it downloads."""

from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from keryx.config.loading import Config
from keryx.core.errors import KeryxError, how_to_install
from keryx.core.notice import Notify
from keryx.providers.local.models import Weights, cache_folder

TOKENIZER = "tokenizer.json"
SENTENCEPIECE = "sentencepiece.bpe.model"  # a large vocabulary takes a fifth of the memory in this form
_FILES = ("config.json", "model.safetensors")


class EmbeddingModel(Struct, frozen=True):
    """A model that gives texts of like meaning like vectors."""

    name: str  # as `recall.meaning` has it
    repository: str  # on Hugging Face
    vocabulary: str  # the file to download
    near: float = 0  # the least standing at which a text that has none of a query's words is a hit
    latin_only: bool = False
    reranker: "EmbeddingModel | None" = None  # a larger one, which makes no vectors to keep

    def folder(self, config: Config) -> Path:
        return cache_folder(config.env.get("KERYX_CACHE_DIR", "")) / "models" / self.repository

    def is_downloaded(self, config: Config) -> bool:
        names = {path.name for path in self.folder(config).glob("*")}
        return names.issuperset(_FILES) and not names.isdisjoint((TOKENIZER, SENTENCEPIECE))

    def download(self, config: Config, notify: Notify) -> None:
        from keryx.providers.local.download import download_sources

        name = self.repository.partition("/")[2]
        weights = Weights(name, self.repository, sources=(*_FILES, self.vocabulary))
        download_sources(weights, self.folder(config), notify)


RERANKER = EmbeddingModel("reranker", "sentence-transformers/all-mpnet-base-v2", TOKENIZER)
MODELS = {
    model.name: model
    for model in (
        EmbeddingModel(
            "english",
            "sentence-transformers/all-MiniLM-L6-v2",
            TOKENIZER,
            0.38,
            latin_only=True,
            reranker=RERANKER,
        ),
        EmbeddingModel(
            "multilingual", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", SENTENCEPIECE, 0.41
        ),
    )
}


def require_recall_extra() -> None:
    if not all(map(find_spec, ("numpy", "tokenizers", "sentencepiece", "huggingface_hub"))):
        raise KeryxError(f"Search by meaning needs the `recall` extra. {how_to_install('recall')}")
