"""Markdown and diffs from files and models, made safe for a terminal."""

from functools import cache

from markdown_it import MarkdownIt
from rich.markdown import Markdown
from rich.text import Text

from keryx.core.text import printable

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


@cache
def _parser() -> MarkdownIt:
    # rich would drop HTML and link definitions, and an entity could spell a control code.
    return (
        MarkdownIt("commonmark", {"html": False})
        .enable(["table", "strikethrough"])
        .disable(["reference", "entity"])
    )


def markdown(text: str) -> Markdown:
    view = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    view.parsed = _parser().parse(printable(text))
    for token in view.parsed:
        for child in token.children or ():  # keep the line breaks of verse and addresses
            child.type = "hardbreak" if child.type == "softbreak" else child.type
    return view


def diff_view(diff: str, most_lines: int | None = None) -> Text:
    lines = printable(diff).split("\n")
    shown = [Text(line, _DIFF_STYLES.get(line[:1], "dim")) for line in lines[:most_lines]]
    if len(shown) < len(lines):
        shown.append(Text(f"… {len(lines) - len(shown)} more lines", "dim"))
    return Text("\n").join(shown)
