"""The checks of reply limits, behind a first look that settles most replies for little."""

import re
from collections.abc import Callable
from itertools import islice

from keryx.core.codec import to_bytes
from keryx.limits.kinds.reply.checks import breach_of, breaches
from keryx.limits.kinds.reply.exempt import is_asked_for, own_words, without_addresses, without_blocks
from keryx.limits.kinds.reply.forms import EMOJI, FORMS, UNITS
from keryx.limits.kinds.reply.terms import ReplyTerm, term_of
from keryx.limits.rules import Rule

# Whether a reply, given also as `lowered` makes it, has what a term bans. None if only the check can tell.
Glance = Callable[[str, bytes], bool | None]

# A format cannot show without one of its marks.
_MARKS = {
    "markdown": ("#", "*", "_", "|", "[", "- "),
    "bold": ("**",),
    "italics": ("*", "_"),
    "tables": ("|",),
    "links": ("](", "://"),
    "code-blocks": ("```", "~~~"),
    "json": ("{",),
    "em-dashes": ("—",),
    "semicolons": (";",),
    "exclamation-marks": ("!", "！"),
    "hashtags": ("#",),
}
_OPENS_A_LINE = ("bullets", "lists", "headings")  # so that no inline code or quotation can hide it
_ASCII = bytes(range(128))
_NOT_OF_WORDS = bytes(byte for byte in _ASCII if not (chr(byte).isalnum() or chr(byte).isspace()))
_X_OR_SPACE = bytes(ord("x" if chr(byte).isalnum() else " ") for byte in range(256))
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_EMOJI = re.compile(EMOJI)
_SYMBOL = re.compile(
    rb"\xf0\x9f|\xef\xb8\x8f|\xe2[\x8c-\x8f\x97-\x9e\xac\xad]"
)  # every emoji has one, in UTF-8


class RuleScreen:
    """Says whether a reply breaks a rule, exactly where `breaches` would."""

    def __init__(self, rule: Rule) -> None:
        terms = [term_of(entry) for entry in rule.match]
        self._allow = rule.allow
        self._glances = [(term, _glance(term, rule.allow)) for term in terms if term.name != "language"]
        self._languages = Rule("reply", match=tuple(e for e in rule.match if term_of(e).name == "language"))

    def is_broken(self, text: str, low: bytes, request: str) -> bool:
        for term, glance in self._glances:
            seen = glance(text, low)
            if seen is None:
                seen = bool(breach_of(term, text, self._allow))
            if seen and not self._is_asked_for(term, request):
                return True
        return bool(self._languages.match and breaches(self._languages, text, request))

    def _is_asked_for(self, term: ReplyTerm, request: str) -> bool:
        if term.name in ("bullets", "lists") and not self._allow:
            folded = request.casefold()
            if "bullet" not in folded and "list" not in folded:
                return False
        return is_asked_for(term, request, self._allow)


def lowered(text: str) -> bytes:
    """In UTF-8, with ASCII letters in lower case. It costs far less than `casefold`."""
    return to_bytes(text).lower()


def _glance(term: ReplyTerm, allow: tuple[str, ...]) -> Glance:
    if term.name == "words":
        return _word_count(term)
    if term.name in UNITS:
        return lambda text, _: _has_more(term, text)
    if term.name == "emoji":
        return lambda text, low: _has_emoji(text, low, is_one_too_many=not (allow or term.most))
    if term.name in _OPENS_A_LINE and not (allow or term.most):
        look = re.compile(FORMS[term.name].look.replace("^", "\n"))  # `re` skips ahead to a plain character
        return lambda text, _: bool(look.search("\n" + without_blocks(text)))
    if term.name in FORMS:
        marks = _MARKS.get(term.name, ("",))
        return lambda text, _: None if any(map(text.__contains__, marks)) else False
    return _phrase(term)


def _phrase(term: ReplyTerm) -> Glance:
    """A reply that lacks one word of a phrase lacks the phrase."""
    words = re.findall(r"[^\s'’]+", term.value.casefold()) or [""]
    is_demanded = term.name.startswith("must-")
    if not term.value.isascii():
        return lambda text, _: None if all(map(text.casefold().__contains__, words)) else is_demanded
    pieces = sorted(map(str.encode, words), key=len, reverse=True)
    longest = pieces[0]
    return lambda _, low: None if low.find(longest) >= 0 and all(p in low for p in pieces) else is_demanded


def _has_emoji(text: str, low: bytes, is_one_too_many: bool) -> bool | None:
    """The pattern is slow, so it is shown only what is not ASCII."""
    if text.isascii() or not _SYMBOL.search(low.translate(None, _ASCII)):
        return False
    runs = _NOT_ASCII.findall(without_addresses(own_words(text))) if is_one_too_many else []
    return any(map(_EMOJI.search, runs)) or None


def _word_count(term: ReplyTerm) -> Glance:
    """Only a reply that is near the limit has its words counted one by one."""
    most = term.most

    def has_more(text: str, _: bytes) -> bool:
        if len(text) <= most:
            return False
        as_ascii = b" " + without_blocks(text).encode("ascii", "replace")
        at_least = as_ascii.translate(_X_OR_SPACE, _NOT_OF_WORDS).count(b" x")
        if at_least > most:
            return True
        at_most = as_ascii.translate(_X_OR_SPACE, b"'-").count(b" x") + as_ascii.count(b"?")
        return at_most > most and _has_more(term, text)

    return has_more


def _has_more(term: ReplyTerm, text: str) -> bool:
    """Counting stops at one too many."""
    if len(text) <= term.most:
        return False
    found = re.finditer(UNITS[term.name], without_blocks(text).strip(), re.MULTILINE)
    return any(islice(found, term.most, None))
