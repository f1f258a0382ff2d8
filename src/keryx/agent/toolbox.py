"""The tools of one conversation. Rare ones sit behind `more_tools`, so the request stays small and frozen."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from keryx.core.codec import json_text
from keryx.core.errors import KeryxError
from keryx.core.messages import ToolCall
from keryx.core.provider import ToolSpec
from keryx.core.tool import Output, Tool
from keryx.text.display import one_line

NAMED_AT_MOST = 24
FOUND_AT_MOST = 5
DESCRIBED_BYTES = 4000  # past this, further matches are only named


class ToolGroup(Tool[Any]):
    """Stands for tools named `<name>__*` that take time to list, such as an MCP server's."""

    on_demand = True
    problem = ""  # why they could not be listed

    @abstractmethod
    def known(self) -> Sequence[Tool[Any]] | None:
        """Its tools, if they are known without asking."""

    @abstractmethod
    async def discover(self) -> None:
        """Make them known, or set `problem`."""

    @abstractmethod
    def member(self, name: str) -> Tool[Any] | None:
        """The tool to run for this name, which may not be known yet."""

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, {})

    def parse(self, raw: str) -> None:
        """It takes no arguments."""

    async def run(self, args: None) -> Output:
        raise KeryxError(f"{self.name} is a group of tools. Search more_tools for its name to see them.")


class MoreArgs(Struct):
    query: str = ""
    name: str = ""
    arguments: Annotated[Any, Meta(extra_json_schema={"type": "string"}, description="JSON")] = None


class MoreTools(Tool[MoreArgs]):
    """Finds and describes the rare tools. `Toolbox.resolve` turns a call through it into that tool's own."""

    name = "more_tools"
    toolset = ""
    arguments = MoreArgs

    def __init__(self, tools: list[Tool[Any]]) -> None:
        self.groups = [tool for tool in tools if isinstance(tool, ToolGroup)]
        self._single = [tool for tool in tools if not isinstance(tool, ToolGroup)]
        names = [tool.name for tool in self._single]
        for group in self.groups:
            members = group.known()
            if members is None:
                names.append(f"{group.name}__*")
            elif len(names) + len(members) > NAMED_AT_MOST:
                names.append(f"{group.name}__* ({len(members)} tools)")
            else:
                names += [tool.name for tool in members]
        self.description = (
            f"Further tools: {', '.join(names)}. Give a name or query to see how one works,"
            " then name and arguments to run it."
        )

    async def run(self, args: MoreArgs) -> Output:
        def named() -> list[Tool[Any]]:
            return [tool for tool in self._known() if tool.name in (args.name, args.query)]

        if not named():
            await asyncio.gather(*(group.discover() for group in self.groups if group.known() is None))
        matches = named() or _ranked(self._known(), f"{args.query} {args.name}")
        answer: dict[str, Any] = {"tools": _described(matches[:FOUND_AT_MOST])}
        others = matches[FOUND_AT_MOST:] if matches else self._known()
        if others:
            answer["names"] = [tool.name for tool in others[: NAMED_AT_MOST * 2]]
            if len(others) > len(answer["names"]):
                answer["not_shown"] = len(others) - len(answer["names"])
        if problems := [group.problem for group in self.groups if group.problem]:
            answer["unavailable"] = problems
        return Output(answer)

    def _known(self) -> list[Tool[Any]]:
        return [*self._single, *(tool for group in self.groups for tool in group.known() or ())]


def _ranked(tools: list[Tool[Any]], query: str) -> list[Tool[Any]]:
    from keryx.text.ranking import rank
    from keryx.text.words import split_words, telling_words

    words = telling_words(query) or split_words(query)
    return [tools[match.index] for match in rank([(tool.name, tool.description) for tool in tools], words)]


def _described(tools: list[Tool[Any]]) -> list[dict[str, Any]]:
    described: list[dict[str, Any]] = []
    for tool in tools:
        whole = msgspec.to_builtins(tool.spec)
        fits = not described or len(msgspec.json.encode([*described, whole])) <= DESCRIBED_BYTES
        described.append(whole if fits else {"name": tool.name, "summary": one_line(tool.description, 120)})
    return described


class Toolbox:
    """The tools of one conversation, by name."""

    def __init__(self, tools: Iterable[Tool[Any]]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self._groups: list[ToolGroup] = []
        if rare := [tool for tool in self.tools.values() if tool.on_demand]:
            self.tools[MoreTools.name] = more = MoreTools(rare)
            self._groups = sorted(more.groups, key=lambda group: -len(group.name))  # the closest name first

    def described(self) -> list[Tool[Any]]:
        """Those that every request describes."""
        return [tool for tool in self.tools.values() if not tool.on_demand]

    def resolve(self, call: ToolCall) -> tuple[Tool[Any], Any]:
        """The tool that a call means, and its checked arguments."""
        from keryx.agent.slips import meant_arguments, meant_name

        name = meant_name(call.name)
        members = (group.member(name) for group in self._groups)
        tool = self.tools.get(name) or next(filter(None, members), None)
        if tool is None:
            raise KeryxError(f"There is no tool named {call.name!r}. There are: {', '.join(self.tools)}.")
        args = tool.parse(meant_arguments(call.arguments, tool.spec.parameters))
        if isinstance(args, MoreArgs) and args.name and args.arguments not in (None, ""):
            raw = args.arguments
            return self.resolve(ToolCall(call.id, args.name, raw if isinstance(raw, str) else json_text(raw)))
        return tool, args
