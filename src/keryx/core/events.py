"""What a turn emits. Every front end is a consumer of these."""

from typing import Literal

from msgspec import Struct

from keryx.core.messages import Message, ToolCall, ToolResult, Usage


class TextDelta(Struct, frozen=True):
    text: str


class ReasoningDelta(Struct, frozen=True):
    text: str


class Retrying(Struct, frozen=True):
    """The request is being sent again. Deltas of the failed attempt are void."""

    cause: str
    attempt: int
    delay: float


class MessageDone(Struct, frozen=True):
    message: Message
    usage: Usage = Usage()
    stop: Literal["end", "length", "filtered"] = "end"


class ToolStarted(Struct, frozen=True):
    call: ToolCall


class ToolFinished(Struct, frozen=True):
    call: ToolCall
    result: ToolResult
    diff: str = ""  # for the user's eyes; the model gets only the result


class TurnEnded(Struct, frozen=True):
    reason: Literal["done", "step_limit", "stuck", "failed"]
    answer: str = ""
    cause: str = ""  # why it ended, unless it is done


StreamEvent = TextDelta | ReasoningDelta | Retrying | MessageDone
Event = StreamEvent | ToolStarted | ToolFinished | TurnEnded
