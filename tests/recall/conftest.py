import shutil

import pytest
from support.embedding import install_toy
from support.history_fixtures import files_holding, found, notices, outsider, search, store, talk  # noqa: F401

from keryx.config.loading import load_config
from keryx.home.paths import Home
from keryx.recall.meaning.models import MODELS, RERANKER
from keryx.recall.search import open_search


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The folder of models, which holds toys."""
    install_toy(tmp_path / "cache")
    monkeypatch.setenv("KERYX_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # more of them stall on a busy machine
    models = tmp_path / "cache" / "models"
    shutil.copytree(models / MODELS["english"].repository, models / RERANKER.repository)
    return models


@pytest.fixture
def meaning(toy, home, store, notices):  # noqa: F811
    """A search in a home that has meaning on."""
    with (home / "config.yaml").open("a") as config:
        config.write("recall: {meaning: english}\n")
    return open_search(Home(home), load_config(Home(home), notices.append), store, notices.append)


@pytest.fixture
def meant(meaning):
    return lambda query, *rest: [hit.session_id or hit.path for hit in meaning.find(query, 10, *rest)]
