"""The terminal chat: take lines as they are sent, and handle them one at a time or during the turn."""

import asyncio
import signal
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager
from typing import Any

from keryx.agent.feature import Options
from keryx.core.errors import KeryxError, describe
from keryx.core.messages import Image
from keryx.frontends.stopping import cancel_once
from keryx.frontends.terminal.handling import LineHandler
from keryx.frontends.terminal.input import InputHooks
from keryx.runtime.runtime import Runtime
from keryx.sessions.store import SessionInfo

Work = Coroutine[Any, Any, None]
HEARTBEAT_LOOK_SECONDS = 2


class TerminalChat:
    """The chat that `keryx` starts in a terminal."""

    def __init__(
        self, runtime: Runtime, options: Options, resume: SessionInfo | None, images: Sequence[Image] = ()
    ) -> None:
        self._home, self._images = runtime.home, images
        self._handler = handler = LineHandler(runtime, options, resume, self._wake)
        self._input, self._display = handler.input, handler.display
        self._input.hooks = InputHooks(
            handler.display.above, handler.display.status, self._stop, handler.display.open_latest
        )
        self._worker: asyncio.Task[None] | None = None
        self._stoppable: set[asyncio.Task[None]] = set()
        self._is_one_turn = False
        self._failure: BaseException | None = None  # of the latest work

    async def run(self) -> None:
        self._handler.attached += self._images
        if not self._handler.conversation.session.messages:
            self._display.say(f"keryx · {self._home.path} · /help for commands, Ctrl-D to leave", dim=True)
        self._display.opened()
        async with self._open():
            self._display.set_working(False)
            beating = asyncio.create_task(self._keep_heartbeat())
            try:
                await self._take_lines()
            finally:
                beating.cancel()
        session = self._handler.conversation.session
        if session.messages:
            self._display.say(f"Resume with: {self._home.command} -r {session.info.id}", dim=True)

    async def run_once(self, text: str) -> None:
        """The text came from a flag or a pipe, so nothing in it is a reference or a shell command."""

        async def turn() -> None:
            ending = await self._handler.turn(self._handler.conversation.message(text, self._images))
            while follow_up := await self._handler.conversation.follow_up(ending):
                ending = await self._handler.turn(follow_up)
            if ending.reason != "done":
                raise KeryxError(ending.cause)

        self._is_one_turn = True
        async with self._open():
            self._display.opened(recall=False)
            self._worker = asyncio.create_task(self._work_through(turn()))
            await self._take_lines()
            await self._stop_working()
            failure = self._failure
        if isinstance(failure, asyncio.CancelledError):
            raise KeyboardInterrupt
        if failure:
            raise failure

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[None]:
        """The input line is up until all is closed, since a closing conversation may still ask."""
        loop = asyncio.get_running_loop()
        before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(self._stop))
        try:
            async with self._input.running():
                redrawing = asyncio.create_task(self._display.keep_fresh())
                try:
                    yield
                finally:
                    await self._stop_working()
                    await self._handler.side.close()
                    await self._attempt(self._handler.conversation.close())
                    redrawing.cancel()
        finally:
            signal.signal(signal.SIGINT, before)
        if unsent := self._input.unsent():
            self._display.say(f"Not sent, but kept for ↑ in the next chat: {unsent}", fg="yellow")

    async def _take_lines(self) -> None:
        while (line := await self._input.lines.get()) is not None:
            if self._worker is None:
                self._handler.queued.append(line)
            elif await self._attempt(self._handler.handle_meanwhile(line)):
                self._input.put_back([line])
            if self._worker is None and self._handler.queued:
                self._worker = asyncio.create_task(self._work_through())
            self._input.app.invalidate()

    async def _keep_heartbeat(self) -> None:
        """A line that is sent during a tick waits for its end."""
        while True:
            await asyncio.sleep(HEARTBEAT_LOOK_SECONDS)
            conversation = self._handler.conversation
            is_idle = not (self._worker or self._stoppable or self._input.is_leaving)
            if is_idle and self._home.heartbeat(conversation.session.info.id).exists():
                from keryx.frontends.terminal.heartbeat import TerminalTick

                tick = TerminalTick(conversation, self._display)
                if tick.is_due():
                    self._worker = asyncio.create_task(self._work_through(tick.run()))

    def _wake(self, line: str) -> None:
        if not (self._is_one_turn or self._input.is_leaving):
            self._handler.queued.append(line)
            self._worker = self._worker or asyncio.create_task(self._work_through())

    async def _work_through(self, first: Work | None = None) -> None:
        """After a stop or a failure, what waited goes back to the input line: it may no longer apply."""
        handler, display = self._handler, self._display
        display.set_working(True)
        while first or (handler.queued and not self._input.is_leaving):
            work, first = first or self._handle(handler.queued.pop(0)), None
            self._failure = await self._attempt(work, is_quiet=self._is_one_turn)
            handler.queued[:0] = [message.text for message in handler.conversation.steering.take()]
            if self._failure:
                break
        self._input.put_back(handler.queued)
        handler.queued.clear()
        self._worker = None
        display.set_working(False)
        if self._is_one_turn:
            self._input.leave()

    async def _handle(self, line: str) -> None:
        self._display.echo(line)
        self._display.screen.begin("working")
        await self._handler.handle(line)

    async def _attempt(self, work: Work, is_quiet: bool = False) -> BaseException | None:
        """Esc stops the work and not the chat. Returns what ended it early, which the user has been told."""
        task = asyncio.create_task(work)
        self._stoppable.add(task)
        try:
            await asyncio.wait([task])
        finally:
            self._stoppable.discard(task)
        if task.cancelled():
            self._display.say("Stopped. The conversation is kept.", dim=True)
            return asyncio.CancelledError()
        if (error := task.exception()) and not is_quiet:
            self._display.say(f"error: {describe(error)}", fg="red")
        return error

    def _stop(self) -> bool:
        for task in self._stoppable:
            cancel_once(task)
        return bool(self._stoppable)

    async def _stop_working(self) -> None:
        self._input.is_leaving = True
        if worker := self._worker:
            await asyncio.sleep(0)  # so that it has begun what it is stopped in
            self._stop()
            await worker
        self._input.put_back(self._handler.queued)
        self._handler.queued.clear()
