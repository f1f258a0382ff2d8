"""One chat's replies: on disk first, then sent in order, for as long as that takes."""

import asyncio
import logging
import math
from collections.abc import Sequence
from functools import partial

from keryx.channels.address import Address
from keryx.channels.channel import Channel, Upload, patiently
from keryx.core.errors import describe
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
            sending = self._send_all()
            try:
                self._sending = self._tasks.create_task(sending)
            except RuntimeError:  # the gateway is stopping; it goes out after the next start
                sending.close()

    async def emptied(self) -> None:
        if self._sending:
            await asyncio.shield(self._sending)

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
