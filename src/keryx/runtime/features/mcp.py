"""The servers in `mcp_servers`. Without any, none of the client is imported."""

import asyncio
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from keryx.core.notice import Notice
from keryx.core.slot import Slot
from keryx.core.tool import Tool
from keryx.home.config import lookup
from keryx.runtime.context import Feature

if TYPE_CHECKING:
    from keryx.tools.mcp.server import McpServer


class McpFeature(Feature):
    _servers: Sequence["McpServer"] = ()

    def tools(self) -> Sequence[Tool[Any]]:
        context = self.context
        if not context.config.data.get("mcp_servers"):
            return ()
        from keryx.home.skills.header import names
        from keryx.tools.mcp.server import McpServer
        from keryx.tools.mcp.settings import configured_servers

        disabled = names(lookup(context.config.data, "agent.disabled_toolsets"))
        self._servers = [
            McpServer(
                name, settings, context.home, context.cwd, context.guard.masker, context.notify, disabled
            )
            for name, settings in configured_servers(context.config, context.notify).items()
            if settings.enabled
        ]
        return self._servers

    def slots(self, tools: Collection[Tool[Any]]) -> Sequence[Slot]:
        """A list of toolsets that was written before a server was added would hide it without a word."""
        context = self.context
        if self._servers and tools and not context.options.toolsets:
            key = f"platform_toolsets.{context.options.platform}"
            chosen = context.config.get(key, list[str], [])
            decided = any("mcp" in name for name in chosen) or any(s in tools for s in self._servers)
            if chosen and not decided:
                toolsets = ", ".join(server.toolset for server in self._servers)
                message = f"`{key}` leaves out every MCP server. Add {toolsets} to it, or no_mcp."
                context.notify(Notice(message, context.config.path))
        return ()

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers))
