"""Running a command, and moving, copying and deleting files, which are commands that are written for it."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from keryx.core.effects import Effect
from keryx.core.errors import KeryxError
from keryx.core.notice import Notice
from keryx.core.tool import A, Output
from keryx.providers.small_model.plans import NOT_YET
from keryx.small_model.files import LARGEST_KEPT, PathArgs, undoable
from keryx.small_model.folder import existing, path_in
from keryx.small_model.simple_tool import SimpleTool

_INTERPRETERS = {".py": "python3", ".sh": "bash"}  # a model names a script as if it were a program


class ShellTool(SimpleTool[A]):
    """A tool whose work the terminal does, under the guard and in the sandbox."""

    behind = "terminal"

    def failure(self, value: Any) -> str:
        said = (value.get(field, "").strip() for field in ("output", "error", "blocked"))
        return " ".join([f"Exit code {value['exit_code']}.", *filter(None, said)])

    def quoted(self, path: Path) -> str:
        is_inside = path.is_relative_to(self.context.cwd)
        return shlex.quote(f"./{path.relative_to(self.context.cwd).as_posix()}" if is_inside else str(path))

    def here(self, command: str) -> dict[str, Any]:
        return {"command": command, "workdir": str(self.context.cwd)}


class CommandArgs(Struct):
    """One line for bash."""

    command: str


class RunCommand(ShellTool[CommandArgs]):
    """terminal, in the foreground and always in the working folder."""

    name = "run_command"
    description = "run a shell command or a script"
    arguments = CommandArgs

    def translated(self, args: CommandArgs) -> dict[str, Any]:
        script = path_in(self.context, args.command.strip().partition(" ")[0].replace("\0", ""))
        program = _INTERPRETERS.get(script.suffix)
        if program and os.path.exists(script) and not os.access(script, os.X_OK):  # noqa: PTH110
            return self.here(f"{program} {args.command}")
        return self.here(args.command)

    async def run(self, args: CommandArgs) -> Output:
        return (
            Output("That has just run. Its output is above.")
            if self.is_repeated()
            else await super().run(args)
        )

    def told(self, args: CommandArgs, value: Any) -> str:
        return str(value["output"].strip() or "It ran, and printed nothing.")


class MoveArgs(PathArgs):
    """A file or a pattern, and its new name or folder."""

    to: str


class MoveFile(ShellTool[MoveArgs]):
    """Makes the folder if need be, and replaces nothing."""

    name = "move_file"
    description = "move or rename a file"
    arguments = MoveArgs
    program, done = "mv", "Moved"

    def translated(self, args: MoveArgs) -> dict[str, Any]:
        sources, target = self._sources(args.path), path_in(self.context, args.to)
        loses_suffix = bool(sources[0].suffix) and not target.suffix and not target.name.startswith(".")
        is_folder = target.is_dir() or args.to.endswith("/") or len(sources) > 1 or loses_suffix
        for place in [target / source.name for source in sources] if is_folder else [target]:
            if os.path.lexists(place):
                raise KeryxError(self._is_taken(place, args))
        folder = target if is_folder else target.parent
        command = " ".join([self.program, *map(self.quoted, (*sources, target))])
        return self.here(command if folder.is_dir() else f"mkdir -p {self.quoted(folder)} && {command}")

    def told(self, args: MoveArgs, value: Any) -> str:
        return f"{self.done} {args.path} to {args.to}."

    def _is_taken(self, place: Path, args: MoveArgs) -> str:
        """Asked for a folder, a model may name a file that it has seen there."""
        folder = Path(args.to).parent
        if folder != Path(args.path).parent and Path(args.to).name == place.name != Path(args.path).name:
            return f"{NOT_YET} {place.name} is another file. Call {self.name} again, with `to` as {folder}"
        return f"Not done: {place.name} is another file. Give a new name."

    def _sources(self, name: str) -> list[Path]:
        path = path_in(self.context, name)
        matches = sorted(path.parent.glob(path.name)) if "*" in path.name else []
        return [match for match in matches if not match.name.startswith(".")] or [
            existing(self.context, name)
        ]


class CopyFile(MoveFile):
    """The same, leaving the file where it was."""

    name = "copy_file"
    description = "copy a file"
    program, done = "cp -R", "Copied"


class DeleteFile(ShellTool[PathArgs]):
    """One file, never a folder or a pattern."""

    name = "delete_file"
    description = "delete a whole file"
    arguments = PathArgs

    def translated(self, args: PathArgs) -> dict[str, Any]:
        return self.here(f"rm {self.quoted(existing(self.context, args.path))}")

    def effects(self, args: PathArgs) -> Sequence[Effect]:
        path = existing(self.context, args.path)
        if path.is_file() and path.stat().st_size > LARGEST_KEPT:
            raise KeryxError(f"{args.path} is too large to bring back, so the user must delete it.")
        return super().effects(args)

    async def run(self, args: PathArgs) -> Output:
        with undoable(self.context, args.path, self.name):
            output = await super().run(args)
        self.context.frontend.notify(Notice(f"Deleted {args.path}. `keryx undo` brings it back."))
        return output

    def told(self, args: PathArgs, value: Any) -> str:
        return f"Deleted {args.path}."
