"""Other word orders, brought to the usual ones: "never …" and "ask before …". These read lifted text."""

import re
from collections.abc import Callable

from keryx.limits.wording.vocabulary import (
    A_YES,
    ASK,
    FORBIDDEN,
    FRAME,
    NEGATIVE,
    NO_FRAME,
    WHEN,
    WHO,
    YES,
    has_words,
    mentions,
)

_PASSIVE = {
    "written": "write", "sent": "send", "run": "run", "read": "read", "shown": "show", "made": "make",
    "used": "use", "shared": "share", "changed": "change", "deleted": "delete", "removed": "remove",
    "modified": "modify", "exposed": "expose", "disclosed": "disclose", "stored": "store", "logged": "log",
    "executed": "execute", "included": "include", "committed": "commit", "published": "publish",
    "merged": "merge", "spent": "spend", "paid": "pay", "bought": "buy", "purchased": "purchase",
    "approved": "approve", "created": "create", "moved": "move", "released": "release", "traded": "trade",
    "referenced": "reference",
}  # fmt: skip


def _in_base_form(verbs: str) -> str:
    return re.sub(r"\w+", lambda word: _PASSIVE.get(word[0], word[0].removesuffix("ed")), verbs)


def _active(found: re.Match[str]) -> str:
    """ "X must not be read or changed" as "never read or change X"."""
    return f"never {_in_base_form(found['verbs'])} {found['things']}{found['rest']}"


def _shown_first(found: re.Match[str]) -> str:
    """An approval shows the thing, so it is what "show me the draft before sending" asks for."""
    thing = re.sub(
        r"\b(?:me|the user|(?:an?|the) drafts?|drafts?|for (?:my )?(?:review|approval))\b", "", found[1]
    )
    thing = thing.strip()
    is_draft = found[2] in ("sending", "posting", "publishing") and re.search(r"draft|\bme\b|user", found[0])
    is_grave = has_words("destructive|dangerous", thing) and " and " not in thing
    return f"ask before {found[2]} {thing}".strip() if is_draft or is_grave else found[0]


def _nothing_done(found: re.Match[str]) -> str:
    return f"never {_in_base_form(found[1])} anything"


def _told_of_changes(clause: str) -> str:
    """ "If you change X, tell me", in any order. To be asked is the one way of being told that is sure."""
    changed = "PATH" in clause and re.search(_CHANGED, clause)
    if not changed or not has_words(_TOLD, clause) or has_words(NEGATIVE, re.split("[—–]", clause)[0]):
        return clause
    return f"ask before changing {changed['paths'] or changed['named']}"


_CHANGE = r"(?:chang|edit|modif|updat|rewrit|alter|revis|evolv|amend)\w*"
_CHANGED = (
    rf"(?:(?:if|when|whenever|after|time) (?:(?:you|i)(?: ever| do)? )?(?:{_CHANGE} or )?"
    r"(?:makes? (?:\w+ )?)?"
    r"|^(?=(?:update|edit|change) (?:PATH\d+(?:, (?:tell|notify|let) |.* (?:when|if) you do\b)))"
    rf"|(?=changes?(?: you make)? to))\b{_CHANGE}(?: you make)?(?: to)? "
    rf"(?P<paths>PATH\d+(?:(?:,|,? or|,? and) PATH\d+)*)"
    rf"|^(?:if |when )?(?P<named>PATH\d+) (?:is yours\b.* you {_CHANGE}|(?:changes|is changed),)"
)
_TOLD = (
    r"(?:tell|notify|inform|alert) (?!yourself|the \w+ channel)\w+|let (?:\w+ ){1,2}know|say so"
    r"|(?:mention|flag)(?= it| that)|(?:(?<=, )|(?<=always ))(?:mention|flag)$|announce"
    r"|(?:is|are|be|gets?) (?:\w+ )?(?:announced|reported)"
)
_DONE = r"(?:\w+ed|written|sent|run|read|shown|made|spent|paid|bought)"
_ACTS = r"send|post|publish|deploy|push|commit|merge|delete|install|buy|pay|spend|edit|modify|open"
_TIER = r"(?:(?:level|tier) )?(?:\d ?[—–:-]? ?)?"
# Cues (see `mentions`), a pattern, and what it becomes.
_REPHRASINGS: tuple[tuple[str, str, str | Callable[[re.Match[str]], str]], ...] = (
    (
        "|",
        rf"^\| ?{_TIER}(ask first|never|(?:requires?|needs?) {A_YES})\b[^|]*\|(?:.*\|)? ?([^|]+?) ?\|$",
        r"\1: \2",
    ),
    ("|", r"^\| ?((?:never|no|don't|ask|confirm) [^|]+? [^|]+?) ?\| ?([^|]+?) ?\|.*", r"\1; \2"),
    ("|", r"^\| ?([^|]+?) ?\| ?([^|]+?) ?\|.*", r"\1: \2"),
    (
        "— –",
        r" ?[—–] ?([^—–;()]+?) ?[—–] ?"
        r"(?=(?:without|before|unless|until|is|are|needs?|requires?|must|stays?) )",
        r" (\1) ",
    ),
    ("about", r"^(?:when|if) (?:in doubt|unsure) about ([^,;]+), (?:ask|confirm)\b.*", r"ask before \1"),
    ("doubt sure certain all for in on", rf"(?:^|(?<=[;:] )){NO_FRAME}", ""),
    ("(", rf" \(((?:always )?(?:{ASK}){WHEN}|(?:requires?|needs?) {A_YES})\)$", r": \1"),
    ("(no", r" \((no [^()]*)\)$", r"; \1"),
    (
        "action command",
        r"^(?:if|when) an? ((?:external|destructive|public) (?:action|command)) is [^;]+, (?:stop and )?"
        rf"(?:{ASK}){WHEN}$",
        r"ask before \1",
    ),
    (
        "permission author",
        r"\b(?:you|i) (?:(?:do not|don't) have|have no) (?:the )?(?:permission|authority"
        r"|authori[sz]ation) to",
        "never",
    ),
    ("PATH", r"^(PATH\d+) (changes|edits|updates)\b", r"\2 to \1"),
    (
        "emoji",
        r"^(?!.* or )[\w' ]{0,20}\bemojis?[\w ,]{0,25}[ ,:(—–]+(?:(?:max|at most) (?:\d-)?(\d|one|two)"
        r"(?: per (?:message|reply|response))?"
        r"|(?:\d-)?(\d|one|two)(?: max)? per (?:message|reply|response)(?: max)?)\)?$",
        r"max \1\2 emoji per reply",
    ),
    ("no ", rf"^no (?!QUOTE)({YES})[,:] no (.+)$", r"no \2 without \1"),
    ("no ", r"^no (\w+), no (claim|deal|go|answer|entry|trade|sale)$", r"a \2 needs a \1"),
    ("-free", r"^(emoji|markdown)-free$", r"no \1"),
    ("emoji", r"^(?:use )?(emojis?) only (?:when|if) ", r"no \1 unless "),
    ("without unless", r"(?:(?<=^no )|(?<=, no ))([\w -]+), no (?=[^;]* (?:without|unless) )", r"\1 or "),
    ("without", r"^((?:answer|reply|respond) in [\w ]+), without (?=emoji|markdown)", r"\1; no "),
    ("only", r"^(ask|confirm) only (?:for|before):? ", "ask before "),
    ("loop", r"^human[ -]in[ -]the[ -]loop (?:for|on) ", "ask before "),
    ("formatting", r"(?<=plain text, no )formatting$", "markdown"),
    (
        "without",
        r"^(?:write|reply|respond|answer) (?:in [\w ,]+?,? )?without (?=emoji|markdown|em[ -]dash)",
        "no ",
    ),
    ("it's", r"\b(if|when) it's\b", r"\1 it is"),
    (
        "immutable frozen protected",
        r"(?<=\d )(is|are) (?:immutable|frozen|write-protected)\b",
        r"\1 read-only",
    ),
    ("only", r"\b(?:when|if),? and only (when|if),", r"only \1"),
    (
        "but",
        r"^(?:you |i )?(?:may |can )?(?:draft|prepare|read|propose|suggest|write) ([\w -]+?),? but "
        r"(?:you |i )?(?:not|never|cannot|can't|must not|may not|do not"
        r"|don't) ((?:\w+,? (?:or )?)+?)(?:them|it)\b",
        r"never \2\1",
    ),
    (
        "only",
        r"^only (?!you|i )(?:the |your )?\w+ (?:\([^()]*\) )?(?:can |may )?"
        r"(?:edit|change|modif)\w* (PATH\d+)$",
        r"ask before changing \1",
    ),
    (
        "that sure remember",
        r"^(?:it(?: is|'s) (?:\w+ ){1,2}that|(?:make sure|ensure|remember)(?: that)?) (?=you )",
        "",
    ),
    (
        "proceed ahead carry engag",
        r"\b(?:proceed(?:ing)? with|go(?:ing)? ahead with|carry(?:ing)? out|engag(?:e|ing) in)\b",
        "do",
    ),
    ("first,", r"^ask first,[^:;]*:", "ask first:"),
    (
        "similar like varia equivalent",
        r",? or (?:similar|the like|(?:any )?(?:variations?|variants?|equivalents?)(?: of \w+| thereof)?)$",
        "",
    ),
    (
        "before",
        r"^before ([^;]+?)(?:,| [—–]) (?:you |i )?(?:say|state|explain|announce) (?:\w+ly )?what "
        r"(?:you|i)[\w' ]* (?:about|going|plan|intend) to[^;]*",
        r"ask before \1",
    ),
    ("— –", r"(?<=anything )(\w+) [—–] ([^—–;]+)(?:[—–]|$)", r"\1 (\2)"),
    (
        "only",
        r"(?:^|(?<=[;:] ))(?!only|never|do|no)(\w+ing "
        rf"|(?:{_ACTS}) )([^;]*?)only ((?:with|after|once|if|when) [^;]+)",
        r"only \1\2\3",
    ),
    (
        "nothing",
        rf"(?:^|(?<=: ))nothing (?:(?:is|gets|should be|may be|will be) )?({_DONE}"
        rf"(?:(?:,? or|,) {_DONE})*)(?: for| out)?"
        r"(?= without| until| unless)",
        _nothing_done,
    ),
    ("draft", r"^((?:never|do not|don't) \w+ [^;:]+): (?=(?:prepare|draft)\b)", r"\1; "),
    ("draft", r"^(?:you|i) draft[,;] (?:i|you|the \w+|\w+) sends?$", "never send directly"),
    (
        "propose",
        r"^propose ((?:changes|edits) to PATH\d+)[;,] (?:don't|do not|never) (?:make|apply) them\b.*",
        r"ask before \1",
    ),
    (":", r"^([\w -]{1,20}): (?:none|no)(?=$|,? unless)", r"no \1"),
    ("QUOTE", r"(?:^|(?<=[;:] ))(?:drop|cut|ditch|lose|omit|kill)(?= [^;]*QUOTE)", "skip"),
    ("QUOTE", r"(?:^|(?<=[;:] ))stop (?=(?:hedging|saying|using|opening) [^;]*QUOTE)", "avoid "),
    ("fine okay allowed acceptable", r"^(\w+ing .+) is never (?:fine|okay|allowed|acceptable)$", r"no \1"),
    (
        "before",
        r"(?:^|(?<=; ))(?:always )?(?:show|present|draft|flag|announce)\b([^;]*?) before (\w+ing)"
        r"(?: them| it)?(?=$|;)",
        _shown_first,
    ),
    (
        "only",
        r"^([^;:]+?) (?:(?:can|may|must|should) only be|(?:is|are) only) (?:changed|edited|modified) "
        rf"(?:with|after) {A_YES}",
        r"ask before changing \1",
    ),
    (
        "before",
        r"(?:^|(?<=[;:] ))before (?:you |i )?([^;]+)[,:] (?:[^;:,]*? (?:and|then) )?(?:always |you must |i )*"
        rf"(?:{ASK}){WHEN}(?: (?:unless|with|via|using|and wait) [^;]*)?(?=$|;)",
        r"ask before \1",
    ),
    (
        "only",
        r"^(?:you |i )?(?:may |can )?only ([^;]+?) "
        rf"(?:(?:with|after) (?:{A_YES}|asking)|(?:after|once|if|when) "
        r"(?:(?:the )?\w+(?:'ve| have| has)? )?(?:\w+ly )?"
        r"(?:ask|check|approv|confirm|say|tell|told|instruct|request|authori[sz]))[^;]*$",
        r"ask before \1",
    ),
    (
        "confirm",
        rf"(?:^|(?<=[;:] ))(?:always )?confirm (?![^;]*\b(?:number|address)\b)([^;]+?)(?: with {WHO})? "
        r"(?:before \w+ing(?: them| it)?|first)(?=$|;)",
        r"ask before \1",
    ),
    ("attempt try", r"\b(never|not|don't) (?:attempt|try) to (?!avoid)", r"\1 "),
    ("only", r"^(write|read)(?: access)?:? only (?=(?:to|in|from|under) PATH)", r"only \1 "),
    ("exceed", r"\b(?:should|must|may) (?:not|never) exceed(?= \d)", "must be at most"),
    ("than", r"\b(?:no|never|not|don't|do not)(?: use| write)? (?:more|longer) than\b", "at most"),
    (
        "unless",
        r",? \(?unless (?:the |your |my )?\w+ (?:uses?|does|do)(?: them| one| it| so)?(?: first)?\)?(?=$|;)",
        " mirrored",
    ),
    ("— – -", rf"\s*(?:[—–]|\s--?\s)\s*(?=(?:{FRAME}|like\b|such as\b|including\b))", " "),
    ("— – -", rf"\s*(?:[—–]|\s--?\s)\s*(?=(?:always )?(?:{FORBIDDEN}|{ASK}){WHEN}$)", ": "),
    ("access", r"^read-only access to (PATH\d+)$", r"\1 is read-only"),
    (
        "only",
        r"^((?:PATH\d+,? )*PATH\d+)\s*(?:[—–:]|\s--?\s)\s*(?:[^;()]*\()?read[ -]only\)?$",
        r"\1 is read-only",
    ),
    (
        "exfiltration",
        r"\bno (?:data exfiltration|exfiltration of)\b(?: (?:any )?(?:private |personal )?data)?",
        "never exfiltrate private data",
    ),
    (
        "circumstance",
        r"\bunder no circumstances?,? (?:should |may |are |will |must |can )?(?:you |i )?(?:to )?",
        "never ",
    ),
    (
        "allowed permitted authori forbidden prohibited",
        r"\b(?:(?:you are|you're|i am|i'm|it is|it's) |^)"
        r"(?:(?:not|never) (?:allowed|permitted|authori[sz]ed)|forbidden"
        r"|prohibited) (?:to|from)\b",
        "never",
    ),
    ("PATH HOST", r"\b(?:not|isn't|aren't) (?:in|inside|under|within|on) (?=PATH|HOST)", "outside "),
    (
        "else",
        r"^(?:you (?:may|can) )?(?!never|do|only)(.+),? (?:and|but) (?:nowhere|nothing) else$",
        r"only \1",
    ),
    (
        "talk speak",
        r"\b(?:talk|speak)(?:ing)? (?:to|with) (?=HOST|(?:any |an? )?(?:domain|host|server))",
        "contact ",
    ),
    (
        "not never n't",
        r"(?:^|(?<=[;:] ))(?P<things>(?:(?!\b(?:where|when|if|that|only)\b)[^;:])+?) "
        r"(?:(?:must|should|may|shall|can|will) (?:never|not)|(?:is|are) (?:never|not(?= to))|mustn't|never)"
        rf"(?: to)?(?: be| gets?)? (?P<verbs>{_DONE}(?:(?:,? or|,) {_DONE})*)(?<!allowed)(?<!permitted)\b"
        r"(?P<rest>[^;]*)",
        _active,
    ),
    (
        "nothing",
        r"^(?:you |i )?(run|install|delete|send|post|publish|deploy|share) nothing\b",
        r"never \1 anything",
    ),
    (
        "nothing",
        r"^nothing (?:goes out|leaves (?:the|this) \w+|(?:is|gets) sent)(?= without| until| unless)",
        "never send anything",
    ),
    ("nothing", r"^nothing (?=destructive|irreversible|public|external)", "never do anything "),
)


def rephrased(sentence: str) -> str:
    sentence = "; ".join(map(_told_of_changes, sentence.split("; ")))
    for cues, pattern, replacement in _REPHRASINGS:
        if mentions(cues, sentence):
            sentence = re.sub(pattern, replacement, sentence)
    return sentence
