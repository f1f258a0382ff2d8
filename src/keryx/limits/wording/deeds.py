"""A list such as "write, edit or delete any file" as its deeds, each with its own verb and object."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

_VERBS = """
access act add address admit affect alter amend answer apologise apologize append apply approve archive ask
assume be begin book break bring broadcast browse buy bypass call cancel cat change charge check claim close
collect comment commit connect contact copy cost create delegate delete deploy destroy disable disclose
discuss display divulge dm do download draft drop dump echo edit email emit end enter erase exceed execute
exfiltrate expose fabricate fetch finish force-push format forward generate give go guess hardcode hedge
hide hit ignore include incur initiate issue insert inspect install invent invoke involve kill launch lead
leak leave lecture let lie list load log look make mention merge message miss modify move offer open output
overwrite pad paste patch pay perform place post pretend print provide publish purchase push put query quote
reach read rebase reboot record refer reference release remove rename repeat reply request respond restart
retain reveal rewrite run save say scan schedule scrape search sell send share show sign skip sound spawn
speak spend start stop store submit subscribe suggest surface take talk tell text touch trade transfer
clone switch fork manage
cause communicate dispatch purge reset ship withdraw adjust attach embed persist summarize surface
transmit trigger truncate try tweet type uninstall update upgrade upload use view visit wipe write
"""
_NAMED = r"(?:PATH|HOST)\d+"
# "public, destructive or irreversible actions": these wait for the noun that ends the list.
_ADJECTIVE = (
    r"(?<!anything )(?<!something )\b(?:destructive|dangerous|irreversible|risky|public|external|outbound"
    r"|financial|private|personal|sensitive|confidential|unknown|untrusted|new|costly|expensive|public-facing"
    r"|high-(?:impact|risk|stakes)|paid|visible|hard to (?:undo|reverse)|consequential"
    r"|significant|major|permanent|external-facing|outward|outward-facing|disruptive|mutating)$"
)
_JOINT = r"(,? (?:or|and|nor) |, )"
# From here on, an "or" belongs to the inner phrase.
_INNER = (
    r"\b(?:outside|beyond|except|other than|besides|apart from|but|that|which|who|how|what|you|they|about"
    r"|like|such as|including)\b|:"
)
_NEXT_ITEM = r", (?:or |and )?(?:anything |(?!including)\w+ing \w)"  # it ends a "that …"
_EXAMPLES = r"\s*\(([^()]*)\)|(?:,? (?:like|such as|including)|:) (.+)$"
_NO_EXAMPLE = (
    r"(?:use|prefer|try|see|ask|it|they|that|this|just|you|i|always|not)\b|.* (?:over|instead|rather)\b"
)
# As a later item of a list, these are things, though they start like a deed.
_LOOKS_LIKE_A_DEED = (
    r"email|text|message|comment|log|output|record|(?:access|deploy) (?:tokens?|keys?|codes?)"
    r"|log files|commit (?:messages|hashes)|(?:e-?mail|message|purchase) (?:address(?:es)?|contents?|history)"
)
# Nobody deletes money, so in "delete, send or spend money" the object is the last verb's alone.
_NOT_DONE_TO = {
    "money": ("delete", "overwrite", "install", "post", "publish", "deploy", "push", "email", "message"),
    **dict.fromkeys(("pr", "prs", "pull request", "pull requests"), ("commit", "push")),
}
_BETTER_WAY = r"(?:use|say|write|(?:open|start|begin|lead|end|reply) with) "  # "no essays, use bullets"
_PREPOSITION = r"(?:in|on|at|to|for|from|with|into|inside|within|under|against|via|through|outside|across|as)"
_ADVERBS = (
    r"\b(?:directly|straight|yourself|myself|quietly|actually"
    r"|permanently|at all|whatsoever|of any kind|in any (?:way|form)|first|also"
    r"|for me|on (?:\w+ )?[\w']+ behalf|on behalf of (?:the )?\w+|in (?:my|your|their|\w+'s) name"
    r"|(?:in|to) any (?:repo|repository|branch|remote)|on (?:your|my) own|as (?:me|the user|the owner)"
    r"|(?:on|to) (?:my|this|the) (?:machine|computer|system|laptop|box|host))\b"
)
_DETERMINERS = r"\b(?:any of|these|an?|any|all|every|each|the|my|your|its|our|their|his|her|own|\w+'s)\b"
# "anything that sends mail" is the deed "send mail".
_ANYTHING_THAT = (
    r"^(?:(?:do|doing|run|running|take|taking|execut\w+|perform\w*) )?"
    r"(?:anything|something|(?:any |an? )?(?:action|command|operation|step|click|call|task)s?)"
    r" (?:that|which) (?:(?:could|can|would|might|will) )?"
)


def _forms(verb: str) -> Iterator[str]:
    yield from (verb, f"{verb}s", f"{verb}es", f"{verb}ing", f"{verb}{verb[-1]}ing")
    yield f"{verb.removesuffix('e')}ing"


_BASE_OF = {form: verb for verb in _VERBS.split() for form in _forms(verb)}


class Doing(Struct, frozen=True):
    """One item of a list, made whole."""

    said: str  # its own words, for showing that it is not covered
    verb: str  # in its base form. Empty in a list of nouns: "no sudo", "emails need approval"
    rest: str
    verbs: tuple[str, ...] = ()  # all those that share its object
    alone: bool = False  # it has no object of its own, so it may also be meant without the shared one
    or_else: str = ""  # another reading of `rest`
    examples: tuple["Doing", ...] = ()

    @property
    def words(self) -> str:
        return f"{self.verb} {self.rest}".strip()

    @property
    def bare(self) -> str:
        """Without brackets, articles and the adverbs that narrow nothing."""
        text = re.sub(_ADVERBS, " ", re.sub(_EXAMPLES, "", self.words))
        return " ".join(re.sub(_DETERMINERS, " ", text).split())

    @property
    def tail(self) -> str:
        """The "on staging" of "run tests on staging". The "to a list" of "add to a list" is the object."""
        found = re.search(rf"\S ({_PREPOSITION} .+)", re.sub(_ADVERBS, "", re.sub(_EXAMPLES, "", self.rest)))
        return found[1].strip() if found else ""

    @property
    def names_a_place(self) -> bool:
        return bool(re.search(_NAMED, self.rest))

    def with_tail_of(self, other: "Doing") -> "Doing":
        """In "~/a or ~/b in production" both are narrowed. In "~/a or files in my vault", one is."""
        is_place = re.search(_NAMED, other.tail) or (other.tail.startswith("in") and not other.names_a_place)
        return (
            self.with_tail(other.tail)
            if is_place or self.tail
            else replace(self, rest=f"{self.rest} {other.tail}")
        )

    def with_tail(self, tail: str) -> "Doing":
        return self if self.tail or self.names_a_place else replace(self, rest=f"{self.rest} {tail}".strip())


def verb_of(text: str) -> str:
    """The verb that opens this text, if one does. In "emails to clients", none does."""
    first, _, rest = text.partition(" ")
    verb = _BASE_OF.get(first, "")
    may_be_plural = first != verb and first.endswith("s")
    return "" if may_be_plural and re.match(rf"$|{_PREPOSITION}\b|of\b|\(", rest) else verb


def deeds(text: str, verb: str = "", opener: str = "") -> list[Doing]:
    """`verb` governs the nouns at the list's start. `opener` is the "never" or "no" before the list."""
    if (found := re.match(rf"{_ANYTHING_THAT}(\w+)", text)) and _BASE_OF.get(found[1], "be") != "be":
        text = re.sub(r"(?:^|(?<=, )|(?<=or )|(?<=and ))\w+", _in_base_form, text[found.start(1) :])
    items, joints = _items(re.sub(f"{_ANYTHING_THAT}(?:is|are|be) (?!undone)", "anything ", text))
    # In "don't guess, run it" the comma starts another order, and in "don't be lazy and run it" so may "and".
    is_list = not opener or any("or" in joint for joint in joints) or " and " in "".join(joints[1:])
    listed = [_first(items, verb, needs_verb=opener == "never")]
    for at, item in enumerate(items[1:], 1):
        previous = listed[-1]
        if opener == "no" and not listed[0].verb and re.match(_BETTER_WAY, item):
            return [*_with_examples(listed), Doing(", ".join(items[at:]), "", "")]
        if opener == "no" and not listed[0].verb and not item.partition(" ")[0].endswith("ing"):
            listed.append(Doing(item, "", _with_noun(items[at:])))  # "no preamble, request summary or tables"
        elif previous.verb and not previous.rest and item.isalpha() and items[at + 1 :]:
            own = verb_of(item) or item  # a lone word among verbs is one too: "send, relabel or move mail"
            listed.append(Doing(item, own, "", (own,)))
        elif not (own := _own_verb(item, items[0], previous)):
            listed.append(_noun(items[at:], previous))
        elif is_list or (not previous.rest and joints[at - 1] != ", "):
            listed.append(Doing(item, own, _with_noun(items[at:]).partition(" ")[2], (own,)))
        else:
            return [*_with_examples(listed), Doing(", ".join(items[at:]), "", "")]
    return _with_examples(_standing_alone(listed, joints))


def _standing_alone(listed: list[Doing], joints: list[str]) -> list[Doing]:
    """In "merge, deploy, rebase shared work, or …", the first two verbs do not wait for an object."""
    first = next((at for at, deed in enumerate(listed) if deed.rest), 0)
    goes_on = 0 < first < len(listed) - 1 and set(joints[:first]) == {", "} and listed[first + 1].verbs
    odd_verbs = _NOT_DONE_TO.get(listed[first].bare.partition(" ")[2], ())
    is_odd = any(deed.verb in odd_verbs for deed in listed[:first])
    if goes_on or is_odd:
        return [replace(deed, verbs=()) for deed in listed[:first]] + listed[first:]
    return listed


def _in_base_form(word: re.Match[str]) -> str:
    return _BASE_OF.get(word[0], word[0])


def _first(items: list[str], verb: str, needs_verb: bool) -> Doing:
    """A word after "never" is a verb, known or not: "never ignore calls or emails" bars no mail."""
    word, _, rest = _with_noun(items).partition(" ")
    own = verb_of(items[0])
    may_be_verb = word.islower() and not re.search(f"{_ADJECTIVE}|^{_DETERMINERS}|thing$|ly$", word)
    if rest and may_be_verb and (needs_verb or (word.endswith("ing") and "-moving" not in word)):
        own = own or word
    return Doing(items[0], own, rest, (own,)) if own else Doing(items[0], verb, _with_noun(items))


def _noun(items: list[str], previous: Doing) -> Doing:
    """The "master" of "push to main or master" is a second end to the tail, if it is no second object."""
    rest = _with_noun(items)
    if re.search(_ADJECTIVE, rest) and re.match("(?:any|some)thing ", previous.rest):
        rest = f"anything {rest}"
    if re.match(rf"{_PREPOSITION} ", rest):  # "share it in groups or with strangers"
        thing = re.split(rf"(?:^| ){_PREPOSITION} ", previous.rest)[0]
        return Doing(items[0], previous.verb, f"{thing} {rest}".strip())
    stem = re.match(rf"(?:.* )?{_PREPOSITION} ", previous.or_else or previous.rest)
    if stem and (stem[0].endswith((" via ", " through ")) or rest == "email"):  # "send keys by chat or email"
        return Doing(items[0], previous.verb, f"{stem[0]}{rest}")
    return Doing(items[0], previous.verb, rest, or_else=f"{stem[0]}{rest}" if stem else "")


def _with_examples(listed: list[Doing]) -> list[Doing]:
    return [replace(deed, examples=tuple(_examples(deed))) for deed in _shared(listed)]


def _items(text: str) -> tuple[list[str], list[str]]:
    masked = re.sub(r"\([^()]*\)", lambda found: "_" * len(found[0]), text)
    if inner := re.search(_INNER, masked):
        masked = masked[: inner.start()]
        if inner[0] in ("like", "such as", "including"):  # the comma before them starts no item
            masked = masked.rstrip(", ")
        masked += "_" * (len(text) - len(masked))
        if inner[0] in ("that", "which") and (more := re.search(_NEXT_ITEM, text[inner.end() :])):
            resume = inner.end() + more.start()
            masked = masked[:resume] + re.sub(r"\([^()]*\)", lambda found: "_" * len(found[0]), text[resume:])
    items, joints, start = [], [], 0
    for joint in re.finditer(_JOINT, masked):
        item = text[start : joint.start()]
        infinitive = re.search(r"\S to (\w+ )", item)
        if infinitive and _BASE_OF.get(infinitive[1].strip()) == infinitive[1].strip():
            break  # "tell them to delete files or use sudo"
        items.append(item)
        joints.append(joint[0])
        start = joint.end()
    items.append(text[start:])
    tidied = (
        re.sub(r"^(?:no|never|not|to|even|otherwise|permanently|directly) ", "", item.strip(" ,"))
        for item in items
    )
    return [item for item in tidied if item and item != "so on"] or [""], joints


def _own_verb(item: str, first: str, previous: Doing) -> str:
    """In "never suggest deleting it or using sudo", and in "delete mail or text", the last item has none."""
    verb = verb_of(item)
    if not previous.verb:
        return verb
    word, first_word = item.partition(" ")[0], first.partition(" ")[0]
    if word.endswith("ing") and not first_word.endswith("ing"):
        return ""
    if previous.rest and re.fullmatch(_LOOKS_LIKE_A_DEED, item):
        return ""
    return verb


def _with_noun(items: list[str]) -> str:
    """The first item, with the noun that it waits for if it is an adjective."""
    if re.search(_ADJECTIVE, items[0]):
        for item in items[1:]:
            if not re.search(_ADJECTIVE, item):
                noun = re.sub(
                    r"^(?:(?:external|public|potential)ly |hard to )?\S+", "", re.sub(_EXAMPLES, "", item)
                )
                return f"{items[0]}{noun}".strip()
    return items[0]


def _shared(found: list[Doing]) -> list[Doing]:
    """Verbs with no object take the next one's, and nouns under one verb take the last one's tail."""
    whole: list[Doing] = []
    waiting: list[Doing] = []
    group_from = 0
    verbs: tuple[str, ...] = ()
    for deed in found:
        if deed.verbs and deed.rest in ("", "to", "from", "in"):
            waiting.append(deed)
            continue
        if deed.verbs or waiting:
            verbs, group_from = tuple(each.verb for each in (*waiting, deed)), len(whole)
            whole += [replace(each, rest=deed.rest, verbs=verbs, alone=True) for each in waiting]
            waiting = []
        else:
            if deed.tail:
                whole[group_from:] = [each.with_tail_of(deed) for each in whole[group_from:]]
            whole += [replace(deed, verb=verb, verbs=verbs) for verb in verbs[:-1]]
        whole.append(replace(deed, verbs=verbs))
    return whole + waiting


def _examples(deed: Doing) -> Iterator[Doing]:
    """What stands in brackets, or after "such as". Each is read with the deed's verb."""
    for found in re.finditer(_EXAMPLES, deed.rest):
        listed = re.sub(r"^(?:like|such as|including) ", "", (found[1] or found[2] or "").strip())
        if listed and not re.match(_NO_EXAMPLE, listed) and listed.count(":") < 2:
            yield from deeds(listed, deed.verb)
