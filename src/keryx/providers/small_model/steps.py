"""The form of a step: how the prompt describes it, how it is written, and its schema."""

import json
from collections.abc import Sequence
from typing import Any

from keryx.core.provider import ToolSpec
from keryx.providers.wire import Json

REPLY = ToolSpec(
    "reply",
    "talk to the user: chat, explain, advise, or say what you did",
    {"properties": {"text": {"type": "string"}}, "required": ["text"]},
)
HEADING = "# Tools\nYou work on the user's computer. Each message of yours is one tool call, as JSON."
THEN = "then"  # the field of a call that names the next tool, and the form of the Reasoning that keeps it
_OWN_FIELDS = ("tool", THEN)


def tool_guide(tools: Sequence[ToolSpec]) -> str:
    """What stands in the prompt in place of the tools' schemas."""
    lines = [
        f"- {tool.name}({', '.join(tool.parameters.get('required', ()))}): {tool.description}"
        for tool in (REPLY, *tools)
    ]
    return "\n".join([HEADING, *lines])


def step_text(tool: str, arguments: dict[str, Any], then: str = "") -> str:
    """Spaced as models write it, so that the history matches what the server has cached."""
    named = {_field(name): value for name, value in arguments.items()}
    return json.dumps({"tool": tool, **named} | ({THEN: then} if then else {}), ensure_ascii=False)


def arguments_in(step: dict[str, Any]) -> dict[str, Any]:
    return {_argument(name): value for name, value in step.items() if name not in _OWN_FIELDS}


def step_schema(tool: ToolSpec, names: list[str]) -> Json:
    fields = {_field(name): schema for name, schema in tool.parameters.get("properties", {}).items()}
    # What follows a tool with no arguments, such as a skill, depends on a text that is yet to be read.
    plan = {THEN: {"enum": names}} if fields and tool is not REPLY else {}
    needed = [_field(name) for name in tool.parameters.get("required", ())]
    # The optional fields come last, where the model need not pass them on its way to the plan.
    first = {name: schema for name, schema in fields.items() if name in needed}
    return {
        "type": "object",
        "properties": {"tool": {"const": tool.name}} | first | plan | fields,
        "required": ["tool", *needed, *plan],
        "additionalProperties": False,
    }


def _field(argument: str) -> str:
    """A tool may have an argument that is itself called `tool` or `then`."""
    return f"{argument}_" if argument in _OWN_FIELDS else argument


def _argument(field: str) -> str:
    return field[:-1] if field.endswith("_") and field[:-1] in _OWN_FIELDS else field
