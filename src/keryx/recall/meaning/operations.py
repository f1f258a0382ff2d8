"""Turning search by meaning on and off, opening it, and erasing from it."""

from pathlib import Path
from typing import TYPE_CHECKING

from keryx.config.loading import Config
from keryx.core.errors import KeryxError
from keryx.core.notice import Notice
from keryx.recall.index import SearchIndex, remove_database
from keryx.recall.meaning.models import MODELS, require_recall_extra
from keryx.recall.meaning.vectors import VectorFile

if TYPE_CHECKING:
    from keryx.recall.meaning.index import MeaningIndex


def open_meaning(config: Config, words: SearchIndex, patience: float | None) -> "MeaningIndex | None":
    """For a home that has it on. A search never downloads: what is missing is named, once."""
    model = MODELS[config.settings.recall.meaning]
    try:
        require_recall_extra()
        if not model.is_downloaded(config):
            raise KeryxError("The model for search by meaning is missing. Run `keryx sessions index`.")
    except KeryxError as error:
        words.notify(Notice(f"Searching by words alone. {error}", once=True))
        return None
    from keryx.recall.meaning.index import MeaningIndex

    reranker = None
    if model.reranker and model.reranker.is_downloaded(config):
        reranker = model.reranker.folder(config)
    elif model.reranker:
        remedy = "`keryx sessions index` downloads it (440 MB)."
        words.notify(Notice(f"Search by meaning finds more with its reranker. {remedy}", once=True))
    return MeaningIndex(model, model.folder(config), words, patience, reranker)


def turn_on(config: Config, name: str, words: SearchIndex) -> int:
    """Download the model, set it, and build its index. Returns how many pieces of text that holds."""
    require_recall_extra()
    from keryx.recall.meaning.bert import Bert
    from keryx.recall.meaning.index import MeaningIndex, loaded

    model = MODELS[name]
    if not model.is_downloaded(config):
        model.download(config, words.notify)
    loaded(Bert, model.folder(config))  # a model that cannot be read must not replace one that works
    _set(config, words, name)
    index = MeaningIndex(model, model.folder(config), words)
    index.catch_up()
    if model.reranker and not model.reranker.is_downloaded(config):
        try:
            model.reranker.download(config, words.notify)
        except KeryxError as error:
            words.notify(Notice(f"Search by meaning goes without its reranker. {error}"))
    return index.file.count("vectors")


def turn_off(config: Config, words: SearchIndex) -> None:
    _set(config, words, "off")


def _set(config: Config, words: SearchIndex, name: str) -> None:
    from keryx.config.edit import set_config

    if config.settings.recall.meaning != name:
        set_config(words.home, {"recall.meaning": name})
    for path in words.vector_files():
        if path != words.vector_file(name):
            remove_database(path)


def erase_vectors(path: Path, words: SearchIndex) -> None:
    """Erase the vectors of all text that is gone. If that fails, the whole file goes."""
    file = VectorFile(path, words)
    try:
        words.read(file.follow)
        with file.opened() as db:
            db.execute("VACUUM")
    except KeryxError:
        remove_database(path)
