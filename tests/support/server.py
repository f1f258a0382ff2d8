"""A scripted Chat Completions server on loopback."""

import itertools
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_call_ids = itertools.count(1)


@dataclass
class Raw:
    """An HTTP response, byte for byte. A number among the chunks is a pause in seconds."""

    chunks: list
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


def error(status, message, **headers):
    body = json.dumps({"error": {"message": message}})
    return Raw([body], status, {"Content-Type": "application/json", **headers})


def frame(delta, finish=None):
    return f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish}]})}\n\n"


def stream(*deltas, finish="stop"):
    return Raw([*map(frame, deltas), frame({}, finish), "data: [DONE]\n\n"])


def call(tool, /, **arguments):
    """A reply that calls one tool. Put several in a list for parallel calls."""
    return {"name": tool, "arguments": json.dumps(arguments)}


def _as_raw(reply):
    if isinstance(reply, Raw):
        return reply
    if isinstance(reply, str):
        return stream({"content": reply})
    calls = [
        {"index": index, "id": f"call_{next(_call_ids)}", "type": "function", "function": function}
        for index, function in enumerate(reply if isinstance(reply, list) else [reply])
    ]
    return stream({"tool_calls": calls}, finish="tool_calls")


class ModelServer:
    """Replies from the script, then with `default`. A reply is text, call(), a list of calls,
    a Raw, or a function from the request's JSON to one of these."""

    def __init__(self):
        self.replies = []
        self.default = "ok"
        self.requests = []
        self.headers = []
        self.paths = []
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def script(self, *replies):
        self.replies += replies

    def system(self, request=-1):
        return self.requests[request]["messages"][0]["content"]

    def results(self, request=-1):
        """The tool results that a request carried, oldest first."""
        return [m["content"] for m in self.requests[request]["messages"] if m["role"] == "tool"]

    def tools(self, request=-1):
        return [tool["function"]["name"] for tool in self.requests[request].get("tools", [])]

    def _answer(self, path, headers, body):
        with self._lock:
            self.paths.append(path)
            self.headers.append(headers)
            self.requests.append(body)
            reply = self.replies.pop(0) if self.replies else self.default
        return _as_raw(reply(body) if callable(reply) else reply)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except (ConnectionError, json.JSONDecodeError):  # the client was interrupted or killed
            self.close_connection = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.model._answer(self.path, self.headers, body)
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in reply.chunks:
            if isinstance(chunk, int | float):
                time.sleep(chunk)
            elif data := chunk.encode() if isinstance(chunk, str) else chunk:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass
