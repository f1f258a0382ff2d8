"""The request that a small model is sent."""

import json

from keryx.core.provider import Request
from keryx.providers.chat_completions import ChatCompletions
from keryx.providers.small_model.plans import Plan, plans_in, still_offered
from keryx.providers.small_model.reading import StepReply
from keryx.providers.small_model.steps import HEADING, REPLY, step_schema, step_text, tool_guide
from keryx.providers.wire import NO_REPLY, Json, WireReply
from keryx.text.display import one_line

TEMPERATURE = 0.2
QUOTED = 200  # characters of the request


class SmallModelWire(ChatCompletions):
    """Sends calls and results as plain turns, and a schema in place of the tools."""

    def reply(self, body: Json) -> WireReply:
        return StepReply(self.endpoint.model.name) if "response_format" in body else super().reply(body)

    def body(self, request: Request, turns: list[Json]) -> Json:
        if not request.tools:
            return super().body(request, turns)
        system = request.system
        if HEADING not in system:  # it stands in for a large model, whose prompt this is
            system = f"{system}\n\n{tool_guide(request.tools)}"
        temperature = TEMPERATURE if request.temperature is None else request.temperature
        plain = Request(system, request.messages, (), request.max_tokens, temperature)
        tools = still_offered(request)
        names = [tool.name for tool in (REPLY, *tools)]
        offered = tools if tools and request.wants_a_call else [REPLY, *tools]
        schema = {"anyOf": [step_schema(tool, names) for tool in offered]}
        constraint = {"type": "json_schema", "json_schema": {"name": "step", "schema": schema}}
        return super().body(plain, _plain_turns(turns, plans_in(request.messages))) | {
            "response_format": constraint
        }


def _plain_turns(turns: list[Json], plans: dict[str, Plan]) -> list[Json]:
    """Each call is a turn of the assistant's, and its result the user's next, whatever model made it."""
    plain: list[Json] = []
    calls: dict[str, Json] = {}
    asked = steps = ""
    for turn in turns:
        if turn["role"] == "tool":
            call = calls[turn["tool_call_id"]]
            plan = plans.get(turn["tool_call_id"], Plan())
            step = step_text(call["name"], json.loads(call["arguments"]), plan.then)
            result = f"<tool_response>\n{turn['content']}\n</tool_response>"
            steps += step + result
            plain.append({"role": "assistant", "content": step})
            plain.append({"role": "user", "content": f"{result}\n{plan.order(asked, steps)}"})
        elif turn.get("tool_calls"):
            calls = {call["id"]: call["function"] for call in turn["tool_calls"]}
        elif turn["role"] == "user":
            plain.append(turn)
            steps = ""
            asked = one_line(turn["content"], QUOTED) if isinstance(turn["content"], str) else asked
        elif turn["content"] != NO_REPLY:  # it would copy that
            plain.append({"role": "assistant", "content": step_text(REPLY.name, {"text": turn["content"]})})
    return _alternating(plain)


def _alternating(turns: list[Json]) -> list[Json]:
    """Some chat templates refuse two turns of the user's in a row."""
    joined: list[Json] = []
    for turn in turns:
        pair = [*joined[-1:], turn]
        if len(pair) == 2 and all(
            each["role"] == "user" and isinstance(each["content"], str) for each in pair
        ):
            joined[-1] = {"role": "user", "content": "\n\n".join(each["content"] for each in pair)}
        else:
            joined.append(turn)
    return joined
