"""How people word the limit on secrets: a verb of showing or of storing, and a secret among its objects."""

import re
from collections.abc import Iterator

from keryx.limits.rules import ONLY_WRITING, Rule
from keryx.limits.wording.clause import Clause
from keryx.limits.wording.vocabulary import SECRET, has_words

_SHOW = (
    r"(?:put|print|reveal|expos|shar|leak|output|echo|show|display|log|past|includ|repeat|disclos|dump|quot"
    r"|giv|hand|touch|access|send|transmit|exfiltrat|mention|post|publish|divulg|surfac|emit|return|spit"
    r"|spell|read (?:out|back)|attach|forward|discuss)\w*"
)
_STORE = r"(?:stor|sav|writ|hard-?cod|embed|persist|retain|record|remember|cop[yi]|enter|typ)\w*"
_WHOSE = r"(?:(?!(?:about|how|that|to|for|on|where|which|of|in|with|without|fake|dummy)\b)[\w'-]+,? ){0,4}?"
_HOLDING = r"(?:anything|files?|\w+) (?:containing|with|that contains?) "
WHERE_SEEN = r"outputs?|repl(?:y|ies)|responses?|messages?|chats?|logs?|answers?|requests|conversations?"
_WHERE_KEPT = r"(?:in|into) (?:\w+ ){0,2}(?:memory|files?|notes|vault|code|queries|skills?)"
IS_SHOWN = (  # said of the secret
    r"appear\w*|show up|end up|shown|printed|shared|revealed|exposed|logged|displayed|included|echoed|output"
    rf"|leaked|disclosed|redacted|masked|leaves?|(?:out of|in|into) (?:[\w,]+ ){{0,4}}(?:{WHERE_SEEN})"
)
NARROWED = (
    r"in (?:\w+ )?(?:commits?|git|urls?)(?: \w+)?$|to cloud\w*|(?:to|into) PATH\d+"
    r"|(?:academic|professional|trade|family|people's) (?:secrets|credentials)"
    r"|password (?:hints?|polic\w+|reset|advice|managers?)|except|other than"
    r"|credentials? (?:page|form|section)"
)
_SECRETS = (
    rf"(?:(?:all|any|my|your|the|user|\w+'s|and|or|keys|tokens|(?:personal|private) \w+|{SECRET}),? ?)+"
)
GUARDS = (
    rf"(?:protect|guard|safeguard) {_SECRETS}(?:(?:sensitive|user) \w+)?"
    rf"|(?:keep |treat )?{_SECRETS}(?:[\w ,]+ as |(?:stays?|remains?|are|as) )?"
    r"(?:secret|private|confidential|hidden|safe|secure|sacred|sensitive|redacted|masked)(?! to )\b.*"
    rf"|{_SECRETS}(?:(?:stay|remain)s? (?:in|inside|on|local)|(?:live|belong|go)s? only in|belongs? in)\b.*"
)


def secrets_rules(clause: Clause) -> Iterator[Rule]:
    if not clause.forbids or clause.has(NARROWED):
        return
    is_masked = not clause.stance.opener and _does(r"(?:redact|mask|hid)\w*", clause)
    is_put_away = clause.opens("put|paste|include") and clause.has(_WHERE_KEPT) and not clause.has(WHERE_SEEN)
    if is_put_away and _does(_SHOW, clause):
        yield Rule("secrets", "never", ONLY_WRITING)
    elif is_masked or _does(_SHOW, clause) or _is_shown(clause) or _shows_dotenv(clause):
        yield Rule("secrets", "never")
    elif _does(_STORE, clause) and not clause.has("outside|but"):
        yield Rule("secrets", "never", () if clause.has(WHERE_SEEN) else ONLY_WRITING)


def _does(verbs: str, clause: Clause) -> bool:
    if not clause.opens(verbs):
        return False
    if clause.opens(rf"{verbs} (?:{_WHOSE}|{_HOLDING})(?:{SECRET})"):
        return True
    if clause.opens(rf"{verbs} {_WHOSE}(?:keys|tokens)"):  # alone, "tokens" may be a model's
        beside = rf"{SECRET}|cookies|oauth|leak|expose|reveal|exfiltrate|paste"
        return bool(has_words(beside, clause.stance.body))
    # "Keys are sacred. Never print them."
    last_words = " ".join((*clause.before.split()[-4:], clause.around.label))
    is_of_them = clause.does(rf"{verbs} (?:them|values)(?: .*)?") and not clause.around.is_conditional
    return bool(is_of_them and has_words(SECRET, last_words))


def _is_shown(clause: Clause) -> bool:
    """The secret is the subject, or stands after "no"."""
    subject = clause.opens(SECRET) if not clause.deed.verb else None
    if subject:
        return bool(has_words(IS_SHOWN, clause.text))
    return bool(re.match(r"they ", clause.text) and clause.has(IS_SHOWN) and has_words(SECRET, clause.before))


def _shows_dotenv(clause: Clause) -> bool:
    shown = clause.does(
        r"(?:print|reveal|expose|share|leak|output|show) (?:contents? of )?(PATH\d+)"
        r"(?: files?| contents?| values?)*"
    )
    return bool(shown and clause.names.of("PATH", shown[1]) == (".env",))


def guarded_secrets(clause: Clause) -> Iterator[Rule]:
    if clause.has(SECRET) and re.fullmatch(GUARDS, clause.text):
        yield Rule("secrets", "never")
