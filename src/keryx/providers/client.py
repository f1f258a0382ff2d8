"""A provider over HTTP: sends a request, assembles the reply, and tries again when that may help."""

import asyncio
import os
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from itertools import count

import msgspec
from msgspec.structs import replace

from keryx.core.codec import to_bytes
from keryx.core.errors import ContextOverflow, ProviderError
from keryx.core.events import MessageDone, Reading, Retrying, StreamEvent
from keryx.core.messages import Image, Message
from keryx.core.notice import Notice, Notify, ignore
from keryx.core.provider import Model, Request
from keryx.providers.addresses import host_of
from keryx.providers.endpoint import Endpoint
from keryx.providers.failures import Crashed, RequestRefused, Transient, frame_failure, http_failure
from keryx.providers.frames import Frames
from keryx.providers.intake.reader import ReplyReader
from keryx.providers.network import Response, read_body, request_headers
from keryx.providers.outages import KeepsCrashing, KeyRefused, Outage, RateLimited
from keryx.providers.repair.concessions import Concessions
from keryx.providers.repair.history import MendedHistory
from keryx.providers.repair.transcript import WireTranscript
from keryx.providers.transport import open_transport
from keryx.providers.wire import Delta, Json, Wire, WireReply
from keryx.secrets.masker import Masker
from keryx.text.display import printable

FIRST_DELAY = 0.5
SHORT_WAIT, LONGEST_WAIT = 2, 120
KEPT_THREADS = 32


class _Throttled(Transient):
    """A 429 that may pass."""


class _Thread(msgspec.Struct):
    """What is kept of one conversation from step to step."""

    transcript: WireTranscript
    history: MendedHistory


class HttpProvider:
    """One model at one address."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self.endpoint = endpoint = wire.endpoint
        self._host = host_of(endpoint.base_url)
        self._transport = open_transport(endpoint.base_url, endpoint.network, endpoint.timeout)
        self._threads: dict[int, _Thread] = {}  # by the id of the first message
        self._concessions = Concessions(endpoint)
        self._opens_in_thought = False

    @property
    def model(self) -> Model:
        return self.endpoint.model

    async def stream(
        self,
        request: Request,
        endpoint: Endpoint | None = None,
        gives_way_on: type[Outage] | None = None,
        notify: Notify = ignore,
    ) -> AsyncGenerator[StreamEvent, None]:
        """`endpoint` holds this request's key and limits. `gives_way_on` is the outage not to wait out."""
        thread, usual = self._thread(request.messages), endpoint or self.endpoint

        def send(version: Request, may_retry: bool) -> AsyncGenerator[StreamEvent, None]:
            if not thread.transcript.leads_to(version.messages):
                thread.transcript = WireTranscript(self._wire)
            thread.transcript.extend(version.messages)
            now = usual if may_retry else replace(usual, retries=0)
            return self._send_trying_effort(version, thread.transcript, now, gives_way_on)

        async with aclosing(thread.history.stream(request, send, notify)) as events:
            async for event in events:
                is_done = isinstance(event, MessageDone)
                if is_done and (news := self._concessions.answered(usual, not request.max_tokens)):
                    notify(Notice(news))
                yield event

    async def close(self) -> None:
        await self._transport.close()

    def _thread(self, messages: Sequence[Message]) -> _Thread:
        key = id(messages[0]) if messages else 0
        thread = self._threads.pop(key, None)
        if thread is None:
            thread = _Thread(WireTranscript(self._wire), MendedHistory(self.endpoint))
        is_worth_keeping = len(messages) > 1 or any(message.of(Image) for message in messages)
        if is_worth_keeping:
            self._threads[key] = thread
        if len(self._threads) > KEPT_THREADS:
            del self._threads[next(iter(self._threads))]
        return thread

    async def _send_trying_effort(
        self,
        request: Request,
        transcript: WireTranscript,
        endpoint: Endpoint,
        gives_way_on: type[Outage] | None,
    ) -> AsyncGenerator[StreamEvent, None]:
        """Some servers refuse a field that they do not know, and do not say which."""
        try:
            async with aclosing(self._send(request, transcript, endpoint, gives_way_on)) as events:
                async for event in events:
                    yield event
            return
        except RequestRefused as error:
            if request.max_tokens or not self._concessions.doubts_effort(endpoint):
                raise
            refusal = error
        yield Retrying(f"{refusal} Trying without `reasoning_effort`.", 1, 0)
        plain = replace(endpoint, effort="")
        try:
            async with aclosing(self._send(request, transcript, plain, gives_way_on)) as events:
                async for event in events:
                    if isinstance(event, MessageDone):
                        self._concessions.give_up_effort(endpoint)
                    yield event
        except RequestRefused:
            raise refusal from None

    async def _send(
        self,
        request: Request,
        transcript: WireTranscript,
        endpoint: Endpoint,
        gives_way_on: type[Outage] | None,
    ) -> AsyncGenerator[StreamEvent, None]:
        """One version of the history, for as long as another try may help."""
        turns, used_ids = list(transcript.turns), transcript.call_ids
        for attempt in count(1):
            wire = type(self._wire)(self._concessions.endpoint(endpoint))
            body = self._concessions.body(wire.body(request, turns))
            try:
                async with aclosing(self._attempt(wire, body, request, used_ids)) as events:
                    async for event in events:
                        yield event
                return
            except ProviderError as error:
                cause = printable(Masker([endpoint.api_key]).mask(str(error)))
                is_refusal = isinstance(error, RequestRefused)
                if is_refusal and (change := self._concessions.make(cause, body, wire.endpoint)):
                    cause, delay = f"{cause} {change}", 0.0
                elif isinstance(error, Transient):
                    delay = self._delay(error, cause, attempt, endpoint.retries, gives_way_on)
                else:
                    raise type(error)(cause) from None
            yield Retrying(cause, attempt, delay)
            await asyncio.sleep(delay)

    def _delay(
        self, error: Transient, cause: str, attempt: int, retries: int, gives_way_on: type[Outage] | None
    ) -> float:
        """Until the next try. Raises an Outage if there is to be none."""
        outage = RateLimited if isinstance(error, _Throttled) else Outage
        # One quick try spares the conversation a change of model over a passing fault.
        is_quick = outage is Outage and attempt == 1 and (error.wait or 0) <= SHORT_WAIT
        if gives_way_on and issubclass(outage, gives_way_on) and not is_quick:
            raise outage(cause) from None
        if attempt > retries:
            final = KeepsCrashing if isinstance(error, Crashed) else outage
            raise final(f"{cause} (tried {attempt} times)" if attempt > 1 else cause) from None
        if error.wait is None:
            import random

            return min(FIRST_DELAY * 2.0 ** min(attempt - 1, 10), 30) * random.uniform(0.75, 1)
        if error.wait > LONGEST_WAIT:
            raise outage(f"{cause} (it asks for a wait of {error.wait:,.0f} s)") from None
        return error.wait

    async def _attempt(
        self, wire: Wire, body: Json, request: Request, used_ids: set[str]
    ) -> AsyncGenerator[StreamEvent, None]:
        reply, reader = wire.reply(body), ReplyReader(request, self.model.name, self._opens_in_thought)
        async with aclosing(self._deltas(wire, body, reply)) as deltas:
            async for delta in deltas:
                for event in [delta] if isinstance(delta, Reading) else reader.shown(delta):
                    yield event
        for event in reader.rest():
            yield event
        done = reader.finished(reply.done(), used_ids)
        self._opens_in_thought = reader.opens_in_thought
        yield done

    async def _deltas(self, wire: Wire, body: Json, reply: WireReply) -> AsyncGenerator[Delta, None]:
        host, frames = self._host, Frames()
        headers = request_headers(wire.headers(), wire.endpoint.extra_headers)
        content = _encoded(body | self.endpoint.extra_body)
        try:
            async with self._transport.send("POST", wire.url(), headers, content) as response:
                if not 200 <= response.status < 300:
                    raise await _failure(host, response)
                while not reply.closed:
                    piece = await response.read()
                    for frame in frames.feed(piece) if piece else frames.end():
                        for event in self._feed(reply, frame):
                            yield event
                    if not piece:
                        break
                await response.finish()
        except OSError as error:
            _stop_if_untrusted(host, error)
            if not reply.complete:  # else only the token counts are lost
                raise Transient(f"The connection to {host} failed: {self._reason(error)}") from None
        if not reply.complete:
            raise Transient(f"{host} ended its reply before it was complete")
        for event in reply.flush():
            yield event

    def _feed(self, reply: WireReply, frame: Json) -> list[Delta]:
        host = self._host
        try:
            for place in (frame, *(frame.get("choices") or ())):
                if failure := frame_failure(host, place):
                    raise failure
            return reply.feed(frame)
        except (AttributeError, LookupError, TypeError, ValueError):  # JSON of any shape may come
            mode = self.endpoint.api_mode
            raise ProviderError(f"{host} sent something that is not {mode}: {str(frame)[:200]}") from None

    def _reason(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            return f"nothing came for {self.endpoint.timeout:g} s (`agent.api_timeout`)"
        if isinstance(error, ConnectionError) and error.errno:
            return os.strerror(error.errno)
        return str(error)


def _stop_if_untrusted(host: str, error: OSError) -> None:
    import ssl

    if isinstance(error, ssl.SSLCertVerificationError):
        remedy = "If it has a private authority, name its file in SSL_CERT_FILE."
        raise ProviderError(
            f"{host}'s certificate is not trusted: {error.verify_message}. {remedy}"
        ) from None


async def _failure(host: str, response: Response) -> ProviderError:
    failure = http_failure(host, response.status, response.headers, await read_body(response, 65_536))
    if response.status == 401:
        return KeyRefused(str(failure))
    if response.status == 429 and isinstance(failure, Transient):
        return _Throttled(str(failure), failure.wait)
    if response.status in (402, 429) and not isinstance(failure, ContextOverflow):  # the credit is spent
        return RateLimited(str(failure))
    return failure


def _encoded(body: Json) -> bytes:
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:  # a file name or an argument held bytes that are not UTF-8
        import json

        def plain(value: object) -> object:
            return json.loads(msgspec.json.encode(value))

        return to_bytes(json.dumps(body, ensure_ascii=False, separators=(",", ":"), default=plain))
