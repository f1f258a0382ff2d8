"""A simple tool is a flat face on one of the usual tools, which does the work and states the effects."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from keryx.agent.feature import Context
from keryx.core.codec import json_text
from keryx.core.effects import Effect
from keryx.core.errors import KeryxError
from keryx.core.messages import since_the_user_spoke
from keryx.core.tool import A, Output, Tool
from keryx.providers.small_model.plans import stutters
from keryx.text.display import bounded

CHOICES_SHOWN = 1_000  # characters


class WordsArgs(Struct):
    """A few words of the thing that is meant."""

    words: str


class SimpleTool(Tool[A]):
    """Offered only where the tool named `behind` is, so toolsets and limits mean what they always do."""

    behind: str

    def __init__(self, usual: Tool[Any], context: Context) -> None:
        self.usual, self.context, self.toolset = usual, context, usual.toolset

    @property
    def judged_as(self) -> str:
        return self.usual.name

    @abstractmethod
    def translated(self, args: A) -> dict[str, Any]:
        """The arguments for the usual tool."""

    def told(self, args: A, value: Any) -> str:
        """The usual tool's result, in a few plain words."""
        return value if isinstance(value, str) else json_text(value)

    def effects(self, args: A) -> Sequence[Effect]:
        return self.usual.effects(self._parsed(self.translated(args)))

    async def run(self, args: A) -> Output:
        output = await self.ask_usual(self.translated(args))
        return replace(output, value=self.told(args, output.value))

    async def ask_usual(self, arguments: dict[str, Any]) -> Output:
        output = await self.usual.run(self._parsed(arguments))
        if output.failed:
            raise KeryxError(self.failure(output.value))
        return output

    def is_repeated(self) -> bool:
        """Whether the call that is running is the same as the one before, which succeeded."""
        return stutters(since_the_user_spoke(self.context.session.messages))

    def failure(self, value: Any) -> str:
        return str(value["error"]) if "error" in value else json_text(value)

    def _parsed(self, arguments: dict[str, Any]) -> Any:
        return self.usual.parse(json_text(arguments))


def best_match(words: str, texts: Sequence[str], kind: str) -> int:
    """Which of the texts the model means. It seldom quotes exactly."""
    from keryx.text.ranking import rank
    from keryx.text.words import FILLERS, telling_words

    if words in texts:
        return texts.index(words)
    ranked = rank(
        [("", text) for text in texts], telling_words(words, {*FILLERS, "user", "user's", "reminder"})
    )
    is_clear = ranked and ranked[0].share >= 0.5 and (len(ranked) == 1 or ranked[0].score > ranked[1].score)
    if not is_clear:
        shown = bounded("; ".join(texts), CHOICES_SHOWN)
        raise KeryxError(f"No single {kind} matches. There are: {shown or 'none'}")
    return ranked[0].index
