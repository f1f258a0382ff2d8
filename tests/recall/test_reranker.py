"""The larger model that reads a query's best pieces again. Both are toys: see test_real_meaning.py."""

import json
import shutil

import pytest

from keryx.recall.hits import Scope
from keryx.recall.meaning.models import RERANKER

DOUBTED = "The panel. " + "A molar. " * 3  # the first model gives it 0.32 for "interview": too little
LIKELY = "The hiring. " + "A dinghy. " * 2  # and this 0.45


@pytest.fixture(autouse=True)
def folder(toy):
    """This reranker takes "molar" for "hiring", and the other way round."""
    path = toy / RERANKER.repository / "tokenizer.json"
    tokenizer = json.loads(path.read_bytes())
    words = tokenizer["model"]["vocab"]
    words["molar"], words["hiring"] = words["hiring"], words["molar"]
    path.write_text(json.dumps(tokenizer))
    return path.parent


def test_it_finds_a_doubted_piece_and_drops_a_wrong_one(meant, outsider):
    outsider.add("doubted", DOUBTED)
    outsider.add("likely", LIKELY)
    assert meant("interview") == ["doubted"]


def test_it_is_not_asked_if_a_piece_is_plainly_alike(meant, outsider):
    outsider.add("doubted", DOUBTED)
    outsider.add("plain", "They are hiring.")
    assert meant("interview") == ["plain"]


def test_the_question_itself_is_not_such_a_piece(meant, outsider):
    outsider.add("doubted", DOUBTED)
    outsider.add("asker", "When is the interview?")
    assert meant("interview", Scope(in_context="asker")) == ["doubted"]


def test_it_is_not_asked_about_a_sentence(meant, outsider):
    outsider.add("doubted", DOUBTED)
    assert meant("long awkward second interview") == []


def test_it_passes_over_a_piece_that_would_take_too_long(meant, outsider):
    outsider.add("long", LIKELY + "a " * 100)
    outsider.add("doubted", DOUBTED)
    assert meant("interview") == ["doubted", "long"]


def test_without_it_meaning_still_finds_and_it_is_said_once(keryx, meaning, outsider, folder):
    outsider.add("likely", LIKELY)
    shutil.rmtree(folder)
    first, second = (keryx("sessions", "search", "interview") for _ in range(2))
    assert "by meaning" in first.stdout and "`keryx sessions index` downloads it" in first.stderr
    assert not second.stderr and not folder.exists()


def test_if_its_download_fails_the_index_is_still_built(keryx, outsider, folder):
    outsider.add("likely", LIKELY)
    shutil.rmtree(folder)
    done = keryx("sessions", "index", "--meaning", env={"HF_HUB_OFFLINE": "1"})
    assert "in the index: 1." in done.stdout and "without its reranker" in done.stderr


def test_a_damaged_one_is_named(keryx, meaning, outsider, folder):
    outsider.add("likely", LIKELY)
    (folder / "model.safetensors").write_bytes(b"damaged")
    assert f"{folder}: the model cannot be read" in keryx("sessions", "search", "interview").stderr
