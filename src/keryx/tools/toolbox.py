"""The tools of one conversation. Rare ones sit behind `more_tools`, so the request stays small and frozen."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from keryx.core.errors import KeryxError
from keryx.core.messages import ToolCall
from keryx.core.provider import ToolSpec
from keryx.core.tool import Output, Tool

NAMED_AT_MOST = 24
FOUND_AT_MOST = 5


class MoreArgs(Struct):
    query: str = ""
    name: str = ""
    arguments: Annotated[Any, Meta(extra_json_schema={"type": "string"}, description="JSON")] = None


class MoreTools(Tool[MoreArgs]):
    name = "more_tools"
    toolset = ""
    arguments = MoreArgs

    def __init__(self, tools: list[Tool[Any]]) -> None:
        self._tools = tools
        names = [tool.name for tool in tools[:NAMED_AT_MOST]]
        if rest := tools[NAMED_AT_MOST:]:
            names.append(f"{len(rest)} more in {', '.join(dict.fromkeys(tool.toolset for tool in rest))}")
        self.description = (
            f"Further tools: {', '.join(names)}. Give a name or a query to see how one works,"
            " then its name and arguments to run it."
        )

    async def run(self, args: MoreArgs) -> Output:
        words = set(re.findall(r"[^\W_]{2,}", f"{args.query} {args.name}".lower()))

        def score(tool: Tool[Any]) -> int:
            return sum(3 * (word in tool.name.lower()) + (word in tool.description.lower()) for word in words)

        named = [tool for tool in self._tools if tool.name in (args.name, args.query)]
        found = named or sorted(filter(score, self._tools), key=score, reverse=True)[:FOUND_AT_MOST]
        if not found:
            return Output({"tools": [], "names": [tool.name for tool in self._tools]})
        return Output({"tools": [msgspec.to_builtins(tool.spec) for tool in found]})


class Toolbox:
    def __init__(self, tools: Iterable[Tool[Any]]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        if rare := [tool for tool in self.tools.values() if tool.on_demand]:
            self.tools[MoreTools.name] = MoreTools(rare)

    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in self.tools.values() if not tool.on_demand]

    def resolve(self, call: ToolCall) -> tuple[Tool[Any], Any]:
        """The tool that a call means, and its checked arguments."""
        tool = self.tools.get(call.name)
        if tool is None:
            raise KeryxError(f"There is no tool named {call.name!r}. There are: {', '.join(self.tools)}.")
        args = tool.parse(call.arguments)
        if isinstance(args, MoreArgs) and args.name and args.arguments not in (None, ""):
            raw = args.arguments
            return self.resolve(
                ToolCall(
                    call.id, args.name, raw if isinstance(raw, str) else msgspec.json.encode(raw).decode()
                )
            )
        return tool, args
