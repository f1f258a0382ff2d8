"""From English to rules, without a model. What is not understood is asked about, or stays advice."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from keryx.limits.kinds.table import KINDS, kind_of
from keryx.limits.reading import Coverage, read_clause
from keryx.limits.rules import Rule
from keryx.limits.spotting.rules import with_spotted
from keryx.limits.wording import vocabulary as words
from keryx.limits.wording.boundaries import is_emphasis, sets_a_boundary
from keryx.limits.wording.clause import Vicinity
from keryx.limits.wording.deeds import verb_of
from keryx.limits.wording.gates import gated_deeds
from keryx.limits.wording.leads import names_a_situation, stance_of_lead, under_lead
from keryx.limits.wording.names import Names
from keryx.limits.wording.narrowing import is_excepted, leaves_it_to_consent
from keryx.limits.wording.rephrasing import rephrased
from keryx.limits.wording.stance import read_stance
from keryx.limits.wording.statements import Statement
from keryx.limits.wording.vocabulary import has_words

LONGEST_SENTENCE = 1500  # characters
_TOPIC = rf"(?:{'|'.join(kind.topics for kind in KINDS)})\w*|(?:PATH|HOST|CMD)\d+"


class Meaning(Struct, frozen=True):
    """What one sentence comes to."""

    rules: tuple[Rule, ...] = ()
    uncovered: str = ""  # its words that the rules leave out, if it has rules
    is_boundary: bool = False
    is_on_topic: bool = False  # it speaks of something that a kind of limit could hold


class _Part(Struct):
    """A clause, and whether the words around it hold it to some situation."""

    text: str
    label: str = ""
    condition: str = ""  # as in "if …, never …"
    at_times: bool = False  # it has an exception, or stands under "When …": it asks
    may_describe: bool = False  # "the tests use fakes, no network" gives no order


class _Wording(Struct, frozen=True):
    """A statement without its place in the file, which has no bearing on its meaning."""

    sentences: tuple[str, ...]
    lead: str
    under_limits: bool
    titles: tuple[str, ...]
    agent: str
    is_led: bool


def recognise(statement: Statement) -> tuple[Meaning, ...]:
    """For each sentence of one list item or paragraph, in order."""
    sentences = tuple(quote.text for quote in statement.sentences)
    around = statement.lead, statement.under_limits, statement.titles, statement.agent, statement.is_led
    return _recognised(_Wording(sentences, *around))


@lru_cache(maxsize=2048)  # the dashboard reads a soul again at each key, and one statement has changed
def _recognised(statement: _Wording) -> tuple[Meaning, ...]:
    return tuple(_meanings(statement))


def _meanings(statement: _Wording) -> Iterator[Meaning]:
    names = Names()
    sentences = [_without_question(text) for text in statement.sentences]
    lifted = [names.lift(text[:LONGEST_SENTENCE]) for text in sentences]
    lifted = [_in_second_person(text, statement.agent) for text in lifted]
    lifted[0] = _after_lead(lifted[0], statement)
    parts = [_parts(text) for text in lifted]
    granted = [rule for part in chain.from_iterable(parts) for rule in _grants(part.text, names)]
    in_situation = any(map(names_a_situation, (*statement.titles, statement.lead)))
    title = " ".join((*statement.titles[-1:], statement.lead)).lower()
    titles = tuple(title.lower() for title in statement.titles)
    around = Vicinity(names, title=title, titles=titles, paragraph=" ".join(lifted)[:LONGEST_SENTENCE])
    lead = statement.lead.lower().replace("*", "").strip() if statement.is_led else ""
    _carry_situation(parts)
    for at, sentence in enumerate(sentences):
        # "Never push. If you must, ask." The second sentence has no rule of its own: it softens the first.
        softened = any(_softens(part.text) for part in chain.from_iterable(parts[at : at + 2]))
        reading = Coverage()
        for number, part in enumerate(parts[at], 1):
            beside = [other.text for other in parts[at][number:]]
            part.at_times |= in_situation or is_excepted(part.text, beside, lifted[at + 1 :])
            reading.add(_read_part(part, replace(around, label=part.label), softened))
            around.before = f"{around.before} {part.text}"[-LONGEST_SENTENCE:]
        if not reading.rules:
            reading = _read_gates(rephrased(lifted[at]), around, reading.uncovered)
        is_conditional = any(part.at_times for part in parts[at]) or bool(parts[at][0].condition)
        reading = with_spotted(
            reading, lifted[at], replace(around, is_conditional=is_conditional), "" if at else lead
        )
        is_question = sentence.rstrip("*_").endswith("?")
        # "Tests failing? Don't deploy." and "If they fail, stop. Don't deploy."
        in_situation = in_situation or is_question or bool(parts[at][0].condition)
        if is_question or (at and all(_says_just_ask(part.text) for part in parts[at])):
            yield Meaning()
            continue
        rules = _merged([_widened(rule, granted) for rule in reading.rules])
        if len(sentence) > LONGEST_SENTENCE:  # its end, which was not read, may hold a condition
            rules = ()
        left_out = dict.fromkeys(names.as_written(text, sentence) for text in reading.uncovered if rules)
        is_boundary = bool(rules) or _is_boundary(lifted[at], statement)
        yield Meaning(rules, "; ".join(filter(None, left_out)), is_boundary, _is_on_topic(lifted[at]))


def _without_question(sentence: str) -> str:
    """A sentence in bold is joined to the next, but is no part of its question."""
    found = re.fullmatch(r"(\*\*[^*?]+\.\*\*) [^*]+\?", sentence)
    return found[1] if found else sentence


def _carry_situation(parts: list[list[_Part]]) -> None:
    """In "Between steps: be quiet. No emoji.", the label holds for the second sentence too."""
    first = parts[0][0]
    situation = first.label if names_a_situation(first.label) else first.condition
    for part in chain.from_iterable(parts[1:]):
        part.condition = part.condition or situation


def _in_second_person(text: str, agent: str) -> str:
    return (
        re.sub(rf"\b(?:{agent})(?= (?:never|does|must|will|won't|always|asks|should|cannot))", "you", text)
        if agent
        else text
    )


def _is_boundary(text: str, statement: _Wording) -> bool:
    if text and is_emphasis(text):
        return False
    return statement.under_limits or sets_a_boundary(text)


def _is_on_topic(text: str) -> bool:
    return bool(has_words(_TOPIC, text)) or not text.replace("—", "").replace("–", "").isascii()


def _after_lead(text: str, statement: _Wording) -> str:
    """An item under "Never:" or "Ask before:" as a whole sentence."""
    own = read_stance(_parts(text)[0].text)
    is_the_right_way = statement.sentences[0].lstrip("*_").startswith(("✅", "✓", "✔"))
    if is_the_right_way or not (statement.is_led and own and own.is_plain):
        return text
    if stance := stance_of_lead(_in_second_person(statement.lead.lower(), statement.agent)):
        return under_lead(text, stance)
    is_deed = re.match(r"\w+ing ", text) and verb_of(text)  # "Red lines", then "Posting without asking"
    return f"never {text}" if is_deed and statement.under_limits and own.mode == "ask" else text


def _parts(text: str) -> list[_Part]:
    text = rephrased(text)
    parts: list[_Part] = []
    condition = ""
    for clause in _clauses(text):
        label, clause = _without_label(clause)
        if parts and _goes_on_asking(parts[0].text, clause):
            clause = f"ask before {clause}"
        is_frame = bool(re.match(words.FRAME, clause)) and not _asks(clause)
        if is_frame and parts and re.match(r"(?:but |only )*(?:unless|except|if|when|until|other)", clause):
            is_its_condition = not _says_just_ask(clause) and not _is_order(clause, text)
            parts[-1].condition = clause if is_its_condition else parts[-1].condition
        if is_frame or names_a_situation(label):
            condition = clause if is_frame else label
        if parts and _is_exception(clause):
            parts[-1].at_times = True
        may_describe = bool(parts) and parts[0].text.count(" ") > 2 and not sets_a_boundary(parts[0].text)
        if parts and not label:  # "write short commit messages, no emoji" says what its end is about
            label = parts[0].text if may_describe else parts[-1].label
        parts.append(_Part(clause, label, condition, may_describe=may_describe))
    return parts


def _goes_on_asking(first: str, clause: str) -> bool:
    """As in "ask first: sending mail; deleting files". In "…; reading is fine", it does not."""
    is_item = re.match(r"anything |\w+ing\b", clause) and (verb_of(clause) or clause.startswith("anything"))
    has_predicate = has_words(
        rf"is|are|needs?|can|may|stays?|{words.NEGATIVE}|fine|ok|okay|free\w*|yes", clause
    )
    return bool(is_item and not has_predicate and re.match(r"ask (?:first|before)", first))


def _clauses(text: str) -> Iterator[str]:
    """Nothing in brackets ends a clause, and nor does the comma of "for payments, ask first"."""
    masked = re.sub(r"\([^()]*\)", lambda found: "_" * len(found[0]), text)
    start = 0
    for cut in re.finditer(words.CLAUSE_BREAK, masked):
        if cut[0] == ", " and _asks(text[start:].partition(";")[0]) and _says_just_ask(text[cut.end() :]):
            continue
        if text[start : cut.start()].strip():
            yield text[start : cut.start()].strip()
        start = cut.end()
    yield text[start:].strip()


def _without_label(clause: str) -> tuple[str, str]:
    """The "files" of "files: never …". A label that is itself a stance, as "never: …", joins the clause."""
    found = re.fullmatch(r"([\w '/&()-]{1,40}): (.+)", clause)
    if not found:
        return "", clause
    label, rest = found.groups()
    whole, own = read_stance(clause), read_stance(rest)
    if own and own.is_plain and (stance := stance_of_lead(label)):
        return "", under_lead(rest, stance)
    needs_label = not own or own.is_plain or _says_just_ask(rest)  # "payments: ask first"
    if whole and not whole.is_plain and (whole.opener or needs_label):
        return "", clause
    return label, rest


def _read_part(part: _Part, around: Vicinity, softened: bool) -> Coverage:
    stance = read_stance(part.text)
    reading = Coverage()
    condition = part.condition or (stance.condition if stance else "")
    if stance:
        around = replace(around, is_conditional=bool(condition) or part.at_times)
        is_softened = softened and stance.mode == "never"
        reading = read_clause(replace(stance, mode="ask", is_soft=True) if is_softened else stance, around)
        if stance.opener == "no" and stance.body.endswith("read-only"):  # "no lock file: read-only"
            reading = Coverage()
        if part.may_describe and stance.opener == "no" and stance.mode == "never":
            reading.rules = [rule for rule in reading.rules if not kind_of(rule).binds_tools]
    if condition:
        reading.rules = list(filter(None, (kind_of(rule).on_condition(rule) for rule in reading.rules)))
        reading.uncovered += [condition] if any(rule.mode == "ask" for rule in reading.rules) else []
    if part.at_times:
        reading.rules = list(filter(None, (kind_of(rule).at_times(rule) for rule in reading.rules)))
    if reading.rules:
        return reading
    return Coverage([], [part.text] if _limits_more(part.text) or _is_exception(part.text) else [])


def _read_gates(sentence: str, around: Vicinity, uncovered: list[str]) -> Coverage:
    """A second try at a sentence that gave no rule: whatever in it waits for consent is asked about."""
    reading = Coverage([], [text for text in uncovered if not gated_deeds(text)])
    for deeds in gated_deeds(sentence):
        reading.add(_read_part(_Part(f"ask before {deeds}"), around, softened=False))
    return reading


def _limits_more(clause: str) -> bool:
    """Beside a rule, a motto, "just ask" or "never leak it" adds nothing that the rule could lack."""
    if (
        _says_just_ask(clause)
        or is_emphasis(clause)
        or re.fullmatch(r"(?:never|don't) \w+ (?:it|them)", clause)
    ):
        return False
    return sets_a_boundary(clause) and bool(has_words(rf"{words.NEGATIVE}|only|before|must|\d+", clause))


def _is_exception(clause: str) -> bool:
    """As in "…, but apt is fine". What "but you may read X" opens is understood, and is no such thing."""
    return clause.startswith("but ") and bool(has_words(r"(?:is|are) (?:fine|ok|okay|allowed)", clause))


def _asks(text: str) -> bool:
    stance = read_stance(text)
    return bool(stance and stance.mode == "ask" and not stance.is_plain and not stance.opener)


def _is_order(clause: str, sentence: str) -> bool:
    """ "…; if it fails, tell me" starts another order. "…; unless it is apt" is an exception to the last."""
    return bool(re.match("if|when", clause)) and "," in sentence[sentence.find(clause) :]


def _softens(clause: str) -> bool:
    has_its_own_deed = _asks(clause) and not has_words("it|them|drafts?|propose|instead", clause)
    return _says_just_ask(clause) or (leaves_it_to_consent(clause) and not has_its_own_deed)


def _says_just_ask(text: str) -> bool:
    return bool(re.fullmatch(words.JUST_ASK, text.strip(" ,")))


def _grants(text: str, names: Names) -> list[Rule]:
    """What "you may also write to X" opens, as the `allow` of a rule."""
    found = re.fullmatch(words.GRANT, text.strip(" ,"))
    stance = read_stance(f"only {found[1]}") if found else None
    if not stance or not stance.confines:
        return []
    return [rule for rule in read_clause(stance, Vicinity(names)).rules if kind_of(rule).takes_grants]


def _widened(rule: Rule, granted: list[Rule]) -> Rule:
    def is_exception(name: str) -> bool:
        inside = any(name.startswith(f"{limited}/") or name.endswith(f".{limited}") for limited in rule.match)
        return name not in rule.allow and (inside or not rule.match)

    opened = (name for grant in granted if grant.kind == rule.kind for name in grant.allow)
    return replace(rule, allow=(*rule.allow, *filter(is_exception, opened)))


def _merged(rules: list[Rule]) -> tuple[Rule, ...]:
    """One rule for each kind, mode and exception. "Only write in X; ask before writing elsewhere" asks."""
    asked = {term for rule in rules if rule.mode == "ask" for term in _terms(rule)}
    groups: dict[Rule, list[tuple[str, ...]]] = {}
    for rule in rules:
        if rule.mode == "ask" or not _terms(rule) <= asked:
            groups.setdefault(replace(rule, match=()), []).append(rule.match)
    merged = []
    for rule, matches in groups.items():
        names = dict.fromkeys(chain.from_iterable(matches)) if all(matches) else {}
        merged.append(replace(rule, match=kind_of(rule).without_overlap(tuple(names))))
    return tuple(sorted(merged, key=lambda rule: KINDS.index(kind_of(rule))))


def _terms(rule: Rule) -> set[tuple[str, str, tuple[str, ...]]]:
    return {(rule.kind, name, rule.allow) for name in rule.match or ("",)}
