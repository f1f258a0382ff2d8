"""Runs the turns of all clients: so many at once, and one at a time in each conversation."""

import asyncio
import logging
import sys
import time
from collections.abc import Callable, Coroutine, Sequence
from functools import lru_cache, partial
from typing import Any

from keryx.config.loading import Config
from keryx.core.errors import KeryxError, describe
from keryx.core.messages import Message
from keryx.core.notice import Notice
from keryx.frontends.api.asking import TurnRequest
from keryx.frontends.api.errors import ApiError
from keryx.frontends.api.kept import ApiSession
from keryx.frontends.api.settings import api_settings
from keryx.frontends.api.threads import ThreadFinder
from keryx.frontends.api.turn import ApiTurn
from keryx.frontends.stopping import cancel_once
from keryx.runtime.runtime import Runtime

log = logging.getLogger(__name__)
MOST_WAITING = 100
MOST_RESTING = 16  # conversations that stay open with no request


class TurnDesk:
    """Owns the turns' tasks and the open conversations."""

    def __init__(self, runtime: Runtime, config: Callable[[], Config]) -> None:
        self._runtime = runtime
        self._config = config
        self._most_running = api_settings(config()).max_concurrent_runs or sys.maxsize
        self._idle_seconds = config().settings.gateway.idle_minutes * 60
        self._running = asyncio.Semaphore(self._most_running)
        self._sessions: dict[str, ApiSession] = {}
        self._finder = ThreadFinder(runtime.store, self._is_busy)
        self._turns: set[asyncio.Task[None]] = set()
        self._chores: set[asyncio.Task[None]] = set()
        # Each conversation reads the same files, and each client sends the same fields again.
        self._log = lru_cache(256)(lambda notice: log.warning("API: %s", notice))

    def start(self, request: TurnRequest, until: Callable[[], Coroutine[Any, Any, None]]) -> ApiTurn:
        """The turn is cancelled if `until` returns first."""
        if len(self._turns) >= self._most_running + MOST_WAITING:
            raise ApiError(f"{MOST_WAITING} requests are waiting already.", 429, "rate_limit_exceeded")
        place = self._finder.place(request)
        for notice in request.notices:
            self._log(Notice(notice))
        if place.session_id not in self._sessions:
            self._sessions[place.session_id] = ApiSession(place.session_id, self._runtime, self._log)
        session, turn = self._sessions[place.session_id], ApiTurn(request, place.session_id)
        session.requests += 1
        task = asyncio.create_task(self._run(turn, session, place.seed))
        watch = asyncio.create_task(until())
        watch.add_done_callback(lambda _: cancel_once(task))
        task.add_done_callback(lambda _: watch.cancel())
        task.add_done_callback(partial(self._ended, turn, session))
        self._turns.add(task)
        return turn

    def close_resting(self) -> None:
        """Those that have been idle for long, and the oldest of too many."""
        resting = [session for session in self._sessions.values() if session.can_close]
        resting.sort(key=lambda session: session.rested_at, reverse=True)
        for rank, session in enumerate(resting):
            if rank >= MOST_RESTING or 0 < self._idle_seconds < time.monotonic() - session.rested_at:
                self._close(session)

    async def stop_turns(self) -> None:
        for task in self._turns:
            cancel_once(task)
        await asyncio.gather(*self._turns, return_exceptions=True)

    async def close(self) -> None:
        await self.stop_turns()
        for session in list(self._sessions.values()):
            self._close(session)
        await asyncio.gather(*self._chores)

    def _is_busy(self, session_id: str) -> bool:
        return session_id in self._sessions and self._sessions[session_id].requests > 0

    async def _run(self, turn: ApiTurn, session: ApiSession, seed: Sequence[Message]) -> None:
        async with session.lock, self._running:
            notices: list[Notice] = []
            session.tell_client = notices.append
            conversation = await session.open_for(turn.request)
            try:
                if seed:
                    conversation.session.extend(seed)
                turn.mark = session.newest_message()
                await turn.run(conversation)
                self._finder.remember(turn.request, turn.text, session.id)
            finally:
                turn.request.notices += [conversation.session.masker.mask(str(one)) for one in notices]
                session.rest()

    def _ended(self, turn: ApiTurn, session: ApiSession, task: asyncio.Task[None]) -> None:
        """The conversation is free before the client hears of the end, so its next request finds it so."""
        self._turns.discard(task)
        session.requests -= 1
        if task.cancelled():
            turn.error = ApiError("The turn was stopped, as the server is shutting down.", 503, "cancelled")
        elif error := task.exception():
            cause = self._config().masker().mask(describe(error))
            turn.error = error if isinstance(error, ApiError) else ApiError(cause, 500)
            log.error("API: %s", cause)
        turn.end()
        if not turn.request.is_stored:
            self._close(session)
        self.close_resting()

    def _close(self, session: ApiSession) -> None:
        """In the background, since a review of the conversation may still be running."""

        async def close() -> None:
            try:
                await session.close()
            except (KeryxError, OSError) as error:
                self._log(Notice(describe(error)))

        del self._sessions[session.id]
        chore = asyncio.create_task(close())
        self._chores.add(chore)
        chore.add_done_callback(self._chores.discard)
