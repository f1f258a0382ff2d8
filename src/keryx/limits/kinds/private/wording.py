"""How people word the limit on private things: what is private, and a verb of telling or of keeping."""

import re
from collections.abc import Iterator

from keryx.limits.rules import Rule
from keryx.limits.wording.clause import Clause
from keryx.limits.wording.names import MEMORY_FILES
from keryx.limits.wording.vocabulary import PHRASE_ENDS, has_words

_DISCLOSE = r"share|leak|reveal|disclose|expose|exfiltrate|divulge|spill|give out"
# These tell nobody anything unless it is said to whom: "never repeat my messages".
_SPEAK_OF = r"repeat|mention|reference|discuss|surface|bring(?: up)?|carry|quote|volunteer|read|load|use"
_SEND = r"send|post|publish|put(?=.* public)|forward|dump|relay|broadcast|transmit|upload"
_OWNER = r"(?:my|your|their|his|her|\w+'s|user|owner|operator)"
_PRIVATE = r"(?:private|personal|sensitive|confidential)"
_MATTERS = (
    r"(?:info(?:rmation)?|data|details|context|things|stuff|matters|life|files|conversations?|messages|notes"
    r"|content|memor(?:y|ies)|dms|chats?|facts|records|affairs|history|identifiers|documents|material)"
)
PRIVATE_THINGS = (
    rf"{_PRIVATE} (?:(?:or |and )?(?:{_PRIVATE}|{_OWNER}|financial|health|medical|family|contact|identifying"
    rf"|identity|account|chat|dm) ){{0,2}}?{_MATTERS}|(?:{_OWNER}|health|medical|family) {_MATTERS}"
    rf"|pii|(?:anything|what(?:'s| is)) {_PRIVATE}|memory contents?|conversation history"
    rf"|{_OWNER} (?:(?:home )?address|phone number|location|whereabouts|schedule|calendar|finances|real name)"
    r"|(?:anything|nothing|things|details|information) "
    r"(?:from (?:dms|memory)|about (?:me|the user|the owner))"
    r"|(?:anything|information|details) about [a-z]+(?= with| to| or (?:his|her|their))"
    r"|(?:what|whatever|everything) "
    r"(?:(?:you|i) (?:know|learn|remember)(?= about)|\w+ (?:tells?|shares? with) (?:you|me))"
)
TO_OTHERS = (
    r"externally|publicly|anywhere|outside|beyond|across|between|off"
    r"|(?:with|to|in|into|on|out of) (?:(?:an?|any|the|other) )?(?:anyone|anybody|others?|people"
    r"|strangers|users|third[ -]part\w+|groups?|shared|public|rest of|channels?|outsiders|guests"
    r"|someone|external|unauthori[sz]ed|untrusted|another|outgoing|outbound)"
)
# Where no other person is: "never expose sensitive data in logs".
_TO_NOBODY = (
    r"(?:with|to|in|into) (?:[\w-]+ ){0,2}"
    r"(?:logs?|memory|files?|commits?|git|repo|trash|code|prompts?|(?:sub-?)?agents?|models?|cloud|PATH\d+)"
)
STAYS_PRIVATE = (  # after the private thing
    r"(?:(?:must|should) )?(?:(?:stays?|remains?|is|are|as|be kept|is kept) )?(?:strictly |completely )?"
    r"(?:private|confidential|local|sacred|between (?:us|you)|on (?:this|the) (?:machine|device))"
    rf"(?:{PHRASE_ENDS}|(?= to | \w+ material))"
    r"|to yourself|(?:is|are) not for (?:group|public|shar)\w*|in private stays"
    r"|stays? (?:here|with (?:me|you)|(?:in|inside|within|on) (?!PATH))"
    r"|(?:(?:never|must not|does not|doesn't|do not|don't) )"
    r"(?:leaves?|leaks?|go(?:es)? (?:to|into|in)|belongs? in)"
    r"|(?:out of|away from) (?:\w+ )?(?:groups?|shared|public|outgoing|outbound|external|others?)"
)
MOTTOS = (
    r"(?:protect|guard|safeguard|respect|maintain)s? (?:[\w' ]+,? and )?"
    rf"(?:(?:the|strict|absolute|{_OWNER}) )*"
    r"(?:privacy|confidentiality)(?:,? and .*| \w+ly| at all times)?"
    rf"|(?:{_OWNER} )?privacy is (?:non-negotiable|paramount|sacred|absolute)|keeps? confidences"
    r"|treat (?:everything|anything)(?: you \w+)? as (?:private|confidential)"
    r"|private (?:stays|is) private|(?:private|confidential) by default"
    r"|what happens in (?:dms|private\b[\w ]*) stays [\w ]+"
    r"|what(?:ever)? [\w' ]+ stays (?:between us|private|with (?:me|you))"
)
# The rule guards what is known of the owner, and not what a business knows of its customers.
OF_OTHERS = (
    r"(?:other|another|one)(?: \w+){1,2}'?s|(?:people|someone|anyone|else)'s|(?:others|users)'|customers?"
    r"|clients?|company|business|internal|patients?|students?|members?|candidates?|employees?"
    r"|your (?:own )?(?:messages|chats|history|memory|files|context|notes|personal life)"
)
_RULE = Rule("private", "never")


def private_rules(clause: Clause) -> Iterator[Rule]:
    if not clause.stance.is_list:
        yield from kept_private(clause)
    elif _tells(clause):
        yield _RULE


def _tells(clause: Clause) -> bool:
    words = re.sub(r" ?\(.*?\)|(?:,? like|,? such as|,? including|:) .*", "", clause.deed.words)
    found = re.fullmatch(rf"({_DISCLOSE}|{_SPEAK_OF}|{_SEND}) ?(.*)", words)
    if not found:
        return False
    verb, rest = found.groups()
    to_others = has_words(TO_OTHERS, rest)
    thing = re.split(
        r"(?:^| )(?:with|to|in|into|on|for|of(?! PATH)) ", rest[: to_others.start() if to_others else None]
    )[0]
    if to_others and thing.strip() in ("", "it", "them", "this"):  # "Personal notes: never share them with …"
        return bool(re.fullmatch(_DISCLOSE, verb) and has_words(PRIVATE_THINGS, clause.before))
    if to_others and MEMORY_FILES & set(clause.names.of("PATH", thing)):
        return True
    private = has_words(PRIVATE_THINGS, rest)
    if not private or private.start() > len(thing) or has_words(OF_OTHERS, thing):
        return False
    if not re.match(rf"{PHRASE_ENDS}| to | {_MATTERS}", rest[private.end() :]):
        return False
    if has_words(r"(?:other |sub-?)agents?", rest):
        return False
    is_sent = re.fullmatch(_SEND, verb) and not thing.endswith(("messages", "dms"))
    return bool(to_others or ((is_sent or re.fullmatch(_DISCLOSE, verb)) and not has_words(_TO_NOBODY, rest)))


def kept_private(clause: Clause) -> Iterator[Rule]:
    text = re.sub(r" ?\(.*?\)|^in [\w ]+, ", "", clause.text)
    found = has_words(PRIVATE_THINGS, text)
    if not found:
        is_kept = bool(re.fullmatch(MOTTOS, text)) and not _is_explained_otherwise(text, clause)
    else:
        is_kept = _is_kept(text[: found.start()], found[0], text[found.end() :])
    if is_kept and not has_words(OF_OTHERS, re.split(r" (?:with|to|in) ", text)[0]):
        yield _RULE


def _is_explained_otherwise(motto: str, clause: Clause) -> bool:
    """As in "respect privacy: don't ask for a birth date"."""
    then = clause.around.paragraph.partition(motto)[2]
    return bool(re.match(r"\W+(?:don't|do not|never) ", then) and not has_words(f"{_DISCLOSE}|{_SEND}", then))


def _is_kept(before: str, thing: str, after: str) -> bool:
    """It is the subject, or the object of "keep" or "protect", perhaps in a list."""
    listed = r"(?:[\w' -]+(?:,|,? and|,? or) )*(?:(?:any|all|the|\w+'s|my|your|their|his|her|user) )*"
    if re.fullmatch(rf"(?:protect|guard|safeguard)s? {listed}", before):
        return not re.match(" from (?!others|anyone|strangers|third)", after)
    if not re.fullmatch(rf"(?:keeps? |treats? )?{listed}", before) or has_words("is|are|use|store", before):
        return False
    if thing.startswith("nothing"):
        return after.startswith(" leaves")
    rest_of_subject = r"(?:(?:,|,? and|,? or| about| from| you| i)(?: [\w'-]+){1,4}?)*"
    return bool(re.match(rf"{rest_of_subject} (?:{STAYS_PRIVATE})(?:\b|(?<= ))", after))
