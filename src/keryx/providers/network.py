"""What every way of reaching a server shares: its interface, and the certificates that are trusted."""

import os
import sys
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Protocol

from keryx.core.errors import ProviderError
from keryx.core.version import __version__

if TYPE_CHECKING:
    from ssl import SSLContext

CONNECT_TIMEOUT = 15
IDLE_SECONDS = 60  # routers forget a silent connection without telling either end
# In place of a library's message, which would show the header's value.
FORBIDDEN_CHARACTER = "`base_url` or `extra_headers` holds a character that HTTP forbids."


class Response(Protocol):
    """The head of a response, whose body is still to be read."""

    status: int

    @property
    def headers(self) -> dict[str, str]:
        """By lower-case name."""

    async def read(self) -> bytes:
        """The next piece of the body, or nothing at its end."""

    async def finish(self) -> None:
        """Read the end of a response whose content is complete, so that the connection can be kept."""


class Transport(Protocol):
    """Requests to one host. A failure of the network is an OSError."""

    def send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes = b""
    ) -> AbstractAsyncContextManager[Response]: ...

    async def close(self) -> None: ...


def request_headers(own: Mapping[str, str], extra: Mapping[str, str]) -> dict[str, str]:
    """Keryx always goes by its own name, unless the user's `extra` headers say otherwise."""
    headers = {"user-agent": f"keryx/{__version__}", "content-type": "application/json"}
    headers |= {"accept": "text/event-stream, application/json", "accept-encoding": "identity"}
    return headers | dict(own) | {name.lower(): value for name, value in extra.items()}


async def read_body(response: Response, most: int) -> bytes:
    """The body, or as many of its pieces as first reach `most` bytes."""
    body = bytearray()
    while len(body) < most and (piece := await response.read()):
        body += piece
    return bytes(body)


def tls_context(network: Mapping[str, str]) -> "SSLContext":
    import ssl

    file, folder = network.get("ssl_cert_file"), network.get("ssl_cert_dir")
    if file or folder:
        try:
            return ssl.create_default_context(cafile=file, capath=folder)
        except OSError as error:
            raise ProviderError(f"SSL_CERT_FILE ({file}) cannot be read: {error.strerror}") from None
    # A hashed folder is read one certificate at a time; a bundle is parsed whole.
    folder = ssl.get_default_verify_paths().capath
    if folder and sys.platform == "linux":
        hashed = [name for name in os.listdir(folder) if name.endswith(".0")]  # noqa: PTH208
        if len(hashed) > 20:  # a few are only additions to a bundle
            return ssl.create_default_context(capath=folder)
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
