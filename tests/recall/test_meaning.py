"""What search by meaning finds, and in what order. The model is a toy: see test_real_meaning.py."""

import time

import pytest
from support.server import call
from support.skills import results_of

from keryx.recall.hits import Scope
from keryx.recall.meaning.pieces import LONGEST, spans

PANEL = "I meet their hiring panel on Friday."
IN_PASSING = "The interview. " + "A molar. " * 20
FILLER = "Nothing of note happened that day, or the next. "


def test_the_command_turns_it_on_and_off(keryx, toy, home, outsider):
    outsider.add("s", PANEL, "Good luck with it.")
    first, second = (keryx("sessions", "search", "job interview") for _ in range(2))
    assert "Nothing matches" in first.stdout and "index --meaning" in first.stderr and not second.stderr
    assert "in the index: 2." in keryx("sessions", "index", "--meaning").stdout
    (hit,) = keryx.json("sessions", "search", "job interview")
    assert (hit["session_id"], hit["message_id"], hit["by_meaning"]) == ("s", 1, True)
    assert "by meaning" in keryx("sessions", "search", "job interview").stdout
    assert "multilingual" in keryx("sessions", "index", "--model", "Multilingual").stdout
    assert "multilingual" in keryx("sessions", "index", "--meaning").stdout
    assert [path.name for path in home.glob("keryx/meaning*")] == ["meaning-multilingual.db"]
    assert not (home / "keryx/meaning-multilingual.db").stat().st_mode & 0o077
    keryx("sessions", "index", "--no-meaning")
    assert keryx.json("sessions", "search", "job interview") == [] and not list(home.glob("keryx/meaning*"))


def test_a_subject_that_was_never_discussed_finds_nothing(meant, outsider):
    outsider.add("s", PANEL)
    assert meant("dentist") == [] and meant("what did I say about the interview") == ["s"]


def test_a_lesser_word_of_a_subject_that_was_never_discussed_finds_nothing(meant, outsider, monkeypatch):
    monkeypatch.setattr("keryx.recall.search.CANDIDATES", 2)
    for number in range(5):
        outsider.add(f"s{number}", f"Good job, number {number}.")
    outsider.add("run", "The job is done.", source="cron")
    assert meant("job interview") == []


def test_the_question_itself_does_not_make_a_subject_discussed(meant, outsider):
    outsider.add("s", "Good job, that is a job well done.")
    outsider.add("asker", "What did I say about the job interview?")
    assert meant("job interview", Scope(in_context="asker")) == []


@pytest.mark.parametrize(
    "query",
    ["problem with the orchid", "Hilton lobby interview", "interview OPS-41", "Hilton interview in 2001"],
)
def test_the_main_word_or_two_words_or_an_identifier_need_no_likeness(meant, outsider, query):
    outsider.add("s", "An orchid in the Hilton lobby, see OPS-41. " + "A molar. " * 20, at=1.7e9)
    assert meant(query) == ["s"]


def test_a_lesser_word_counts_with_a_weak_likeness(meant, outsider):
    """The toy gives the first message a similarity of 0.32."""
    outsider.add("both", "The job panel. " + "A molar. " * 3)
    outsider.add("word", "Good job.")
    assert meant("job interview") == ["both"]


def test_the_archive_is_searched(meaning, home):
    (home / "keryx/archive").mkdir(parents=True)
    path = home / "keryx/archive/2026-01-05.md"
    path.write_text("# 2026-01-05\n\n## 09:00 removed from USER.md\n\nDrives a Corolla\n")
    (hit,) = meaning.find("car")
    assert hit.path == str(path) and "Corolla" in hit.snippet and meaning.meaning.file.count("vectors") == 1


def test_the_snippet_shows_the_place_in_a_long_message(meaning, outsider):
    outsider.add("s", FILLER * 100 + PANEL + " " + FILLER * 100)
    assert "hiring panel" in meaning.find("interview")[0].snippet


@pytest.mark.parametrize(
    "text", ["word " * 300, "字" * 1000, "One thing. " * 90, "A line of it\r\n\r\n" * 80]
)
def test_pieces_cover_a_text_without_overlap(text):
    pieces = [text[start:stop] for start, stop in spans(text)]
    assert "".join(pieces) == text and max(map(len, pieces)) <= LONGEST


def test_the_very_word_comes_before_its_like(meant, outsider):
    outsider.add("like", "What a flower, what a bloom!", "A flower indeed.")
    outsider.add("word", "The car, the mechanic, the dentist, the boat and an orchid. " + FILLER * 5)
    assert meant("orchid") == ["word", "like"]


def test_but_one_word_of_two_does_not(meant, outsider):
    outsider.add("word", "Good job, that is a job well done.")
    outsider.add("other word", IN_PASSING)
    outsider.add("like", PANEL)
    first, *others = meant("job interview")
    assert first == "like" and set(others) == {"word", "other word"}


@pytest.mark.parametrize(("others", "first"), [(0, "word"), (5, "like")])
def test_one_word_of_two_counts_only_while_it_is_rare(meant, outsider, others, first):
    """The toy gives the first message a similarity of 0.45, and the second 0.55."""
    outsider.add("word", "The Hilton panel. " + "A molar. " * 2)
    outsider.add("like", "The hiring panel. " + "A molar. " * 3)
    for number in range(others):
        outsider.add(f"other{number}", "The Hilton, the boat. " + FILLER * 5)
    assert meant("Hilton interview")[0] == first


@pytest.mark.parametrize(("everyday", "found"), [("boat", ["s"]), ("molar", [])])
def test_a_weak_likeness_is_enough_for_a_piece_unlike_the_rest(meant, outsider, everyday, found):
    """The toy gives the first message a similarity of 0.32."""
    outsider.add("s", "The panel. " + "A molar. " * 3)
    outsider.add("days", *(f"The {everyday}, on day {number}." for number in range(100)))
    assert meant("interview") == found


def test_a_word_that_is_all_over_the_history_counts_less_for_meaning(meant, outsider):
    outsider.add("panel", PANEL, at=1e9)
    outsider.add("dinghy", "We took the dinghy out.")
    for number in range(8):
        outsider.add(f"log{number}", f"The boat, the molar, the vault, the bloom and the corolla: {number}.")
    assert meant("boat interview")[0] == "panel"


def test_a_weak_likeness_is_shown_only_beside_weaker_matches_of_words(meant, outsider):
    """The toy gives the first message a similarity of 0.32."""
    outsider.add("weak", "The panel. " + "A molar. " * 3)
    assert meant("job interview") == []
    outsider.add("word", IN_PASSING)
    assert set(meant("job interview")) == {"weak", "word"}
    outsider.add("better", "A job at the hiring panel.")
    assert set(meant("job interview")) == {"better", "word"}


def test_a_query_longer_than_the_model_reads_is_still_compared(meant, outsider):
    outsider.add("s", PANEL)
    assert meant("interview " + "the " * 300 + "dentist") == ["s"]


@pytest.mark.parametrize("name", ["lib/cart.py", "OPS-41", "#482", "max_turns", "--dry-run", "4471"])
def test_an_identifier_wins_and_alone_is_matched_only_by_its_words(meant, outsider, name):
    outsider.add("like", "The broken interview, the late interview.")
    outsider.add("other", FILLER)
    assert meant(name) == []
    outsider.add("named", f"See {name} some time. " + FILLER * 5)
    assert meant(f"broken late interview {name}")[0] == "named" and meant(name) == ["named"]


@pytest.mark.parametrize("query", ['"job interview"', "job AND interview", "interview NOT job", "interview*"])
def test_quotes_and_operators_ask_for_the_very_words(meant, outsider, query):
    outsider.add("s", PANEL)
    assert meant(query) == []


def test_a_time_in_the_query_counts_for_meaning_too(meant, outsider):
    outsider.add("then", PANEL + " And the car.", at=time.time() - 86_400)
    outsider.add("long-ago", PANEL, at=1e9)
    assert meant("interview") == ["long-ago", "then"] and meant("interview yesterday") == ["then", "long-ago"]


def test_a_scope_holds_for_meaning(meant, meaning, outsider):
    outsider.add("a", "How did your week go?", PANEL)
    outsider.add("b", PANEL + " Again.")
    assert meant("interview", Scope(roles={"user"})) == ["b"]
    assert meant("interview", Scope(in_context="b")) == ["a"]
    assert [hit.message_id for hit in meaning.find("interview", 10, Scope(session_id="a"))] == [2]


@pytest.mark.parametrize("query", ["orchid", "flower", "check the flower"])
def test_the_runs_of_a_job_do_not_crowd_out_the_user(meant, outsider, monkeypatch, query):
    monkeypatch.setattr("keryx.recall.search.CANDIDATES", 4)
    outsider.add("mine", "My aunt gave me an orchid for the hall. " + "Well. " * 40, at=1e9)
    for number in range(12):
        outsider.add(f"run{number}", "Check the orchid.", f"The orchid needs {number} ml.", source="cron")
    assert meant(query)[0] == "mine"


def test_a_run_that_has_the_whole_query_is_still_found(meant, outsider):
    for number in range(12):
        outsider.add(f"mine{number}", f"Flower number {number}")
    outsider.add("run", "The orchid needs fertiliser.", source="cron")
    assert meant("orchid fertiliser")[0] == "run"


def test_the_english_model_leaves_another_script_to_words(meant, outsider, notices):
    outsider.add("s", "Вчера мы ходили в театр.")
    assert meant("собеседование") == [] and meant("театр") == ["s"]
    assert "--model multilingual" in notices[0].message


def test_a_query_that_is_like_everything_finds_nothing(meant, outsider):
    outsider.add("s", *(f"Hoy es el día {number}." for number in range(100)))
    assert meant("entrevista") == []


def test_the_tool_searches_by_meaning(server, meaning, home, outsider):
    outsider.add("s", PANEL)
    (result,) = results_of(home, server, call("session_search", query="job interview"))
    assert [(hit["session_id"], hit["by_meaning"]) for hit in result["results"]] == [("s", True)]


def test_a_chat_that_does_not_search_pays_nothing(keryx, server, meaning, home, outsider):
    outsider.add("s", PANEL)
    imported = keryx("-z", "hi", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "keryx.recall.tool" in imported and "numpy" not in imported and "recall.meaning" not in imported
    assert not list(home.glob("keryx/meaning*"))
