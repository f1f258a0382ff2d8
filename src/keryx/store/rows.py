"""A message as a row of Hermes's `messages` table, and back."""

import sqlite3
from typing import Any

import msgspec

from keryx.core.messages import Image, Message, Part, Reasoning, Text, ToolCall, ToolResult

_LIST_MARK = "\0json:"
SUMMARY_MARK = "[CONTEXT SUMMARY]:"  # Hermes knows a summary by this opening too
SUMMARY_REPLY = "Noted. I will carry on from there."


def is_scaffolding(text: str) -> bool:
    """Whether compaction wrote this text, rather than the user or the model."""
    return text.startswith((SUMMARY_MARK, "[CONTEXT COMPACTION")) or text == SUMMARY_REPLY


def to_row(message: Message) -> dict[str, Any]:
    """`parts` is set only when the other columns would not give the same message back."""
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.calls
    ]
    result = next(iter(message.of(ToolResult)), None)
    row = {
        "role": message.role,
        "content": result.text if result else message.text + "\n[screenshot]" * len(message.of(Image)),
        "tool_calls": _json(calls) if calls else None,
        "tool_call_id": result.call_id if result else None,
        "tool_name": result.name if result else None,
        "reasoning": "".join(part.text for part in message.of(Reasoning)) or None,
        "parts": None,
    }
    return row if from_row(row) == message else row | {"parts": _json(message.parts)}


def from_row(row: Any) -> Message:
    if row["parts"]:
        return Message(row["role"], msgspec.json.decode(row["parts"], type=tuple[Part, ...]))
    text = content_text(row["content"])
    if row["role"] == "tool":
        return Message("tool", (ToolResult(row["tool_call_id"] or "", row["tool_name"] or "", text),))
    parts: list[Part] = [Reasoning(row["reasoning"])] if row["reasoning"] else []
    parts += [Text(text)] if text else []
    parts += tool_calls(row["tool_calls"])
    return Message("assistant" if row["role"] == "assistant" else "user", tuple(parts))


def content_text(content: Any) -> str:
    text = "" if content is None else str(content)
    if not text.startswith(_LIST_MARK):
        return text
    return "\n".join(str(part.get("text", "[screenshot]")) for part in _objects(text[len(_LIST_MARK) :]))


def tool_calls(column: str | None) -> list[ToolCall]:
    return [_call(call) for call in _objects(column)]


def _objects(text: str | None) -> list[dict[str, Any]]:
    try:
        return msgspec.json.decode(text, type=list[dict[str, Any]]) if text else []
    except msgspec.DecodeError:  # another program's row: its text is still worth resuming
        return []


def _call(call: dict[str, Any]) -> ToolCall:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = function.get("arguments", "")
    return ToolCall(
        call.get("id") or call.get("call_id") or "",
        function.get("name", ""),
        arguments if isinstance(arguments, str) else _json(arguments),
    )


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def insert(db: sqlite3.Connection, session_id: str, timestamp: float, message: Message) -> None:
    row = to_row(message) | {"session_id": session_id, "timestamp": timestamp}
    message_id = db.execute(
        "INSERT INTO messages (session_id, role, content, timestamp, tool_calls, tool_call_id, tool_name,"
        " reasoning) VALUES (:session_id, :role, :content, :timestamp, :tool_calls, :tool_call_id,"
        " :tool_name, :reasoning)",
        row,
    ).lastrowid
    if row["parts"]:
        db.execute("INSERT OR REPLACE INTO keryx_parts VALUES (?, ?)", (message_id, row["parts"]))
