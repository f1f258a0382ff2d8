"""A tool is a name, an argument struct that is both schema and validator, effects and a body."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Struct

from keryx.core.effects import Effect
from keryx.core.errors import KeryxError
from keryx.core.messages import Image
from keryx.core.provider import ToolSpec

A = TypeVar("A")
TOOL_NAME = r"[A-Za-z0-9_-]{1,64}"  # what every provider accepts


class Output(Struct, frozen=True):
    """What a tool gives back."""

    value: str | dict[str, Any]  # a dict is sent as JSON
    diff: str = ""
    failed: bool = False  # for a failure that carries more than a message
    waited: bool = False  # it let time pass on purpose, so the same result again is no loop
    pictures: tuple[Image, ...] = ()


class Tool(ABC, Generic[A]):
    """To fail, raise KeryxError: its message goes back to the model."""

    name: str
    toolset: str
    description: str
    arguments: type[A]
    on_demand = False  # a rare tool is only named in the request, and described when asked for
    aliases: ClassVar[Mapping[str, str]] = {}  # what other agents' tools call its arguments

    @property
    def judged_as(self) -> str:
        """Its name to a limit on tools."""
        return self.name

    def translated(self, args: A) -> dict[str, Any]:
        """Its arguments to a hook: as the tool named `judged_as` takes them."""
        given = msgspec.to_builtins(args, enc_hook=str) or {}
        return {name: value for name, value in given.items() if value is not None or isinstance(args, dict)}

    def effects(self, args: A) -> Sequence[Effect]:
        return ()

    @abstractmethod
    async def run(self, args: A) -> Output: ...

    def so_far(self) -> Output | None:
        """What `run` had to show when it was cancelled."""
        return None

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, parameters_of(self.arguments))

    def understood(self, given: dict[str, Any]) -> dict[str, Any]:
        """The arguments as they were meant, before they are checked."""
        renamed = {self.aliases[name]: value for name, value in given.items() if name in self.aliases}
        return renamed | {name: value for name, value in given.items() if name not in self.aliases}

    def parse(self, raw: str) -> A:
        try:
            given = msgspec.json.decode(raw.strip() or "{}")
            if isinstance(given, dict):  # models send null for "not given"
                given = self.understood({key: value for key, value in given.items() if value is not None})
            return msgspec.convert(given, self.arguments, strict=False, dec_hook=_as_path)
        except (msgspec.DecodeError, RecursionError) as error:
            raise KeryxError(f"Malformed arguments for {self.name}: {error}") from None


def parameters_of(arguments: type) -> dict[str, Any]:
    schema = msgspec.json.schema(arguments, schema_hook=_path_schema)
    parameters = _plain(schema, schema.get("$defs", {}))
    parameters.pop("description", None)  # the struct's docstring, which is for readers of the code
    return parameters


def _path_schema(kind: type) -> dict[str, Any]:
    """A path is the one type that may be declared beyond those that msgspec knows."""
    if kind is not Path:
        raise NotImplementedError
    return {"type": "string"}


def _as_path(kind: type, value: Any) -> Path:
    return Path(value)


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Keep to the part of JSON Schema that every vendor takes: no $ref, null or untyped enum."""
    node = dict(schema)
    if options := node.pop("anyOf", None):
        node = next(option for option in options if option.get("type") != "null") | node
    if reference := node.pop("$ref", None):
        node = definitions[reference.rpartition("/")[2]] | node
    if "enum" in node:
        are_numbers = all(isinstance(choice, int) for choice in node["enum"])
        node["type"] = "integer" if are_numbers else "string"
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _plain(node[key], definitions)
    if "properties" in node:
        node["properties"] = {name: _plain(field, definitions) for name, field in node["properties"].items()}
    unsaid = {"title", "$defs"} | {key for key in ("default", "required") if not node.get(key)}
    return {key: value for key, value in node.items() if key not in unsaid}
