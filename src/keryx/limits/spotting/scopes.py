"""Which words of a sentence a prohibition or a request for consent governs. These read lifted text."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from keryx.limits.wording import vocabulary as words
from keryx.limits.wording.clause import Vicinity
from keryx.limits.wording.deeds import verb_of
from keryx.limits.wording.vocabulary import has_words, mentions

# Where an item of a list may start. A verb that stands there is one that the scope governs.
ITEM = (
    r"(?:^|[,(:—–] ?|\b(?:or|and|nor|like|such as|including) )"
    r"(?:(?:ever|\w+ly|try to|attempt to|hand|auto|self)[ -])?"
)

_BREAK = r"; |,? but (?!only)| ?[—–](?!\d) ?| --? "
# After any other subject, as in "the backup never deletes files", the sentence describes something else.
_OWN = (
    r"(?:(?:^|[,:(] ?|\d\) |\b(?:and|so|then) )(?:(?:you|i|we|s?he|th(?:e|is) (?:agent|assistant|bot)) )?"
    r"|(?<!if )(?<!when )(?<!that )\b(?:you|i) (?=never))"
)
_NEGATION = (
    rf"{_OWN}(?:(?:must|should|will|do|does|may|can|shall|absolutely|also|please) )*"
    r"(?P<word>never|(?<=\w )not|(?:do|does|wo|must|should|ca)n't|cannot|dont|no|nothing|zero"
    r"|avoids?|refuses? to"
    r"|skips?|rejects?)[,:]? "
)
_NEXT_ORDER = (
    r"(?:,|,? and|,? so|:) (?:just|instead|always|still|prefer|only|you|i|it|they)\b"
    r"|[,:] (?:say|use|write|try|\w+ with) +QUOTE"
)
# "Never forget to ask" and "never claim that you sent it" forbid none of the deeds that follow.
_OTHER_DEED = (
    r"(?:forget|fail|hesitate|refuse|stop|wait|need|have|claim|pretend|assume|suggest|recommend|let|help"
    r"|tell (?:the )?\w+ to|teach|advise|encourage|lie|worry|be afraid|longer|matter|one|ask(?! QUOTE)|know"
    r"|want|like|just|only|merely|ignore|delegate(?= (?!to |or ))|obey|block|miss|delay)s?\b"
)
_YES = (
    rf"(?:approvals?|permission|confirmation(?!{words.A_RECEIPT})|consent|sign-?off|go-ahead"
    r"|authori[sz]ation|co-signature|green light|yes|ok|say-so)(?! (?:or \w+ )?(?:errors?|fail))"
)
_UNLESS = (  # these lift a prohibition
    rf"(?:without|unless|until|except|before)(?: [\w',-]+){{0,5}}? (?:{_YES}|approv\w+|confirm\w*|ask\w*|told"
    r"|tell\w*|instruct\w+|request\w*|authori[sz]\w+|explicit\w*|says?|a human|showing)"
)
_CONSENT = (
    r"(?:needs?|requires?|required|gets?|obtain|seeks?|with|after|for|pending|on"
    rf"|through)(?: [\w'-]+){{0,4}} {_YES}"
    rf"|{_YES} (?:is )?(?:required|needed|first|before)|approval gate"
    r"|(?:be|gets?) (?:\w+,? ){0,3}(?:approved|confirmed)"
    r"|(?:(?:asks?|(?:confirms?|checks?(?: in)?) with)(?: [\w']+){0,3}?|confirms?"
    r"|check in|warns?)(?=,? before| first)"
    r"|(?:always|and) (?:ask|confirm)$|(?<=: )always verify$"
    r"|confirms?(?= (?:any |all |every )?(?:destructive|irreversible|external))"
    r"|(?:validate|confirm|clear)(?= [\w ]+ with (?:me|the (?:user|owner|operator)))|always-gated"
    r"|propose first"
    r"|only (?:\w+ ){0,3}(?:after|when|if|once) (?:\w+ ){0,3}"
    r"(?:approve[sd]?|confirm(?:s|ed)?|says? (?:yes|so)|explicitly \w+)"
    r"|(?:explain|show|say|warn)(?:ing)? [\w' ]+(?= before)|\w+ (?:approves|signs)(?= any| every| all)"
    r"|only (?:\w+ ){1,4}(?:\([^()]*\) )?(?:can|may) (?:approve|authori[sz]e)(?=:?$)"
)
_CONSENT_CUES = (
    "approv permission confirm consent sign ahead authori ask valid clear gated explicit before tell yes ok"
    " without unless green propose verify say"
)
_NOT_AN_ORDER = (
    r"claim|pretend|assume|suggest(?! and)|recommend|teach|advise|freely|free|skip|stop asking"
    r"|instead of|later"
    r"|users|\w+ to get|fine|do it(?=,)|(?:anything|everything) else|would ask|run only"
    rf"|{words.PEOPLE} (?:must|should|need)|after your"
)
_OWN_STANCE = rf"{words.NEGATIVE}|always|may|can|is|are|ask before"
_CONDITION = (
    r"if|when|whenever|while|during|unless|until|without|after|before|except|only|every|each|too|overus\w+"
    r"|excessive\w*|usually|generally|typical\w*|often|sometimes|mostly|rarely|prefer\w*|try|possible"
)
_NOT_WHETHER = (
    rf"(?:without|before|until|unless) (?:\w+ ){{0,3}}(?:{words.OWN_CARE})|twice|that|which|same|again|yet"
    r"|blindly|wouldn't|possible|more than"
)
_AT_TIMES = rf"if|when|while|during|after|on \w+days?|{words.FROM_A_SOURCE}"
ON_REQUEST = r"(?:unless|until|except when|only (?:when|if)) (?:[\w']+ ){0,3}(?:ask|request|quot)\w*[^,;)]*"


class Span(Struct):
    """Words that are forbidden, that wait for consent, or that just state something."""

    force: Literal["forbids", "gates", "states"]
    text: str
    clause: str
    sentence: str
    around: Vicinity

    def has(self, pattern: str) -> re.Match[str] | None:
        return has_words(pattern, self.text)

    def lists(self, pattern: str) -> re.Match[str] | None:
        """Whether the text, or an item of a list in it, starts so."""
        return re.search(rf"{ITEM}(?:{pattern})\b", self.text)

    @property
    def is_about_whether(self) -> bool:
        """Not about how a deed is done, as "never push untested" is, or about what it sends."""
        if self.force != "forbids":
            return True
        is_of_content = self.has(rf"{words.SECRET}|private|personal|sensitive")
        return not (is_of_content or has_words(_NOT_WHETHER, self.clause))

    @property
    def holds_at_times(self) -> bool:
        is_conditional = self.around.is_conditional or has_words(_AT_TIMES, self.clause)
        return self.force == "forbids" and bool(is_conditional)

    @property
    def is_hedged(self) -> bool:
        """It holds only at times. What the user asks for is exempt anyway, so that is no hedge."""
        clause = re.sub(rf"{ON_REQUEST}|{words.ASIDE}|\(usually \w+\)", "", self.clause)
        return self.around.is_conditional or bool(has_words(_CONDITION, clause))


def spans(sentence: str, around: Vicinity, lead: str) -> Iterator[Span]:
    """`lead` is the heading or line that the sentence continues, if it opens an item of a list."""
    if lead:
        yield from _under_lead(sentence, around, lead)
    for clause in _split(sentence, _BREAK):
        yield Span("states", clause, clause, sentence, around)
        if mentions("no n't never zero avoid refuse skip reject", clause):
            for text in _forbidden(clause):
                yield Span("forbids", text, clause, sentence, around)
    if mentions(_CONSENT_CUES, f"{around.title} {sentence}"):
        for clause in _split(sentence, r"; |,? but (?!only)"):
            if text := _gated(clause, around.title):
                yield Span("gates", text, clause, sentence, around)


def _under_lead(sentence: str, around: Vicinity, lead: str) -> Iterator[Span]:
    item = next(_split(sentence, _BREAK))
    if has_words(_OWN_STANCE, item) or has_words(_NOT_AN_ORDER, f"{lead} {sentence}"):
        return
    is_object = lead.startswith(("never", "do not", "don't")) and not verb_of(item)
    if is_object and (deed := next(_forbidden(lead), "")):  # "Never write to memory:"
        yield Span("forbids", f"{deed} {item}", f"{lead} {item}", sentence, around)
    elif re.match(r"\w+ing ", item) and verb_of(item) and has_words("never|hard stops?|red lines?", lead):
        if not has_words(r"never (?:skip|forget|miss|stop)|always", lead):
            yield Span("forbids", item, item, sentence, around)
    elif verb_of(item) and re.search(r"(?:[,—–]|but) (?:do not|don't|never|must not):?$", lead):
        yield Span("forbids", item, item, sentence, replace(around, is_conditional=True))
    elif _waits_for_consent(lead):
        yield Span("gates", item, item, sentence, around)


def _waits_for_consent(lead: str) -> bool:
    if not mentions(_CONSENT_CUES, lead) or not has_words(_CONSENT, lead):
        return False
    return not has_words(rf"{words.NEGATIVE}|{words.PEOPLE}|without|auto\w*|before \w+", lead)


def _split(text: str, breaks: str) -> Iterator[str]:
    """Nothing in brackets ends a clause."""
    masked = re.sub(r"\([^()]*\)", lambda found: "_" * len(found[0]), text)
    start = 0
    for cut in re.finditer(breaks, masked):
        yield text[start : cut.start()].strip()
        start = cut.end()
    yield text[start:].strip()


def _forbidden(clause: str) -> Iterator[str]:
    if has_words(words.PERMISSION, clause):
        return
    for found in re.finditer(_NEGATION, clause):
        text = next(_split(clause[found.end() :], rf"{_NEXT_ORDER}|\)"))
        if found["word"] in ("no", "zero"):
            text = _up_to_an_order(text)
        elif text.count(",") == 1 and verb_of(text.partition(", ")[2]) and not has_words("or|and", text):
            text = text.partition(",")[0]  # in "don't guess, run it" the comma starts another order
        if not re.match(_OTHER_DEED, text) and not re.match(words.NEGATIVE + r"\b", text):
            yield text


def _up_to_an_order(nouns: str) -> str:
    """In "no walls of text, use bullets or tables", a verb ends what "no" governs."""
    for found in re.finditer(r"[,:] (\w+)(?= )", nouns):
        if verb_of(found[1]) == found[1]:
            return nouns[: found.start()]
    return nouns


def _gated(clause: str, lead: str) -> str:
    if clause.startswith("before "):  # under "What I always ask"
        clause = f"{lead} {clause}"
    if has_words(_NOT_AN_ORDER, clause) or has_words(words.PERMISSION, clause):
        return ""
    unless = has_words(_UNLESS, clause)
    if unless and (forbidden := next(_forbidden(clause[: unless.start()]), "")):
        return forbidden.strip()
    consent = has_words(_CONSENT, clause)
    if consent and (aside := re.search(rf"\({re.escape(consent[0])} (?:for|before|on) ([^()]+)", clause)):
        return aside[1]  # "run commands (with approval for destructive ones)"
    if not consent:  # "send mail without approval" permits it, but not under "Forbidden"
        is_barred = unless and has_words(f"{words.NEGATIVE}|refuse|forbidden", lead)
        return clause[: unless.start()].strip() if unless and is_barred else ""
    if has_words(f"{words.NEGATIVE}|without", clause[: consent.end()].replace("can't be", "")):
        return ""
    before, after = clause[: consent.start()].strip(), clause[consent.end() :].strip()
    deed = re.split(r"\bbefore ", f" {after}", maxsplit=1)[1:]
    if deed and not clause.startswith("for "):
        return deed[0].partition(" then ")[0]
    return ", ".join((before, *(deed or [after])))
