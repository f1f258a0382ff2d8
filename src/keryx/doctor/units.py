"""From findings about sentences to what `--fix` may act on: whole passages, and whether it is sure."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise

from msgspec.structs import replace

from keryx.doctor.doubts import doubt_about, holds_a_boundary
from keryx.doctor.english import foreign, is_surely_english
from keryx.doctor.excerpts import heading_text
from keryx.doctor.features import gives_an_order, is_address, states_a_fact, words
from keryx.doctor.findings import ExaminedFile, Finding, Unit, out_of_place
from keryx.doctor.passages import Passage, entries, is_afterword, is_label, passages
from keryx.doctor.signs import is_jotting, is_tool_tip, names_its_occasion
from keryx.limits.limits import Limit
from keryx.text.language import has_detector
from keryx.text.markdown.sentences import Sentence

NO_DETECTOR = "its language cannot be told until you run `pip install pycld2`"
_TIED = "it goes with lines that stay"

# Shares of a passage's words.
_FLAGGED = 0.7  # in sentences that were found out of place
_FIRM = 0.3  # in those with firm evidence
_WEAK = 0.3  # of a section's, at most, in passages with no firm evidence

# A heading that says little without the one above it.
_DETAIL = r"(?i)\W*(?:usage|how (?:it works|to use)|details|steps|options|parameters|output|setup)\b"


def in_units(
    page: ExaminedFile, findings: Sequence[Finding], limits: Sequence[Limit], is_memory: bool = False
) -> list[Finding]:
    """The page's findings, each with its unit. Every sentence of a sure unit gets a finding."""
    flagged = {f.sentence: f for f in findings if f.sentence and f.destination}
    others = [finding for finding in findings if not finding.destination]
    if not flagged:
        return others
    judge = _Judge(page, flagged, limits)
    for unit in judge.units(entries(page)) if is_memory else judge.units_of_soul():
        for sentence in unit.sentences:
            finding = flagged.get(sentence)
            if not unit.doubt and not (finding and finding.destination == unit.belongs):
                finding = out_of_place(page, sentence, unit.belongs)
            if finding:
                others.append(replace(finding, unit=unit))
    return others


class _Judge:
    def __init__(self, page: ExaminedFile, flagged: dict[Sentence, Finding], limits: Sequence[Limit]) -> None:
        self.page = page
        self.flagged = flagged
        self.limits = limits
        self.read_by_model = {s for s, finding in flagged.items() if finding.judged_by == "model"}
        self.foreign = foreign(page.sentences)

    def units_of_soul(self) -> Iterator[Unit]:
        return self._under(passages(self.page, self._stands_alone), 0)

    def _under(self, parts: Sequence[Passage], depth: int) -> Iterator[Unit]:
        """A section goes whole if it can. Failing that, its subsections do, or what needs no neighbour."""
        everything = tuple(chain.from_iterable(parts))
        for heading, group in groupby(parts, lambda part: self.page.sections_over(part)[depth : depth + 1]):
            section = list(group)
            if not heading:
                yield from self._own_text(section, everything)
            elif unit := self._as_one(section):
                needs_parent = depth and re.match(_DETAIL, heading_text(self.page, heading[0]))
                yield _alone(unit, everything) if needs_parent else unit
            else:
                yield from self._under(section, depth + 1)

    def _own_text(self, parts: Sequence[Passage], section: Passage) -> Iterator[Unit]:
        """What stands right under a heading that stays."""
        *rest, last = parts
        is_all = sum(map(len, parts)) == len(section)
        if rest and is_all and is_afterword(rest[-1][-1], last[0]) and (whole := self._as_one(rest)):
            yield whole
            parts = [last]
        units = list(self.units(parts))
        stuck = [u for u in units if u.belongs == "skill" and not _stands_apart(u, section)]
        know_how = {s for unit in stuck if self._is_touched(unit.sentences) for s in unit.sentences}
        beside = {s for pair in pairwise(section) if know_how.intersection(pair) for s in pair}
        for unit in units:
            is_tied = unit.belongs in ("skill", "memory") and not all(map(is_jotting, unit.sentences))
            if is_tied and beside.intersection(unit.sentences):
                unit.doubt = unit.doubt or _TIED  # it is probably a part of the know-how next to it
            yield _alone(unit, section)

    def _as_one(self, parts: Sequence[Passage]) -> Unit | None:
        """All of them as one unit, if that is sure."""
        whole = tuple(chain.from_iterable(parts))
        weak = [sentence for part in parts if not self._is_touched(part) for sentence in part]
        is_carried = all(s in self.flagged for s in weak) and _words(weak) <= _WEAK * _words(whole)
        if not (self._is_of_one_kind(whole) and is_carried):
            return None
        unit = self._unit(whole)
        return None if unit.doubt else unit

    def units(self, parts: Sequence[Passage]) -> Iterator[Unit]:
        for passage in parts:
            found = [self.flagged[sentence] for sentence in passage if sentence in self.flagged]
            if any(finding.rule == "misplaced" for finding in found) or len(found) == len(passage):
                yield self._unit(passage)
            else:
                for finding in found:
                    assert finding.sentence
                    unit = self._unit((finding.sentence,))
                    unit.doubt = unit.doubt or "it is part of a longer passage"
                    yield unit

    def _stands_alone(self, sentence: Sentence) -> bool:
        finding = self.flagged.get(sentence)
        if not finding or not finding.is_firm:
            return False
        return finding.destination in ("user", "filler") or is_jotting(sentence)

    def _is_touched(self, passage: Passage) -> bool:
        """It has firm evidence, or is a bare name."""
        return any(self.flagged[s].is_firm for s in passage if s in self.flagged) or is_label(
            self.page, passage[-1].block
        )

    def _is_of_one_kind(self, section: Passage) -> bool:
        """Not if it holds filler, or mixes facts about the user with others."""
        places = self._places(section)
        return bool(places) and "filler" not in places and places["user"] in (0, places.total())

    def _places(self, passage: Passage) -> Counter[str]:
        """How many words are bound for each place."""
        places: Counter[str] = Counter()
        for sentence in passage:
            if finding := self.flagged.get(sentence):
                places[finding.destination or ""] += _words([sentence]) * (1 + finding.is_firm)
        return places

    def _unit(self, passage: Passage) -> Unit:
        places = self._places(passage)
        belongs = max(places, key=lambda place: (place != "filler", places[place]))
        opening = self.flagged.get(passage[0])
        if opening and opening.is_firm and opening.belongs == "user":
            belongs = "user"  # what follows goes on about them
        if holds_a_boundary(passage, self.limits):
            return Unit(self.page, passage, belongs, "it holds a boundary", may_move=False)
        if len(passage) == 1 and is_label(self.page, passage[0].block):
            return Unit(self.page, passage, belongs, "it introduces lines that stay", may_move=False)
        return Unit(self.page, passage, belongs, self._doubt(passage, belongs))

    def _doubt(self, passage: Passage, belongs: str) -> str:
        found = [self.flagged[sentence] for sentence in passage if sentence in self.flagged]
        if doubt := self._doubt_of_language(passage):
            return doubt
        firm = [finding.sentence for finding in found if finding.is_firm]
        if doubt := doubt_about(self.page, passage, belongs):
            return doubt
        total = _words(passage)
        if _words(sentence for sentence in passage if sentence in self.flagged) < _FLAGGED * total:
            return "part of it may belong here"
        needed = total if belongs in ("filler", "soul") else _FIRM * total
        if _words(sentence for sentence in passage if sentence in firm) < needed:
            return "its wording leaves room for doubt"
        if passage[0].block.kind == "step" and self._leaves_steps(passage):
            return "it is one item of a numbered list"
        return ""

    def _doubt_of_language(self, passage: Passage) -> str:
        if self.read_by_model.issuperset(passage):
            return ""
        if not has_detector():
            return NO_DETECTOR
        if self.foreign.intersection(passage) or not is_surely_english(passage, self.page.sentences):
            return "it may not be in English"
        return ""

    def _leaves_steps(self, passage: Passage) -> bool:
        section = (s for s in self.page.sentences if s.titles == passage[0].titles)
        return any(sentence.block.kind == "step" and sentence not in passage for sentence in section)


def _alone(unit: Unit, section: Passage) -> Unit:
    """Where the rest of its section stays, only what makes sense by itself may leave."""
    if not _stands_apart(unit, section):
        unit.doubt = unit.doubt or _TIED
    return unit


def _stands_apart(unit: Unit, section: Passage) -> bool:
    passage = unit.sentences
    if unit.belongs in ("user", "filler") or len(passage) == len(section) or all(map(is_jotting, passage)):
        return True
    if unit.belongs == "memory":
        return _is_note(passage)
    return _is_recipe(passage) or _is_lone_tip(unit, section)


def _is_note(passage: Passage) -> bool:
    """A whole list, or a line that says where something is and nothing that is to be done."""
    if len({s.block for s in passage if s.block.kind == "item"}) > 2:
        return True
    is_order = any(gives_an_order(sentence.text) for sentence in passage)
    is_stated = states_a_fact(passage[0].text) or re.match(r"[^.]{2,50}:(?: |$)", passage[0].plain)
    return bool(is_stated) and is_address(words(" ".join(s.text for s in passage))) and not is_order


def _is_recipe(passage: Passage) -> bool:
    """A paragraph or a lead-in that opens with its occasion, and goes on to steps or to an order."""
    has_steps = any(s.block.kind != "prose" or gives_an_order(s.text) for s in passage)
    return passage[0].block.kind == "prose" and names_its_occasion(passage[0]) and has_steps


def _is_lone_tip(unit: Unit, section: Passage) -> bool:
    """A tip on a tool that nothing else in its section names."""
    tools = re.findall(r"`([\w./-]+)", unit.text) + re.findall(r"\w+_\w+|[\w-]+(?= skill| tool)", unit.text)
    rest = " ".join(sentence.text for sentence in section if sentence not in unit.sentences)
    is_named_again = any(re.search(rf"(?<!\w){re.escape(tool)}(?!\w)", rest) for tool in tools)
    return is_tool_tip(unit.sentences[0]) and not is_named_again


def _words(sentences: Iterable[Sentence]) -> int:
    """A long block of code or a list of names does not outweigh all else."""
    return sum(min(len(sentence.text.split()), 20) for sentence in sentences)
