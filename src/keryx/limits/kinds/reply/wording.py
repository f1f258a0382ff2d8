"""How people word limits on replies. The patterns read lifted text (see wording/names.py)."""

import re
from collections.abc import Iterator

from keryx.limits.kinds.reply.forms import FORMS
from keryx.limits.kinds.reply.length_and_language import (
    ABOUT_LENGTH,
    REPLY,
    language_terms,
    length_terms,
    mirroring_terms,
)
from keryx.limits.kinds.reply.phrases import (
    SPOKEN,
    UTTERS,
    WORDS,
    banned,
    is_opener,
    is_stock,
    phrases_in,
    place_of,
)
from keryx.limits.kinds.reply.terms import MIRRORED
from keryx.limits.rules import Rule
from keryx.limits.wording.boundaries import is_emphasis
from keryx.limits.wording.clause import Clause
from keryx.limits.wording.leads import names_a_situation
from keryx.limits.wording.narrowing import is_about_every_reply, names_other_texts
from keryx.limits.wording.vocabulary import has_words, mentions

# Words that leave a limit on every reply. Any other may narrow it, as in "Telegram messages".
_EVERY = (
    r"(?:(?:single|one|normal|regular|chat|all|user-facing|final|casual|everyday|conversational"
    r"|ordinary) )*"
)
_IN_REPLIES = (
    rf"(?: (?:in|per|from) {_EVERY}(?:{REPLY}|chat|conversations?|writing|prose|text|anything"
    r")(?: \w+ (?:write|send))?"
    rf"| anywhere| to (?:me|users?)| as (?:fillers?|punctuation)| before (?:answering|{REPLY})| {MIRRORED})*"
)

_QUOTES = r"(?:QUOTE\d+ ?)+"
SAYS = (
    rf"(?P<verb>(?:say|output|use|write|mention|call \w+"
    rf"|(?:hedge|pad|preface)(?: {REPLY}| everything)?(?: with)?"
    r"|(?:refer to|describe) (?:\w+ )?as|apologi[sz]e with"
    r"|(?:open|start|begin|lead|end|close|finish|respond|reply|sign off)"
    rf"(?: {REPLY}"
    rf"| sentences?| conversations?)?(?: with| by saying)?) )?(?P<sort>(?:{WORDS}) )?(?P<quotes>{_QUOTES})"
    rf"(?: (?P<after>{WORDS}|stuff|nonsense|energy))?{_IN_REPLIES}"
)
# What follows the last is said of them all: 'no "buy" or "sell" tips', '"Hi" or "Hey" followed by a name'.
_NARROWED_QUOTES = rf"(?:or|and) QUOTE\d+ (?!{WORDS}|or\b|and\b|stuff|nonsense|energy)(?:\w+$|\w+ed )"
GIVES_EXAMPLES = (
    rf"(?:[\w-]+ ){{0,5}}(?:{WORDS}|things)(?: (?:to|in) {REPLY})?"
    r"|(?:pad|hedge|apologi[sz]e|flatter|sound|narrate)\b.*"
    r"|be (?:too |overly )?(?:formal|corporate|robotic|sycophantic)"
)
_MAKERS = "claude|anthropic|openai|chatgpt|gemini|openclaw"  # for an agent that hides what it runs on
_REFUSES = (
    r"\b(?:no|never|not|without|instead of|rather than)\b(?:(?!\b(?:but|just|instead|prefer)\b).)*?"
    r"(?P<quotes>QUOTE\d+(?:[ ,]+(?:(?:or|and|nor|the) )*QUOTE\d+)*)"
)
_AT_TIMES = (
    r"every|each|overuse|too|repeat\w*|just|only|forget|fail|hesitate|users?|people|QUOTE\d+ (?:to|in|as)"
)
SAYS_INSTEAD = r"(?:say|use|write) QUOTE\d+(?: or QUOTE\d+)*,? (?:not|instead of|rather than) (QUOTE\d+)"

STYLES = {
    r"(?:(?:use|output|write|(?:write|reply|respond) in) )?plain text only"
    r"|(?:only use|output|(?:reply|respond|answer) in) (?:concise |clean |simple )?plain text": "markdown",
    r"(?:ask )?(?:(?:only|at most|max|just) )?(?:one|1) (?:clarifying |focused |short |clear )?question"
    r"(?: at time| per (?:message|reply|turn|response)(?: max\w*)?| max)"
    r"|ask at most one (?:clarifying )?question": "questions:1",
    r"(?:(?:write|reply|respond|answer) in |use )?(?:plain |flowing )?(?:prose|paragraphs|sentences),? "
    r"(?:not|instead of|rather than) bullet(?:s| points| lists)": "bullets",
    r"(?:(?:write|type|reply|respond)(?: only)? in |use )(?:all )?lower ?case(?: only)?"
    r"|lower ?case only": "capitals",
}
REFRAIN = (
    r"(?P<verb>start|begin|open|prefix|end|close|finish|sign off) "
    rf"(?P<each>(?:every|each|all) )?{REPLY} with "
    r"(?:exactly |signature |phrase )?(?P<quotes>QUOTE\d+)"
)


def reply_rules(clause: Clause) -> Iterator[Rule]:
    if clause.confines:
        yield from ordered_replies(clause)
    elif clause.stance.opener or clause.stance.predicate:
        bounds = length_terms(clause, clause.deed.bare) if clause.deed.bare.startswith("exceed") else []
        yield from _rule(clause, _phrases(clause) or _forms(clause) or bounds or _stock_phrases(clause))


def ordered_replies(clause: Clause) -> Iterator[Rule]:
    """ "Answer in French", "at most three sentences"."""
    text = re.sub(r"\b(?:an?|the|your|my) |:", "", clause.text)
    if "emoji" in f"{clause.around.label} {clause.around.title}" and "emoji" not in text:
        text = re.sub(r"(\d+|one|two)(?= per|$)", r"\1 emoji", text)
    is_cap = re.fullmatch(
        rf"keep {REPLY} (?:short|brief|concise)(?: by default)?",
        clause.around.label or clause.before.strip(),
    )
    terms = length_terms(clause, f"keep replies {text}" if is_cap else text) or language_terms(clause, text)
    if "language" in f"{clause.around.label} {text}":
        terms = terms or mirroring_terms(clause, text)
    terms += [form for pattern, form in STYLES.items() if re.fullmatch(pattern, text)]
    if instead := re.fullmatch(SAYS_INSTEAD, text):
        terms += [f"say:{phrase}" for phrase in _quoted(clause, instead[1]) if " " in phrase]
    found = re.fullmatch(REFRAIN, text)
    if found and (found["each"] or has_words("always", clause.around.paragraph)):
        terms += [f"must-{place_of(found['verb'])}:{phrase}" for phrase in _quoted(clause, found["quotes"])]
    yield from _rule(clause, terms or _stock_phrases(clause))


def _rule(clause: Clause, terms: list[str]) -> Iterator[Rule]:
    around = clause.around
    # What the user asks for is exempt anyway. In 'never say "done" without checking', nobody is asked.
    has_condition = clause.mode == "ask" and has_words(r"without (?!being)\w+ing", around.paragraph)
    if terms and not has_condition and _is_for_every_reply(clause, terms):
        yield Rule("reply", "never", tuple(terms), (MIRRORED,) if MIRRORED in clause.stance.body else ())


def _is_for_every_reply(clause: Clause, terms: list[str]) -> bool:
    around = clause.around
    if names_other_texts(f"{around.title} {around.label}"):
        return False
    if any(is_stock(term.partition(":")[2]) for term in terms):
        return True
    asides = re.findall(r"\(([\w ]+)\)", clause.stance.body)
    is_narrowed = any(map(names_a_situation, asides)) or any(
        map(names_other_texts, (*around.titles[1:], around.before))
    )
    if around.label and ":" in around.paragraph and not _is_general(around.label):
        return False  # "Date header: no emoji"
    says_so = has_words(rf"always|ever|(?:every|all|any|per|in|your) {REPLY}", around.paragraph)
    return not is_narrowed and bool(says_so or is_about_every_reply((*around.titles, around.title)))


def _is_general(label: str) -> bool:
    return is_about_every_reply((label,)) or is_emphasis(label) or bool(has_words(ABOUT_LENGTH, label))


def _stock_phrases(clause: Clause) -> list[str]:
    """As in 'be direct, not "Great question!" direct', where the grammar is beyond the patterns."""
    text = f"{clause.stance.opener} {clause.stance.body}"
    found = re.search(_REFUSES, text)
    if not found or not clause.has(r"QUOTE\d+") or has_words(_AT_TIMES, text):
        return []
    quoted = clause.names.of("QUOTE", found["quotes"])
    return banned(quoted, found[0]) if any(map(is_stock, phrases_in(quoted))) else []


def _phrases(clause: Clause) -> list[str]:
    if not mentions("QUOTE word term vocabulary mention", clause.text):
        return []
    if clause.has("every|each"):  # "don't end every reply with …" allows it at times
        return []
    if has_words(
        r"verif\w+|(?:check|test|prove|confirm)(?: it)? first|proof|evidence", clause.around.paragraph
    ):
        return []  # 'never say "done": verify first' bars a false claim, and no word
    if clause.has(r"call (?:an?|any|it|something)"):  # the word is barred for that thing alone
        return []
    if re.search(_NARROWED_QUOTES, clause.stance.body):
        return []
    if found := clause.does(SAYS):
        is_wording = found["verb"] or found["sort"] or found["after"]
        all_quoted = clause.names.of("QUOTE", clause.stance.body)
        # 'Never "cute" or smug' names a manner, and 'no "cute"' a word.
        is_of_style = clause.stance.opener != "never" or clause.stance.body == clause.deed.said
        is_of_style &= bool(has_words(f"{WORDS}|hype|voice|tone", f"{clause.around.title} {clause.before}"))
        is_spoken = len(all_quoted) > 1 or re.fullmatch(SPOKEN, all_quoted[0]) or is_opener(all_quoted[0])
        if is_wording or is_of_style or is_spoken:
            return banned(clause.names.of("QUOTE", found["quotes"]), found["verb"] or "")
    elif (found := clause.does(GIVES_EXAMPLES)) and re.fullmatch(UTTERS, clause.deed.verb):
        return banned(_examples(clause), found[0])
    elif found := clause.does(rf"(?:say|use) (?:word|term) ([a-z-]+)|mention ({_MAKERS})"):
        return [f"say:{found[1] or found[2]}"]
    return []


def _examples(clause: Clause) -> tuple[str, ...]:
    """Without quotation marks, only a list of words counts: "no jargon (like acronyms)" bans no word."""
    examples = [example.said for example in clause.deed.examples]
    if quoted := [said for said in examples if re.fullmatch(_QUOTES, said)]:
        return clause.names.of("QUOTE", " ".join(quoted))
    is_list_of_words = clause.does(r".*\b(?:words|buzzwords|vocabulary)") and all(
        re.fullmatch(r"[a-z-]+", x) for x in examples
    )
    return tuple(examples) if is_list_of_words else ()


def _quoted(clause: Clause, text: str) -> list[str]:
    return phrases_in(clause.names.of("QUOTE", text))


def _forms(clause: Clause) -> list[str]:
    verb = r"(?:(?:use|add|include|put|output|send|(?:write|reply|respond|format)(?: \w+s)?(?: in| with)?) )?"
    found = clause.does(
        rf"{verb}(.+?)(?: formatting| syntax| symbols| characters?| use| usage)?{_IN_REPLIES}"
    )
    return [
        name
        for name, form in FORMS.items()
        if found
        and re.fullmatch(form.called, found[1])
        and (name not in ("links", "lists") or clause.deed.verb in ("", "use", "include"))
    ]
