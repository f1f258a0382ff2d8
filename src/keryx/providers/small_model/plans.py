"""What is to follow a call: what the model is told after its result, and which tools it may still use."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from keryx.core.messages import Message, Reasoning, ToolResult, last_said, since_the_user_spoke
from keryx.core.provider import Request, ToolSpec
from keryx.providers.small_model.steps import REPLY, THEN

MOST_CALLS = 12  # in a turn: a small model that has not finished by then has lost its way
_WHAT_IS_LEFT = (
    "If any part of that is still to do, call its tool. Otherwise give me the outcome, in your voice."
)
NOT_YET = "Not done yet."  # opens a result that says what to do first
_FIRST_STEP = "Call the tool for the first step now."
_AS_IT_SAYS = "Make the call that the error names, now."
_LOOKING = (
    "read_file",
    "list_files",
    "search_files",
    "search_chats",
    "list_reminders",
    "web_search",
    "read_page",
)
_FILE_NAME = r"\b[\w-]+\.(?:txt|md|csv|json|log|ini|cfg|ya?ml|py|sh)\b"


class Plan(NamedTuple):
    """What is to follow a call."""

    then: str = ""  # as the call named it
    due: str = ""  # what the model is held to: no tool, if the call failed
    otherwise: str = _WHAT_IS_LEFT

    def order(self, asked: str, steps: str) -> str:
        """What the model is told after the call's result. `steps` are the calls and results since `asked`."""
        untouched = _untouched(asked, steps)
        if self.due == REPLY.name and untouched:
            return f'I asked: "{asked}"\nNothing is done about {untouched[0]} yet. {_WHAT_IS_LEFT}'
        if self.due == REPLY.name:  # shown the request again, it would start over
            return "Now call reply, with the outcome in your voice."
        if self.due:
            return f'I asked: "{asked}"\nNow call {self.due}.'
        return f'I asked: "{asked}"\n{self.otherwise}'


def _untouched(asked: str, steps: str) -> list[str]:
    """The files that the request names, and no step does."""
    return [name for name in re.findall(_FILE_NAME, asked) if name.lower() not in steps.lower()]


def plans_in(messages: Sequence[Message]) -> dict[str, Plan]:
    """By the id of the call. One that was refused until the model had looked is due after that look."""
    results = {result.call_id: result for message in messages for result in message.of(ToolResult)}
    plans = {}
    waiting = ""
    for message in messages:
        then = next((part.text for part in message.of(Reasoning) if part.form == THEN), "")
        waiting = "" if message.opens_a_turn else waiting
        for call in message.calls:
            if result := results.get(call.id):
                due = waiting if waiting and call.name == "read_file" else then
                if call.arguments == "{}" and not result.text.startswith(NOT_YET):
                    due = REPLY.name  # it named none, and left to choose, the model wanders
                plans[call.id] = Plan(then, "" if result.is_error else due, _open_order(result))
                waiting = call.name if _open_order(result) == _AS_IT_SAYS else ""
    return plans


def _open_order(result: ToolResult) -> str:
    if result.text.startswith(NOT_YET):  # a skill's instructions
        return _FIRST_STEP
    return _AS_IT_SAYS if result.text.startswith(f'{{"error":"{NOT_YET}') else _WHAT_IS_LEFT


def stutters(turn: Sequence[Message]) -> bool:
    """Whether its last call repeats the one before, which succeeded."""
    calls = [call for message in turn for call in message.calls][-2:]
    if len(calls) < 2 or (calls[0].name, calls[0].arguments) != (calls[1].name, calls[1].arguments):
        return False
    results = (result for message in turn for result in message.of(ToolResult))
    return any(result.call_id == calls[0].id and not result.is_error for result in results)


def still_offered(request: Request) -> list[ToolSpec]:
    """A tool whose call has told the model nothing new is withdrawn for the rest of the turn."""
    turn = since_the_user_spoke(request.messages)
    calls = [(call.name, call.arguments) for message in turn for call in message.calls]
    results = [result.text for message in turn for result in message.of(ToolResult)]
    steps = list(zip(calls, results, strict=False))
    spent = {name for (name, arguments), result in steps if steps.count(((name, arguments), result)) > 1}
    if stutters(turn):
        spent.add(calls[-1][0])
    spent |= {name for (name, arguments), result in steps if arguments == "{}" and result.startswith(NOT_YET)}
    last = [*plans_in(turn).values()][-1:]
    asked = last_said(request.messages)
    if last and last[0].due == REPLY.name and not _untouched(asked, str(steps)):
        # It meant to answer now. It may still do a deed, but one more look leads to ten.
        spent.update(_LOOKING)
    return [tool for tool in request.tools if tool.name not in spent and len(steps) < MOST_CALLS]
