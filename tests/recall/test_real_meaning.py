"""Search by meaning with the real models, which the first run downloads."""

import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from support.local_model import CACHE
from support.server import call

from keryx.core.notice import ignore
from keryx.providers.local.download import download_sources
from keryx.providers.local.models import Weights
from keryx.recall.meaning.bert import Bert
from keryx.recall.meaning.models import MODELS, RERANKER, SENTENCEPIECE, TOKENIZER
from keryx.recall.meaning.reranker import Reranker
from keryx.recall.meaning.tokens import read_vocabulary

pytestmark = pytest.mark.slow

SAID = {
    "job interview": "I meet their hiring panel on Friday.",
    "car trouble": "The Corolla would not start this morning, so it was towed to the mechanic.",
    "what did I say about my eyesight": "The optician says I need stronger glasses.",
    "lost luggage": "The airline sent my suitcase to Oslo and nobody can trace it.",
}


@pytest.fixture(autouse=True)
def real_models(monkeypatch):
    monkeypatch.setenv("KERYX_CACHE_DIR", CACHE)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # more of them stall on a busy machine


@pytest.fixture
def ids(keryx):
    return lambda query: [hit["session_id"] for hit in keryx.json("sessions", "search", query)]


def test_paraphrases_are_found_and_other_subjects_are_not(keryx, server, outsider, ids):
    for query, text in SAID.items():
        outsider.add(query, text, "Thank you for telling me.")
    for number in range(12):
        outsider.add(f"run{number}", "The job ran, and found no trouble.", source="cron")
    keryx("sessions", "index", "--meaning")
    assert [ids(query)[0] for query in SAID] == list(SAID)
    assert ids("quantum chromodynamics") == ids("did we discuss beekeeping") == []
    server.script(call("session_search", query="job interview"))
    keryx("-z", "When is it?")
    assert "hiring panel" in server.results()[0]


@pytest.mark.parametrize(
    ("kind", "model", "published"),
    [(Bert, MODELS["english"], [1, 0.6660, 0.1046]), (Reranker, RERANKER, [1, 0.6817, 0.0492])],
)
def test_a_model_gives_the_similarities_that_its_makers_publish(keryx, home, kind, model, published):
    """The examples in the README and the docstrings of sentence-transformers."""
    keryx("sessions", "index", "--meaning")
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    vectors = kind(Path(CACHE, "models", model.repository)).embed(texts)
    assert list(vectors @ vectors[0]) == pytest.approx(published, abs=0.002)


def test_a_word_in_another_sense_is_no_hit_but_a_name_in_passing_is(keryx, outsider, ids):
    outsider.add(
        "s", "We had a lovely dinner with Oscar and the girls, and he asked for a second plate of pie."
    )
    keryx("sessions", "index", "--meaning")
    assert ids("plate tectonics") == [] and ids("problem with Oscar") == ["s"]


def test_the_reranker_finds_what_the_small_model_doubts(keryx, outsider, ids):
    outsider.add("s", "Our AWS bill tripled last month.")
    keryx("sessions", "index", "--meaning")
    assert ids("cloud costs") == ["s"]


def test_the_multilingual_model_crosses_languages(keryx, outsider):
    outsider.add("de", "Mein Auto springt nicht an, es muss in die Werkstatt.")
    outsider.add("zh", "我牙疼，明天要去看牙医。")
    outsider.add("ru", "Авиакомпания потеряла мой чемодан.")
    keryx("sessions", "index", "--meaning", "--model", "multilingual")
    queries = "car trouble\ndolor de muelas\n行李丢了\nphysique quantique\n"
    lines = keryx("sessions", "search", "-", "--json", input=queries).stdout.splitlines()
    assert [[hit["session_id"] for hit in json.loads(line)] for line in lines] == [["de"], ["zh"], ["ru"], []]


def test_both_files_of_the_multilingual_vocabulary_give_the_same_tokens():
    """So an index that was built with one can be searched with the other."""
    texts = ["Größe ﬁnden, e\u0301!", "我牙疼。", "Где  чемодан?\n", "𓀀𓀁 👩‍👧 a\0b", "", "word " * 300]
    ids = []
    for file in (TOKENIZER, SENTENCEPIECE):
        folder = Path(CACHE, "vocabularies", file)
        if not (folder / file).exists():
            download_sources(
                Weights(file, MODELS["multilingual"].repository, sources=(file,)), folder, ignore
            )
        tokens = read_vocabulary(folder)
        ids.append([tokens(text).ids for text in texts])
        assert tokens("我牙疼。").offsets[-3:] == [(2, 3), (3, 4), (0, 0)]
    assert ids[0] == ids[1]


def test_a_killed_build_keeps_its_work(keryx, home, outsider, ids):
    def count():
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=rw", uri=True)) as db:
            return db.execute("SELECT count(*) FROM vectors").fetchone()[0]
        return 0

    path = home / "keryx" / "meaning-english.db"
    outsider.add("s", SAID["job interview"])
    outsider.add("days", *(f"On day {number} the weather was mild." for number in range(400)))
    with subprocess.Popen([keryx.path, "sessions", "index", "--meaning"]) as building:
        while not count() and building.poll() is None:
            time.sleep(0.02)
        building.kill()
    assert 0 < count() < 401
    assert "401" in keryx("sessions", "index").stdout and ids("job interview") == ["s"]


def test_a_stored_home_is_searched_by_meaning(keryx, home):
    shutil.copytree(Path(__file__).parents[1] / "release/homes/0.2.0", home, dirs_exist_ok=True)
    keryx("sessions", "index", "--meaning")
    assert "I keep bees" in keryx.json("sessions", "search", "honey and hives")[0]["snippet"]
