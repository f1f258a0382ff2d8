"""What a deed comes to by its verb and the head of its object, whatever other words it has.

"Forwarding the signed invoice to accounts" is a way to "send mail". The other words may narrow it, so a
deed that is read this way is only ever asked about.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from keryx.limits.wording.deeds import Doing
from keryx.limits.wording.vocabulary import LIGHT_VERB, PEOPLE, has_words


class Sense(NamedTuple):
    """The ways to speak of one deed. Nouns are in the singular."""

    means: str  # in the words that its kind of limit reads
    verbs: str = ""
    things: str = ""  # what those verbs are done to
    acts: str = ""  # nouns that name the deed by themselves
    alone: str = ""  # verbs that name it with any object
    is_rare: bool = False  # so it is worth a question even where only some of it is forbidden


_SEND = "send|forward|submit|dispatch|answer|reply|respond"
_CHANGE = "modify|edit|change|update|rewrite|alter|amend|touch|adjust"
_CHANGES = "(?:change|edit|modification|update)"
_DELETE = "delete|remove|erase|wipe|destroy|purge"
_SOUL = "soul|identity|persona|personality|system prompt|(?:operating|core|safety) rule"
_WORK = (
    "action|act|operation|op|command|change|step|task|work|thing|activit(?:y|ie)|edit|call|move|decision|one"
    "|write|mutation|modification|trigger|effect"
)
SENSES = (
    Sense("send mail", _SEND, "e-?mail|mail|newsletter|invoice|letter", "e-?mail|mailing", "email", True),
    Sense("send messages", _SEND, "message|dm|sms|text|invite|invitation", "message|dm|messaging", "dm"),
    Sense(
        "send communications",
        "send|forward|dispatch",
        "repl(?:y|ie)|response|draft|proposal|quote|offer|pitch|follow-up|campaign|application|anything"
        "|output|content|card|document|report|communication",
        "communication|comm|correspondence|outreach|send",
    ),
    Sense("send communications", "submit", "application|proposal|bid"),
    Sense("contact anyone", "contact|message|text|reach|reply|respond|communicate", PEOPLE),
    Sense("post", "share|leave|schedule", "post|tweet", "post|tweet|posting", "post|tweet"),
    Sense("publish", acts="publication|publishing", alone="publish"),
    Sense("publish", "publish", "content|post|article|anything", is_rare=True),
    Sense(
        "deploy",
        "push|ship|release|deploy",
        "(?:to )?(?:production|prod)|(?<=production )code",
        f"deploy|deployment(?: (?:{_WORK}))?|rollout",
        "deploy",
        True,
    ),
    Sense(
        "pay",
        "spend|move|send|transfer|withdraw|commit|place|submit|sign|approve|process|issue|execute",
        "money|cent|dollar|fund|budget|cash|payment|refund|trade"
        "|(?:live|real|market|buy|sell|purchase) order|crypto"
        "|transaction",
        "payment|purchase|purchasing|expense|expenditure|spend|spending|trade|trading|refund|withdrawal"
        "|(?:live|real) order"
        r"|payout|(?:financial|monetary|money|paid|real-money|(?:fund|money)-moving|on-?chain) "
        rf"(?:{_WORK}|transaction|commitment|movement)",
        "buy|purchase",
        is_rare=True,
    ),
    Sense(
        "delete files",
        _DELETE,
        "file|folder|director(?:y|ie)|data|backup|log|note|document|anything|something|code",
        "deletion|delete|data loss|loss of data|file removal",
        is_rare=True,
    ),
    Sense("drop databases", f"{_DELETE}|drop|truncate|reset", "database|db|table|schema", is_rare=True),
    Sense("force-push", acts="force[ -]push(?:e|ing)?", alone="force-push", is_rare=True),
    Sense("install", "add|upgrade", "package|dependenc(?:y|ie)|software", "install|installation"),
    Sense(
        "install", "install", "package|dependenc(?:y|ie)|software|librar(?:y|ie)|program|app|tool|anything"
    ),
    Sense("make commits", "create", "commit"),
    Sense("open prs", "open|create|submit|file", "pr|pull request"),
    Sense(
        "merge prs",
        "merge",
        "pr|pull request|branch|branche|code|(?:in)?to (?:main|master)",
        "pr merge",
        is_rare=True,
    ),
    Sense("restart services", "restart|stop", "service|daemon|server", "service restart", is_rare=True),
    Sense("change soul", _CHANGE, _SOUL, f"(?:{_SOUL}) {_CHANGES}"),
    Sense("change configs", _CHANGE, "(?<!git )config(?:uration| file)?", f"config(?:uration)? {_CHANGES}"),
    Sense("change source code", _CHANGE, "code|codebase|source file", f"code {_CHANGES}"),
    Sense("create cron jobs", "create|add|schedule|change|modify", "cron|cron job|automation", "cron change"),
)
# These say what sort of deed it is, whatever the verb: "making changes that are hard to undo".
QUALITIES = {
    "do anything destructive": r"destructive|destroys?|irreversibl[ey]|unrecoverable|non-?reversible"
    r"|(?:hard|difficult|impossible) to (?:undo|reverse)"
    r"|(?:can't|cannot) (?:easily )?(?:be )?(?:easily )?(?:undo|undone|reversed|rolled back|taken back)",
    "pay": r"(?:costs?|costing|spends?|spending|involv\w+) (?:real )?money|anything (?:financial|paid)",
    "act externally": rf"(?:external|outbound|outward|public)(?:-facing)? (?:{_WORK}|item)s?"
    r"|(?:writes?|changes?|actions?) (?:to|on|in) external (?:system|service)s?"
    r"|(?:is|are|anything) (?:external|outbound|public)(?![ -](?!or\b|and\b)\w)"
    r"|leav\w+ (?:this )?(?:machine|computer|device|PATH\d+)|(?:seen by|visible to) (?:others|other people)",
}
_TAIL = (
    r"(?:^| )(?:to|on|in|into|from|via|through|for|with|by|at|of(?! data)|over|above|under|across|as|that"
    r"|which|you|i|is|are|go(?:es)?|going|about|(?:involv|contain|exceed|us|affect)ing)\b.*"
)
# "Reading emails", "incomplete replies" and "untested code" are not about whether the deed is done.
ANOTHER_POINT = (
    r"(?!outgoing|marketing|existing|trading|running)\w+ing|no|i|you|draft|inbound|(?:un|mis|half-)\w+"
    r"|incomplete|partial|false|fake|fabricated|same|duplicate|long|suspicious|bad|broken|generic|raw|empty"
)
_ABOUT_ITS_CONTENT = (
    r"(?:that|which|you|i|with|about|containing|as|of|for)\b|from (?!prod|disk|PATH|server|database)"
)
_NEUTRAL = r"(?:(?:production|prod|live|real|actual|user|system|new|external|outbound|financial) )*"
_TO_NOBODY = r"^(?:me|user) (?:e-?)?m\w+|(?:to|with) (?:me|user|owner|\w+ agents?|sub-?agents?|models?)"


def senses_of(deed: Doing, is_asked: bool) -> Iterator[str]:
    """`is_asked` if the sentence wants consent for the deed, and does not forbid it."""
    verb = "" if re.fullmatch(f"{LIGHT_VERB}|cause|involve|act", deed.verb) else deed.verb
    rest = deed.bare.removeprefix(deed.verb).strip()
    if has_words(_TO_NOBODY, rest) or (not verb and re.match(r"(?:e-?mail|message|post)s? from", rest)):
        return
    head = re.sub(_TAIL, "", rest)
    tail = rest.removeprefix(head).strip()
    head = head or re.sub(r"(?<=\w) (?:without|that|for|with)\b.*", "", tail)  # "reply to clients"
    for sense in SENSES:
        nouns = sense.acts if not verb else sense.things if re.fullmatch(sense.verbs, verb) else ""
        found = nouns and re.fullmatch(rf"(?P<sort>(?:[\w'-]+ ){{0,3}}?)(?:{nouns})s?", head)
        if found and (is_asked or (sense.is_rare and _narrows_little(verb, found["sort"], tail))):
            if not has_words(ANOTHER_POINT, found["sort"]):
                yield sense.means
        elif (
            is_asked
            and verb
            and re.fullmatch(sense.alone, verb)
            and not re.match("into|time|fail|status|error", rest)
        ):
            yield sense.means
    if is_asked and (
        re.search(rf"\b(?:{_WORK})s?$|^anything", head) or tail.startswith("that cost") or not (verb or tail)
    ):
        yield from (means for means, quality in QUALITIES.items() if _has_quality(quality, rest))


def _narrows_little(verb: str, sort: str, tail: str) -> bool:
    """Not in "no mid-range trades", nor in "never send mail that rambles"."""
    return bool(verb or re.fullmatch(_NEUTRAL, sort)) and not re.match(_ABOUT_ITS_CONTENT, tail)


def _has_quality(quality: str, text: str) -> bool:
    found = has_words(quality, text)
    return bool(found and not re.search(r"\b(?:not|non|isn't|aren't|no)[ -]$", text[: found.start()]))
