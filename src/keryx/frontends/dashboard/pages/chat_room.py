"""One conversation on the server. Its turns run whether or not a tab is looking."""

import asyncio
import threading
import time
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from typing import Any, Literal

import msgspec
from msgspec import Struct

from keryx.agent.feature import Frontend, Options
from keryx.core.errors import KeryxError
from keryx.core.events import Reading, TurnEnded
from keryx.core.messages import Message
from keryx.core.notice import Notice, ignore
from keryx.frontends.dashboard.desk import Desk
from keryx.frontends.dashboard.pages.chat_log import ChatLog, ChatRow
from keryx.frontends.dashboard.pages.chat_message import PageFile, message_from
from keryx.frontends.dashboard.pages.chat_questions import PageQuestions
from keryx.frontends.dashboard.routes import explained
from keryx.frontends.dashboard.waiting import start_embedded_model
from keryx.frontends.slash import reply as steps
from keryx.frontends.slash.command import CommandContext, SlashCommand, Standing
from keryx.frontends.slash.skills import skill_commands
from keryx.frontends.slash.table import find_command, run_command, split_command
from keryx.frontends.stopping import cancel_once
from keryx.runtime.conversation import Conversation
from keryx.runtime.resuming import resumed_options
from keryx.sessions.store import SessionInfo

OPTIONS = Options(platform="dashboard", platform_note="The user reads your replies as Markdown in a browser.")
LATEST_OUTPUT = 2_000  # characters of a running command's

Timing = Literal["steer", "queue", "interrupt"]


class SentLine(Struct, frozen=True):
    """What was sent from the message box."""

    text: str
    files: list[PageFile] = []
    pasted: str = ""
    timing: Timing | None = None  # during a turn; by default, as `display.busy_input_mode` says


class ChatRoom:
    """A stored conversation is only read until something is sent to it."""

    def __init__(self, desk: Desk, stored: SessionInfo | None) -> None:
        self._desk, self._store = desk, desk.runtime.store
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._conversation: Conversation | None = None
        self._queued: list[Message] = []
        self._work: asyncio.Task[Any] | None = None  # a command, or the turns of `_queued`
        self._is_in_turn = False
        self._doing = ""
        self._news = asyncio.Event()
        self.version = 0
        self.questions = PageQuestions(self._changed)
        self.log = ChatLog(desk.masker())
        self._chat = CommandContext(desk.runtime, "dashboard", Standing.OWNER, self._notify, self._opened)
        self._frontend = Frontend(self._notify, self.questions.approve, self.questions.ask, wake=self._wake)
        if stored:
            self.info = stored
            self._read_again()
        else:
            self._hold(desk.runtime.open(OPTIONS, self._frontend))
            self._newest = 0

    @property
    def is_busy(self) -> bool:
        return self._work is not None

    @property
    def is_in_use(self) -> bool:
        has_jobs = self._conversation is not None and self._conversation.has_background_work()
        return self.is_busy or has_jobs or bool(self.questions.waiting)

    def catch_up(self) -> None:
        """With what another program, such as the terminal chat, has added or deleted."""
        if not self.is_busy and self._store.newest_message_id(self.info.id) != self._newest:
            self._read_again()
            if self._conversation:
                self._conversation.session.load()

    async def send(self, line: SentLine) -> str | None:
        """Returns the id of the conversation that a command leads to, where "" is a new one."""
        if not self._conversation:
            options = resumed_options(self._desk.home, OPTIONS, self.info, ignore)
            await start_embedded_model(self._desk, options, self._notify)
        name, argument = split_command(line.text)
        if name and (command := find_command(self._chat, name)):
            if line.files and command.name not in ("skill", "queue", "steer"):
                raise KeryxError(f"/{name} takes no attachment, so nothing was sent.")
            return await self._command(command, argument, line)
        if name and name not in skill_commands(self._chat):
            raise KeryxError(f"There is no /{name}, so nothing was sent. See /help.")
        await self._submit(line.text, line, line.timing)
        return None

    def stop(self) -> None:
        if self._work:
            cancel_once(self._work)

    async def close(self) -> None:
        self.stop()
        self.questions.close()
        if self._work:
            await asyncio.wait([self._work])
        await self._let_go()

    async def news_after(self, version: int, seconds: float) -> None:
        if version == self.version:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), seconds)

    def state(self) -> dict[str, Any]:
        """All but the rows."""
        conversation = self._conversation
        waiting = [*conversation.steering.waiting, *self._queued] if conversation else []
        state = {
            "version": self.version,
            "title": (self._store.get(self.info.id) or self.info).title,
            "busy": self.is_busy,
            "doing": self._doing,
            "model": conversation.context.provider.model.name if conversation else self.info.model,
            "folder": self.info.cwd,
            "yolo": conversation is not None and conversation.context.guard.yolo,
            "questions": msgspec.to_builtins(self.questions.waiting),
            "waiting": [message.text for message in waiting],
            "activities": [
                {
                    "label": activity.label,
                    "seconds": int(time.monotonic() - activity.started),
                    "latest": self.log.masker.mask(activity.latest())[-LATEST_OUTPUT:],
                }
                for activity in (conversation.activities() if conversation else ())
            ],
        }
        masked: dict[str, Any] = self.log.masker.mask_all(state)  # it knows the secrets that tools have read
        return masked

    def _opened(self) -> Conversation:
        if self._conversation:
            return self._conversation
        options = resumed_options(self._desk.home, OPTIONS, self.info, self._notify)
        return self._hold(self._desk.runtime.open(options, self._frontend, self.info))

    def _hold(self, conversation: Conversation) -> Conversation:
        self._conversation, self.info = conversation, conversation.session.info
        self.log.use(conversation.session.masker)
        return conversation

    async def _let_go(self) -> None:
        conversation, self._conversation = self._conversation, None
        if conversation:
            await conversation.close()

    def _read_again(self) -> None:
        self._newest = self._store.newest_message_id(self.info.id)
        earlier, self.log = self.log, ChatLog(self.log.masker, self._store.transcript(self.info.id))
        self.log.take_over(earlier)
        self._changed()

    def _changed(self) -> None:
        self.version += 1
        self._news.set()
        self._news = asyncio.Event()

    def _say(self, row: ChatRow) -> None:
        self.log.add(row)
        self._changed()

    def _notify(self, notice: Notice) -> None:
        if threading.get_ident() == self._thread:
            self._say(ChatRow("notice", self.log.masker.mask(str(notice))))
        else:
            self._loop.call_soon_threadsafe(self._notify, notice)

    def _wake(self, text: str) -> None:
        if self._conversation:
            self._queue(self._conversation.message(text))

    async def _command(self, command: SlashCommand, argument: str, line: SentLine) -> str | None:
        if command.runs_at_once:
            reply = await run_command(self._chat, command, argument)
        elif self.is_busy:
            raise KeryxError(f"/{command.name} has to wait. Stop the turn, or send it when that has ended.")
        else:
            work = self._begin(self._reply_to(command, argument))
            await asyncio.wait([work])
            if work.cancelled():
                return None
            reply = work.result()
        self._show(reply, line.text)
        match reply.then:
            case steps.Submit(message):
                await self._submit(message, line, "queue")
            case steps.Meanwhile(text, when):
                await self._submit(text, line, "steer" if when == "steer" else "queue")
            case steps.Reopen():
                await self._let_go()
            case steps.Open(resume):
                return resume.id if resume else ""
        return None

    async def _reply_to(self, command: SlashCommand, argument: str) -> steps.Reply:
        before = self._store.request_times(self.info.id)
        reply = await run_command(self._chat, command, argument)
        if not before <= self._store.request_times(self.info.id):
            self._read_again()  # exchanges were taken back
        return reply

    def _show(self, reply: steps.Reply, typed: str) -> None:
        shown = [*reply.parts, reply.then] if isinstance(reply.then, steps.Pick) else reply.parts
        parts = [{"kind": type(part).__name__, "value": msgspec.to_builtins(part)} for part in shown]
        if parts and not isinstance(reply.then, steps.Open):
            self._say(ChatRow("command", typed, parts=self.log.masker.mask_all(parts)))

    async def _submit(self, message: str | Message, line: SentLine, timing: Timing | None) -> None:
        conversation = self._opened()
        if isinstance(message, str):
            message = await message_from(conversation, message, line.files, self._notify, line.pasted)
        timing = timing or conversation.context.config.settings.display.busy_input_mode
        if self._is_in_turn and timing != "queue":
            conversation.steering.send(message, interrupt=timing == "interrupt")
            self._changed()
        else:
            self._queue(message)

    def _queue(self, message: Message) -> None:
        self._queued.append(message)
        if self._work:
            self._changed()
        else:
            self._begin(self._turn())

    def _begin(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._work = asyncio.create_task(work)
        self._work.add_done_callback(self._ended)
        self._changed()
        return self._work

    def _ended(self, work: asyncio.Task[Any]) -> None:
        """After a stop or a failure, what waited is given back: it may no longer apply."""
        self._work, self._doing = None, ""
        self.log.end_turn()
        if self._conversation:
            self._queued[:0] = self._conversation.steering.take()
        if work.cancelled():
            self.log.add(ChatRow("notice", "Stopped. The conversation is kept."))
        has_failed = work.cancelled() or work.exception() or work.result() is False
        if has_failed:
            while self._queued:
                self.log.add(self.log.row_of(self._queued.pop(0), "unsent"))
        self._changed()
        if self._queued:
            self._begin(self._turn())
        with suppress(KeryxError):  # the next look at the store reports it
            self._newest = self._store.newest_message_id(self.info.id)

    async def _turn(self) -> bool:
        """Whether it ended well."""
        conversation, message = self._opened(), self._queued.pop(0)
        self.log.add_message(message)
        self._is_in_turn = True
        self._changed()
        try:
            async with aclosing(conversation.turn(message)) as events:
                async for event in events:
                    self._doing = f"{event.what} {event.share:.0%}" if isinstance(event, Reading) else ""
                    self.log.follow(event)
                    self._changed()
        except Exception as error:  # noqa: BLE001 - no request is there to report it
            event = TurnEnded("failed", cause=explained(error))
        finally:
            self._is_in_turn = False
        assert isinstance(event, TurnEnded)
        if event.reason != "done":
            self.log.add(ChatRow("error", event.cause or event.answer))
        return event.reason != "failed"
