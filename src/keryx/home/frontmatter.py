"""The `---` header of a Markdown file, as people really write it: often not valid YAML."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from keryx.home.yaml_text import YamlError, parse_yaml

_HEADER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_FIELD_START = re.compile(r"^(?=[\w-]+[ \t]*:)", re.MULTILINE)


class Frontmatter(Struct, frozen=True):
    fields: dict[str, Any]
    body: str
    body_line: int = 1


def split_frontmatter(text: str, path: Path) -> Frontmatter:
    """One field that is not YAML is read as plain text, and does not spoil the others."""
    found = _HEADER.match(text)
    if not found:
        return Frontmatter({}, text)
    fields = _mapping(found[1], path)
    if fields is None:
        fields = {}
        for field in _FIELD_START.split(found[1])[1:]:
            name, _, value = field.partition(":")
            fields |= _mapping(field, path) or {name.strip(): _plain(value)}
        if not fields:  # prose between two horizontal rules
            return Frontmatter({}, text)
    return Frontmatter(fields, text[found.end() :], found[0].count("\n") + 1)


def _mapping(text: str, path: Path) -> dict[str, Any] | None:
    try:
        data = parse_yaml(text, path) or {}
    except YamlError:
        return None
    return {str(key): value for key, value in data.items()} if isinstance(data, dict) else None


def _plain(value: str) -> str:
    flat = " ".join(value.split())
    return flat[1:-1] if len(flat) > 1 and flat[0] == flat[-1] and flat[0] in "\"'" else flat
