"""A model that answers at once, and notes when each request arrived."""

import json
import ssl
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


@dataclass
class Run:
    """One process's conversation: `steps` reads of different files, then an answer."""

    read_tool: str = ""
    folder: Path = Path()
    steps: int = 0
    pid: int = 0
    arrived: list[float] = field(default_factory=list)
    answered: list[float] = field(default_factory=list)
    first_body: bytes = b""
    last_body: bytes = b""
    peak_kb: int = 0

    def reply(self, body: bytes) -> dict[str, Any]:
        step = len(self.arrived)
        self.arrived.append(time.perf_counter())
        self.first_body, self.last_body = self.first_body or body, body
        if step < self.steps:
            arguments = json.dumps({"path": str(self.folder / f"file{step}.txt")})
            function = {"name": self.read_tool, "arguments": arguments}
            return {
                "tool_calls": [{"index": 0, "id": f"call_{step}", "type": "function", "function": function}]
            }
        status = Path(f"/proc/{self.pid}/status").read_text()
        self.peak_kb = int(status.partition("VmHWM:")[2].split()[0])
        return {"content": "Done."}


class Server(ThreadingHTTPServer):
    def __init__(self, certificate: Path | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.run = Run()
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}/v1"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """A client that hangs up is no news."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        models = {"data": [{"id": "bench", "object": "model", "context_length": 1_000_000}]}
        self._send(200 if self.path.endswith("/v1/models") else 404, "application/json", json.dumps(models))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/chat/completions"):
            self._send(404, "application/json", "{}")
            return
        run = self.server.run
        # Side requests, for a title or a review after the answer, are not steps.
        is_step = b'"tools"' in body and len(run.arrived) <= run.steps
        message = {"role": "assistant", **(run.reply(body) if is_step else {"content": "Nothing."})}
        finish = "tool_calls" if "tool_calls" in message else "stop"
        base = {"id": "x", "created": 0, "model": "bench"}
        if b'"stream":true' in body or b'"stream": true' in body:
            choices = [{"delta": message, "finish_reason": None}, {"delta": {}, "finish_reason": finish}]
            frames = [json.dumps(base | {"choices": [{"index": 0, **choice}]}) for choice in choices]
            kind, text = "text/event-stream", "".join(f"data: {frame}\n\n" for frame in [*frames, "[DONE]"])
        else:
            whole = base | {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}
            kind, text = "application/json", json.dumps(whole)
        if is_step:
            run.answered.append(time.perf_counter())
        self._send(200, kind, text)

    def _send(self, status: int, kind: str, text: str) -> None:
        head = f"HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nContent-Length: {len(text)}\r\n\r\n"
        self.wfile.write((head + text).encode())

    def log_message(self, *_: Any) -> None:
        pass
