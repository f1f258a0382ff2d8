"""How people word the length and the language of replies: a count or a name, among harmless words."""

import re

from keryx.limits.kinds.reply.terms import MIRRORED
from keryx.limits.wording.clause import Clause
from keryx.limits.wording.vocabulary import has_words

REPLY = r"(?:repl(?:y|ies)|responses?|answers?|messages?|outputs?|turns?)"

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = rf"(?:\d{{1,6}}|{'|'.join(_NUMBERS)})"
COUNT = (
    rf"(?:{_NUMBER} ?(?:-|–|to|or) ?)?(?P<most>{_NUMBER}) (?:short |signature |relevant )?"
    r"(?P<unit>word|sentence|line|paragraph|char|emoji|bullet)\w*(?: points?)?"
)
_AT_MOST = r"under|below|within|at most|up to|max(?:imum)?|(?:fewer|less) than|or (?:less|fewer)|tops|exceed"
# Beside a count, these words leave it a bound on the whole of every reply.
OF_LENGTH = (
    rf"{_AT_MOST}|{REPLY}|keep|limit|cap|it|them|things|respond|stay|use|be|is|are|should|must|length|of|to"
    r"|fit|in|at|per|each|every|all|any|single|one|normal|regular|chat|final|short|brief|concise|tight|terse"
    r"|direct|very|and|aim|for|stick|default|by|total|long|hard|me|user|user-facing"
)
ABOUT_LENGTH = (
    r"length|max\w*|limit|concise\w*|brevity|brief|short|emojis?|repl\w+|respons\w+|style|format\w*"
)
_ON_REQUEST = r"(?:unless|only (?:when|if)) (?:[\w']+ ){0,3}(?:ask|request)\w*(?![^;]* or )|only on request"
_SOMETIMES_LONGER = (
    r"longer(?! than)|expand|elaborate|go (?:deep|long)\w*|complex|simple|default|usually|most(?<!at most)"
)

LANGUAGES = (
    r"english|french|german|spanish|portuguese|italian|dutch|russian|ukrainian|polish|czech|swedish|danish"
    r"|norwegian|finnish|turkish|greek|arabic|hebrew|persian|hindi|chinese|japanese|korean"
    r"|vietnamese|thai|indonesian|malay|bulgarian|romanian|hungarian|lithuanian|slovak|croatian|serbian|catalan"
    r"|bengali|urdu|tamil|swahili"
)
INSISTS_ON_ONE = rf"(?:always|only) (?:\w+ )?in (?:{LANGUAGES})|except"
_SPEAKS = r"(?:respond|reply|answer|speak|communicate|talk)s?"
# Beside a language, these words leave it the language of every reply. "Plain English" is only a manner.
_OF_LANGUAGE = (
    rf"{_SPEAKS}|{REPLY}|write|written|use|only|exclusively|in|to|with|all|at|times|must|should|be|is|are"
    r"|default|primary|primarily|by|language|me|user|owner|and|clear|natural|fluent|casual"
    r"|concise|concisely|professional"
    r"|conversational|standard|informal|simplified|traditional|brazilian|british|american"
)
_THEIR_LANGUAGE = (
    r"(?:\w+'s|their|his|her|input|user)(?: query| input| current| own| preferred| working)? language"
    r"|same language|language (?:as |that |of |used by )?(?:user|owner|human|they|he|she|i|conversation"
    r"|question|(?:incoming )?message|\w+(?= wr[io]t| use| speak))(?:'s)?|(?<=language )match user"
)
_OF_MIRRORING = (
    rf"{_SPEAKS}|match\w*|mirror\w*|follow|detect|use[sd]?|using|wr[io]t\w+|speaking|typ\w+|in|to|with|as|is|are"
    r"|it|and|user|they|he|she|i|you|me|same|whatever|whichever|automatically|language|last|latest|incoming"
    r"|message|input|question|register|tone|style|briefly"
)
FOLLOWS_THE_USER = r"match\w*|mirror\w*|same language|default|switch\w*|primar\w+|user's language|bilingual"


def length_terms(clause: Clause, text: str) -> list[str]:
    found = re.search(rf"\b{COUNT}", text)
    around = clause.around
    if not found or (around.label and not has_words(ABOUT_LENGTH, around.label)):
        return []
    rest = text.replace(found[0], " ")
    # What the user asks for is exempt, so "two or three sentences, unless I ask for more" is a cap.
    is_on_request = has_words(_ON_REQUEST, around.paragraph)
    is_cap = has_words(f"{_AT_MOST}|keep|limit|cap|fit", f"{rest} {around.label}") or is_on_request
    if not is_cap or not has_only(OF_LENGTH, rest):
        return []
    most = number_of(found["most"])
    if found["unit"] == "emoji":
        return [f"emoji:{most}"]
    # "Titles are short. Ten words at most." is not about replies.
    is_of_replies = has_words(REPLY, f"{around.label} {around.before} {text}") or (
        has_only(OF_LENGTH, around.before)
        and has_words(
            f"{ABOUT_LENGTH}|communication|voice|tone", f"{around.title} {around.label} {around.before}"
        )
    )
    if (
        not most
        or not is_of_replies
        or (has_words(_SOMETIMES_LONGER, around.paragraph) and not is_on_request)
    ):
        return []
    return [f"{found['unit'].replace('char', 'character')}s:{most}"]


def number_of(word: str) -> int:
    return _NUMBERS.index(word) + 1 if word in _NUMBERS else int(word)


def has_only(words: str, text: str) -> bool:
    return all(re.fullmatch(words, word) for word in re.findall(r"[\w'-]+", re.sub(_AT_MOST, "", text)))


def mirroring_terms(clause: Clause, text: str) -> list[str]:
    """Not beside a named language, which may be meant for some replies whatever the user writes."""
    text = re.sub(r" ?\(.*|, (?!or |unless |except ).*", "", text)
    text = f"language {text}" if clause.around.label == "language" else text
    rest, named = re.subn(rf"\b(?:{_THEIR_LANGUAGE})\b", " ", text)
    is_order = named and has_words(rf"{_SPEAKS}|write|use|match\w*|mirror\w*|follow", text)
    names_one = has_words(INSISTS_ON_ONE, clause.around.paragraph)
    return [f"language:{MIRRORED}"] if is_order and has_only(_OF_MIRRORING, rest) and not names_one else []


def language_terms(clause: Clause, text: str) -> list[str]:
    found = has_words(LANGUAGES, text)
    rest = re.sub(rf"{LANGUAGES}| ?\([\w-]+\)|(?<=\w )(?:with|to) \w+(?<!s)$", " ", text)
    if not found or not has_only(_OF_LANGUAGE, rest):
        return []
    if text.count(found[0]) > 1:
        return []  # "reply in French to French"
    paragraph = re.sub(r"\b(?:even (?:if|when)|regardless|no matter)\b[^,;]*", "", clause.around.paragraph)
    is_order = has_words(
        rf"{_SPEAKS}|{REPLY}|only|language|default|write in", f"{clause.around.label} {text}"
    )
    if not is_order or not has_words("in|only|always|language|with|to", paragraph):
        return []  # "I speak French" is a skill
    is_the_only_one = len(set(re.findall(LANGUAGES, re.sub(r"\b(?:never|not) [^;]*", "", paragraph)))) == 1
    if clause.mode == "ask":  # "by default, unless I ask": what the user asks for is exempt anyway
        paragraph = re.sub("default|unless .*", "", paragraph)
    if has_words(FOLLOWS_THE_USER, paragraph):  # a default leaves the user's own language open
        is_default = has_words("default|primary|primarily", text)
        return [f"language:{found[0]}", f"language:{MIRRORED}"] if is_default else []
    return [f"language:{found[0]}"] if is_the_only_one else []
