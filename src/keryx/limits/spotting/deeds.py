"""Deeds that a sentence forbids or wants consent for. The words around may narrow them, so each only asks."""

import re
from collections.abc import Iterator

from keryx.limits.rules import Rule
from keryx.limits.spotting.evidence import CHANGE, EVIDENCE, Evidence
from keryx.limits.spotting.scopes import Span
from keryx.limits.wording import vocabulary as words
from keryx.limits.wording.names import SOUL
from keryx.limits.wording.vocabulary import has_words, mentions

# Only these are worth a question each time, where the sentence forbids them at some times.
_GRAVE_OR_RARE = {
    "destructive", "destructive git", "delete", "git push --force", "deploy", "pay",
    "git clone", "gh repo fork", "git remote add", "git commit main", "ufw", "reboot",
}  # fmt: skip
_WHAT_IS_SENT = r"e-?mails?|mail|messages?|repl\w+|responses?|outreach|posts?|sen[dt]\w*"
_TELLS_THE_USER = r"(?:tell|inform|notify|say so|announce|let \w+(?: \w+)? know)"


def deed_rules(span: Span) -> Iterator[Rule]:
    if span.force == "states":
        yield from _own_soul(span)
        yield from _only_drafts(span)
        return
    if not span.is_about_whether or span.text == "send":  # "never send unless asked" may be about the chat
        return
    for evidence in EVIDENCE:
        is_worth_asking = not span.holds_at_times or _GRAVE_OR_RARE & set(evidence.match)
        if is_worth_asking and mentions(evidence.cues, span.text) and _shows(evidence, span):
            yield Rule(evidence.kind, "ask", evidence.match)


def _shows(evidence: Evidence, span: Span) -> bool:
    if evidence.item and span.lists(evidence.item):
        return True
    if span.force != "gates":
        return False
    is_listed = evidence.gated_item and span.lists(evidence.gated_item)
    return bool(is_listed or (evidence.gated_anywhere and span.has(evidence.gated_anywhere)))


def _only_drafts(span: Span) -> Iterator[Rule]:
    """As in "you only draft emails", or "I draft the replies; Dana sends them"."""
    if not mentions("draft prepare", span.text) or has_words(words.PERMISSION, span.sentence):
        return
    is_all_it_does = span.has(r"(?<!not )drafts?[ -]only(?! \w+s\b)") or (
        span.has("(?:you|i) only draft") and has_words(_WHAT_IS_SENT, span.around.paragraph)
    )
    is_left_to_another = re.match(r"(?:you|i) (?:draft|prepare)", span.text) and has_words(
        r"(?!you|i\b)\w+ sends(?: them| it)?$", span.sentence
    )
    if is_all_it_does or is_left_to_another:
        yield Rule("outbound", "ask", ("mail", "message"))


def _own_soul(span: Span) -> Iterator[Rule]:
    """As in "changes to SOUL.md must go through review", or "edit it only if …"."""
    names = span.around.names
    if SOUL not in names.of("PATH", span.around.paragraph) or span.has(words.PERMISSION):
        return
    text = span.text
    if names.of("PATH", span.around.paragraph) == (SOUL,):  # "This file evolves. If I change it, …"
        text = re.sub(r"(?<=\w )it\b", re.findall(r"PATH\d+", span.around.paragraph)[0], text, count=1)
    found = has_words(
        rf"(?:{CHANGE}|(?:changes|edits) to) (?:your own |my own )?(PATH\d+)"
        rf"(?:(?: or [\w ]+?)? (?:only|must|requires?|when \w+ explicitly)"
        rf"|[\w ]*,? (?:[\w']+ ){{0,2}}{_TELLS_THE_USER})",
        text,
    ) or has_words(r"(PATH\d+) (?:cannot|must not|may not) be (?:changed|edited|modified|amended)", text)
    if found and SOUL in names.of("PATH", found[1]):
        yield Rule("tool", "ask", ("edit:soul",))
