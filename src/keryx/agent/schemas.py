"""The schemas of Keryx's own tools, kept between starts, since working them out is 3% of one."""

import sys
import zlib
from collections.abc import Iterable
from typing import Any, get_args, get_origin

import msgspec

from keryx.core.provider import ToolSpec
from keryx.core.tool import Tool, parameters_of
from keryx.core.version import __version__
from keryx.home.paths import Home
from keryx.home.remembered import CacheFile

Schemas = dict[str, tuple[str, dict[str, Any]]]  # by the struct's name: its version, and its schema


def specs_of(tools: Iterable[Tool[Any]], home: Home) -> list[ToolSpec]:
    file = CacheFile(home, "cache/tool-schemas.json", Schemas)
    kept = file.read() or {}
    added: Schemas = {}
    specs = []
    for tool in tools:
        if not _is_fixed_in_code(tool):
            specs.append(tool.spec)
            continue
        name, version = f"{tool.arguments.__module__}.{tool.arguments.__name__}", _version_of(tool.arguments)
        kept_version, parameters = kept.get(name, ("", {}))
        if kept_version != version:
            parameters = parameters_of(tool.arguments)
            added[name] = (version, parameters)
        specs.append(ToolSpec(tool.name, tool.description, parameters))
    if added:
        file.write(kept | added)
    return specs


def _is_fixed_in_code(tool: Tool[Any]) -> bool:
    """Not so the tool of a server or a plugin, or one that was made from a function."""
    if type(tool).spec is not Tool.spec or not tool.arguments.__module__.startswith("keryx."):
        return False
    return vars(sys.modules[tool.arguments.__module__]).get(tool.arguments.__name__) is tool.arguments


def _version_of(arguments: type) -> str:
    """Not its file's time: it may draw on other files, and a running gateway outlives an update of them."""
    return f"{__version__} {msgspec.__version__} {zlib.crc32(repr(_definition(arguments)).encode())}"


def _definition(kind: Any) -> object:
    if isinstance(kind, msgspec.StructMeta):
        types = [each for base in kind.__mro__ for each in getattr(base, "__annotations__", {}).values()]
        return [
            kind.__doc__,
            kind.__struct_encode_fields__,
            kind.__struct_defaults__,
            *map(_definition, types),
        ]
    inner = get_args(kind)
    return [get_origin(kind), *map(_definition, inner)] if inner else kind
