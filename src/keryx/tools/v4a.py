"""The V4A patch format: hunks are placed by their context, not by line numbers."""

import re

from msgspec import Struct

from keryx.core.errors import KeryxError


class Hunk(Struct):
    anchor: str = ""  # the text after @@: a line somewhere above the change
    lines: list[str] = []


class FilePatch(Struct):
    action: str
    path: str
    moved_to: str = ""
    hunks: list[Hunk] = []


def parse_patch(text: str) -> list[FilePatch]:
    files: list[FilePatch] = []
    # Empty lines before a marker are spacing, not context.
    for line in re.sub(r"\n+(?=\n(?:\*\*\* |@@))", "", text.replace("\r\n", "\n")).strip("\n").split("\n"):
        if header := re.fullmatch(r"\*\*\* (Add|Update|Delete|Move) File: *(.+?)(?: -> (.+?))? *", line):
            files.append(FilePatch(header[1], header[2], header[3] or "", [Hunk()]))
        elif re.fullmatch(r"\*\*\* (Begin Patch|End Patch|End of File) *", line):
            continue
        elif files and line.startswith("*** Move to:"):
            files[-1].moved_to = line.partition(":")[2].strip()
        elif files and line.startswith("@@"):
            files[-1].hunks.append(Hunk(line.strip("@ ")))
        elif files and files[-1].action == "Add" and line[:1] not in "+":
            raise KeryxError(f"Each line of an added file starts with +, unlike {line!r}.")
        elif files and line[:1] in " +-":
            files[-1].hunks[-1].lines.append(line or " ")
        else:
            raise KeryxError(f"Not a V4A patch line: {line!r}. Lines start with ***, @@, a space, + or -.")
    if not files:
        raise KeryxError(
            "The patch has no `*** Update File: PATH`, `*** Add File:` or `*** Delete File:` line."
        )
    return files


def apply_hunks(text: str, file: FilePatch) -> str:
    if file.action == "Add":
        return "".join(line[1:] + "\n" for hunk in file.hunks for line in hunk.lines)
    lines = text.removesuffix("\n").split("\n") if text else []
    position = 0
    for hunk in file.hunks:
        anchors = [at for at in range(position, len(lines)) if hunk.anchor and hunk.anchor in lines[at]]
        anchors = [at for at in anchors if hunk.anchor == lines[at].strip()] or anchors
        position = anchors[0] if anchors else position
        old = [line[1:].rstrip() for line in hunk.lines if line[0] != "+"]
        if not hunk.lines:
            continue
        if old:
            places = range(position, len(lines) - len(old) + 1)
            found = [at for at in places if all(lines[at + i].rstrip() == want for i, want in enumerate(old))]
            if not found or (len(found) > 1 and not anchors):
                problem = f"match {len(found)} places" if found else "are not there"
                raise KeryxError(f"{file.path}: the lines from {old[0]!r} on {problem}. Nothing was changed.")
            position = found[0]
        elif hunk.anchor and lines and len(anchors) != 1:
            raise KeryxError(
                f"{file.path}: {len(anchors)} lines match `@@ {hunk.anchor}`. Nothing was changed."
            )
        else:
            position = position + 1 if anchors else len(lines)
        for line in hunk.lines:
            if line[0] == "+":
                lines.insert(position, line[1:])
            if line[0] == "-":
                del lines[position]
            else:
                position += 1
    return "\n".join(lines) + ("\n" if lines and (text.endswith("\n") or not text) else "")
