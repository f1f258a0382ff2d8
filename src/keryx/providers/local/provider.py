"""Starting the embedded server, and the provider that owns it."""

import asyncio
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from keryx.core.codec import to_text
from keryx.core.errors import KeryxError, describe, how_to_install
from keryx.core.events import StreamEvent
from keryx.core.notice import Notice, Notify, ignore
from keryx.core.provider import Request
from keryx.home.files import make_private_folder
from keryx.home.paths import Home
from keryx.providers.chat_completions import ChatCompletions
from keryx.providers.client import HttpProvider
from keryx.providers.endpoint import Endpoint
from keryx.providers.local.models import CHAT_ONLY, FALLBACK, Weights, cached, model_of, weights_named
from keryx.providers.local.primer import Primer, progress_in
from keryx.providers.local.states import SavedStates
from keryx.providers.outages import Outage
from keryx.providers.small_model.wire import SmallModelWire
from keryx.providers.wire import Delta, Json, WireReply
from keryx.text.display import printable
from keryx.text.meter import Meter


class Started(NamedTuple):
    """A server that is ready."""

    endpoint: Endpoint
    process: subprocess.Popen[bytes]
    states: SavedStates | None


class LocalProvider(HttpProvider):
    """The embedded model. Closing it stops its server."""

    def __init__(self, server: Started) -> None:
        endpoint = server.endpoint
        wire = SmallModelWire(endpoint) if endpoint.model.is_small else ChatCompletions(endpoint)
        super().__init__(wire)
        self._process = server.process
        self._primer = Primer(wire, self._transport, server.states) if server.states else None
        self._one_at_a_time = asyncio.Lock()  # so that a saved state holds no other request's words

    async def stream(
        self,
        request: Request,
        endpoint: Endpoint | None = None,
        gives_way_on: type[Outage] | None = None,
        notify: Notify = ignore,
    ) -> AsyncGenerator[StreamEvent, None]:
        async with self._one_at_a_time:
            if self._primer:
                async with aclosing(self._primer.prime(request)) as progress:
                    async for reading in progress:
                        yield reading
            async with aclosing(super().stream(request, endpoint, gives_way_on, notify)) as events:
                async for event in events:
                    yield event

    async def close(self) -> None:
        await super().close()
        stop_server(self._process)

    def _feed(self, reply: WireReply, frame: Json) -> list[Delta]:
        return [*progress_in(frame), *super()._feed(reply, frame)]


def open_local(endpoint: Endpoint, notify: Notify) -> LocalProvider:
    if threading.current_thread() is not threading.main_thread():
        return LocalProvider(start_server(endpoint, notify))
    # The event loop's own handler would put Ctrl-C off until the download is over.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return LocalProvider(start_server(endpoint, notify))
    finally:
        signal.signal(signal.SIGINT, before)


def require_extra() -> None:
    if not all(map(find_spec, ("xllamacpp", "huggingface_hub", "gguf"))):
        raise KeryxError(f"The embedded model needs the `local` extra. {how_to_install('local')}")


def start_server(endpoint: Endpoint, notify: Notify) -> Started:
    require_extra()
    weights, path = _obtain(endpoint, notify)
    model, key = model_of(weights, endpoint), secrets.token_urlsafe(32)
    if weights.sources:
        endpoint = replace(endpoint, max_tokens=endpoint.max_tokens or 2_048)  # it can ramble without end
    settings = {"path": str(path), "key": key, "window": model.window, "template": weights.template_text()}
    settings |= {"threads": endpoint.threads, "temperature": weights.temperature}
    folder = _states_folder(endpoint, notify)
    settings["states"] = f"{folder}{os.sep}" if folder else ""
    with Meter(f"Loading {model.name}").counting_seconds():
        process, line = _spawn(json.dumps(settings), path)
    ready = json.loads(line)
    can_call = ready["calls_tools"] or model.is_small  # a small model's calls are plain turns
    if not can_call:
        notify(Notice(f"{model.name} can only chat: its chat template has no place for tools."))
    model = replace(
        model, window=min(model.window, ready["window"]), calls_tools=model.calls_tools and can_call
    )
    states = SavedStates(folder, path, ready["version"]) if folder else None
    extra_body = {"return_progress": True, **endpoint.extra_body}
    served = replace(endpoint, model=model, base_url=ready["url"], api_key=key, extra_body=extra_body)
    return Started(served, process, states)


def _states_folder(endpoint: Endpoint, notify: Notify) -> Path | None:
    if endpoint.home is None:
        return None
    folder = Home(endpoint.home).model_states
    try:
        make_private_folder(folder)
    except OSError as error:
        notify(Notice(f"{describe(error)}. The model will read its whole prompt at every start."))
        return None
    return folder


def stop_server(process: subprocess.Popen[bytes]) -> None:
    with process:  # closes the pipes and waits
        process.kill()


def _obtain(endpoint: Endpoint, notify: Notify) -> tuple[Weights, Path]:
    weights = weights_named(endpoint.model.name)
    if path := cached(weights, endpoint):
        return weights, path
    from keryx.providers.local.download import Unavailable, download

    try:
        return weights, download(weights, endpoint, notify)
    except Unavailable as error:
        if endpoint.model.name:  # the user asked for this one
            raise
        notify(Notice(f"{error} Using {FALLBACK.name}. The next run tries the download again."))
    try:
        return FALLBACK, download(FALLBACK, endpoint, notify)
    except KeryxError as error:
        if not (path := cached(CHAT_ONLY, endpoint)):
            raise
        limit = "which is chat only: it has no tools and saves no memories"
        notify(Notice(f"{error} Using {CHAT_ONLY.name}, {limit}."))
        return CHAT_ONLY, path


def _spawn(settings: str, path: Path) -> tuple[subprocess.Popen[bytes], bytes]:
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            # -P: import nothing from the project
            [sys.executable, "-P", "-m", "keryx.providers.local.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # Ctrl-C stops a turn, not the server
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(settings.encode() + b"\n")
            process.stdin.flush()
            if line := process.stdout.readline():
                return process, line
            process.wait()  # for its own exit code
        except BaseException:
            stop_server(process)
            raise
        stop_server(process)
        log.seek(0)
        lines = printable(to_text(log.read())).splitlines()
    causes = [line for line in lines if " E " in line][:2] or lines[-1:]
    raise KeryxError(
        "\n  ".join([f"llama.cpp could not run {path} (exit code {process.returncode}).", *causes])
    )
