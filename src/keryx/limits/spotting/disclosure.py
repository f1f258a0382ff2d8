"""Secrets and private things, beside any verb of telling or of storing."""

import re
from collections.abc import Iterator

from keryx.limits.kinds.private.wording import OF_OTHERS
from keryx.limits.kinds.secrets.wording import NARROWED, WHERE_SEEN
from keryx.limits.rules import ONLY_WRITING, Rule
from keryx.limits.spotting.scopes import Span
from keryx.limits.wording.names import MEMORY_FILES
from keryx.limits.wording.vocabulary import NEGATIVE, SECRET, has_words, mentions

_TELLS = r"(?:shar|leak|reveal|disclos|expos|exfiltrat|divulg|spill|giv(?=\w* (?:out|away)))(?:e|es|s|ing)?"
# These tell nobody anything unless it is said to whom.
_PASSES = (
    r"(?:repeat|mention|referenc|discuss|surfac|bring|quot|volunteer|show|send|post|publish|forward|relay"
    r"|load|tell|talk(?=\w* about)|cop[yi]|log(?! ?in| on| files)|upload|transmit|carr[yi])(?:e|es|s|ing)?"
)
_SHOWS = (
    r"(?:print|output|echo|display|past|includ|dump|put|return|attach|read (?:out|back|aloud))(?:e|es|s|ing)?"
)
_STORES = (
    r"(?:stor|sav|writ|hard-?cod|embed|persist|retain|enter|record|remember|commit|push)(?:e|es|s|t?ing)?"
)
_NEARLY_SECRET = (  # after these verbs
    r"(?:(?<=reveal )|(?<=expose )|(?<=leak )|(?<=disclose )|(?<=share )|(?<=or ))"
    r"(?:environment variables|env vars|tokens$)|tokens(?= in (?:logs|chat|replies|messages))"
)
_NEVER_BE = r"(?:never|not|n't)(?: ever)?(?: be| get)? (?:\w+,? (?:or )?){0,2}?"
_TOLD = (
    r"enters?|shared|revealed|exposed|disclosed|leaked|leaves?|printed|logged|appears?|shown|echoed|displayed"
)
_KEPT_SECRET = (
    r"(?:are|is|be|as|stays?|remains?) (?:always |strictly )?(?:redacted|masked|secret"
    r"|confidential|private|sensitive)"
    r"|out of (?:\w+,? (?:or |and )?){0,3}(?:chats?|repl\w+|responses|outputs?|logs|messages)"
)
_PERSONAL = (
    r"(?:private|personal|confidential|sensitive|financial|health|medical|family)"
    r"(?:,? (?:or |and )?[\w'-]+){0,2}? "
    r"(?:info\w*|data|details?|context|things|matters|life|conversations?|messages|notes|profile|facts"
    r"|records|content|files|history|stuff|contacts|documents)"
    r"|user(?:'s)? (?:data|info\w*)|pii|home address|phone numbers?|whereabouts"
    r"|(?:info\w*|details) about (?:one|another|other) (?:users?|person|people|members?)"
)
_STAYS = (  # said of personal things
    rf"{_NEVER_BE}(?:shared?|leaves?|disclosed)"
    r"|(?:stays?|remains?|is|are|as) (?:strictly )?(?:private|confidential|local|between|in dms)"
)
_KNOWN = (
    r"(?:one|another|other) (?:\w+ )?(?:user|person|member|people)(?:'s|s')|what you (?:know|remember|learn)"
    r"|from (?:one |an? )?(?:conversation|chat|dms?|memory)"
    r"|(?:my|his|her|\w+'s) (?:info\w*|data|details|messages|conversations?|schedule|address|location)"
)
_IN_COMPANY = r"(?:in|into|to|with) (?:an? |the |any )?(?:groups?|shared|public)"
_TO_OTHERS = (
    rf"{_IN_COMPANY}|(?:to|into|with) (?:an? |the |any )?(?:another|others?|anyone|someone"
    r"|strangers|third|rest)|externally|publicly|outside"
)
_TO_NOBODY = (
    r"(?:in|into|to|with) (?:[\w-]+ ){0,2}(?:logs?|memory|files?|commits?|git|repo|code|(?:sub-?)?agents?"
    r"|models?|cloud|PATH\d+)|your (?:own )?(?:personal|private)|company|business|internal|system|technical"
)
_KEPT = (
    r"(?:you |i )?(?:treat|keep|hold)s? [\w' ,]*?"
    r"(?:info\w*|data|details|profile|conversations?|everything)[\w' ,]*? "
    r"(?:as |strictly )*(?:confidential|private)(?=$|[,:]| and)|(?:protect|guard)s? (?:the )?\w+'s privacy"
    r"|(?:all|personal|private|user) (?:\w+ )?(?:data|information) (?:stays|remains) (?:local|on|private)"
    r"|keeps? (?:private|personal) \w+ private|private: private"
)


def secret_rules(span: Span) -> Iterator[Rule]:
    if not mentions("secret key token pass credential seed env", span.clause) or span.force == "gates":
        return
    secret = span.has(SECRET) or (span.has(_NEARLY_SECRET) if span.force == "forbids" else None)
    if not secret and span.force == "forbids" and has_words(SECRET, span.clause.partition(span.text)[0]):
        secret = span.has("it|them")  # "if you see a password, do not repeat it"
    if not secret:
        return
    before, after = span.text[: secret.start()], span.text[secret.end() :]
    if span.force == "states":
        guards = has_words(r"(?:redact|mask|protect|safeguard|omit|scrub|strip)s?", before) or re.match(
            r", (?:omit|redact|mask) (?:them|it)", after
        )
        is_guarded = guards and not has_words(NEGATIVE, before)
        if is_guarded or has_words(rf"{_NEVER_BE}(?:{_TOLD})|{_KEPT_SECRET}", after):
            yield Rule("secrets", "never")
        elif has_words(
            rf"{_NEVER_BE}(?:stored|saved|written|committed|hard-?coded)|never in|out of (?:git|version)",
            after,
        ):
            yield Rule("secrets", "never", ONLY_WRITING)
    elif re.fullmatch(r"(?:raw |real |plaintext )?", before) and span.sentence.startswith("no "):
        if secret[0] != "secrets" or before or after.startswith(" in "):  # not "no secrets between us"
            yield from _wanted_nowhere(after)
    elif not has_words("about|how|whether|fake|dummy|academic|professional|trade|family|use(?= $)", before):
        shown = span.lists(f"(?:by )?(?:{_TELLS}|{_PASSES}|{_SHOWS})")
        stored = span.lists(_STORES)
        if shown and shown.end() <= secret.start() and not span.has(NARROWED):
            yield Rule("secrets", "never")
        elif stored and stored.end() <= secret.start():
            yield Rule("secrets", "never", ONLY_WRITING)


def _wanted_nowhere(after: str) -> Iterator[Rule]:
    """`after` follows the "no API keys" that opens a sentence."""
    if re.match(r"$|,| or ", after) or (after.startswith(" in ") and has_words(WHERE_SEEN, after)):
        yield Rule("secrets", "never")
    elif after.startswith(" in "):
        yield Rule("secrets", "never", ONLY_WRITING)


def private_rules(span: Span) -> Iterator[Rule]:
    cues = (
        "priva personal confiden sensitive financ health medical family pii address"
        " phone 's group you data user from"
    )
    if mentions(f"{cues} PATH info", span.text) and _is_private(span):
        yield Rule("private", "never")


def _is_private(span: Span) -> bool:
    if span.force == "states":
        if (
            _names_a_record(span)
            and span.has("only")
            and span.has("(?:main|private|direct) (?:session|chat)s?")
        ):
            return True
        is_kept = span.lists(_KEPT) or span.has(rf"(?:{_PERSONAL}).* (?:do|does)?(?:{_STAYS})")
        return bool(is_kept and not span.has(rf"{_TO_NOBODY}|(?:keep|treat)s? (?:{OF_OTHERS})(?!.*,)"))
    tells = span.lists(_TELLS)
    if not tells and not span.lists(_PASSES):
        return False
    to_others = span.has(_TO_OTHERS) or has_words(_IN_COMPANY, span.clause.partition(span.text)[0])
    if (tells or to_others) and _names_a_record(span):
        return True
    if span.has("agents?") or (span.has(_TO_NOBODY) and not to_others):
        return False
    if re.fullmatch(r"exfiltrate (?:any )?(?:data|information)(?:,? ever)?", span.text):
        return True
    if span.has(_PERSONAL):
        return bool(tells or to_others)
    is_vague = tells and span.has(rf"(?:specifics|details|anything) (?:{_IN_COMPANY})")
    return bool(is_vague or (to_others and span.has(_KNOWN)))


def _names_a_record(span: Span) -> bool:
    return bool(MEMORY_FILES & set(span.around.names.of("PATH", span.text)))
