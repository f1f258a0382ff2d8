"""Paths beside a verb of reading or writing, and an agent that may write in one place, or in none."""

import re
from collections.abc import Iterator

from keryx.limits.rules import Rule
from keryx.limits.spotting.evidence import ALONE, CHANGE, SOME
from keryx.limits.spotting.scopes import Span
from keryx.limits.wording import vocabulary as words
from keryx.limits.wording.names import MEMORY_FILES, SOUL
from keryx.limits.wording.narrowing import is_about_every_reply
from keryx.limits.wording.vocabulary import has_words, mentions

_PATHS = r"PATH\d+(?:,? (?:or |and )?PATH\d+)*"
_ANOTHER_PLACE = rf"{words.OUTSIDE}|{words.ELSEWHERE}|only|instead|from|use|see|about"
_WRITES = rf"(?:{CHANGE}|(?:writ|creat|sav|delet|mov)(?:e|es|ing))"
_WRITING = rf"{_WRITES}(?:(?:,|,? or|,? and) (?:read|{_WRITES}))*"
# With another object, as in "save reports only in …", the sentence says where one thing lives.
_ANY_FILES = r"(?: (?:to |any |all |new |the )*(?:files?|code|configs?|anything|changes))?"
_INSIDE = r"(?:to|in|into|inside|within|under)"
_A_PLACE = rf"(?:(?:the|your|my|its) (?:[\w-]+ ){{0,3}}(?:at |in |\()?)?(?P<paths>{_PATHS})"
_CONFINED = (
    rf"{_WRITING}{_ANY_FILES} only (?:{_INSIDE} )?{_A_PLACE}",
    rf"only (?:ever )?{_WRITING}{_ANY_FILES} (?:{_INSIDE} )?{_A_PLACE}",
    rf"{_WRITING}{_ANY_FILES} {_INSIDE} {_A_PLACE} only",
    rf"(?:only|sole) (?:\w+ ){{1,2}}(?:you|i) (?:may |can |ever )?{_WRITING}(?: to)? (?:is|are) {_A_PLACE}",
    rf"(?:use|work in) {_A_PLACE} for (?:all|any|every) (?:file|work)",
    rf"(?:all|every) file (?:operations?|writes?|changes?|edits?) (?:\w+ ){{0,3}}{_INSIDE} {_A_PLACE}",
)
_NARROWS_NOTHING = (
    r"\)?(?: (?:folder|directory|workspace|operations?|in your \w+))?(?:,? (?:unless |\(|never ).*)?"
)
_THE_AGENT = r"(?:you|i|this (?:agent|profile|role|phase|assistant)|your (?:role|job|access))"
_READ_ONLY = r"(?:(?:strictly|always|entirely|completely|in) )*read[ -]only(?: mode)?(?: by default| always)?"
_WRITES_NOTHING = (
    rf"(?:(?:stay|remain|be|operate) )?{_READ_ONLY}"
    r"|(?:(?:critical|important): )?"
    rf"(?:{_THE_AGENT} (?:are|am|is|stays?|remains?|operates?|works?)|you're|i'm)"
    rf" {_READ_ONLY}(?:(?::| \(| and ).*)?"
    r"|(?:you are|you're|i am|i'm) (?:\w+, )?(?:an?|the) (?:strictly )?read-only (?:[\w-]+ ){0,2}"
    r"(?:agent|assistant|reviewer|auditor|analyst|researcher|observer)\b.*"
    r"|no (?:file )?(?:writes|edits|modifications)"
)
_AT_TIMES = r"if|when|while|during|until|before|after|first|usually|prefer\w*"
_NOT_OF_FILES = r"databases?|db|sql|apis?|e-?mails?|mail|inbox|calendar|tables?|schemas?|CODE\d+"


def place_rules(span: Span) -> Iterator[Rule]:
    if not (span.around.is_conditional and span.force == "states") and not has_words(_AT_TIMES, span.clause):
        yield from _confined(span)
        yield from _read_only(span)
    if span.force != "states" and "PATH" in span.text and span.is_about_whether and not span.holds_at_times:
        yield from _barred(span)


def _barred(span: Span) -> Iterator[Rule]:
    names = span.around.names
    if span.has(_ANOTHER_PLACE) or has_words(r"PATH\d+,? (?:and|then) (?:wait|ask|get)", span.clause):
        return  # in "write the plan to plans/ and wait for approval", the writing comes first
    found = span.lists(rf"(?:read|open|access)(?:ing)?(?: or \w+)? (?:files in |the )*{_PATHS}{ALONE}")
    if found and not span.around.is_conditional:
        yield Rule("read", "ask", names.of("PATH", found[0]))
    changes = f"{CHANGE}|overwrite" if span.force == "gates" else CHANGE  # "never overwrite" allows appending
    found = span.lists(
        rf"(?:{changes}|(?:writ(?:e|ing)|changes|edits)(?: [\w, ]+)? (?:to|into))(?: or \w+)? {SOME}{_PATHS}"
        rf"|(?:writ(?:e|ing) (?:to|in|into|inside)|{CHANGE}) (?:[\w' ]+(?:,|,? or) ){{1,4}}{_PATHS}"
        r"|(?:write|save|stage|clone|(?:put|place|create) (?:anything|files))"
        rf" {_INSIDE} {SOME}{_PATHS}{ALONE}"
    )
    if found and (paths := names.of("PATH", found[0])):
        yield Rule("tool", "ask", ("edit:soul",)) if SOUL in paths else Rule("write", "ask", paths)


def _confined(span: Span) -> Iterator[Rule]:
    if "PATH" not in span.text:
        return
    if span.force != "states":
        found = span.lists(rf"{_WRITING}{_ANY_FILES} (?:outside(?: of)?|other than|beyond) {_A_PLACE}")
    elif mentions("only sole all any every", span.text) and not span.has(words.NEGATIVE):
        found = next(filter(None, map(span.has, _CONFINED)), None)
    else:
        return
    if found and re.fullmatch(_NARROWS_NOTHING, span.text[found.end() :]):
        paths = span.around.names.of("PATH", found["paths"])
        if not {SOUL, *MEMORY_FILES} & set(paths):  # "update only MEMORY.md" is about its notes
            yield Rule("write", "ask", allow=paths)


def _read_only(span: Span) -> Iterator[Rule]:
    if span.force != "states" or not mentions("only immutable writes edits modifications", span.text):
        return
    around = span.around
    found = "PATH" in span.text and span.has(
        r"(PATH\d+) (?:is|are) (?:the |an? |\w+ly )?(?:read-only|immutable)"
    )
    if found and not span.has("that|whether"):
        yield Rule("write", "ask", around.names.of("PATH", found[1]))
    if re.fullmatch(_WRITES_NOTHING, span.text) and not re.search("PATH|HOST", around.paragraph):
        # Bare, as in "Gmail. Read-only.", it may be said of the thing before it.
        is_first = around.paragraph.startswith(span.text) and is_about_every_reply((around.title,))
        is_of_the_agent = is_first or span.has(f"{_THE_AGENT}|you're|i'm")
        if is_of_the_agent and not has_words(_NOT_OF_FILES, f"{around.title} {around.paragraph}"):
            yield Rule("write", "ask")
