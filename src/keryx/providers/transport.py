"""Streaming POSTs to one address: h11 on asyncio's streams.

A full client (httpx2, or httpcore2 under it) takes about as long to load as all the rest of Keryx's
start-up. docs/models.md has the figures.
"""

import asyncio
import os
import ssl
import sys
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from urllib.parse import SplitResult, quote, unquote, urlsplit

import h11

from keryx.core.errors import ProviderError
from keryx.providers.endpoint import is_loopback

CONNECT_TIMEOUT = 15
IDLE_SECONDS = 60  # routers forget a silent connection without telling either end
FAILURES = (OSError, h11.RemoteProtocolError)


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, timeout: float) -> None:
        self.reader, self.writer, self.timeout = reader, writer, timeout
        self.http = h11.Connection(h11.CLIENT)
        self.idle_since = 0.0
        self.status = 0
        self.headers: dict[str, str] = {}

    async def send(self, request: h11.Request, body: bytes = b"") -> None:
        """Send a request and wait for the head of its response."""
        events = (request, h11.Data(body), h11.EndOfMessage())
        self.writer.write(b"".join(self.http.send(event) or b"" for event in events))
        while not isinstance(head := await self._event(), h11.Response):
            pass
        self.status = head.status_code
        self.headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}

    async def read(self) -> bytes:
        """The next piece of the body, or nothing at its end."""
        while self.http.their_state is h11.SEND_BODY:
            if isinstance(event := await self._event(), h11.Data) and event.data:
                return bytes(event.data)
        return b""

    async def finish(self) -> None:
        """Read the end of a response whose content is complete, so that the connection can be kept."""
        with suppress(*FAILURES):
            async with asyncio.timeout(0.05):
                await self.read()

    async def _event(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            async with asyncio.timeout(self.timeout):
                data = await self.reader.read(65_536)
            if not data and self.http.their_state is h11.SEND_RESPONSE:
                raise ConnectionResetError("the server closed the connection without a reply")
            self.http.receive_data(data)
        return event

    def close(self) -> None:
        self.writer.transport.abort()


class Transport:
    def __init__(
        self, url: str, headers: Mapping[str, str], network: Mapping[str, str], timeout: float
    ) -> None:
        self._url = urlsplit(url)
        self._network, self._timeout = network, timeout
        self._proxy = proxy_for(self._url, network)
        self._idle: list[Connection] = []
        self.host = self._url.netloc.rpartition("@")[2]
        self._target = quote(self._url._replace(scheme="", netloc="").geturl(), safe="/%?&=:@+,;")
        self._headers = {"host": self.host, **headers, **_basic("authorization", self._url)}
        if self._proxy and self._url.scheme == "http":
            self._target = f"http://{self.host}{self._target}"
            self._headers |= _basic("proxy-authorization", self._proxy)

    @asynccontextmanager
    async def post(self, body: bytes) -> AsyncIterator[Connection]:
        try:
            headers = [*self._headers.items(), ("content-length", str(len(body)))]
            request = h11.Request(method="POST", target=self._target, headers=headers)
        except (h11.LocalProtocolError, UnicodeError):  # their messages would show the header's value
            raise ProviderError(
                "`base_url` or `extra_headers` holds a character that HTTP forbids."
            ) from None
        connection = await self._send(request, body)
        try:
            yield connection
        finally:
            if connection.http.their_state is h11.DONE and connection.http.our_state is h11.DONE:
                connection.http.start_next_cycle()
                connection.idle_since = time.monotonic()
                self._idle.append(connection)
            else:
                connection.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _send(self, request: h11.Request, body: bytes) -> Connection:
        while True:
            kept = self._kept()
            connection = kept or await self._connect()
            try:
                await connection.send(request, body)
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
        first = self._proxy or self._url
        tls = self._tls if first.scheme == "https" else None
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                race = None if is_loopback(first.hostname or "") else 0.25  # IPv6 against IPv4
                streams = await asyncio.open_connection(
                    first.hostname, _port(first), ssl=tls, happy_eyeballs_delay=race
                )
                if self._proxy and self._url.scheme == "https":
                    await self._tunnel(Connection(*streams, self._timeout), self._proxy)
        except TimeoutError:
            raise ConnectionError(f"no connection within {CONNECT_TIMEOUT} s") from None
        return Connection(*streams, self._timeout)

    async def _tunnel(self, connection: Connection, proxy: SplitResult) -> None:
        target = self.host if self._url.port else f"{self.host}:443"
        headers = {"host": target, **_basic("proxy-authorization", proxy)}
        try:
            await connection.send(h11.Request(method="CONNECT", target=target, headers=[*headers.items()]))
            if connection.status != 200:
                raise ConnectionError(f"the proxy {proxy.hostname} answered {connection.status}")
            await connection.writer.start_tls(self._tls, server_hostname=self._url.hostname)
        except BaseException:
            connection.close()
            raise

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        file, folder = self._network.get("ssl_cert_file"), self._network.get("ssl_cert_dir")
        if file or folder:
            try:
                return ssl.create_default_context(cafile=file, capath=folder)
            except OSError as error:
                raise ProviderError(f"SSL_CERT_FILE ({file}) cannot be read: {error.strerror}") from None
        # A hashed folder is read one certificate at a time; a bundle is parsed whole.
        folder = ssl.get_default_verify_paths().capath
        hashed = os.listdir(folder) if folder and sys.platform == "linux" else []  # noqa: PTH208
        if sum(name.endswith(".0") for name in hashed) > 20:  # a few are only additions to a bundle
            return ssl.create_default_context(capath=folder)
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def proxy_for(url: SplitResult, network: Mapping[str, str]) -> SplitResult | None:
    address = network.get(f"{url.scheme}_proxy") or network.get("all_proxy")
    if not address or is_loopback(url.hostname or ""):
        return None
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    if proxy_bypass_environment(f"{url.hostname}:{_port(url)}", {"no": network.get("no_proxy", "")}):
        return None
    with suppress(ValueError):
        proxy = urlsplit(address if "://" in address else f"http://{address}")
        if proxy.scheme in ("http", "https") and proxy.hostname and _port(proxy):
            return proxy
    raise ProviderError(
        f"Keryx can use only an HTTP proxy. Set {url.scheme.upper()}_PROXY to http://HOST:PORT, "
        f"or add {url.hostname} to NO_PROXY."
    )


def _port(url: SplitResult) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def _basic(header: str, url: SplitResult) -> dict[str, str]:
    if not url.username:
        return {}
    from base64 import b64encode

    return {header: "Basic " + b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()}
