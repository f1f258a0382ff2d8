"""The formats that a rule can ban, and the units that it can count in."""

from typing import NamedTuple

from keryx.text.words import UNSPACED


class Form(NamedTuple):
    """One format, as three patterns."""

    called: str  # how people name it
    look: str  # how it shows in a reply
    begun: str = ""  # the end of a streamed line that may yet turn into it


# Those that show as pictures by default. Others, such as ✓, ★ and →, are emoji only before U+FE0F.
_PICTURE = (
    "[\U0001f300-\U0001f64f\U0001f680-\U0001f6ff\U0001f7e0-\U0001f7f0\U0001f90c-\U0001f9ff"
    "\U0001fa70-\U0001faff\U0001f191-\U0001f19a\U0001f232-\U0001f23a🀄🃏🆎🈁🈚🈯🉐🉑◽◾"
    "⌚⌛⏩-⏬⏰⏳☔☕☺♈-♓♿⚓⚠⚡⚪⚫⚽⚾⛄⛅⛎⛔⛪⛲⛳⛵⛺⛽✅✊✋✨❌❎❓-❕❗❤➕-➗➰➿⬛⬜⭐⭕]"
)
_GLYPH = f"(?:{_PICTURE}[\ufe0f\U0001f3fb-\U0001f3ff]?|.\ufe0f\u20e3?)"
EMOJI = f"[\U0001f1e6-\U0001f1ff]{{2}}|{_GLYPH}(?:\u200d{_GLYPH})*"

_BULLET = r"^[ \t]*[-*+•] +\S.*"
_NUMBERED = r"^[ \t]*\d{1,2}[.)] +\S.*"
_HEADING = r"^#{1,6} +\S.*"
_BOLD = r"(?<!\w)\*\*(?=\S)[^*\n]{1,300}(?<=\S)\*\*"
_ITALIC = r"(?<![\w*/])([*_])(?=[^\W_])[^*_\n]{1,300}(?<=[^\s/])\1(?![\w*])"
_TABLE = r"^[^|\n]*+\|.*+\n[ \t|:]*+-[-: \t]*+\|[-|: \t]*$"
_LINK = r"\[[^\[\]\n]{1,300}\]\([^)\n]{1,2000}\)"
_PROFANITY = (
    r"(?i:\b(?:(?:mother)?fuck\w*|(?:bull)?shit(?:s|ty)?|assholes?|bitch\w*|bastards?|cunts?|(?:god)?damn)\b)"
)
_LINE_START = r"^[ \t\d#*+•.)-]*$"

FORMS = {
    "emoji": Form(r"emojis?", EMOJI, "(?:[\u2190-\u2bff\U0001f1e6-\U0001f1ff])$"),
    "markdown": Form(
        r"markdown(?! \w+s\b)",
        "|".join([_HEADING, _BOLD, _ITALIC, _TABLE, _LINK, r"^[ \t]*[-*] +\S.*"]),
        rf"{_LINE_START}|(?<!\w)[*_\[].*|^.*\|.*",
    ),
    "bullets": Form(r"bullet(?:s|ed)?(?: points?| lists?)?", _BULLET, _LINE_START),
    "lists": Form(r"lists?", f"{_BULLET}|{_NUMBERED}", _LINE_START),
    "headings": Form(r"(?:markdown )?head(?:ing|er)s?", _HEADING, _LINE_START),
    "bold": Form(r"bold(?: text)?", _BOLD, r"\*.*"),
    "italics": Form(r"italics?", _ITALIC, r"(?<!\w)[*_].*"),
    "tables": Form(r"(?:markdown )?tables?", _TABLE, r"^.*\|.*"),
    "links": Form(r"links?|urls?", rf"{_LINK}|\bhttps?://\S+", r"\[.*|\bh[tps:/]*$"),
    "code-blocks": Form(r"code(?: blocks?| fences?)|backticks", r"^[ \t]*(?:```|~~~).*", r"^[ \t`~]*$"),
    "json": Form(r"(?:raw )?json(?: dumps?| blobs?| output)?", r'\{\s*"[^"\n]{1,80}"\s*:', r"\{.*"),
    "stack-traces": Form(
        r"(?:raw )?(?:python )?(?:stack ?traces?|tracebacks?)",
        r"Traceback \(most recent call last\)|^[ \t]+at .*\.\w+:\d+(?::\d+)?\)?$",
        r"Traceback.*|^[ \t]+at\b.*",
    ),
    "em-dashes": Form(r"em[ -]?dash(?:es)?", "—"),
    "semicolons": Form(r"semicolons?", ";"),
    "exclamation-marks": Form(r"exclamation (?:marks?|points?)", r"[!！](?![=\[])"),
    "hashtags": Form(r"hashtags?", r"(?<!\S)#(?![0-9a-fA-F]{3,8}\b)[^\W\d]\w*", r"#\w*$"),
    "questions": Form(r"questions", r"[?？]+(?![\w=])"),
    "profanity": Form(
        r"profanit(?:y|ies)|swear(?:ing| words)?|curs(?:e|ing)(?: words)?", _PROFANITY, r"\w+$"
    ),
    "capitals": Form(r"capitals|capital letters|upper.?case", r"\b[A-Z][a-z]+\b", r"\b[A-Z]\w*$"),
}

LIKE_CODE = ("code-blocks", "json", "stack-traces")  # so code and quotations are not exempt from these

_FULL_STOP = r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[DM]r)(?<!\bvs)(?<![.!?])[.!?]++[\"”*_)]*(?=\s)"
UNITS = {
    "words": rf"[{UNSPACED}]{{1,2}}|[^\W_{UNSPACED}](?:[^\W{UNSPACED}]|['’-]|[./:,@](?=\w))*",
    "sentences": rf"[^\W\d_].*?(?:{_FULL_STOP}|[。！？]|$)",
    "lines": r"^.*\S",
    "paragraphs": r"\S(?:.|\n(?![ \t]*\n))*+",
    "characters": r"\S|\s+",
}
