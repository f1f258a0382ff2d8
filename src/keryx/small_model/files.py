"""Reading, finding and changing files."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from msgspec import Struct

from keryx.agent.feature import Context
from keryx.core.effects import Effect, Read
from keryx.core.errors import KeryxError
from keryx.core.messages import ToolResult, since_the_user_spoke
from keryx.core.tool import A, Output
from keryx.home.files import read_document
from keryx.providers.small_model.plans import NOT_YET
from keryx.small_model.folder import existing, files_that_say, path_in, refuse_a_guess, user_said
from keryx.small_model.simple_tool import SimpleTool, WordsArgs, best_match
from keryx.text.display import bounded

LARGEST_KEPT = 10_000_000  # bytes of a file that the undo history takes a copy of
NO_MATCHES = "No matches."


def undoable(context: Context, name: str, tool: str) -> AbstractContextManager[None]:
    """A small model sometimes deletes or rewrites the wrong thing, so `keryx undo` can take that back."""
    path = path_in(context, name)
    is_kept_anyway = context.guard.is_undoable(path) or path.is_relative_to(context.home.path)
    fits = path.is_file() and path.stat().st_size <= LARGEST_KEPT
    return context.history.watching([path] if fits and not is_kept_anyway else [], f"tool: {tool}")


class PathArgs(Struct):
    """One file."""

    path: str


class PageArgs(PathArgs):
    """A file, and the line to start at."""

    offset: int = 1


class ReadText(SimpleTool[PageArgs]):
    """read_file, without the line numbers that a small model would copy into its edits."""

    name = behind = "read_file"
    description = "see what a file says"
    arguments = PageArgs

    def translated(self, args: PageArgs) -> dict[str, Any]:
        if existing(self.context, args.path).is_dir():
            raise KeryxError(f"{args.path} is a folder. Use list_files.")
        return {"path": args.path, "offset": args.offset}

    def told(self, args: PageArgs, value: Any) -> str:
        return re.sub(r"(?m)^\d+\|", "", value)


class FolderArgs(Struct):
    """A folder, or a pattern such as *.log."""

    folder: str


class ListFiles(SimpleTool[FolderArgs]):
    """Names the files, and counts them, which a small model cannot."""

    name, behind = "list_files", "search_files"
    description = "see which files there are"
    arguments = FolderArgs

    def translated(self, args: FolderArgs) -> dict[str, Any]:
        path = Path(args.folder)
        folder, pattern = (str(path.parent), path.name) if "*" in path.name else (args.folder, "*")
        existing(self.context, folder or ".")
        return {"target": "files", "path": folder, "pattern": pattern}

    def told(self, args: FolderArgs, value: Any) -> str:
        names = [] if value == NO_MATCHES else value.split("\n")
        if any(name.startswith("[") for name in names[-2:]):  # a note that the list is not whole
            return re.sub(r" Go on with offset=\d+\.", " Name a folder or a pattern.", value)
        kinds = [Path(name).suffix for name in names]
        counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in dict.fromkeys(kinds) if kind)
        return "\n".join([f"{len(names)} files ({counts}):" if counts else f"{len(names)} files:", *names])


class FindText(SimpleTool[WordsArgs]):
    """Looks in files' names and text for a phrase, and failing that for its words."""

    name = behind = "search_files"
    description = "find which files mention something"
    arguments = WordsArgs

    def translated(self, args: WordsArgs) -> dict[str, Any]:
        return self._any_of([args.words.strip()])

    async def run(self, args: WordsArgs) -> Output:
        from keryx.text.words import telling_words

        by_name = {"target": "files", "pattern": args.words.strip(), "limit": 10}
        found = [(await self.ask_usual(search)).value for search in (self.translated(args), by_name)]
        if found == [NO_MATCHES] * 2 and (words := telling_words(args.words)):
            found = [(await self.ask_usual(self._any_of(words))).value]
        hits = "\n".join(str(lines) for lines in found if lines != NO_MATCHES)
        hits = re.sub(r"(?m)^(.+?):\d+:", r"Found in the file \1: ", hits)
        return Output(re.sub(r" Go on with offset=\d+\.", "", hits) or NO_MATCHES)

    def _any_of(self, phrases: Sequence[str]) -> dict[str, Any]:
        literals = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", phrase) for phrase in phrases)
        return {"pattern": f"(?i){'|'.join(literals)}", "limit": 10}


class ChangeTool(SimpleTool[A]):
    """A tool that changes a file's text."""

    async def change(self, name: str, args: A) -> Output:
        with undoable(self.context, name, self.name):
            return await super().run(args)

    def held(self, name: str) -> str:
        """What the file holds, masked as read_file would show it."""
        return self.context.guard.masker.mask(read_document(path_in(self.context, name)).text)

    def has_seen(self, name: str) -> bool:
        """Whether the file's text, as it is, is in the conversation. A model that has not seen it guesses."""
        if not self.context.guard.allows(Read(path_in(self.context, name))):
            return True  # the user is asked, and is shown the change
        opening = self.held(name).strip()[:200]
        results = (result for message in self.context.session.messages for result in message.of(ToolResult))
        return not opening or any(opening in result.text for result in results)

    def not_yet(self, name: str, advice: str) -> Output:
        text = bounded(self.held(name).rstrip(), self.context.output_limit)
        return Output(f"Not changed yet. {name} holds:\n{text}\n\n{advice}", failed=True)


class ContentArgs(PathArgs):
    """A file and all of its text."""

    content: str


class WriteText(ChangeTool[ContentArgs]):
    """Writes a file, but over none that the model has not seen."""

    name = behind = "write_file"
    description = "make a new file"
    arguments = ContentArgs

    def effects(self, args: ContentArgs) -> Sequence[Effect]:
        refuse_a_guess(self.context)
        return super().effects(args)

    def translated(self, args: ContentArgs) -> dict[str, Any]:
        return {"path": args.path, "content": _with_line_end(args.content)}

    async def run(self, args: ContentArgs) -> Output:
        if not self.has_seen(args.path):
            return self.not_yet(args.path, "Use append_file or edit_file, or write_file to replace it all.")
        return await self.change(args.path, args)

    def told(self, args: ContentArgs, value: Any) -> str:
        return f"Wrote {args.path}."


class LineArgs(PathArgs):
    """A file, and one line of it."""

    item: str


class AppendText(ChangeTool[LineArgs]):
    """Adds to the end of a file, and makes the file if there is none."""

    name, behind = "append_file", "write_file"
    description = "add an item or a line to a file"
    arguments = LineArgs

    def effects(self, args: LineArgs) -> Sequence[Effect]:
        refuse_a_guess(self.context)
        self._refuse_a_first_line(args)
        # Until reading it is allowed, the file's text must stay out of the question that the user is asked.
        if not self.context.guard.allows(Read(path_in(self.context, args.path))):
            return self.usual.effects(self._parsed({"path": args.path, "content": f"…\n{args.item}"}))
        return super().effects(args)

    def translated(self, args: LineArgs) -> dict[str, Any]:
        content = _with_line_end(self.held(args.path)) + _with_line_end(args.item.lstrip("\n"))
        return {"path": args.path, "content": content}

    async def run(self, args: LineArgs) -> Output:
        if self.is_repeated():
            return Output(self.told(args, None))
        return await self.change(args.path, args)

    def told(self, args: LineArgs, value: Any) -> str:
        return f"Added the line to {args.path}."

    def _refuse_a_first_line(self, args: LineArgs) -> None:
        """Of several things that it has read, a model would put the first in the new file, and stop."""
        turn = since_the_user_spoke(self.context.session.messages)
        called = [call.name for message in turn for call in message.calls]
        path = path_in(self.context, args.path)
        if (
            called[-2:] == [ReadText.name, self.name]
            and self.context.guard.allows(Read(path))
            and not path.exists()
        ):
            raise KeryxError(f"{NOT_YET} {args.path} is new, so call write_file with all that belongs in it.")


class RemoveLine(ChangeTool[LineArgs]):
    """Takes out the one line that the model clearly means. Without it, a model deletes the whole file."""

    name, behind = "remove_line", "write_file"
    description = "take a line or an item out of a file"
    arguments = LineArgs

    def effects(self, args: LineArgs) -> Sequence[Effect]:
        path = existing(self.context, args.path)
        if not self.context.guard.allows(Read(path)):
            return self.usual.effects(self._parsed({"path": args.path, "content": f"… less {args.item}"}))
        return super().effects(args)

    def translated(self, args: LineArgs) -> dict[str, Any]:
        lines = self.held(args.path).splitlines(keepends=True)
        del lines[best_match(args.item, [line.strip() for line in lines], "line")]
        return {"path": args.path, "content": "".join(lines)}

    async def run(self, args: LineArgs) -> Output:
        return await self.change(args.path, args)

    def told(self, args: LineArgs, value: Any) -> str:
        return f"Removed the line from {args.path}."


class EditArgs(PathArgs):
    """A file, some of its text, and what takes that text's place."""

    old: str
    new: str


class EditText(ChangeTool[EditArgs]):
    """Replaces text. Where the model's guess at it is wrong, it is shown the file."""

    name, behind = "edit_file", "patch"
    description = "change text in a file"
    arguments = EditArgs

    def effects(self, args: EditArgs) -> Sequence[Effect]:
        path = existing(self.context, args.path)
        return [Read(path)] if self._is_a_guess(args) else super().effects(args)

    def translated(self, args: EditArgs) -> dict[str, Any]:
        old = args.old
        if not args.new and self._is_readable(args) and f"\n{old}\n" in f"\n{self.held(args.path)}":
            old += "\n"  # a line that is removed leaves no gap
        return {"path": args.path, "old_string": old, "new_string": args.new, "replace_all": True}

    async def run(self, args: EditArgs) -> Output:
        if not self._is_a_guess(args):
            return await self.change(args.path, args)
        if others := self._files_meant(args):
            raise KeryxError(f"Not changed: {args.path} does not have that text. {others[0]} has it.")
        return self.not_yet(args.path, "Call edit_file again, with `old` copied exactly from this text.")

    def told(self, args: EditArgs, value: Any) -> str:
        return f"Changed {args.path}."

    def _is_readable(self, args: EditArgs) -> bool:
        return self.context.guard.allows(Read(path_in(self.context, args.path)))

    def _files_meant(self, args: EditArgs) -> list[str]:
        """Where the user quoted the text and left the file to the model, which chose one without it."""
        if args.old in self.held(args.path) or user_said(self.context, Path(args.path).name):
            return []
        return files_that_say(self.context, args.old) if user_said(self.context, args.old) else []

    def _is_a_guess(self, args: EditArgs) -> bool:
        if not self._is_readable(args):
            return False
        return not args.old or args.old not in self.held(args.path) or not self.has_seen(args.path)


def _with_line_end(text: str) -> str:
    return text if text.endswith("\n") or not text else f"{text}\n"
