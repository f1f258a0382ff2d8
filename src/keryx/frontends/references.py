"""`@` references in what the owner types. Each is read by the agent's own tool, so the limits apply."""

import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from keryx.core.errors import KeryxError
from keryx.core.events import ToolFinished
from keryx.core.messages import Image, Text
from keryx.core.notice import Notice, Notify
from keryx.core.tokens import text_tokens
from keryx.frontends.views.calls import fields_of
from keryx.home.files import user_path
from keryx.runtime.conversation import Conversation

ALL_LINES = 1_000_000  # the tool's own limit on one result decides
LISTED_FILES = 200
MOST_COMMITS = 10
_QUOTED = r"""(?:"[^"\n]+"|'[^'\n]+'|`[^`\n]+`)"""
# Code in backticks is matched too, so that it is passed over.
_REFERENCE = rf"(?<![^\s(\[])@(?:(file|folder|url|git):)?({_QUOTED}\S*|\S+)|```[\s\S]*?```|`[^`\n]*`"
_TRAILING = ".,;:!?)]。，？！"
_GIT = "git --no-pager {} --no-color --no-ext-diff"


class Reference(Struct, frozen=True):
    """One thing that a message names."""

    written: str
    kind: str  # file, folder, url, git, diff or staged
    target: str = ""
    lines: tuple[int, int] | None = None


def references_in(text: str, cwd: Path, notify: Notify) -> list[Reference]:
    """A bare `@word` is one only if there is such a file or folder: `@alice` and `@property` are text."""
    found = []
    for match in re.finditer(_REFERENCE, text):
        kind, value = match[1], match[2]
        if not value:
            continue
        if kind in ("url", "git"):
            value = _without_sentence_end(value)
            found.append(Reference(f"@{kind}:{value}", kind, value.strip("\"'`")))
        elif not kind and (word := value.rstrip(_TRAILING)) in ("diff", "staged"):
            found.append(Reference(f"@{word}", word))
        elif place := _place(kind, value, cwd):
            found.append(place)
        elif re.search(r"/|\.\w", value):
            notify(Notice(f"@{value.rstrip(_TRAILING)} is no file in {cwd}, so it is sent as text."))
    return list(dict.fromkeys(found))


def _without_sentence_end(value: str) -> str:
    """An address keeps a bracket that it opened."""
    bare = value.rstrip(_TRAILING)
    return f"{bare})" if bare.count("(") > bare.count(")") and value.startswith(f"{bare})") else bare


def _place(kind: str | None, value: str, cwd: Path) -> Reference | None:
    bare = value.rstrip(_TRAILING) or value
    for spelling in (value, bare):  # a name may really end in a bracket
        ranged = re.fullmatch(r"(.+?)(?::(\d{1,9})(?:-(\d{1,9}))?)?", spelling)
        assert ranged
        name = ranged[1][1:-1] if re.fullmatch(_QUOTED, ranged[1]) else ranged[1]
        lines = (int(ranged[2]), int(ranged[3] or ranged[2])) if ranged[2] else None
        if there := _kind_at(cwd, name):
            return Reference(f"@{kind}:{spelling}" if kind else f"@{spelling}", there, name, lines)
    return Reference(f"@{kind}:{bare}", kind, name, lines) if kind else None


def _kind_at(cwd: Path, name: str) -> str:
    try:
        path = cwd / user_path(name)
        if path.is_dir():
            return "folder"
        return "file" if path.exists() else ""
    except (OSError, ValueError):  # no name that a file could have
        return ""


async def read_references(
    conversation: Conversation, references: list[Reference], tell: Callable[[str], None]
) -> list[Text | Image]:
    """The parts to add to the message. If one cannot be read, nothing should be sent."""
    parts: list[Text | Image] = []
    for reference in references:
        try:
            finished = await conversation.consult(*_call(reference, conversation.context.cwd))
            content = _content(finished, reference)
        except KeryxError as error:
            raise KeryxError(f"{reference.written}: {str(error).rstrip('.')}. Nothing was sent.") from None
        parts.append(Text(f"[Attached by the user, {reference.written}]\n{content}", added=True))
        parts += finished.pictures
        tell(f"{reference.written}: {'a picture' if finished.pictures else _summary(content)}")
    tokens = sum(text_tokens(part.text) for part in parts if isinstance(part, Text))
    if tokens > (room := conversation.context.provider.model.window // 2):
        raise KeryxError(
            f"The references hold about {tokens:,} tokens, and may fill half the window, {room:,}."
            " Nothing was sent. Name fewer, or some lines with @file:PATH:A-B."
        )
    return parts


def _content(finished: ToolFinished, reference: Reference) -> str:
    tool, result = finished.call.name, finished.result
    fields = fields_of(result.text)
    if isinstance(pages := fields.get("results"), list):
        fields = pages[0]
    if result.is_error:
        cause = str(fields.get("error") or fields.get("output") or result.text)
        raise KeryxError(cause.partition("\n")[0])
    if tool == "terminal":
        return str(fields.get("output") or "[There are no changes.]")
    if tool == "web_extract":
        rest = (
            f"\n[There is more. Go on with offset={fields['next_offset']}.]"
            if "next_offset" in fields
            else ""
        )
        return f"{fields.get('title', '')}\n{fields.get('content', '')}{rest}".strip()
    if reference.lines:  # where the range ends, the tool offers more than was asked for
        return re.sub(rf"\n\[.*offset={reference.lines[1] + 1}\.\]", "", result.text)
    return result.text


def _call(reference: Reference, cwd: Path) -> tuple[str, dict[str, object]]:
    target = reference.target
    if reference.kind == "file":
        first, last = reference.lines or (1, ALL_LINES)
        if not 0 < first <= last:
            raise KeryxError("Give the lines as FIRST-LAST, counted from 1")
        return "read_file", {"path": target, "offset": first, "limit": last - first + 1}
    if reference.kind == "folder":
        return "search_files", {"pattern": "*", "target": "files", "path": target, "limit": LISTED_FILES}
    if reference.kind == "url":
        return "web_extract", {"urls": [target]}
    if reference.kind == "git" and target not in map(str, range(1, MOST_COMMITS + 1)):
        raise KeryxError(f"Give a number of commits, from 1 to {MOST_COMMITS}")
    verb = {"diff": "diff", "staged": "diff --staged", "git": f"log -p -{target}"}[reference.kind]
    return "terminal", {"command": _GIT.format(verb), "workdir": str(cwd)}


def _summary(content: str) -> str:
    """Its size, and the tool's notes as the model gets them, such as that there is more."""
    lines = content.split("\n")
    notes = [line for line in lines[:-1] if line.startswith("[… ")][:1]
    if lines[-1].startswith("[") and lines[-1].endswith("]"):
        notes.append(lines.pop())
    if lines:
        notes.insert(0, f"{len(lines):,} lines" if lines[1:] else "1 line")
    return " ".join(notes)
