"""One chat's replies: on disk first, then sent in order, for as long as that takes."""

import asyncio
import logging
import math
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from functools import partial

from keryx.channels.address import Address
from keryx.channels.channel import Channel, Upload, patiently
from keryx.core.errors import KeryxError, describe
from keryx.gateway.ledger import Ledger

log = logging.getLogger(__name__)
UPLOAD_TRIES = 8  # a file that never gets through must not hold up the words behind it


class Outbox:
    def __init__(self, address: Address, channel: Channel, ledger: Ledger, tasks: asyncio.TaskGroup) -> None:
        self.address = address
        self.channel = channel
        self._ledger = ledger
        self._tasks = tasks
        self._sending: asyncio.Task[None] | None = None

    def say(self, text: str, uploads: Sequence[Upload] = ()) -> None:
        self._ledger.queue(self.address, [*self.channel.pieces(text), *uploads])
        if self._sending is None or self._sending.done():
            self._sending = self._start(self._send_all())

    def edit(self, message_id: str, text: str) -> None:
        """Tried once: a button that stays behind does nothing."""

        async def quietly() -> None:
            with suppress(KeryxError):
                await self.channel.edit(self.address, message_id, text)

        self._start(quietly())

    async def emptied(self) -> None:
        if self._sending:
            await asyncio.shield(self._sending)

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None] | None:
        try:
            return self._tasks.create_task(work)
        except RuntimeError:  # the gateway is stopping; what is queued goes out after the next start
            work.close()
            return None

    async def _send_all(self) -> None:
        while unsent := self._ledger.unsent(self.address):
            key, piece = unsent
            try:
                send = partial(self.channel.send, self.address, piece, key)
                tries = UPLOAD_TRIES if isinstance(piece, Upload) else math.inf
                await patiently(send, tries, lambda error: log.warning("%s: %s", self.address, error))
            except Exception as error:  # noqa: BLE001 - a piece that can never go must not come back at each start
                log.error("%s: a reply was not sent. %s", self.address, describe(error))
                if isinstance(piece, Upload):
                    self._ledger.queue(self.address, [f"{piece.name} could not be sent. {describe(error)}"])
            self._ledger.sent(key)
