"""Why `--fix` should not take a passage away, or not without asking."""

import re
from collections.abc import Sequence

from keryx.doctor.features import has_literal, words
from keryx.doctor.findings import ExaminedFile
from keryx.doctor.passages import Passage
from keryx.doctor.signs import (
    FORBIDS,
    SELF,
    STORY,
    gives_words,
    is_about_the_reader,
    is_jotting,
    is_limit,
    is_role,
    is_tool_tip,
    is_trait,
    names_its_occasion,
)
from keryx.limits.limits import Limit
from keryx.text.markdown.sentences import QUOTED, Sentence

# All are matched against lower-case text.
_PRECEDENCE = (
    r"\b(?:preceden\w+|prioriti[esz]+|priority (?:over|order)|(?:takes?|of|by) priority"
    r"|overrid\w+|overrul\w+|outranks?|supersed\w+|wins|trumps?|conflicts?"
    r"|hierarchy|authority|source of truth)\b|\w > \w+ > \w"
)
_PROTECTS = (
    r"\b(?:privacy|safety|security|defen[cs]e|risks?|limits?|guard\w*|emergenc\w+|critical|mandatory)\b"
)
_SETS_CONDUCT = r"\b(?:behaviou?r(?:al)?|linguistic|language|conduct)(?: \w+){0,3} (?:rules|polic(?:y|ies))\b"
_STANDING = (
    r"\b(?:every|each|any|new|all|first) (?:single )?"
    r"(?:session|conversation|turn|message|reply|response|request|call|interaction)s?\b"
    r"|\b(?:start.?up|boot|wak(?:e|ing)|(?:session|conversation) start|start of|at all times|greet\w*"
    r"|whenever(?! possible| (?:the )?\w+ (?:asks|wants|says))|proactive\w*|after every)\b"
    r"|\b(?:after|before|end of) (?:a|the) (?:session|conversation|task)\b"
    r"|\bwhen (?:reporting|replying|responding|answering|talking|speaking|summari[sz]ing)\b"
    r"|\b(?:when|if) (?:a message|(?:you|i) (?:find|notice|learn|discover|receive a message))\b"
    r"|\b(?:when|if) (?:you're |you are |i'm |i am )?(?:not sure|unsure|uncertain|in doubt|wrong|stuck)\b"
    r"|\b(?:when|if) (?:an? (?:operation|action|approach|attempt|step|tool|command|task)|(?:some|any)thing)"
    r" (?:fails|breaks|goes wrong)\b"
    r"|\b(?:receive|acknowledge)\W+(?:\w+ ){0,2}(?:request|task|message)s?\b|\boperating (?:rhythm|loop)\b"
    r"|\b(?:request|task|message) (?:arrives|comes in)\b|\b(?:every|each|any) (?:[\w/-]+ )?task\b"
    r"|\balways check\b"
    r"|\b(?:memory|user|soul|agents)\.md\b|\bmemory_\w+|\bmemories\b|\bafter (?:\w+ )?changes\b"
)
_FOR_ONE_TASK = r"\W*(?:when|if|to|for|after|before)\b"
_NO_SUBJECT = (
    r"(?:\W*\b(?:the|this|these|my|your|you|i|how|to|and|of|use|follow|exactly|core|key|default|standard"
    r"|general|important|operating|operational|execution|task|work|working|workflow|process|method|methodology"
    r"|approach|procedure|protocol|steps|loop|rules|guidelines|instructions|response|reply|format|shape"
    r"|structure|reporting|back)\b)+\W*"
)
_DOCUMENT = r"\b(?:template|schema|brief|digest|report)s?\b"
_DESCRIBES_THE_AGENT = (
    r"^\W*[\w-]+ is (?:an?|the|my) [^.]{0,60}\b(?:assistant|agent|companion|\w*bot)\b"
    r"|^\W*(?:you|i) (?:know (?:about|how to)|have (?:\w+ )?knowledge|are an expert|am an expert"
    r"|speciali[sz]e in)\b"
    r"|\b(?:wants|expects|prefers)\b[^.]{0,30}\b(?:critique|criticism|candou?r|honesty|praise|push.?back)\b"
)
_POINTS_AWAY = (
    r"\b(?:above|below|aforementioned|this (?:file|document|soul)|(?:every|any)thing else"
    r"|(?:place|put|copy) this)\b|^if (?:one|it|they|these) (?:is|are)\b"
)


def holds_a_boundary(passage: Passage, limits: Sequence[Limit]) -> bool:
    """`limits` were read from the passage's page. One in a heading stands over all that is below it."""
    spans = [(passage[0].block.start, passage[-1].block.end)]
    if passage[0].block.kind == "prose":
        spans = [(passage[0].start, passage[-1].end)]
    spans += {(frame.start, frame.end) for sentence in passage for frame in sentence.frames}
    for limit in limits:
        if any(start <= limit.start < end or limit.rests_on(start, end) for start, end in spans):
            return True
    return any(map(is_limit, passage))


def doubt_about(page: ExaminedFile, passage: Passage, belongs: str) -> str:
    """Empty if there is none."""
    said = " ".join(QUOTED.sub("", s.plain) for s in passage if s.block.kind != "code").lower()
    above = " ".join({title for sentence in passage for title in _titles(page, sentence)}).lower()
    is_character = any(is_role(s) or is_trait(s) or gives_words(s) or is_about_the_reader(s) for s in passage)
    is_character |= any(re.search(_DESCRIBES_THE_AGENT, s.plain.lower()) for s in passage)
    is_character |= belongs != "memory" and passage[0].plain.startswith("Your ")
    if belongs == "soul":
        return ""
    if re.search(FORBIDS, f"{above} {said}") or re.search(_PROTECTS, above) or re.search(_SETS_CONDUCT, said):
        return "it may set a boundary"
    if re.search(_PRECEDENCE, f"{above} {said}") or "priority" in above:
        return "it may say what comes first"
    if re.search(_POINTS_AWAY, said):
        return "it points to the text around it"
    if belongs == "filler":
        return ""
    if is_character or _stands_under_character(page, passage, belongs):
        return "it may be part of the agent's character or role"
    if belongs in ("skill", "project") and not _is_concrete(passage):
        return "it names no tool, file or step"
    if belongs == "skill" and (re.search(_STANDING, f"{above} {said}") or _is_for_any_task(page, passage)):
        return "it is meant for every conversation, and a skill is read only when it is needed"
    return ""


def _stands_under_character(page: ExaminedFile, passage: Passage, belongs: str) -> bool:
    titles = [title.lower() for title in _titles(page, passage[0])]
    if re.search(STORY, " ".join(titles)):
        return True
    # A plain note, a recipe or a list of tools may have been put down under any heading.
    is_recipe = belongs == "skill" and (_has_an_occasion(passage) or _is_template(passage))
    if belongs == "user" or is_recipe or all(map(is_jotting, passage)) or _lists_tools(passage):
        return False
    inner = [title.lower() for sentence in passage for title in sentence.titles[len(passage[0].titles) :]]
    label = re.findall(r"^[\w ]{1,20}:", passage[0].plain.lower())
    return bool(re.search(SELF, " ".join([*titles, *inner, *label])))


def _has_an_occasion(passage: Passage) -> bool:
    """It opens with one, or is steps or commands under a heading that is one."""
    first = passage[0]
    has_commands = first.block.kind == "item" and any(has_literal(words(s.text)) for s in passage)
    if first.block.kind == "step" or has_commands:
        return bool(re.match(r"(?i)\W*(?:when|if|before|after)\b", first.context))
    return first.plain.endswith(":") and names_its_occasion(first)


def _is_template(passage: Passage) -> bool:
    """The layout of one kind of document, and not of every reply."""
    opening = passage[0].plain if passage[0].block.kind == "prose" else ""
    is_named = re.search(_DOCUMENT, f"{passage[0].context} {opening}".lower())
    return bool(is_named) and any(sentence.block.kind == "code" for sentence in passage[:2])


def _is_for_any_task(page: ExaminedFile, passage: Passage) -> bool:
    """Under a bare "Workflow" or "Output", nothing would tell the agent when to read the skill."""
    first = passage[0]
    is_for_one = first.block.kind == "prose" and re.match(_FOR_ONE_TASK, first.plain.lower())
    if is_for_one or is_tool_tip(first) or _is_template(passage):
        return False
    titles = _titles(page, first)
    if re.search(r"(?i)\boutput\b", first.context):
        return True
    return bool(titles) and all(re.fullmatch(_NO_SUBJECT, title.lower()) for title in titles)


def _lists_tools(passage: Passage) -> bool:
    """Each of its bullets or rows opens with a name in code."""
    listed = [s for s in passage if s.block.kind in ("item", "row") and s.start == s.block.start]
    return len(listed) > 2 and all(re.match(r"[|* ]*`", sentence.text) for sentence in listed)


def _is_concrete(passage: Passage) -> bool:
    """Plain words are as often a habit as a procedure, unless they say what occasion they are for."""
    return _has_an_occasion(passage) or any(
        s.block.kind in ("step", "code", "row") or has_literal(words(s.text)) or is_jotting(s)
        for s in passage
    )


def _titles(page: ExaminedFile, sentence: Sentence) -> tuple[str, ...]:
    """A title over the whole page, such as "Who you are", says nothing about one of its sections."""
    first, last = page.sentences[0].titles, page.sentences[-1].titles
    is_page_title = first[:1] == last[:1] and len(sentence.titles) > 1
    return sentence.titles[1:] if is_page_title else sentence.titles
