"""The smallest runs of sentences that make sense on their own: nothing is ever taken out of one."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise

from keryx.doctor.findings import ExaminedFile
from keryx.doctor.signs import CONDITION, GOES_ON, PROCEDURE, is_ban, is_maxim
from keryx.text.markdown.outline import Block
from keryx.text.markdown.sentences import Sentence, is_lead_in, plain

Passage = tuple[Sentence, ...]

_LABEL_WORDS = 4
_POINTS_BACK = r"(?i)\b(?:it|them|they|there|that one|those|these|this|he|she|him|her|his|their)\b"
_NUMBERED = r"(?i)\W*(?:(?:step|phase|stage) \w+|\d+[.)])"


def passages(page: ExaminedFile, stands_alone: Callable[[Sentence], bool]) -> list[Passage]:
    """In order, with every sentence in one. Only what `stands_alone` is parted from its paragraph."""
    sentences = page.sentences
    later_steps = _later_steps(sentences)
    routines = _routines(page)
    found = [[sentence] for sentence in sentences[:1]]
    for before, sentence in pairwise(sentences):
        if sentence.block == before.block:
            is_tied = not _may_part(before, sentence, stands_alone)
        else:
            # The rest of a broken sentence may look like a label: "of the repository:"
            is_rest = sentence.plain[:1].islower() and sentence.plain.endswith(":")
            is_tied = (sentence.titles == before.titles and _goes_on(page, before, sentence)) or (
                is_rest and page.sections_over([before]) == page.sections_over([sentence])
            )
        shared = {before.block, *before.frames}.intersection(sentence.frames)
        is_bound = any(_binds(page, frame) for frame in shared)
        is_bound |= not routines.isdisjoint(shared) and not is_afterword(before, sentence)
        if is_tied or is_bound or sentence in later_steps:
            found[-1].append(sentence)
        else:
            found.append([sentence])
    return [tuple(passage) for passage in found]


def entries(page: ExaminedFile) -> list[Passage]:
    """Those of a memory file, whose entries are its passages."""
    grouped = groupby(page.sentences, lambda sentence: page.text.count("\n§", 0, sentence.start))
    return [tuple(entry) for _, entry in grouped]


def is_label(page: ExaminedFile, block: Block) -> bool:
    """Whether it only names what follows, as "Servers:" does, and is no part of its meaning."""
    text = _text(page, block)
    is_short = is_lead_in(block, page.text) and block.kind == "prose" and len(text.split()) <= _LABEL_WORDS
    return is_short and not re.search(rf"{CONDITION}|{PROCEDURE}|\b(?:you|i|always|must|to)\b", text.lower())


def is_afterword(before: Sentence, sentence: Sentence) -> bool:
    """A ban in a paragraph after a list is no step of it, and holds wherever the list goes."""
    return before.block.kind != "prose" and sentence.block.kind == "prose" and is_ban(sentence)


def _text(page: ExaminedFile, block: Block) -> str:
    return plain(page.text[block.start : block.end]).lstrip("# ")


def _binds(page: ExaminedFile, frame: Block) -> bool:
    """An item holds what is nested in it, a lead-in its list, and a header its table."""
    return frame.kind != "heading" and not is_label(page, frame)


def _may_part(before: Sentence, sentence: Sentence, stands_alone: Callable[[Sentence], bool]) -> bool:
    if sentence.block.kind != "prose" or not (stands_alone(before) or stands_alone(sentence)):
        return False
    if before.text.startswith("**") or re.search(CONDITION, f"{before.plain} {sentence.plain}".lower()):
        return False
    return not (
        sentence.plain.startswith("(")
        or re.match(GOES_ON, sentence.plain)
        or re.search(_POINTS_BACK, sentence.plain)
    )


def _goes_on(page: ExaminedFile, before: Sentence, sentence: Sentence) -> bool:
    if sentence.block.kind == "code" or re.match(GOES_ON, sentence.plain):
        return True
    if before.block in sentence.frames:
        return False  # which is for the frame to decide
    is_unfinished = before.plain.endswith((":", ",", ";", "→")) or sentence.plain[:1].islower()
    if sentence.block.kind == "prose":
        return is_unfinished or is_lead_in(before.block, page.text) or before.block.kind == "code"
    is_first_item = before.block.kind == "prose" and sentence.block.kind == "step"
    return is_first_item and sentence.line == before.line + 1


def _later_steps(sentences: Sequence[Sentence]) -> set[Sentence]:
    """All that lies between a section's first numbered step and its last. Numbered rules are no steps."""
    found: set[Sentence] = set()
    for _, group in groupby(sentences, lambda sentence: sentence.titles):
        section = list(group)
        steps = [
            at
            for at, sentence in enumerate(section)
            if sentence.block.kind == "step" and not is_maxim(sentence)
        ]
        if steps:
            found.update(section[steps[0] + 1 : steps[-1] + 1])
    return found


def _introduced(sentences: Sequence[Sentence]) -> set[Block]:
    """The headings whose own text ends in a colon, and so leads into their subsections."""
    return {
        before.frames[-1]
        for before, sentence in pairwise(sentences)
        if before.plain.endswith(":")
        and before.frames
        and sentence.frames[:-1] == before.frames
        and sentence.frames[-1].kind == "heading"
    }


def _routines(page: ExaminedFile) -> set[Block]:
    """The headings that name a routine or a condition, or whose subsections are numbered or introduced."""
    sentences = page.sentences
    everywhere = set(sentences[0].frames).intersection(sentences[-1].frames) if sentences else set()
    found = _introduced(sentences) - everywhere
    named, titles = set(), set()
    for frames in {sentence.frames for sentence in sentences}:
        headings = [frame for frame in frames if frame.kind == "heading"]
        for outer, heading in zip([None, *headings], headings, strict=False):
            title = _text(page, heading).lower()
            if re.match(_NUMBERED, title) and outer and (outer not in everywhere or title[0].isalpha()):
                found.add(outer)
            if re.search(f"{CONDITION}|{PROCEDURE}", title):
                named.add(heading)
        if len(headings) > 1 and headings[0] in everywhere:
            titles.add(headings[0])  # over sections, "Pipeline Assistant" names the agent
    return found | (named - titles)
