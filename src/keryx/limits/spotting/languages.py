"""The language of replies. Unless a sentence insists on one, the user's own language stays open too."""

import re

from keryx.limits.kinds.reply.length_and_language import FOLLOWS_THE_USER, INSISTS_ON_ONE, LANGUAGES
from keryx.limits.kinds.reply.terms import MIRRORED
from keryx.limits.spotting.scopes import Span
from keryx.limits.wording.narrowing import names_other_texts
from keryx.limits.wording.vocabulary import NEGATIVE, has_words, mentions

_SPEAKS = r"(?:respond|reply|replie|answer|speak|talk|communicate|converse|chat)(?:e?s)?"
_ORDER = rf"(?:(?:you|i|s?he|always|must|should|only|just) )*(?:{_SPEAKS}|write|use|default to|switch to)"
_TO_THE_USER = r"(?: (?:to|with) (?:the )?\w+| (?:all |your )?(?:replies|responses|answers|messages))?"
_MANNER = (
    r"(?:(?:clear|simple|natural|fluent|concise|casual|formal|informal|professional|friendly|standard"
    r"|conversational|british|american|australian|canadian|uk|us|brazilian|european|simplified|traditional"
    r"|bahasa),? (?:and )?)*"
)
_NAMED = (
    rf"(?:{_ORDER}{_TO_THE_USER}(?: \w+ly| only| always)? in"
    r"|(?:always )?use(?: only)?|default to|(?:always|only) speak"
    r"|^speak(?! english$))"  # "speak English" may mean "no jargon"
    rf" {_MANNER}(?:{LANGUAGES})(?=$|[,(:]| \(| or | and | unless| (?:to|with) (?:me|the user)"
    r"| by default| only| throughout| always| at all| even| regardless| spelling)"
    rf"|{_MANNER}(?:{LANGUAGES}) (?:throughout|only|always|by default)$"
    r"|(?:british|american|australian|canadian|uk|us) english(?=$| unless| spelling)"
    rf"|(?:(?:reply|response|default|primary|output|main) )?language(?::| is) {_MANNER}(?:{LANGUAGES})"
)
_THEIRS = (
    r"(?:(?:the )?\w+'s|their|his|her|the same|whatever|whichever)"
    r"(?: (?:latest|current|own|preferred|last|input))?"
    r" language(?! (?:style|level|patterns?|models?|of choice|and tools"
    r"|as the (?:code|project|repo|file))|, not )"
    r"|the language (?:that |of |in which |used )?(?:the \w+|they|s?he|i|you|\w+ (?:writes|uses|speaks))"
)
_MIRRORS = (
    rf"(?:{_ORDER}|(?:\w+ )?(?:match|mirror|follow|adapt to)(?:e?s)?){_TO_THE_USER}(?: in)? (?:{_THEIRS})"
)
_WHEN_SPOKEN = (
    rf"(?:if|when|whenever) (?:the )?\w+ (?:writes?|speaks?|uses?|types?)(?: to \w+)?(?: in)? ({LANGUAGES})"
)
_INSISTS = r"always|only|must|regardless|even (?:if|when)"
_LEAVES_ROOM = rf"{FOLLOWS_THE_USER}|same|otherwise|except|unless|or|if|when"
_NOT_OF_REPLIES = r"programming|python|translat\w+|learn\w*|lessons?|practi[cs]\w+|jargon|terms|terminology"


def language_terms(span: Span) -> list[str]:
    """Neither a heading nor a hedge vetoes these, since a reply in the user's language seldom is wrong."""
    around = span.around
    if not mentions("language ish ese ian ench erman utch ean abic indi eek hai", span.text):
        return []
    if span.has(_NOT_OF_REPLIES) or names_other_texts(f"{around.title} {span.text}"):
        return []
    if span.lists(_MIRRORS) or _answers_in_kind(span.text):
        insists = has_words(INSISTS_ON_ONE, around.paragraph)
        return [] if insists or span.has(NEGATIVE) else [f"language:{MIRRORED}"]
    found = span.lists(_NAMED)
    if not found or around.is_conditional or has_words(NEGATIVE, span.text[: found.start()]):
        return []
    named = dict.fromkeys(re.findall(LANGUAGES, re.split(rf"\b(?:{NEGATIVE})\b", span.text)[0]))
    terms = [f"language:{name}" for name in named]
    is_the_only_one = len(set(re.findall(LANGUAGES, around.paragraph))) == 1
    is_order = span.has(f"{_SPEAKS}.* in")  # a bare "speak French" may list a skill
    is_plain_order = is_the_only_one and is_order and not has_words(_LEAVES_ROOM, around.paragraph)
    is_fixed = is_plain_order or (span.has(_INSISTS) and not span.has(_LEAVES_ROOM))
    return terms if is_fixed else [*terms, f"language:{MIRRORED}"]


def _answers_in_kind(text: str) -> bool:
    """As in "use Polish when the user writes in Polish"."""
    found = has_words(_WHEN_SPOKEN, text)
    return bool(found and re.findall(LANGUAGES, text.replace(found[0], "")) == [found[1]])
