"""What a sentence's line, list and lead-in say about where it belongs."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from keryx.doctor.features import has_literal, words
from keryx.doctor.model import ELSEWHERE
from keryx.doctor.signs import (
    GOES_ON,
    PROCEDURE,
    is_duty,
    is_empty_praise,
    is_jotting,
    is_limit,
    is_maxim,
    is_outlook,
    is_portrait,
    is_proviso,
    is_role,
    is_trait,
    restricts,
)
from keryx.text.markdown.sentences import Sentence


def anchored(sentences: Sequence[Sentence], boundaries: Collection[Sentence]) -> set[Sentence]:
    """Sentences that stay because they spell out a boundary or the character."""
    found = _beside_boundaries(sentences, boundaries) | _in_character(sentences)
    return {sentence for sentence in found if not is_jotting(sentence)}


def _beside_boundaries(sentences: Sequence[Sentence], boundaries: Collection[Sentence]) -> set[Sentence]:
    """A boundary's reason, exception or alternative: on its line, in its bullet, or going on from it."""
    bounds = [s for s in sentences if is_limit(s) or is_proviso(s) or (s in boundaries and restricts(s))]
    lines = {line for sentence in bounds for line in _lines(sentence)}
    items = {s.block for s in bounds if s.block.kind == "item"}
    found = {s for s in sentences if lines.intersection(_lines(s)) or s.block in items}
    for before, sentence in pairwise(sentences):
        is_next = sentence.block.kind == "prose" and sentence.line <= _lines(before).stop
        if before in found and is_next and re.match(GOES_ON, sentence.plain):
            found.add(sentence)
    return found


def _in_character(sentences: Sequence[Sentence]) -> set[Sentence]:
    """Plain words that go on with a role or a trait, or list the agent's duties or beliefs."""
    portraits = {s.block for s in sentences if is_trait(s) or is_portrait(s)}
    roles = {s.block for s in sentences if is_role(s)}
    lead_ins = {s.block for s in sentences if s.plain.endswith(":") and (is_role(s) or is_portrait(s))}
    found = set()
    for sentence in (s for s in sentences if not has_literal(words(s.text))):
        goes_on_with_role = sentence.block in roles and re.match(r"(?:You|I)\b", sentence.plain)
        is_listed = is_duty(sentence) or is_outlook(sentence) or lead_ins.intersection(sentence.frames)
        if sentence.block in portraits or goes_on_with_role or is_listed:
            found.add(sentence)
    return found


def _lines(sentence: Sentence) -> range:
    return range(sentence.line, sentence.line + sentence.text.count("\n") + 1)


def without_topic_sentences(sentences: Sequence[Sentence], labels: list[str]) -> list[str]:
    """ "Be direct." is no filler when the rest of its bullet or paragraph says what that means."""
    pairs = list(zip(sentences, labels, strict=True))
    specific = {sentence.block for sentence, label in pairs if label == "soul"}
    specific |= {
        frame for s, label in pairs if label == "soul" for frame in s.frames if frame.kind != "heading"
    }

    def is_topic(sentence: Sentence) -> bool:
        opens = sentence.start == sentence.block.start
        return sentence.block in specific and (
            opens or sentence.block.kind != "prose" or not is_empty_praise(sentence)
        )

    return ["soul" if label == "filler" and is_topic(sentence) else label for sentence, label in pairs]


def whole_procedures(
    sentences: Sequence[Sentence], labels: list[str], anchors: Collection[Sentence]
) -> list[str]:
    """The steps of a numbered list go together, with what is nested in them. Numbered rules do not."""
    lists = defaultdict(list)
    for index, sentence in enumerate(sentences):
        if sentence.block.kind == "step" and not is_maxim(sentence):
            lists[sentence.context, sentence.frames].append(index)
    procedures = set()
    for (context, _), steps in lists.items():
        found = Counter(labels[index] for index in steps)
        mostly = found["skill"] and 2 * sum(found[label] for label in ELSEWHERE) >= len(steps)
        if len(steps) > 2 and (mostly or re.search(PROCEDURE, context.lower())):
            procedures |= {sentences[index].block for index in steps}
    for index, sentence in enumerate(sentences):
        if not procedures.isdisjoint([sentence.block, *sentence.frames]):
            labels[index] = "soul" if sentence in anchors else "skill"
    return labels


def with_lead_ins(
    sentences: Sequence[Sentence], labels: list[str], anchors: Collection[Sentence]
) -> list[str]:
    """A line that ends in a colon goes where its list goes."""
    under: dict[int, list[str]] = defaultdict(list)
    for at in reversed(range(len(sentences))):
        sentence = sentences[at]
        if sentence.plain.endswith(":") and (found := under[sentence.end]):
            commonest = Counter(found).most_common(1)[0][0]
            labels[at] = commonest if commonest in ELSEWHERE and sentence not in anchors else "soul"
        for frame in sentence.frames:
            under[frame.end].append(labels[at])
    return labels
