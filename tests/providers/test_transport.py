import asyncio
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from urllib.parse import urlsplit

import pytest
from support.server import ModelServer, Raw, frame

from keryx.core.errors import ProviderError
from keryx.core.events import Retrying
from keryx.core.messages import text_message
from keryx.core.provider import Request, complete
from keryx.providers.network import read_body
from keryx.providers.transport import open_transport, proxy_for

HI = [text_message("user", "hi")]


@pytest.fixture
def connections(server, monkeypatch):
    """The sockets that the server has accepted."""
    accepted = []
    monkeypatch.setattr(server._http, "verify_request", lambda sock, _: accepted.append(sock) or True)
    return accepted


def test_a_connection_is_kept_and_replaced_when_the_server_drops_it(talk, connections):
    async def run():
        provider = talk.provider()
        for step in range(4):
            if step == 3:
                assert len(connections) == 1
                connections[0].shutdown(socket.SHUT_RDWR)
            talk.events += [event async for event in provider.stream(Request("", HI))]
        await provider.close()

    asyncio.run(run())
    assert (len(connections), talk.seen(Retrying)) == (2, [])


def test_200_conversations_share_a_provider(server, talk):
    everyone = threading.Barrier(200, timeout=60)

    def echo(body):
        everyone.wait()
        return body["messages"][-1]["content"]

    async def run():
        provider = talk.provider()
        replies = await asyncio.gather(
            *(complete(provider, Request("", [text_message("user", str(n))])) for n in range(200))
        )
        await provider.close()
        return [reply.message.text for reply in replies]

    server.default = echo
    assert asyncio.run(run()) == [str(n) for n in range(200)]


def test_a_cancelled_reply_does_not_leak_into_the_next(server, talk):
    server.script(Raw([frame({"content": "old"}), 30, frame({"content": "old"}, "stop")]))

    async def run():
        provider = talk.provider()
        events = provider.stream(Request("", HI))
        await anext(events)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(events), 0.01)
        done = await complete(provider, Request("", HI))
        await provider.close()
        return done.message.text

    assert asyncio.run(run()) == "ok"


def test_a_closed_port_is_named(talk):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        talk.model["base_url"] = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        with pytest.raises(ProviderError, match=r"127.0.0.1:\d+ failed: Connection refused.*tried 5 times"):
            talk()


def test_a_host_name_is_tried_at_each_of_its_addresses(server, talk, monkeypatch):
    monkeypatch.setattr("keryx.providers.direct.is_loopback", lambda host: False)
    talk.model["base_url"] = server.url.replace("127.0.0.1", "localhost")
    assert talk().message.text == "ok"


def test_a_query_and_a_login_in_the_address(server, talk):
    talk.model["base_url"] = server.url.replace("//", "//me:p%40ss@") + "/?api-version=1"
    talk()
    assert server.paths == ["/v1/chat/completions?api-version=1"]
    assert server.headers[0]["Authorization"] == "Basic bWU6cEBzcw=="


def test_a_header_cannot_hold_another(server, talk):
    talk.model["extra_headers"] = {"X-A": "1\r\nX-B: 2"}
    with pytest.raises(ProviderError, match="extra_headers"):
        talk()
    assert not server.requests


@pytest.mark.parametrize(
    ("url", "no_proxy", "proxied"),
    [
        ("https://box.test", "", True),
        ("https://a.box.test", "other, .box.test", False),
        ("https://box.test", "*", False),
        ("http://localhost:1", "", False),
        ("http://127.0.0.2:1", "", False),
        ("http://[::1]:1", "", False),
    ],
)
def test_which_addresses_use_the_proxy(url, no_proxy, proxied):
    assert bool(proxy_for(urlsplit(url), {"all_proxy": "proxy.test:3128", "no_proxy": no_proxy})) is proxied


@pytest.mark.parametrize("proxy", ["socks4://me:pw@proxy.test:1080", "http://proxy.test:port"])
def test_an_unusable_proxy_is_refused_rather_than_passed_by(proxy):
    with pytest.raises(ProviderError, match=r"^ALL_PROXY is not a proxy"):
        proxy_for(urlsplit("https://box.test"), {"all_proxy": proxy})


def relay(near, address):
    with socket.create_connection(address) as far:
        other = {near: far, far: near}
        while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
            other[ready].sendall(data)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_is_given_the_name_and_its_connection_is_kept(server, talk, scheme):
    asked = []

    class Socks(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(4096)
            self.request.sendall(b"\5\0")
            asked.append(self.request.recv(4096))
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            relay(self.request, server._http.server_address)

    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        talk.env["ALL_PROXY"] = f"{scheme}://127.0.0.1:{proxy.server_address[1]}"
        talk.model["base_url"] = "http://box.test/v1"
        assert talk(HI, HI).message.text == "ok"
        proxy.shutdown()
    assert asked == [b"\5\1\0\3\x08box.test\0\x50"]


def test_failures_through_a_proxy_read_as_direct_ones_do(server, talk):
    talk.model["base_url"] = "http://box.test/v1"
    talk.env["HTTP_PROXY"] = server.url.removesuffix("/v1")
    talk.agent = {"api_timeout": 0.05, "api_max_retries": 0}
    server.script(Raw([frame({"content": "a"}), 30]))
    with pytest.raises(ProviderError, match=r"nothing came for 0\.05 s"):
        talk()
    talk.model["extra_headers"] = {"X-A": "1\r\nX-B: 2"}
    with pytest.raises(ProviderError, match="extra_headers"):
        talk()


def test_a_proxy_that_is_down_is_named(talk):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        talk.model["base_url"] = "http://box.test/v1"
        talk.env["HTTP_PROXY"] = f"http://me:hunter2@127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(ProviderError, match=r"through the proxy 127\.0\.0\.1") as failure:
            talk()
    assert "hunter2" not in str(failure.value)


def test_plain_http_through_a_proxy(server, talk):
    talk.model["base_url"] = "http://box.test/v1"
    talk.env["HTTP_PROXY"] = server.url.removesuffix("/v1")
    talk()
    assert server.paths == ["http://box.test/v1/chat/completions"]


@pytest.fixture
def secure(tmp_path):
    """A server with a certificate of its own making."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    pem = tmp_path / "server.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    names = "subjectAltName=DNS:box.test,IP:127.0.0.1"
    subprocess.run(
        ["openssl", *options.split(), names, "-out", pem, "-keyout", pem], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    server = ModelServer()
    server._http.socket = context.wrap_socket(server._http.socket, server_side=True)
    server.url, server.pem = server.url.replace("http:", "https:"), str(pem)
    with server:
        yield server


def test_certificates_are_checked(secure, talk):
    talk.model["base_url"] = secure.url
    with pytest.raises(ProviderError, match=r"not trusted.*SSL_CERT_FILE"):
        talk()
    talk.env["SSL_CERT_FILE"] = secure.pem
    assert talk().message.text == "ok"


def test_the_command_checks_certificates_too(secure, keryx, home):
    (home / "config.yaml").write_text(f"model: {{default: m, provider: custom, base_url: '{secure.url}'}}")
    assert "not trusted" in keryx("-z", "hi", code=1).stderr
    assert keryx("-z", "hi", env={"SSL_CERT_FILE": secure.pem}).stdout == "ok\n"


def test_https_through_a_proxy(secure, talk):
    asked = []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            asked.append(self.request.recv(4096))
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            relay(self.request, secure._http.server_address)

    with socketserver.TCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        talk.env = {
            "https_proxy": f"http://me:pw@127.0.0.1:{proxy.server_address[1]}",
            "SSL_CERT_FILE": secure.pem,
        }
        talk.model |= {"base_url": "https://box.test/v1", "api_key": "private"}
        assert talk().message.text == "ok"
        talk.model["base_url"] = "https://other.test/v1"
        with pytest.raises(ProviderError, match="mismatch"):
            talk()
        proxy.shutdown()
    assert asked[0].startswith(b"CONNECT box.test:443 ") and b"Basic bWU6cHc=" in asked[0]
    assert b"private" not in asked[0] and "Proxy-Authorization" not in secure.headers[0]


def answered_with(*pieces):
    """The status, headers and body of a response that comes as these bytes, after which the server leaves."""

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        for piece in pieces:
            writer.write(piece)
            await writer.drain()
            await asyncio.sleep(0)
        writer.close()

    async def run():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            transport = open_transport(url, {}, 30)
            try:
                async with transport.send("GET", url, {}) as response:
                    return response.status, response.headers.get("x-a"), await read_body(response, 100)
            finally:
                await transport.close()

    return asyncio.run(run())


OK = b"HTTP/1.1 200 OK\r\nX-A: b \r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n"


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Content-Length: 5\r\n\r\nhello",
        CHUNKED + b"0\r\n\r\n",
        CHUNKED + b"0\r\nTrailer: yes\r\n\r\n",
        OK + b"Transfer-Encoding: chunked\r\n\r\n5 \r\nhello\r\n0\r\n\r\n",
        OK + b"Content-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\r\nX-A: b\r\n\r\nhello",
        b"HTTP/1.1 200\nX-A: b\nContent-Length: 5\n\nhello",
        b"HTTP/1.1 103 Early Hints\r\nContent-Length: 0\r\n\r\n" + OK + b"\r\nhello",
        OK + b"Upgrade: h2\r\nConnection: Upgrade\r\nContent-Length: 5\r\n\r\nhello",
        OK + b"Content-Length: 5\r\n\r\nhello and more",
    ],
)
def test_each_way_of_framing_an_answer_gives_the_same_body(answer):
    byte_by_byte = [bytes([byte]) for byte in answer]
    assert answered_with(answer) == (200, "b", b"hello")
    assert answered_with(*byte_by_byte[:-12], answer[-12:]) == (200, "b", b"hello")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (OK + b"Content-Length: 9\r\n\r\nhello", "before the end"),
        (CHUNKED, "before the end"),
        (OK, "without a reply"),
        (b"SSH-2.0-OpenSSH_9.2\r\n", "not HTTP"),
        (OK + b"X-B: c\r\n" * 30_000, "do not end"),
    ],
    ids=["short", "no last chunk", "half a head", "another protocol", "endless head"],
)
def test_a_broken_answer_is_a_failure_and_never_a_short_body(answer, cause):
    with pytest.raises(OSError, match=cause):
        answered_with(answer)
