"""Which sentences the offline checks can read."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from keryx.doctor.features import words
from keryx.doctor.model import trained
from keryx.text.language import has_detector, language_of
from keryx.text.markdown.sentences import Sentence

_MOSTLY = 70  # percent
_FEWEST_WORDS = 3  # on fewer, the detector finds Irish in "Ollama endpoint"
_A_FEW_WORDS = 8  # one foreign name among them can still mislead it
_KNOWN = 0.8  # share of its words
_AROUND = 10  # sentences on each side
_PLAINLY_ENGLISH = {"the", "my", "you", "your", "and", "with"}


def is_english(text: str) -> bool:
    """True also where nothing says otherwise. Without the detector, only another script does."""
    tokens = _plain_words(text)
    letters = "".join(tokens)
    if sum(not letter.isascii() for letter in letters) > len(letters) / 4:
        return False
    if len(tokens) < _FEWEST_WORDS or not has_detector():
        return True
    if len(tokens) < _A_FEW_WORDS and _looks_english(tokens):
        return True
    found = language_of(" ".join(tokens), {"en"}, _MOSTLY, fewest=0, guess=True)
    return not found or found[1]


def foreign(sentences: Sequence[Sentence]) -> set[Sentence]:
    """A few words tell little, so a sentence is taken to share the language of a foreign section."""
    found = {s for s in sentences if s.block.kind != "code" and not is_english(s.text)}
    is_english_file = is_english(_prose(sentences))
    for _, group in groupby(sentences, lambda sentence: sentence.titles):
        section = list(group)
        prose = _prose(section)
        has_english_words = len(_plain_words(prose)) >= _A_FEW_WORDS
        if not is_english(prose) or not (is_english_file or has_english_words):
            found.update(section)
    return found


def is_surely_english(passage: Sequence[Sentence], sentences: Sequence[Sentence]) -> bool:
    """The detector must say so without guessing. A passage of a few words goes by the text around it."""
    tokens = _plain_words(_prose(passage))
    if _is_detected(tokens):
        return True
    if len(tokens) >= _A_FEW_WORDS and not _looks_english(tokens):
        return False
    at = sentences.index(passage[0])
    return _is_detected(_plain_words(_prose(sentences[max(at - _AROUND, 0) : at + _AROUND])))


def _looks_english(tokens: Sequence[str]) -> bool:
    """The detector needs the small words of a language, which a table or a list of nouns lacks."""
    is_known = sum(map(trained().knows, tokens)) >= _KNOWN * len(tokens)
    return is_known or not _PLAINLY_ENGLISH.isdisjoint(tokens)


def _is_detected(tokens: Sequence[str]) -> bool:
    found = language_of(" ".join(tokens), {"en"}, _MOSTLY, fewest=0)
    return bool(found and found[1])


def _plain_words(text: str) -> list[str]:
    return [token for line in text.split("\n") for token in words(line) if not token.startswith("<")]


def _prose(sentences: Iterable[Sentence]) -> str:
    return "\n".join(sentence.text for sentence in sentences if sentence.block.kind != "code")
