"""One thread of the editor: a conversation whose prompts are taken strictly in turn."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import aclosing, suppress
from typing import Literal

import acp
import msgspec
from acp import schema

from keryx.agent.feature import Frontend, Options
from keryx.core.effects import Answer, Approval
from keryx.core.errors import KeryxError
from keryx.core.events import ReasoningDelta, TextDelta, TurnEnded
from keryx.core.messages import Message
from keryx.core.notice import Notice, Notify
from keryx.frontends.acp.incoming import Block, message_from, typed_text
from keryx.frontends.acp.view import EditorView
from keryx.frontends.slash.command import CommandContext, Standing
from keryx.frontends.slash.reply import Open, Submit
from keryx.frontends.slash.skills import skill_commands
from keryx.frontends.slash.table import find_command, offered, run_command, split_command
from keryx.frontends.slash.terminal import toggle_yolo
from keryx.frontends.stopping import cancel_once
from keryx.runtime.resuming import resumed_options
from keryx.runtime.runtime import Runtime
from keryx.secrets.detect import secrets_in_data
from keryx.sessions.store import SessionInfo

StopReason = Literal["end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"]
ANNOUNCE_SECONDS = 0.1  # an editor drops updates to a session until it has the reply that names it
_MODES = [
    schema.SessionMode(id="default", name="Ask", description="Ask before a risky action."),
    schema.SessionMode(
        id="dont_ask", name="Don't ask", description="Approve ordinary prompts. Hard limits still hold."
    ),
]


class EditorThread:
    """Runs an editor's prompts on one conversation: a slash command is run, and the rest go to the model."""

    def __init__(
        self, runtime: Runtime, client: acp.Client, options: Options, resume: SessionInfo | None, log: Notify
    ) -> None:
        self._runtime = runtime
        self._client = client
        self._log = log
        self._untold: deque[Notice] = deque()  # an editor shows text only during a turn
        self._one_at_a_time = asyncio.Lock()
        self._turns: set[asyncio.Task[StopReason]] = set()
        if resume:
            options = resumed_options(runtime.home, options, resume, self.notify)
        self.conversation = runtime.open(options, Frontend(self.notify, self._approve), resume)
        servers = {"mcp_servers": msgspec.to_builtins(dict(options.mcp_servers))}
        self.conversation.session.masker.learn(secrets_in_data(servers))  # as if they were in config.yaml
        self.id = self.conversation.session.info.id
        self._view = self._new_view()
        self._chat = CommandContext(runtime, "editor", Standing.OWNER, self.notify, lambda: self.conversation)
        self._announcing = asyncio.create_task(self._announce_commands())

    def notify(self, notice: Notice) -> None:
        """Any thread may call it."""
        self._log(notice)
        self._untold.append(notice)

    def modes(self) -> schema.SessionModeState:
        current = "dont_ask" if self.conversation.context.guard.yolo else "default"
        return schema.SessionModeState(current_mode_id=current, available_modes=_MODES)

    async def set_mode(self, mode_id: str) -> None:
        names = [mode.id for mode in _MODES]
        if mode_id not in names:
            raise KeryxError(f"There is no mode {mode_id!r}. There are: {', '.join(names)}.")
        await toggle_yolo(self._chat, "on" if mode_id == "dont_ask" else "off")

    async def replay(self) -> None:
        stored = self._runtime.store.transcript(self.conversation.session.info.id)
        await self._new_view().replay(entry.message for entry in stored)

    async def prompt(self, blocks: Sequence[Block]) -> StopReason:
        turn = asyncio.create_task(self._take_turn(blocks))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        try:
            await asyncio.wait([turn])
        except asyncio.CancelledError:  # the request was withdrawn, or the editor has gone
            cancel_once(turn)
            raise
        return "cancelled" if turn.cancelled() else turn.result()

    def cancel(self) -> None:
        for turn in self._turns:
            cancel_once(turn)

    async def close(self) -> None:
        self._announcing.cancel()
        self.cancel()
        await asyncio.wait([self._announcing, *self._turns])
        await self.conversation.close()

    def _new_view(self) -> EditorView:
        context = self.conversation.context
        return EditorView(self._client, self.id, context.guard.masker, context.cwd)

    async def _approve(self, approval: Approval) -> Answer:
        return await self._view.ask(approval)

    async def _take_turn(self, blocks: Sequence[Block]) -> StopReason:
        async with self._one_at_a_time:
            self._view = self._new_view()
            try:
                return await self._respond(blocks)
            finally:
                with suppress(ConnectionError):
                    await self._view.end_running_call()
                    await self._tell_notices()

    async def _respond(self, blocks: Sequence[Block]) -> StopReason:
        typed = typed_text(blocks)
        message: str | Message = typed
        name, argument = split_command(typed)
        if name and (command := find_command(self._chat, name)):
            reply = await run_command(self._chat, command, argument)
            goes_to_the_model = isinstance(reply.then, Submit) and isinstance(reply.then.message, str)
            if not goes_to_the_model and any(block.type != "text" for block in blocks):
                self.notify(Notice(f"What was attached to /{command.name} was not read. Send it on its own."))
            match reply.then:
                case Submit():
                    message = reply.then.message
                case Open():
                    raise KeryxError("Start a new thread in the editor for a new conversation.")
                case _:
                    await self._view.say(reply.as_markdown())
                    return "end_turn"
        if isinstance(message, str):
            message = await message_from(message, blocks, self.conversation)
        return _stop_reason(await self._converse(message))

    async def _converse(self, message: Message) -> TurnEnded:
        await self._tell_notices()
        async with aclosing(self.conversation.turns(message)) as events:
            async for event in events:
                await self._view.show(event)
                if not isinstance(event, TextDelta | ReasoningDelta):
                    await self._tell_notices()
        assert isinstance(event, TurnEnded)
        used, size = self.conversation.session.tokens, self.conversation.context.provider.model.window
        await self._view.send(schema.UsageUpdate(session_update="usage_update", used=used, size=size))
        return event

    async def _tell_notices(self) -> None:
        while self._untold:
            await self._view.say(f"Notice: {self._untold.popleft()}")

    async def _announce_commands(self) -> None:
        """Zed refuses to send a slash command that is not in this list."""
        await asyncio.sleep(ANNOUNCE_SECONDS)
        commands = {name: (about, "[REQUEST]") for name, about in skill_commands(self._chat).items()}
        commands |= {command.name: (command.summary, command.argument) for command in offered(self._chat)}
        del commands["new"]  # the editor has its own way
        listed = [
            schema.AvailableCommand.model_validate(
                {"name": name, "description": about, "input": {"hint": hint} if hint else None}
            )
            for name, (about, hint) in sorted(commands.items())
        ]
        update = schema.AvailableCommandsUpdate(
            session_update="available_commands_update", available_commands=listed
        )
        with suppress(ConnectionError):
            await self._new_view().send(update)


def _stop_reason(ending: TurnEnded) -> StopReason:
    """The protocol's `refusal` says that the prompt has left the history, so a filter is an error here."""
    if ending.reason == "step_limit":
        return "max_turn_requests"
    if ending.reason != "failed":
        return "end_turn"
    if ending.cut_by == "length":
        return "max_tokens"
    raise KeryxError(ending.cause)
