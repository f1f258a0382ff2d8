"""One conversation: a frozen prompt and tool list, and messages that are stored as they come."""

from collections.abc import Sequence

from msgspec.structs import replace

from keryx.agent.repair import interrupted, open_calls, paired
from keryx.core.messages import Image, Message, Part, Reasoning, ToolCall, Usage
from keryx.core.provider import Request, ToolSpec
from keryx.core.secrets import Masker
from keryx.core.tokens import message_tokens, text_tokens, tool_tokens
from keryx.store.sessions import SessionInfo, Store


class Session:
    def __init__(self, info: SessionInfo, store: Store, masker: Masker) -> None:
        self.info = info
        self.store = store
        self.masker = masker
        self.system = ""
        self.tools: Sequence[ToolSpec] = ()
        self.messages: list[Message] = []
        self.usage = Usage()  # summed over this process's requests
        self.last_usage = Usage()
        self.tokens = 0  # the size of the next request: the server's last count, plus estimates since

    def freeze(self, system: str, tools: Sequence[ToolSpec]) -> None:
        self.system, self.tools = system, tools
        self.recount()

    def load(self) -> None:
        self.messages = paired(self.store.messages(self.info.id))
        self.recount()

    def recount(self) -> None:
        fixed = text_tokens(self.system) + sum(map(tool_tokens, self.tools))
        self.tokens = fixed + sum(map(message_tokens, self.messages))

    def request(self) -> Request:
        return Request(self.system, self.messages, self.tools)

    def append(self, message: Message, usage: Usage | None = None) -> None:
        self.store.append(self.info, [self._masked(message)], usage)
        self.messages.append(message)
        if usage and usage.input:
            self.usage, self.last_usage, self.tokens = self.usage + usage, usage, usage.input
        self.tokens += message_tokens(message)

    def answer_open_calls(self) -> None:
        for call in open_calls(self.messages):
            self.append(interrupted(call))

    def rewind(self) -> Message | None:
        """Take back the last exchange, and return the user's message that began it."""
        stored = self.store.rewind(self.info.id)
        typed = [message for message in self.messages if self._masked(message) == stored]  # keys unmasked
        self.load()
        return typed[-1] if typed else stored

    def _masked(self, message: Message) -> Message:
        return Message(message.role, tuple(map(self._masked_part, message.parts)))

    def _masked_part(self, part: Part) -> Part:
        if isinstance(part, Image):
            return part
        if isinstance(part, ToolCall):
            return replace(part, arguments=self.masker.mask(part.arguments))
        text = self.masker.mask(part.text)
        if text == part.text:
            return part
        return (
            Reasoning(text) if isinstance(part, Reasoning) else replace(part, text=text)
        )  # no stale signature
