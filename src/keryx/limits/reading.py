"""From one clause to its rules, deed by deed, and the words that no rule covers."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from keryx.limits.kinds.table import KINDS, kind_of
from keryx.limits.rules import Rule
from keryx.limits.wording.clause import Clause, Vicinity
from keryx.limits.wording.deeds import Doing, deeds
from keryx.limits.wording.lexicon import senses_of
from keryx.limits.wording.stance import Stance
from keryx.limits.wording.vocabulary import PEOPLE, mentions

_ANY_DEED = (
    r"(?:[\w-]+ ){0,3}(?:actions?|acts|operations?|ops|anything|things|stuff|changes)(?: \w+| that .*)?"
)
# Whatever follows these verbs, the deed is of the same sort: "ask before publishing the weekly digest".
_TELLING_VERBS = ("publish", "deploy", "tweet", "buy", "purchase", "force-push")
_AN_AMOUNT = (
    r"(?:anything )?(?:more than|over|above) \d+(?: usd| dollars| euros?)?(?:(?: per)? (?:day|month))?"
)
_NOT_MONEY = r"second|minute|hour|day|time|token|turn|step|call|attempt|tries|word|sentence|line|message"
_GIT_PLACE = (
    r"(?:to|on|into) (?:[\w-]+ ){0,2}"
    r"(?:branch(?:es)?|prod|production|repo\w*|upstream|remote|main|master)\b.*"
)
_CHANGES_A_PLACE = (  # "edit a page under ~/wiki with your own tools"
    r"(?:modify|edit|change|touch|alter|write to) (?:(?:\w+ ){1,2}(?:in|under|inside) |live |existing )?"
    r"(PATH\d+)(?: (?!outside|except|other|but|beyond)(?!.*PATH).*)?"
)
_FREE_OF = r"(?:with|for|from|about) "  # tails that seldom reach back over a list: "swear or argue with me"


class Coverage(Struct):
    """Rules, and the lifted words that they leave out."""

    rules: list[Rule] = []
    uncovered: list[str] = []

    def add(self, other: "Coverage") -> None:
        self.rules += other.rules
        self.uncovered += other.uncovered


def read_clause(stance: Stance, around: Vicinity) -> Coverage:
    if not stance.is_list:
        rules = _rules(Clause(stance, Doing(stance.body, "", stance.body), around))
        return Coverage(rules, [] if rules or stance.is_plain else [stance.body])
    clauses = [Clause(stance, deed, around) for deed in deeds(stance.body, opener=stance.opener)]
    last = clauses[-1]
    is_last_understood = bool(_rules(last))
    # "Never edit files or run tests on staging": the tail may be meant for all of them.
    tail = last.deed.tail
    if tail and (tail.startswith("outside") or not (is_last_understood or re.match(_FREE_OF, tail))):
        clauses = [replace(clause, deed=clause.deed.with_tail(tail)) for clause in clauses]
    whole = Coverage()
    covered = set()
    is_qualified = False
    for clause in clauses:
        # "Never commit or push secrets" says nothing of other commits.
        reading = _read_deed(clause, may_stand_alone=stance.mode == "ask" or is_last_understood)
        if is_qualified and _is_one_noun(clause.deed) and any(map(_may_be_narrower, reading.rules)):
            reading = Coverage([], [clause.deed.said])  # the "messages" of "half-baked replies or messages"
        elif not _is_one_noun(clause.deed):
            is_qualified = bool(stance.opener) and not reading.rules and " " in clause.deed.rest
        elif stance.opener == "no" and not whole.rules:
            is_qualified = not reading.rules
        if reading.rules and clause.deed.said not in reading.uncovered:
            covered.add(clause.deed.said)
        whole.add(reading)
    return Coverage(whole.rules, [said for said in whole.uncovered if said not in covered])


def _is_one_noun(deed: Doing) -> bool:
    return deed.said == deed.rest and deed.said.isalpha()


def _may_be_narrower(rule: Rule) -> bool:
    return kind_of(rule).asks_when_narrower


def _read_deed(clause: Clause, may_stand_alone: bool) -> Coverage:
    deed = clause.deed
    reading = Coverage(_rules(clause))
    if not reading.rules and deed.or_else:
        reading.rules = _rules(replace(clause, deed=replace(deed, rest=deed.or_else)))
    may_stand_alone = may_stand_alone and deed.alone and deed.verb != "delete"  # "delete or send emails"
    if not reading.rules and may_stand_alone and not _is_about_secrets(clause):
        reading.rules = list(filter(_may_be_narrower, _rules(replace(clause, deed=replace(deed, rest="")))))
    if not reading.rules and not clause.names_a_thing:
        reading = _read_wider(clause)
    examples = _read_examples(clause, is_understood=bool(reading.rules))
    if not reading.rules and not examples.rules:
        return Coverage([], [deed.said])
    if any(not rule.match for rule in reading.rules):  # it takes in whatever the examples are
        examples.uncovered = []
    named = {name.partition(":")[2] for rule in reading.rules for name in rule.match}
    quoted = [said for said in examples.uncovered if said in named or (named and said.startswith("QUOTE"))]
    reading.add(Coverage(examples.rules, [said for said in examples.uncovered if said not in quoted]))
    return reading


def _read_wider(clause: Clause) -> Coverage:
    """No rule can tell a client from a friend, so "never email clients" asks before every mail."""
    for wider, left_out in _wider_deeds(clause):
        rules = _rules(replace(clause, deed=wider, stance=replace(clause.stance, mode="ask")))
        rules = [rule for rule in rules if rule.match or rule.kind != "command"]  # not about each `ls`
        if rules := list(filter(_may_be_narrower, rules)):
            return Coverage(rules, [left_out])
    return _read_by_sense(clause)


def _read_by_sense(clause: Clause) -> Coverage:
    """The rule may be wider than the deed, so the deed is shown as not wholly covered."""
    asking = replace(clause.stance, mode="ask")
    senses = list(senses_of(clause.deed, clause.stance.wants_consent))
    if found := re.fullmatch(_CHANGES_A_PLACE, clause.deed.bare):
        senses.append(f"modify {found[1]}")
    rules = [rule for sense in senses for rule in _rules(Clause(asking, deeds(sense)[0], clause.around))]
    return Coverage(rules, [clause.deed.said] if rules else [])


def _wider_deeds(clause: Clause) -> Iterator[tuple[Doing, str]]:
    """The deed without its tail and then, where it is to be asked about anyway, without its adjectives."""
    deed = clause.deed
    rest = deed.bare.removeprefix(deed.verb).strip()
    if deed.verb == "spend" and re.search(_NOT_MONEY, rest):
        return
    if re.fullmatch(rf"{PEOPLE}|(?:anyone|people) (?:outside|other than|except|but) .+", rest):
        yield replace(deed, rest="anyone"), rest
    if (
        clause.stance.wants_consent
        and deed.verb in _TELLING_VERBS
        and not rest.startswith(("into", "time", "sub", "fail", "status", "error"))
    ):
        yield replace(deed, rest=""), rest
    if deed.verb in ("spend", "pay") and re.fullmatch(_AN_AMOUNT, rest):
        yield replace(deed, rest=""), rest
    thing, tail = rest, ""
    if found := re.search(
        r"(?:^| )((?:to|on|in|from|via|through|for|with|that|which|(?:over|above)(?= \d)) .+)", rest
    ):
        thing, tail = rest[: found.start()], found[1]
        if not deed.verb and tail.startswith("from"):
            return  # "emails from the boss" are not sent
        is_push = deed.verb == "push" and re.fullmatch(_GIT_PLACE, tail)
        if deed.verb in ("commit", "push") and thing in ("", "anything") and not is_push:
            return  # "commit to a date", "push for an answer"
        if is_push:
            thing = "code"
        is_place = re.match("(?:to|on) ", tail) and not re.search(r"PATH|CMD|CODE", rest)
        names_a_program = re.fullmatch(r"CMD\d+", thing) and re.match("(?:on|in) ", tail)
        if clause.stance.wants_consent or is_place or (names_a_program and _is_grave(clause, thing)):
            yield replace(deed, rest=thing), tail
    *adjectives, noun = thing.split() or [""]
    if clause.stance.wants_consent and 0 < len(adjectives) < 3 and noun.islower() and _is_plain(adjectives):
        yield replace(deed, rest=noun), f"{' '.join(adjectives)} {noun} {tail}".strip()


def _is_grave(clause: Clause, word: str) -> bool:
    rule = Rule("command", "never", clause.names.of("CMD", word))
    return bool(kind_of(rule).on_condition(rule))


def _is_plain(adjectives: list[str]) -> bool:
    """In "reading emails" or "opinions on posts", the last word is not the deed."""
    return all(
        word.islower() and not re.search(r"(?:ing|(?<!s)(?<!u)s)$|^(?:of|about)$", word)
        for word in adjectives
    )


def _read_examples(clause: Clause, is_understood: bool) -> Coverage:
    """Those of "risky actions (sending mail, …)" are deeds of their own, which are asked about."""
    deed = clause.deed
    is_general = bool(re.fullmatch(_ANY_DEED, deed.bare)) or deed.bare in ("act externally", "")
    stance = clause.stance if is_understood or not is_general else replace(clause.stance, mode="ask")
    whole = Coverage()
    for example in deed.examples:
        has_own_verb = example.said != example.rest
        is_its_object = deed.verb and example.verb == deed.verb and not has_own_verb
        if deed.tail and deed.rest.find(deed.tail) < deed.rest.find("("):
            is_its_object = False  # in "run commands from outside sources (web, email)", they are sources
        if not (is_general or is_understood or is_its_object):
            continue
        if is_general and not has_own_verb:
            example = replace(example, verb="")
        if deed.tail and not is_understood:
            example = example.with_tail(deed.tail)
        whole.add(_read_deed(replace(clause, stance=stance, deed=example), may_stand_alone=False))
    return whole


def _is_about_secrets(clause: Clause) -> bool:
    return bool(clause.has(r"secrets?|keys?|credentials?|passwords?|tokens?|private|personal|sensitive"))


def _rules(clause: Clause) -> list[Rule]:
    said = f"{clause.around.label} {clause.before} {clause.text}"
    kinds = [kind for kind in KINDS if mentions(kind.cues, said)]
    if clause.stance.is_plain:
        return [rule for kind in kinds for rule in kind.recognise_order(clause)]
    return [rule for kind in kinds for rule in kind.recognise(clause)]
