"""A conversation as front ends see it: features, a frozen prompt and a loop."""

from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from keryx.agent.compaction import Compactor
from keryx.agent.deeds import ClaimReview
from keryx.agent.dispatch import Dispatcher
from keryx.agent.feature import Context, Feature
from keryx.agent.loop import Loop
from keryx.agent.prompt import arrange, system_prompt
from keryx.agent.schemas import specs_of
from keryx.agent.steering import Steering
from keryx.agent.toolbox import Toolbox
from keryx.agent.toolsets import enabled_tools
from keryx.checkpoints.feature import CheckpointFeature
from keryx.core.activity import Activity
from keryx.core.codec import json_text, well_formed
from keryx.core.effects import Effect
from keryx.core.events import Event, ToolFinished, TurnEnded
from keryx.core.messages import Image, Message, Text, ToolCall
from keryx.core.notice import Notice
from keryx.core.provider import Model, Provider
from keryx.core.slot import Slot
from keryx.core.tokens import text_tokens, tool_tokens
from keryx.core.tool import Tool
from keryx.providers.chain import served_by
from keryx.runtime.features import features_for
from keryx.runtime.notices import NoticeLog
from keryx.skills.feature import SkillsFeature
from keryx.soul.personalities import personality_slot
from keryx.tools.shell_feature import JOB_ENDED, ShellFeature

if TYPE_CHECKING:
    from keryx.hooks.conversation import ConversationHooks
    from keryx.small_model.voice import VoiceSamples

F = TypeVar("F", bound=Feature)


class Conversation:
    """One conversation with the agent. `Runtime.open` makes it; run turns on it, then close it."""

    def __init__(self, context: Context, log: NoticeLog) -> None:
        self.context = context
        self.session = context.session
        self.notices = log.notices
        self._log = log
        self.features = [feature(context) for feature in features_for(context.config)]
        self.feature(CheckpointFeature).has_jobs = self.feature(ShellFeature).has_any_process
        self.steering = Steering()
        self.slots: list[Slot] = []
        self._voice: VoiceSamples | None = None  # for a small model
        self.personality: str | None = None  # the name that `set_personality` was given
        self._personality_slot = personality_slot(context.config, None)
        self._offered = [tool for feature in self.features for tool in feature.tools()]
        self.hooks = self._extend()
        self._tools = enabled_tools(self._offered, context) + list(context.frontend.tools)
        self.use(context.provider)

    def use(self, provider: Provider) -> None:
        """Talk to this model from now on."""
        context = self.context
        context.provider = provider
        name, address = served_by(provider)
        info = self.session.info
        self.session.info = replace(info, model=provider.model.name, provider=name, address=address)
        self.toolbox = Toolbox(self._tools_for(provider.model))
        around = self.feature(CheckpointFeature).around_call
        dispatcher = Dispatcher(
            self.toolbox, context.guard, context.output_limit, self._note_for_result, around, context.hooks
        )
        max_steps = context.options.max_turns or context.config.settings.agent.max_turns
        settings = context.config.settings.compression
        compactor = Compactor(
            provider, self.session, settings, self.refresh, self.pinned, self._costs, context.frontend.notify
        )
        asked = self.hooks.watching(provider) if self.hooks else provider
        self.loop = Loop(asked, self.session, dispatcher, compactor, max_steps, self.steering)
        self.refresh()

    def refresh(self) -> None:
        """Read the files again and freeze a new prompt. This costs the provider's cache."""
        tools = self.toolbox.tools.values()
        self._freeze([slot for feature in self.features for slot in feature.slots(tools)])

    def set_personality(self, name: str) -> None:
        self._personality_slot = personality_slot(self.context.config, name)
        self.personality = name
        self._freeze([slot for slot in self.slots if slot.name != "personality"])

    def feature(self, kind: type[F]) -> F:
        return next(feature for feature in self.features if isinstance(feature, kind))

    def pinned(self) -> str:
        return "\n\n".join(filter(None, (feature.pinned() for feature in self.features)))

    def activities(self) -> list[Activity]:
        return [activity for feature in self.features for activity in feature.activities()]

    def message(self, text: str, images: Sequence[Image] = ()) -> Message:
        """The user's words, then whatever the features add to them."""
        text = well_formed(text)  # arguments and terminals can hand us lone surrogates
        if self.session.masker.mask(text) != text:
            self.context.notify(Notice("Your message holds a key. It is sent as typed, but stored masked."))
        self._log.remember()
        notes = filter(None, (feature.note_for_message(text) for feature in self.features))
        return Message("user", (Text(text), *images, *(Text(note, added=True) for note in notes)))

    async def turn(self, message: str | Message, is_watched: bool = True) -> AsyncGenerator[Event, None]:
        """Consume it inside `contextlib.aclosing`, so that leaving early still tidies the history."""
        message = self.message(message) if isinstance(message, str) else message
        async for progress in self._learn_voice():
            yield progress
        for feature in self.features:
            feature.turn_started(message.text)
        reviews = (feature.review(message.text, is_watched) for feature in self.features)
        claims = ClaimReview(self.session, self.toolbox, message.text, self.context.frontend.notify)
        run = partial(self.loop.turn, reviews=[claims, *filter(None, reviews)])
        async with aclosing(self.hooks.turn(run, message) if self.hooks else run(message)) as events:
            async for event in events:
                if isinstance(event, TurnEnded):
                    self._log.remember()
                    for feature in self.features:
                        feature.turn_ended(event)
                yield event

    async def turns(self, message: str | Message, is_watched: bool = True) -> AsyncGenerator[Event, None]:
        """A turn, and one more for each job that the model waits for. The last event is the last ending."""
        said: str | Message | None = message
        while said is not None:
            async with aclosing(self.turn(said, is_watched)) as events:
                async for event in events:
                    yield event
            assert isinstance(event, TurnEnded)
            said = await self.follow_up(event)

    async def answer(
        self, message: str | Message, on_event: Callable[[Event], None] = lambda _: None
    ) -> TurnEnded:
        """`turns`, for a caller that shows no stream."""
        async for event in self.turns(message, is_watched=False):
            on_event(event)
        assert isinstance(event, TurnEnded)
        return event

    async def follow_up(self, ending: TurnEnded) -> Message | None:
        """For a caller that closes after one turn: waits for a job started with `notify_on_complete`."""
        if ending.reason == "done" and await self.feature(ShellFeature).wait_for_job():
            return self.message(JOB_ENDED)
        return None

    async def consult(self, tool: str, arguments: dict[str, object]) -> ToolFinished:
        """Run a tool for the user, under the limits, even if the model is not offered it.

        Notes that are told only once, such as a folder's rules, wait for a call of the model's own.
        """
        return await self._run_aside(self._offered, tool, arguments)

    def take_back(self, exchanges: int) -> list[Message]:
        """Undo up to that many. Returns the user's message of each, the latest first."""
        taken: list[Message] = []
        while len(taken) < exchanges and (message := self.session.rewind()):
            taken.append(message)
            for feature in self.features:
                feature.taken_back()
        return taken

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """For a turn that nobody asked for. It leaves no message unless `session.store_held` is called."""
        self.session.held = []
        try:
            yield
        finally:
            if self.session.held is not None:
                self.session.drop_held()
                for feature in self.features:
                    feature.taken_back()

    async def compress(self, focus: str = "") -> bool:
        """Summarise now. Returns False if there is too little to summarise."""
        return await self.loop.compactor.compact(focus=focus)

    def has_background_work(self) -> bool:
        """Whether closing would end a process that the agent left running."""
        return self.feature(ShellFeature).has_running_processes()

    async def close(self) -> None:
        try:
            if self.hooks:
                await self.hooks.close()
        finally:
            for feature in self.features:
                await feature.close()

    def _extend(self) -> "ConversationHooks | None":
        """Add the plugins' tools and skills, and gather the hooks. A home with neither imports neither."""
        settings = self.context.config.settings
        if not (settings.hooks or settings.plugins.enabled):
            return None
        from keryx.hooks.conversation import ConversationHooks

        if not settings.plugins.enabled:
            return ConversationHooks(self.context, ())
        from keryx.plugins.feature import ConversationPlugins

        plugins = ConversationPlugins(self.context)
        self._offered += plugins.tools_beside(self._offered, self._run_for_plugin)
        self.feature(SkillsFeature).of_plugins = plugins.skills
        return ConversationHooks(self.context, plugins.hooks)

    async def _run_for_plugin(self, tool: str, arguments: dict[str, object]) -> ToolFinished:
        """As `consult`, but the model set it off, so only the conversation's own tools can be run."""
        return await self._run_aside(self._tools, tool, arguments)

    async def _run_aside(
        self, among: Sequence[Tool[Any]], tool: str, arguments: dict[str, object]
    ) -> ToolFinished:
        dispatcher = replace(self.loop.dispatcher, toolbox=Toolbox(among), note_for=lambda _: "")
        return await dispatcher.run(ToolCall("", tool, json_text(arguments)))

    def _tools_for(self, model: Model) -> list[Tool[Any]]:
        if not model.calls_tools:
            return []
        if not model.is_small:
            return self._tools
        from keryx.small_model.toolset import simple_tools

        return simple_tools(self._tools, self.context, self.feature(SkillsFeature).library)

    async def _learn_voice(self) -> AsyncGenerator[Event, None]:
        if self._voice and self._voice.answers is None:
            async for progress in self._voice.write():
                yield progress
            self._freeze([slot for slot in self.slots if slot.name != "personality"])

    def _freeze(self, slots: list[Slot]) -> None:
        order = self.context.config.settings.prompt.order
        specs = specs_of(self.toolbox.described(), self.context.home)
        self._voice = None
        if self.context.provider.model.is_small and self.toolbox.tools:
            from keryx.small_model.prompt import ORDER, small_slots
            from keryx.small_model.voice import VoiceSamples

            soul = [slot for slot in slots if slot.name == "soul"]
            self._voice = VoiceSamples(self.context, system_prompt(arrange([*soul, self._personality_slot])))
            slots = small_slots(slots, specs, self._voice.answers or {}, self.context)
            order = [*order, *ORDER]
        self.slots = arrange([*slots, self._personality_slot], order)
        self.session.freeze(system_prompt(self.slots), specs)

    def _costs(self) -> str:
        costs = {slot.name: text_tokens(slot.text) for slot in self.slots}
        costs["tools"] = costs.get("tools", 0) + sum(map(tool_tokens, self.session.tools))
        largest = sorted(costs, key=costs.__getitem__, reverse=True)[:4]
        return ", ".join(f"{name} {costs[name]:,}" for name in largest if costs[name])

    def _note_for_result(self, effects: Sequence[Effect]) -> str:
        return "\n\n".join(filter(None, (feature.note_for_result(effects) for feature in self.features)))
