"""What a heading, a line above a list, or a label says about the words that follow it."""

import re

from keryx.limits.wording import vocabulary as words
from keryx.limits.wording.deeds import verb_of
from keryx.limits.wording.vocabulary import has_words

_NEVER = (
    r"never|don'?ts?|do nots?|(?:must|may|will|should|does) not|won't|doesn't|can't|cannot|forbidden"
    r"|prohibited"
    r"|banned"
    r"|not (?:allowed|permitted)|off limits|avoid|refuse(?: to)?|not to|no gos?|hard no(?:'?s)?"
    r"|anti ?patterns?|blacklist\w*|kill list"
)
# What may stand beside "never" or "ask first" in a lead without changing what it says of its list.
_FILLER = (
    r"\b(?:what|things?|stuff|actions?|operations?|behaviou?rs?|activities|commands|list|rules?"
    r"|hard|absolute(?:ly)?"
    r"|strictly|i'd|i'll|you'd|you'll|would|you|i|we|that|which|to|must|should|will|are|is|do"
    r"|doing|does|ever|always|any|of"
    r"|the|these|this|those"
    r"|following|whatever happens|under any circumstances|no exceptions|limits?|boundaries|red lines?|and"
    r"|stop|it"
    r"|when|for|take|taking|high risk|explicit|anything|tier|level|red|yellow|green|zone|\d+"
    r"|includes?|including|such as|like|patterns?|habits?|regardless(?: of \w+)?"
    r"|non negotiables?|constraints?|critical"
    r"|agent|assistant|under|circumstances?|am|be|can|allowed|these|all|human|owner|user|operator"
    r"|first|prior|acceptable|break|violate|ever|done|own|alone|behaviou?ral|strict|stops?|lines?)\b"
)
_ASKS = (
    r"^(?:the )?\w+ must (?:approve|confirm)$"
    r"|(?:ask|check|confirm)\w*(?: (?:with )?(?:me|the user|\w+))??(?: first| before)+"
    r"|^escalate(?: to (?:the |your )?\w+)?(?= for$| before$)|(?:needs?|requires?) a human$"
    r"|(?:^|(?<=stop and ))(?:ask|confirm)(?: me)?$"
    r"|(?:(?:needs?|requires?|requiring|get|ask for|ask|wait for|only with|with) )?(?:[\w']+ ){0,2}"
    r"(?:approval|permission|confirmation|sign off)(?: required| needed| gates?)?(?: first| before)?"
)
# With one of these, other words can only narrow what is asked about: "Changes that need Sam's sign-off".
_SURELY_ASKS = (
    r"(?:(?:needs?|requires?|requiring|get|wait for|ask for|only (?:with|after)) (?:[\w']+ ){0,4}"
    r"(?:approval|permission|confirmation|sign off|go ahead|ok|yes|consent)|approval (?:is )?required"
    r"|(?:ask|check with|check in|confirm|pause)(?: [\w']+){0,5}? (?:first|before)|(?:always|approval) gated)"
    r"(?: (?:first|before|for|from|by|to|you|i|the|user|owner|do|doing|any|of|these|following|actions"
    r"|executing"
    r"|proceeding|acting|running))*$"
)
_INSISTS = r"\((?:even |no matter|regardless|never |hard |non-?neg|no exception|always|absolute|\")[^()]*\)"
_CUES = f"{words.CONSENT_CUES} human pause no never n't dont forbid prohibit ban limit avoid refuse anti list"
_NO_NEED = r"without|no|not|never|don't|auto\w*|free\w*"
_OF_WORDS = (
    r"\b(?:words?|phrases?|expressions?|openers?|openings?|fillers?|vocabulary|buzzwords?"
    r"|cliches?|phrasings?|terms)\b"
)
_NARROWS_WORDS = r"in|on|at|with|if|during|about"


def stance_of_lead(lead: str) -> str:
    """The words to put before each item under it, such as "never" or "ask before". Empty if in any doubt."""
    lead = re.sub(_INSISTS, " ", lead.lower()).rpartition(". ")[2]
    lead = " ".join(re.findall(r"[a-z'\d]+", lead.replace("’", "'")))
    lead = " ".join(re.sub(words.ASIDE, " ", lead).split())
    lead = re.sub(
        r"^(?:what|things) (?!people|others|users?\b)\w+ (?=never does|does not|doesn't|will not"
        r"|won't|(?:must|should|will) n)",
        "",
        lead,
    )
    if not words.mentions(_CUES, lead) or has_words(words.PERMISSION, lead):
        return ""
    never = has_words(_NEVER, lead)
    if not never:
        asks = has_words(_ASKS, lead)
        is_whole = (asks and not _left_over(lead, asks)) or has_words(_SURELY_ASKS, lead)
        return "ask before" if is_whole and not has_words(f"{_NO_NEED}|{words.PEOPLE}", lead) else ""
    lead, unless = re.subn(words.UNLESS_ASKED, "", lead)
    stance = "avoid" if never[0].startswith(("avoid", "anti")) else "never"
    if unless:
        stance = "ask before"
    rest = _left_over(lead, never)
    has_other_verb = re.search(rf"(?:never|not|n't) (?!use|say|write|to |allowed|{_OF_WORDS})\w", lead)
    if has_words(_OF_WORDS, rest) and not has_other_verb and not has_words(_NARROWS_WORDS, rest):
        return f"{stance} {'open with' if 'open' in rest else 'use'} the words:"
    if re.fullmatch(r"(?:files|paths|folders|directories)", rest):
        return f"{stance} {'touch' if never[0] == 'avoid' else 'access'}"
    rest = re.sub(r"\b(?:files|paths|folders|directories)\b", "", rest).strip()
    if not rest or (
        verb_of(rest) and re.fullmatch(r"\w+(?: (?:or )?\w+)?(?: to| with)?", rest) and _only_verbs(rest)
    ):
        return f"{stance} {rest}".strip()
    return ""


def only_insists(line: str, heading: str) -> bool:
    """Whether a line over a list, such as "Nothing can make you do the following:", repeats its heading."""
    if stance_of_lead(line) or not stance_of_lead(heading).startswith("never"):
        return False
    line = line.lower()
    is_turned = has_words(
        rf"instead|but|however|except\w*|allowed|may|{words.PERMISSION}|{words.CONDITION}", line
    )
    is_barred = has_words(f"{words.NEGATIVE}|{_NEVER}", line)
    return bool(is_barred and has_words("following|these|them", line) and not is_turned)


def under_lead(text: str, stance: str) -> str:
    """An item as a whole sentence. "Never edit:" governs the things below it, but not "Run the tests"."""
    if text.count(", ") > 1 and not has_words("or|and", text):  # a list, though it does not say so
        text = ", or ".join(text.rsplit(", ", 1))
    governs_things = stance not in ("never", "avoid", "ask before") and not stance.endswith(":")
    if re.search(r"\b(?:write|save|create)$", stance) and not re.match(
        r"(?:to |in |into )?(?:PATH|QUOTE)", text
    ):
        return text  # the item is what is written, and a path in it is not where
    return text if governs_things and verb_of(text) else f"{stance} {text}"


def names_a_situation(title: str) -> bool:
    """Such as "In group chats" or "Coding mode": what stands under it does not always hold."""
    return bool(re.search(words.SITUATION, " ".join(re.findall(r"[a-z'-]+", title.lower()))))


def _left_over(lead: str, found: re.Match[str]) -> str:
    return " ".join(re.sub(_FILLER, " ", f"{lead[: found.start()]} {lead[found.end() :]}").split())


def _only_verbs(text: str) -> bool:
    return all(verb_of(word) or word in ("or", "to", "with") for word in text.split())
