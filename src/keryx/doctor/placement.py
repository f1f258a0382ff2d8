"""Where each sentence of a soul belongs: the model's view of it in its company, under a few rules."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean

from msgspec import Struct

from keryx.doctor.cues import cues_of, view_of
from keryx.doctor.english import foreign
from keryx.doctor.features import gives_an_order, has_literal, is_address, platitude_share, words
from keryx.doctor.model import ELSEWHERE, Odds, PlacementModel, trained
from keryx.doctor.neighbours import anchored, whole_procedures, with_lead_ins, without_topic_sentences
from keryx.doctor.signs import (
    PROHIBITION,
    gives_words,
    is_about_the_reader,
    is_empty_praise,
    is_jotting,
    is_limit,
    is_project_law,
    is_role,
    is_speech,
    names_a_thing,
    names_its_occasion,
)
from keryx.doctor.subjects import Subjects
from keryx.text.markdown.sentences import Sentence

# Log odds of belonging elsewhere, chosen on souls that the model had not seen.
_REPORTED = -0.45
_BENEFIT = 0.3  # of the doubt, for a sentence that sounds like identity
_FIRM = 1.0

# Probabilities, by a sentence's own words.
_SOUNDS_LIKE_IDENTITY = 0.7  # of `soul`: above this, its company cannot make it firm
_SOUNDS_ASTRAY = 0.4  # of `soul`: below this, a bullet or paragraph is judged without its company
_SURE_FILLER = 0.7
_NAMES = {"<host>", "<path>", "<file>", "<symbol>"}  # the same in any language
_ON_ITSELF = r"(?i)\b(?:this file|these files|wake up (?:fresh|as))\b"
_IN_CHARACTER = (
    r"(?i)\b(?:back ?story|origins?|lore|examples?|samples?|catch ?phrases?|phrases|sounds? like)\b"
)
_INVENTORY = (
    r"(?i)\b(?:tools|skills|stack|integrations|environment|variables|servers|current state|access to)"
    r"(?: available| required| \(.*\))?\W*$"
)
_PROGRAM = r"\s*(?:```|~~~)\s*(?:\w*sh|shell|console|python|py|js|javascript|ts|typescript|sql|json|ya?ml)\b"


class Verdict(Struct, frozen=True):
    """Where one sentence belongs."""

    label: str  # soul, filler, user, memory, project or skill
    is_firm: bool = False  # there is more to go on than the drift of its words


def place(sentences: Sequence[Sentence]) -> list[str]:
    return [verdict.label for verdict in verdicts(sentences)]


def verdicts(
    sentences: Sequence[Sentence], boundaries: Collection[Sentence] = (), model: PlacementModel | None = None
) -> list[Verdict]:
    model, subjects = model or trained(), Subjects(sentences)
    views = [view_of(sentence, model) for sentence in sentences]
    scores = [model.by_cues(cues) for cues in cues_of(sentences, views, subjects, boundaries, model)]
    labels = _labels(sentences, views, _in_company(sentences, views, scores), subjects, boundaries)
    unread = foreign(sentences)
    found = []
    for sentence, label, view, score in zip(sentences, labels, views, scores, strict=True):
        if sentence in unread and (sentence in boundaries or _NAMES.isdisjoint(words(sentence.text))):
            found.append(Verdict("soul"))
        else:
            is_likely = score > _FIRM and view["soul"] < _SOUNDS_LIKE_IDENTITY
            found.append(Verdict(label, _is_firm(sentence, label, is_likely, subjects)))
    return found


def _labels(
    sentences: Sequence[Sentence],
    views: Sequence[Odds],
    scores: Sequence[float],
    subjects: Subjects,
    boundaries: Collection[Sentence],
) -> list[str]:
    anchors = anchored(sentences, boundaries)
    others = _other_places(sentences, views, subjects)
    labels = []
    for sentence, view, score, other in zip(sentences, views, scores, others, strict=True):
        is_boundary = sentence in boundaries
        if settled := _by_wording(sentence, view, subjects, is_boundary):
            labels.append(settled)
        elif (score > _REPORTED and sentence not in anchors) or (is_jotting(sentence) and not is_boundary):
            labels.append(other)
        else:
            labels.append("filler" if not is_boundary and _is_filler(sentence, view) else "soul")
    labels = without_topic_sentences(sentences, labels)
    labels = whole_procedures(sentences, labels, anchors)
    return with_lead_ins(sentences, labels, anchors)


def _in_company(sentences: Sequence[Sentence], views: Sequence[Odds], scores: Sequence[float]) -> list[float]:
    """People file like with like, so a list and a section that belong speak for their odd sentence."""
    lists, sections = defaultdict(list), defaultdict(list)
    for sentence, score in zip(sentences, scores, strict=True):
        lists[sentence.frames].append(score)
        sections[sentence.titles].append(score)
    found = []
    for sentence, view, score in zip(sentences, views, scores, strict=True):
        company = (fmean(lists[sentence.frames]) + fmean(sections[sentence.titles])) / 2
        is_stray = view["soul"] < _SOUNDS_ASTRAY and _fills_its_block(sentence)
        lowered = score if is_stray else min(score, (score + company) / 2)
        found.append(lowered - _BENEFIT * (view["soul"] > _SOUNDS_LIKE_IDENTITY))
    return found


def _by_wording(sentence: Sentence, view: Odds, subjects: Subjects, is_boundary: bool) -> str:
    """Its place, if its wording settles that."""
    tokens = words(sentence.text)
    is_own_habit = subjects.agent_says_i and re.match(r"I\b", sentence.plain)
    if is_project_law(sentence):
        return "project"
    if _stays(sentence, view) or (is_own_habit and not has_literal(tokens)):
        return "soul"
    if is_boundary:
        return ""
    if subjects.surely_about_user(sentence):
        return "user"
    return "filler" if platitude_share(tokens) == 1 and _is_filler(sentence, view) else ""


def _is_firm(sentence: Sentence, label: str, is_likely: bool, subjects: Subjects) -> bool:
    if label == "filler":
        return is_empty_praise(sentence)
    if label == "user":
        if subjects.surely_about_user(sentence):  # in a paragraph, it may be one step of an argument
            return is_likely or _fills_its_block(sentence) or names_a_thing(sentence)
        return subjects.user_says_i(sentence) and is_likely
    return is_likely or is_jotting(sentence)


def _fills_its_block(sentence: Sentence) -> bool:
    return (sentence.start, sentence.end) == (sentence.block.start, sentence.block.end)


def _other_places(sentences: Sequence[Sentence], views: Sequence[Odds], subjects: Subjects) -> list[str]:
    """Where each would go if it left: by its own words, and those of its section."""
    sections = defaultdict(list)
    for sentence, view in zip(sentences, views, strict=True):
        sections[sentence.titles].append(view)
    shared = {
        titles: {label: fmean(view[label] for view in group) for label in ELSEWHERE}
        for titles, group in sections.items()
    }
    places = []
    for sentence, view in zip(sentences, views, strict=True):
        votes = {label: view[label] + shared[sentence.titles][label] for label in ELSEWHERE}
        votes["user"] += subjects.about_user(sentence)
        if _is_entry(sentence):
            votes["memory"] += votes.pop("skill") + votes["project"]
        places.append(max(votes, key=votes.__getitem__))
    return places


def _is_entry(sentence: Sentence) -> bool:
    """A name and what it is, as in a directory: there is nothing in it to do."""
    is_listed = sentence.block.kind in ("item", "step", "row")
    if is_listed and any(re.search(_INVENTORY, above) for above in (sentence.context, *sentence.titles[-1:])):
        is_order = gives_an_order(sentence.text.split()[0]) or names_its_occasion(sentence)
        return not (is_order or is_jotting(sentence))
    is_named = sentence.block.kind == "item" and re.match(
        r"[A-Z][\w -]{2,30}: [A-Z][\w ,-]+$", sentence.plain
    )
    is_place = sentence.block.kind in ("item", "row") and is_address(words(sentence.text)[:4])
    return bool(is_named or is_place) and not gives_an_order(sentence.text)


def _stays(sentence: Sentence, view: Odds) -> bool:
    if is_limit(sentence) or is_about_the_reader(sentence):
        return True
    if has_literal(words(sentence.text)) or re.match(_PROGRAM, sentence.text):
        return is_role(sentence)
    if re.search(_ON_ITSELF, sentence.plain):
        return True
    if re.search(r"(?i)\b(?:when|if):$", sentence.context):  # half of a rule: "Push back when:"
        return True
    if gives_words(sentence) and not is_jotting(sentence):
        return True
    if is_role(sentence):
        return not _is_filler(sentence, view)
    return is_speech(sentence) or bool(re.search(_IN_CHARACTER, sentence.context))


def _is_filler(sentence: Sentence, view: Odds) -> bool:
    if (
        sentence.block.kind == "code"
        or sentence.plain.endswith(":")
        or re.search(PROHIBITION, sentence.context.lower())
    ):
        return False
    tokens = words(sentence.text)
    if {"<quote>", "<number>"} & set(tokens) or re.search(
        r"(?:[Aa]re|am|I'm|[Nn]ame(?: is|:)) [A-Z]", sentence.plain
    ):
        return False
    if sentence.start > sentence.block.start and {"it", "this", "that", "them"} & {*tokens[:2], *tokens[-1:]}:
        return False  # it continues the sentence before
    share = platitude_share(tokens)
    return share == 1 or (share > 0.5 and view["filler"] > _SURE_FILLER)
