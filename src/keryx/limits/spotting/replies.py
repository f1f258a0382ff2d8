"""Phrases, formats, lengths and languages of replies. Nobody is asked about a reply, so a hedge vetoes."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from keryx.limits.kinds.reply.forms import FORMS
from keryx.limits.kinds.reply.length_and_language import (
    ABOUT_LENGTH,
    COUNT,
    OF_LENGTH,
    REPLY,
    has_only,
    number_of,
)
from keryx.limits.kinds.reply.phrases import SPOKEN, UTTERS, WORDS, banned, is_stock, phrases_in
from keryx.limits.rules import Rule
from keryx.limits.spotting.languages import language_terms
from keryx.limits.spotting.scopes import ON_REQUEST, Span
from keryx.limits.wording.deeds import verb_of
from keryx.limits.wording.leads import names_a_situation
from keryx.limits.wording.narrowing import is_about_every_reply, names_other_texts
from keryx.limits.wording.vocabulary import ASIDE, has_words, mentions

_QUOTES = r"QUOTE\d+(?:[ ,]+(?:(?:or|and|nor|no|the) )*QUOTE\d+)*"
_WORTHLESS = r"filler|noise|trash|garbage|fluff|padding"
_RECOMMENDS = r"instead|rather|prefer|just|better|say(?=.* not QUOTE)"
_A_CLAIM = r"verif\w+|proof|evidence|actually|confirm\w*|check\w*|claim\w*|tools?"
_EVERY_REPLY = (
    rf"(?:in|for|per|from) (?:(?:your|my|the|any|all|a|chat|normal) )*(?:{REPLY}|chats?|conversations?)"
)
_SOME_REPLIES = r"(?:in|on|for|to|as|of|at|with|inside|around|per) \w+|spoken|voice|aloud|simple|quick"
_AT_MOST = r"max(?:imum)?|at most|(?:no|not|never) more than|under|up to|or (?:less|fewer)|tops|limit|keep"
_MAY_BE_LONGER = (
    r"longer|expand|elaborate|deep\w*|complex|simple|default|usually|most(?<!at most)|detail\w*|least|min\w*"
    r"|roughly|about|around|first|then|start|lead|open|end|plus"
)
_OTHER_PARTS = r"sentences|paragraphs|lines|bullets|titles?|functions?|lists?"
_IN_PLAIN_TEXT = r"[\w ]*\b(?:prose|plain text|paragraphs),? (?:without|with no|not|instead of|rather than) "
_MANNERS = r"be|no|never|don't|keep|direct|warm|quick|terse|plain|clear|casual|friendly|honest|calm|natural"
_FILLER = (
    r"(?:(?!create|make|post|write)\w+ )?"
    r"(?:preambles?|filler(?: openers?| phrases| intros?)?|pleasantries|sycophancy|flattery)"
)
# Ways to speak that people forbid without quoting them.
_HABITS = {
    _FILLER: ("open:Great question", "open:Good question", "say:I'd be happy to help"),
    r"(?:(?:say|mention) (?:that )?(?:you are|you're|i am|i'm)|call (?:your|my)self) an ai": (
        "say:as an AI",
        "say:as a language model",
    ),
    r"apologi[sz](?:e|ing)|apologies": ("say:I apologize", "say:I apologise", "say:my apologies"),
    r"(?:open|start|begin) with an apology": ("open:I apologize", "open:Sorry", "open:I'm sorry"),
    r"(?:end|close) (?:\w+ )?with (?:an )?offers? (?:of|to) (?:\w+ )?help(?: further)?": (
        "close:let me know if",
        "close:anything else",
    ),
}
_FORM_CUES = (
    "emoji markdown bullet list head bold table dash exclamation hashtag profan swear json trace block"
)
_SHOWS = (
    r"(?:use|do|add|include|output|write|show|paste|display|dump|print|emit|expose|(?:reply|respond) with)s?"
)


def reply_rules(span: Span) -> Iterator[Rule]:
    around = span.around
    if span.force == "gates" or names_other_texts(f"{around.title} {_label(span)}"):
        return
    if span.force == "forbids":
        terms = [*_phrases(span), *_listed_words(span), *_forms(span.text), *_habits(span)]
    else:
        terms = [*_replaced(span), *_scorned(span), *_signature(span), *_lengths(span)]
        if plain := re.match(_IN_PLAIN_TEXT, span.text):
            span = replace(span, clause=span.clause.replace("without", "no"))
            terms += _forms(span.text[plain.end() :])
    if span.is_hedged or not _is_for_every_reply(span):
        is_plain = not span.is_hedged and span.force == "forbids"
        terms = [term for term in terms if is_plain and is_stock(term.partition(":")[2])]
    if span.force == "states":
        terms += language_terms(span)
    if terms:
        yield Rule("reply", "never", tuple(terms))


def _label(span: Span) -> str:
    found = re.match(r"([\w '/&()-]{1,40}): ", span.around.paragraph)
    return found[1] if found else ""


def _is_for_every_reply(span: Span) -> bool:
    around = span.around
    label = _label(span)
    if label and not (is_about_every_reply((label,)) or has_words(f"{ABOUT_LENGTH}|{_MANNERS}", label)):
        return False
    if names_a_situation(label) or names_a_situation(re.sub(rf"{ON_REQUEST}|{ASIDE}", "", span.sentence)):
        return False
    if any(map(names_other_texts, (*around.titles[1:], span.sentence))):
        return False
    return is_about_every_reply((*around.titles, around.title)) or bool(span.has(_EVERY_REPLY))


def _banned(span: Span, said: str, quotes: str) -> list[str]:
    return banned(span.around.names.of("QUOTE", quotes), said)


def _phrases(span: Span) -> list[str]:
    """Quotations that are the object of a verb of saying, or examples of a way to speak."""
    found = span.has(_QUOTES) if "QUOTE" in span.text else None
    if not found:
        return []
    before, after = span.text[: found.start()], span.text[found.end() :]
    verb = verb_of(before)
    if not re.fullmatch(f"{UTTERS}|ask", verb) or has_words(_RECOMMENDS, before):
        return []
    quoted = span.around.names.of("QUOTE", found[0])
    if any(map(is_stock, phrases_in(quoted))):
        return _banned(span, before, found[0])
    is_narrowed = re.match(r" (?:as|to|for|about|in|on|with|and|\w+ed)\b", after)
    if is_narrowed or has_words(_A_CLAIM, span.around.paragraph):
        return []
    is_said = verb and re.fullmatch(r"(?:\w+,? (?:or )?){0,3}(?:says?|ask|with):? +", before)
    is_bare = not before and len(quoted) > 1 and not after.strip(" ,)").removeprefix("or so on")
    is_speech = has_words(f"{WORDS}|lines?", before) or all(re.fullmatch(SPOKEN, phrase) for phrase in quoted)
    is_remarked_on = "(" in before and re.match(r" (?!or so on)\w", after)
    is_example = (
        is_speech
        and not is_remarked_on
        and re.search(rf"(?:^|\(|like |such as |including |(?:{WORDS}): ) ?$", before)
    )
    return _banned(span, before, found[0]) if is_said or is_bare or is_example else []


def _listed_words(span: Span) -> list[str]:
    found = re.fullmatch(r"(?:use|say) the words:? ((?:[a-z-]+(?:,|,? or|,? and) )+[a-z-]+)", span.text)
    return [f"say:{word}" for word in re.split(r",? (?:or|and) |, ", found[1])] if found else []


def _replaced(span: Span) -> list[str]:
    """As in 'say "I checked", never "it appears that"'."""
    if "QUOTE" not in span.text:
        return []
    found = span.has(
        rf"(?:says?|use|write|ask) {_QUOTES},? +(?:not|never|instead of|rather than) +({_QUOTES})"
    )
    return [term for term in _banned(span, "", found[1]) if " " in term] if found else []


def _scorned(span: Span) -> list[str]:
    """As in '"Great question" is filler'."""
    found = "QUOTE" in span.text and re.fullmatch(rf"({_QUOTES}) +(?:is|are) (?:{_WORTHLESS})", span.text)
    return _banned(span, "", found[1]) if found else []


def _signature(span: Span) -> list[str]:
    found = "sign" in span.text and re.fullmatch(
        rf"always sign (?:off )?(?:(?:your|all) )?(?:{REPLY} )?(?:as|with) +(QUOTE\d+)", span.text
    )
    quoted = span.around.names.of("QUOTE", found[1]) if found else ()
    return [f"must-close:{phrase}" for phrase in phrases_in(quoted)]


def _items(text: str) -> list[str]:
    """Those of a forbidden list. None if its verb is not one of showing, or it is about some replies only."""
    text = re.sub(rf" (?:{_EVERY_REPLY}|to (?:me|the user|users))| unless .*| ?\(.*?\)", "", text)
    text = re.sub(r",? or \w+ that .*", "", text)  # "…, or anything that reads badly" narrows no other item
    things = re.sub(rf"^{_SHOWS} ", "", text)
    if has_words(_SOME_REPLIES, things) or (things == text and verb_of(text) and " " in text):
        return []
    return [re.sub(r"^(?:no|any) ", "", item) for item in re.split(r",? (?:or|and|nor) |, ", things)]


def _forms(text: str) -> list[str]:
    if not mentions(_FORM_CUES, text):
        return []
    items = _items(text)
    return [
        name
        for name, form in FORMS.items()
        if name not in ("links", "questions")
        and any(re.fullmatch(rf"(?:{form.called})(?: formatting)?", item) for item in items if item != "code")
    ]


def _habits(span: Span) -> list[str]:
    if "QUOTE" in span.around.paragraph or not mentions(
        "preamble fill pleas syco flat apolog ai offer", span.text
    ):
        return []
    items = [*_items(span.text), span.text.partition(" or ")[0]]
    named = (terms for habit, terms in _HABITS.items() if any(re.fullmatch(habit, item) for item in items))
    return [term for terms in named for term in terms]


def _lengths(span: Span) -> Iterator[str]:
    around = span.around
    if not mentions("word sentence line paragraph char emoji bullet question", f"{around.title} {span.text}"):
        return
    for piece in re.split(r", |: | and | ?[()] ?", re.sub(ON_REQUEST, "", span.text)):
        if "emoji" in f"{around.title} {span.text[:12]}":  # "Emoji: rare, one at most"
            piece = re.sub(r"\b(\d|one|two)(?= per| at most| max|$)", r"\1 emoji", piece)
        if found := re.fullmatch(
            r"(?:ask )?(?:only )?one question (?:at a time|per (?:message|reply|turn))", piece
        ):
            yield "questions:2" if span.has("max(?:imum)? two|two at most") else "questions:1"
        found = re.search(rf"\b{COUNT}", piece)
        if not found or not (most := number_of(found["most"])):
            continue
        rest = re.sub(rf"{_EVERY_REPLY}|{_AT_MOST}| to $", " ", piece.replace(found[0], ""))
        is_on_request = has_words(ON_REQUEST, span.sentence)  # what the user asks for is exempt anyway
        is_range = not found[0].startswith(found["most"])
        is_cap = has_words(_AT_MOST, piece) or is_range or is_on_request
        if not is_cap or not has_only(f"{OF_LENGTH}|an?|the|your|my|i|you|plenty|enough", rest):
            continue
        if found["unit"] in ("emoji", "bullet"):
            if not rest.replace("use", "").strip() and (found["unit"] == "emoji" or not is_range):
                yield f"{'emoji' if found['unit'] == 'emoji' else 'bullets'}:{most}"
            continue
        is_of_replies = has_words(REPLY, span.sentence) or (
            has_words(f"{ABOUT_LENGTH}|communicat\\w+|voice|tone|talk", f"{around.title} {_label(span)}")
            and not has_words(_OTHER_PARTS, around.paragraph.replace(found[0], ""))
        )
        if is_of_replies and (is_on_request or not has_words(_MAY_BE_LONGER, around.paragraph)):
            yield f"{found['unit'].replace('char', 'character')}s:{most}"
