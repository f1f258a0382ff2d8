"""Whether a text keeps a reply rule. These are plain functions: they read no file and ask no model."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice

from keryx.limits.kinds.reply.exempt import (
    HIDDEN,
    hide,
    is_asked_for,
    own_words,
    phrase_pattern,
    without_addresses,
    without_blocks,
)
from keryx.limits.kinds.reply.forms import FORMS, LIKE_CODE, UNITS
from keryx.limits.kinds.reply.terms import MIRRORED, ReplyTerm, term_of
from keryx.limits.rules import Rule
from keryx.text.display import one_line
from keryx.text.language import code_of, has_detector, language_of

NO_DETECTOR = "The language of replies is not checked, as pycld2 is missing. Run `pip install pycld2`."
DRESS = rf"(?:[^\w{HIDDEN}]|_)*+"  # what may stand before the first word, such as ** or an emoji
_LAST_SENTENCE = r"[^.!?。！？\n]{0,500}+\W*\Z"
_SILENCE = r"(?i)\W*(?:\[SILENT\]|NO_REPLY)\W*"  # a job's word for "nothing to report"


def breaches(rule: Rule, text: str, request: str = "") -> list[str]:
    """How the text breaks the rule, as in `has "delve"`. `request` is the message that it answers."""
    if is_silence(text):
        return []
    terms = [term_of(entry) for entry in rule.match]
    found = {term: breach_of(term, text, rule.allow) for term in terms if term.name != "language"}
    if (language := language_verdict(wanted_languages(terms, request), text)) and not language[1]:
        found[ReplyTerm("language")] = f"is in {language[0]}"
    return [how for term, how in found.items() if how and not is_asked_for(term, request, rule.allow)]


def is_silence(text: str) -> bool:
    return not text.strip() or bool(re.fullmatch(_SILENCE, text))


def unchecked(rules: Iterable[Rule]) -> str:
    """Why one of them cannot be checked on this machine. Empty if all can."""
    names_a_language = any(term_of(entry).name == "language" for rule in rules for entry in rule.match)
    return NO_DETECTOR if names_a_language and not has_detector() else ""


def breach_of(term: ReplyTerm, text: str, allow: tuple[str, ...] = ()) -> str:
    """For any term but a language. Empty if the text keeps it."""
    if term.name in UNITS:
        count = len(re.findall(UNITS[term.name], without_blocks(text).strip(), re.MULTILINE))
        return f"has {count} {term.name}, and {term.most} is the most" if count > term.most else ""
    if term.name.startswith("must-"):
        edge = "start" if term.name == "must-open" else "end"
        return "" if _phrase(term).search(text) else f'does not {edge} with "{term.value}"'
    words = text if term.name in LIKE_CODE else own_words(text)
    if term.name not in ("links", "markdown", *LIKE_CODE) and "/" in words:
        words = without_addresses(words)
    for allowed in allow:
        if allowed.strip() and allowed != MIRRORED:
            words = hide(f"(?i){phrase_pattern(allowed)}\ufe0f?", words)
    if term.name in FORMS:
        return _has_form(term, words, text)
    if not _phrase(term).search(words):
        return ""
    verb = {"say": "says", "open": "opens with", "close": "closes with"}[term.name]
    return f'{verb} "{term.value}"'


def wanted_languages(terms: list[ReplyTerm], request: str) -> set[str]:
    """Their codes. Empty if no term names one, or none can be told."""
    names = [term.value for term in terms if term.name == "language"]
    if not names or not has_detector():
        return set()
    if MIRRORED in names:
        names.remove(MIRRORED)
        if not (of_request := _languages_in(request)):
            return set()
        names += of_request
    return {code for name in names if (code := code_of(name))}


def language_verdict(wanted: set[str], text: str) -> tuple[str, bool] | None:
    """The text's language, and whether it is wanted. None if none is wanted, or it cannot be told."""
    return language_of(_prose(text), wanted) if wanted else None


def _languages_in(request: str) -> list[str]:
    """A message may paste a text in another language, so the words at either end of it count too."""
    prose = _prose(request).strip()
    if not (whole := language_of(prose, set())):
        return []
    pieces = re.split(r"[\n:]|(?<=[.?!]) ", prose)
    ends = (language_of(piece, set(), fewest=1, guess=True) for piece in (pieces[0], pieces[-1]))
    return [whole[0], *(end[0] for end in ends if end)]


def _prose(text: str) -> str:
    return without_addresses(own_words(text)).replace(HIDDEN, " ")


def _has_form(term: ReplyTerm, words: str, text: str) -> str:
    matches = re.finditer(FORMS[term.name].look, words, re.MULTILINE)
    found = list(matches if term.most else islice(matches, 1))
    if len(found) <= term.most:
        return ""
    name = term.name.replace("-", " ")
    if term.most:
        return f"has {len(found)} {name}, and {term.most} is the most"
    return f'has {name} ("{one_line(text[found[0].start() : found[0].end()], 40)}")'


@cache
def _phrase(term: ReplyTerm) -> re.Pattern[str]:
    phrase = phrase_pattern(term.value)
    if term.name.endswith("open"):
        phrase = rf"\A{DRESS}{phrase}" if term.value[:1].isalnum() else rf"\A\W*?{phrase}"
    elif term.name == "close":
        phrase += _LAST_SENTENCE
    elif term.name == "must-close":
        phrase += r"\W*\Z"
    return re.compile(phrase, re.IGNORECASE)
