"""Requests straight to one host: asyncio's streams, and llhttp to read the answers.

A full client (httpx2, or httpcore2 under it) takes about as long to load as all the rest of Keryx's
start-up. docs/benchmarks.md has the figures.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, quote, unquote, urlsplit

from keryx.core.codec import to_bytes, to_text
from keryx.core.errors import ProviderError
from keryx.providers.addresses import host_of, is_loopback, port_of
from keryx.providers.network import CONNECT_TIMEOUT, FORBIDDEN_CHARACTER, IDLE_SECONDS, tls_context

if TYPE_CHECKING:
    from ssl import SSLContext


class Connection:
    """One socket, and the response that is being read from it."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, timeout: float) -> None:
        self.reader, self.writer, self.timeout = reader, writer, timeout
        self.idle_since = 0.0
        self.status = 0

    @property
    def headers(self) -> dict[str, str]:
        return {to_text(name).lower(): to_text(value).strip() for name, value in self.parts.fields}

    async def send(self, request: bytes) -> None:
        """Send a request and wait for the head of its response."""
        self.writer.write(request)
        from keryx.providers.http_response import ResponseParts  # loaded while the server works

        self.parts = ResponseParts()
        while not self.parts.status:
            await self._receive()
        self.status = self.parts.status

    async def read(self, deadline: float | None = None) -> bytes:
        """Only a wait sets a timer: the end of a response has mostly come already."""
        while not self.parts.body and not self.parts.is_complete:
            await self._receive(deadline)
        return self.parts.take_body()

    async def finish(self) -> None:
        with suppress(OSError):
            await self.read(asyncio.get_running_loop().time() + 0.05)

    async def _receive(self, deadline: float | None = None) -> None:
        async with asyncio.timeout_at(deadline) if deadline else asyncio.timeout(self.timeout):
            data = await self.reader.read(65_536)
        self.parts.feed(data)

    def close(self) -> None:
        self.writer.transport.abort()


class DirectTransport:
    """Connections to the host of one address, kept between requests."""

    def __init__(self, url: str, network: Mapping[str, str], timeout: float) -> None:
        self._url = urlsplit(url)
        self._network, self._timeout = network, timeout
        self._idle: list[Connection] = []
        self._host, self._login = host_of(url), _login_header(self._url)

    @asynccontextmanager
    async def send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes = b""
    ) -> AsyncIterator[Connection]:
        fields = {"host": self._host, **headers, **self._login, "content-length": str(len(body))}
        connection = await self._send(_request_head(method, _target(url), fields) + body)
        try:
            yield connection
        finally:
            if connection.parts.allows_another:
                connection.idle_since = time.monotonic()
                self._idle.append(connection)
            else:
                connection.close()

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _send(self, request: bytes) -> Connection:
        while True:
            kept = self._kept()
            connection = kept or await self._connect()
            try:
                await connection.send(request)
                return connection
            except BaseException as error:
                connection.close()
                if not (kept and isinstance(error, ConnectionError)):  # else it was closed as we took it
                    raise

    def _kept(self) -> Connection | None:
        while self._idle:
            connection = self._idle.pop()
            if time.monotonic() - connection.idle_since < IDLE_SECONDS and not connection.reader.at_eof():
                return connection
            connection.close()
        return None

    async def _connect(self) -> Connection:
        host = self._url.hostname or ""
        tls = self._tls if self._url.scheme == "https" else None
        race = None if is_loopback(host) else 0.25  # IPv6 against IPv4
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                streams = await asyncio.open_connection(
                    host, port_of(self._url), ssl=tls, happy_eyeballs_delay=race
                )
        except TimeoutError:
            raise ConnectionError(f"no connection within {CONNECT_TIMEOUT} s") from None
        return Connection(*streams, self._timeout)

    @cached_property
    def _tls(self) -> "SSLContext":
        return tls_context(self._network)


def _request_head(method: str, target: str, fields: Mapping[str, str]) -> bytes:
    lines = [f"{method} {target or '/'} HTTP/1.1"]
    for name, value in fields.items():
        line = f"{name}: {value}"
        is_a_name = name and " " not in name and ":" not in name
        if not (is_a_name and line.isascii() and line.isprintable()):
            raise ProviderError(FORBIDDEN_CHARACTER)
        lines.append(line)
    return to_bytes("\r\n".join([*lines, "", ""]))


@lru_cache(maxsize=16)
def _target(url: str) -> str:
    return quote(urlsplit(url)._replace(scheme="", netloc="").geturl(), safe="/%?&=:@+,;")


def _login_header(url: SplitResult) -> dict[str, str]:
    if not url.username:
        return {}
    from base64 import b64encode

    login = unquote(f"{url.username}:{url.password or ''}")
    return {"authorization": f"Basic {to_text(b64encode(to_bytes(login)))}"}
