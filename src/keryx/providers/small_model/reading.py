"""Reading a step as it arrives."""

import json
import re
from typing import Any

from keryx.core.events import TextDelta
from keryx.core.messages import Part, Reasoning, Text, ToolCall
from keryx.providers.chat_completions import ChatReply
from keryx.providers.small_model.steps import THEN, arguments_in
from keryx.providers.wire import Delta, Json

_REPLY_OPENING = r'\s*\{\s*"tool"\s*:\s*"reply"\s*,\s*"text"\s*:\s*"'
# Whole characters of a JSON string: an escape counts only once it is complete, a surrogate pair too.
_CHARACTERS = r'(?:[^"\\]|\\[^u]|\\u[dD][89abAB]\w\w\\u\w{4}|\\u(?![dD][89abAB])\w{4})*'


class StepReply(ChatReply):
    """Streams the words of a `reply`, and makes a call of any other step. Other text passes as it is."""

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._written = ""
        self._shown = 0

    def feed(self, frame: Json) -> list[Delta]:
        return self._unwrapped(super().feed(frame))

    def flush(self) -> list[Delta]:
        deltas = self._unwrapped(super().flush())
        if not self._shown and self._written and self._step() is None:
            deltas.append(TextDelta(self._written))
        return deltas

    def parts(self) -> list[Part]:
        others: list[Part] = [part for part in super().parts() if not isinstance(part, Text)]
        if step := self._step():
            return [*others, *self._plan(), step]
        return [*others, Text(self._written)] if self._written else others

    def _unwrapped(self, deltas: list[Delta]) -> list[Delta]:
        self._written += "".join(delta.text for delta in deltas if isinstance(delta, TextDelta))
        passed: list[Delta] = [delta for delta in deltas if not isinstance(delta, TextDelta)]
        is_step = self._written.lstrip()[:1] in ("", "{")
        words = (_reply_words(self._written) or "") if is_step else self._written
        if new := words[self._shown :]:
            self._shown = len(words)
            passed.append(TextDelta(new))
        return passed

    def _plan(self) -> list[Reasoning]:
        then = (self._fields() or {}).get(THEN)
        return [Reasoning(then, self.model, form=THEN)] if isinstance(then, str) else []

    def _fields(self) -> dict[str, Any] | None:
        try:
            return dict(json.loads(self._written, strict=False))
        except ValueError:
            return None

    def _step(self) -> Text | ToolCall | None:
        if (words := _reply_words(self._written)) is not None:
            return Text(words)
        named = re.match(r'\s*\{\s*"tool"\s*:\s*"([^"\\]+)"', self._written)
        if not named:
            return None
        if (fields := self._fields()) is None:  # cut off, which the loop tells the model
            return ToolCall("", named[1], self._written)
        return ToolCall("", named[1], json.dumps(arguments_in(fields), ensure_ascii=False))


def _reply_words(written: str) -> str | None:
    """The text so far, if this is a `reply`."""
    found = re.match(f"{_REPLY_OPENING}({_CHARACTERS})", written)
    return str(json.loads(f'"{found[1]}"', strict=False)) if found else None
