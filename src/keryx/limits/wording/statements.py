"""A soul as list items and paragraphs, each with the words that lead into it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from keryx.limits.wording.leads import names_a_situation, only_insists, stance_of_lead
from keryx.text.markdown.fences import fence_lines
from keryx.text.markdown.outline import Block, Outline
from keryx.text.markdown.sections import MarkdownSection, holds_limits
from keryx.text.markdown.sentences import sentence_spans, unwrapped

_MORE_TITLES = (
    r"(?i)\b(?:safety|security|permissions?|don['’]?ts|do not|must not|ask (?:me )?(?:first|before)"
    r"|no[ -]gos?|(?:needs?|requires?) (?:my )?approval|avoid|anti-?patterns?|will not"
    r"|won['’]t|privacy|confidentiality|(?<!no )approvals?)\b|^\W*(?:house |the )?rules\W*$"
)
_EXAMPLES = r"(?i)\b(?:examples?|samples?|dialogues?)\b"
_NAME = r"`[^`]+`,?|[\w~*$-]*[./]\S*\w/?,?|localhost"
_RULE_TITLE = r"(?i)(?!.*\b(?:these|this|following)\b)\W*(?:never|do not|don't|ask before|only) \S+ \S"
_WHOLE_ORDER = (  # "Ask before running destructive commands:"
    r"(?i)(?!.*\b(?:these|this|those|following|below)\b).*\b(?:before|without asking)"
    r"(?: \w+){1,3} (?:commands|operations|actions)\W*$"
)
_LIST_TITLE = r"(?i)\b(?:domains|hosts|sites|folders|directories|paths|commands)\b"
_AGENT_NAME = (
    r"(?:You are|You're|I am|I'm|[Yy]our name is|My name is|Name:\**) \**([A-Z][a-z]{1,20}"
    r"|[A-Z]{3,20})\b(?!['’]s)"
)
_NAME_IN_TITLE = r"\s*# (?:(?i:soul(?:\.md)?)\W+)?(?!Who|The|User)([A-Z][a-z]{1,20})\b(?!['’]s)"
_TITLE_INDENT = -1  # a heading stands over items at any indent
_DEEPEST_CODE = 3  # fences inside fences


class Quote(Struct, frozen=True):
    """A sentence's words, and their place in the soul."""

    text: str
    line: int
    start: int
    end: int


class Statement(Struct):
    """Sentences that are read together, since one may soften or widen the next."""

    sentences: list[Quote]
    lead: str  # "Never:" above a list, or else the heading
    under_limits: bool
    indent: int = 0
    is_item: bool = False
    in_code: bool = False  # so it may be only an example
    titles: tuple[str, ...] = ()  # the headings over it, and the items that it is nested in
    agent: str = ""  # the agent's name, for a soul that is written in the third person
    is_led: bool = False  # the lead goes on into it, as it does not into a remark below the list

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


def statements(text: str, outer_titles: tuple[str, ...] = (), depth: int = 0) -> Iterator[Statement]:
    """`outer_titles` and `depth` are for the text of a code block."""
    outline = Outline(text)
    blocks = defaultdict(list)
    for block in outline.blocks:
        blocks[outline.section_at(block.start).line].append(block)
    agent = _agent_name(text)
    has_page_title = _has_page_title(outline.sections)
    for section in outline.sections:
        titles = section.titles[1:] if has_page_title and section.titles[1:] else section.titles
        titles = outer_titles + titles
        if agent and len(titles) == 1 and re.fullmatch(rf"(?i)\W*{agent}\W*", titles[0]):
            titles = ()  # the agent's name narrows nothing
        if titles and re.search(_EXAMPLES, titles[-1]):
            continue
        found = _in_section(outline, section, blocks[section.line], titles)
        for block in blocks[section.line]:
            if block.kind == "code" and depth < _DEEPEST_CODE:
                found += _in_code(outline, block, titles, depth)
        for statement in found:
            statement.agent = agent
        yield from sorted(found, key=lambda statement: statement.sentences[0].start)


def _agent_name(text: str) -> str:
    if named := re.search(_AGENT_NAME, text):
        return named[1].lower()
    titled = re.match(_NAME_IN_TITLE, text)
    word = titled[1] if titled else ""
    is_a_heading = _heads_limits((word,)) or stance_of_lead(word.lower()) or names_a_situation(word)
    return "" if is_a_heading else word.lower()


def _heads_limits(titles: tuple[str, ...]) -> bool:
    return holds_limits(titles) or any(re.search(_MORE_TITLES, title) for title in titles)


def _has_page_title(sections: Sequence[MarkdownSection]) -> bool:
    """A title such as "# No limits" over a whole file of sections says nothing about each of them."""
    titled = [section for section in sections if section.titles]
    return len({section.titles[0] for section in titled}) == 1 and titled[0].text.count("\n") < 3


def _in_section(
    outline: Outline, section: MarkdownSection, blocks: list[Block], titles: tuple[str, ...]
) -> list[Statement]:
    surely_limits = holds_limits(titles)
    under_limits = _heads_limits(titles)
    lead = titles[-1] if titles else ""
    found: list[Statement] = []
    previous = None
    for block in blocks:
        if section.titles and outline.line_at(block.start) == section.line:
            leads_on = outline.text[block.start : block.end].rstrip("*_ ").endswith(":")
            found += _in_title(Quote(lead, section.line, block.start, block.end), under_limits, leads_on)
        elif block.kind == "code" or not (sentences := _quotes(outline, block)):
            previous = None
        elif block.kind in ("row", "columns"):  # under "Servers (do not edit)", a table is just data
            found.append(Statement(sentences, lead, surely_limits and block.kind == "row"))
            previous = None
        elif previous and _goes_on(outline, previous, block):
            found[-1].sentences += sentences
            previous = block
        else:
            is_item = block.kind in ("item", "step")
            found.append(Statement(sentences, lead, under_limits, outline.indent_at(block.start), is_item))
            previous = block
    items = [statement for statement in found if statement.is_item]
    parents: list[Statement] = []
    for statement in found:
        parents = [parent for parent in parents if parent.indent < statement.indent]
        statement.titles = (*titles, *(parent.text for parent in parents))
        parents.append(statement)
        statement.is_led = not items or (statement.is_item and statement.indent <= items[0].indent)
    return list(_with_leads(found))


def _in_title(title: Quote, under_limits: bool, leads_on: bool) -> list[Statement]:
    """A heading is a statement only if it is a whole rule, or names what the list below it holds."""
    if re.match(_RULE_TITLE, title.text) and not leads_on and not stance_of_lead(title.text):
        return [Statement([title], "", False)]
    if re.search(_LIST_TITLE, title.text):
        return [Statement([replace(title, text=f"{title.text}:")], "", under_limits, _TITLE_INDENT)]
    return []


def _in_code(outline: Outline, block: Block, titles: tuple[str, ...], depth: int) -> Iterator[Statement]:
    """People paste their limits along with the fence that they were shown in."""
    code = outline.text[block.start : block.end]
    first_line, _, rest = code.partition("\n")
    may_hold_prose = all(line.may_hold_prose for line in fence_lines(first_line))
    offset = block.start + len(first_line) + 1
    for statement in statements(rest.rpartition("\n")[0], titles, depth + 1):
        statement.in_code |= not (may_hold_prose and statement.under_limits)
        statement.sentences = [
            Quote(quote.text, outline.line_at(offset + quote.start), offset + quote.start, offset + quote.end)
            for quote in statement.sentences
        ]
        yield statement


def _quotes(outline: Outline, block: Block) -> list[Quote]:
    quotes = []
    for start, end in sentence_spans(outline, block):
        words = unwrapped(outline.prose[start:end]).strip()
        if outline.prose[start:end] != outline.text[start:end]:  # a comment has left a gap
            words = " ".join(words.split())
        if re.search(r"\w", words):
            quotes.append(Quote(words, outline.line_at(start), start, end))
    return quotes


def _goes_on(outline: Outline, previous: Block, block: Block) -> bool:
    """A further line of one item or paragraph, after a full stop."""
    if block.kind != "prose" or outline.line_at(block.start) != outline.line_at(previous.end) + 1:
        return False
    if outline.prose[previous.end - 1] == ":":
        return False
    return outline.indent_at(block.start) > 0 or outline.prose[block.start].islower()


def _with_leads(found: list[Statement]) -> Iterator[Statement]:
    """A line that ends in a colon takes in a list of bare names, and leads any other list."""
    taken_until = 0
    for at, statement in enumerate(found):
        if at < taken_until:
            continue
        if not statement.text.rstrip("*_ ").endswith(":"):
            yield statement
            continue
        items = list(_items_under(statement, islice(found, at + 1, None)))
        if items and all(re.fullmatch(_NAME, item.text) for item in items):
            names = ", ".join(item.text.rstrip(",") for item in items)
            last, end = statement.sentences[-1], items[-1].sentences[-1].end
            statement.sentences[-1] = replace(last, text=f"{last.text} {names}", end=end)
            taken_until = at + 1 + len(items)
            yield statement
        elif not items and statement.indent != _TITLE_INDENT:
            yield statement
        else:
            if own := _own_sentences(statement):
                yield replace(statement, sentences=own)
            lead = statement.lead if only_insists(statement.text, statement.lead) else statement.text
            for item in items:
                item.lead, item.is_led = lead, item.indent <= items[0].indent


def _own_sentences(lead: Statement) -> list[Quote]:
    """Those of a lead that say something without the list below them."""
    last = lead.sentences[-1].text
    is_whole = re.match(_WHOLE_ORDER, last) and not stance_of_lead(last) and lead.indent != _TITLE_INDENT
    return lead.sentences if is_whole else lead.sentences[:-1]


def _items_under(lead: Statement, following: Iterator[Statement]) -> Iterator[Statement]:
    for item in following:
        if not item.is_item or (lead.is_item and item.indent <= lead.indent):
            return
        yield item
