"""The embedded model's names, cache and download, against a stand-in for Hugging Face."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pexpect
import pytest

from keryx.core.errors import KeryxError
from keryx.providers.local import provider
from keryx.providers.local.models import DEFAULT, FALLBACK, Weights, matching, weights_named

needs_extra = pytest.mark.skipif(not find_spec("xllamacpp"), reason="needs the `local` extra")


@pytest.mark.parametrize(
    ("name", "repository", "file"),
    [
        ("", DEFAULT.repository, DEFAULT.file),
        ("SmolLM2", FALLBACK.repository, FALLBACK.file),
        ("me/repo", "me/repo", "Q4_K_M"),
        ("hf.co/me/repo:Q8_0", "me/repo", "Q8_0"),
        ("me/repo/sub/m.gguf", "me/repo", "sub/m.gguf"),
        ("https://huggingface.co/me/repo/resolve/main/m.gguf?download=true", "me/repo", "m.gguf"),
    ],
)
def test_names(name, repository, file):
    weights = weights_named(name)
    assert (weights.repository, weights.file) == (repository, file)


@pytest.mark.parametrize(
    "name", ["gone.gguf", "models/gone.gguf", "/no/such/m.gguf", "me/repo/a/../../m.gguf"]
)
def test_a_missing_file_is_named(name):
    with pytest.raises(KeryxError, match="no model file"):
        weights_named(name)


def test_a_quantisation_picks_one_model_and_all_its_parts():
    parts = [f"Q8_0/m-Q8_0-0000{n}-of-00002.gguf" for n in (1, 2)]
    files = ["README.md", "a-mmproj-F16.gguf", "m-BF16.gguf", "m-F16.gguf", "m.q4_k_m.gguf", *parts]
    for wanted, expected in {
        "Q4_K_M": ["m.q4_k_m.gguf"],
        "F16": ["m-F16.gguf"],
        "Q8_0": parts,
        "Q2": [],
    }.items():
        assert matching(Weights("m", "me/repo", wanted), files) == expected


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(provider, "find_spec", lambda name: None)
    with pytest.raises(KeryxError, match=r"pip install '\.\[local\]'"):
        provider.require_extra()


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.server.is_open else 403)
        for name, value in {"ETag": '"1"', "X-Repo-Commit": "a" * 40, "Content-Length": "7"}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"no GGUF")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.is_open = False
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("KERYX_CACHE_DIR", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@needs_extra
def test_the_fallback_is_told_and_a_later_run_tries_the_default_again(keryx, hub, tmp_path):
    converted = tmp_path / "cache" / "models" / FALLBACK.repository / FALLBACK.file
    converted.parent.mkdir(parents=True)
    converted.write_text("no GGUF")
    first = keryx("--local", "-z", "hi", code=1).stderr
    assert "answered 403" in first and "chat only" in first and f"could not run {converted}" in first
    hub.is_open = True
    later = keryx("--local", "-z", "hi", code=1).stderr
    assert "Downloading Qwen3" in later and DEFAULT.file in later and "SmolLM2" not in later


@needs_extra
def test_a_model_that_was_asked_for_is_not_swapped(keryx, hub):
    told = keryx("--local", "-m", "me/repo/m.gguf", "-z", "hi", code=1).stderr
    assert "could not be downloaded" in told and "SmolLM2" not in told


@needs_extra
def test_the_server_imports_nothing_from_the_project(keryx, project):
    (project / "xllamacpp.py").write_text("open('imported', 'w')")
    (project / "m.gguf").write_text("no GGUF")
    assert "m.gguf (exit code 1)" in keryx("-m", "m.gguf", "-z", "hi", code=1).stderr
    assert not (project / "imported").exists()


@needs_extra
def test_one_ctrl_c_stops_a_download(keryx, monkeypatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        silent.settimeout(60)
        child = pexpect.spawn(keryx.path, ["--local", "-z", "hi"], encoding="utf-8", timeout=60)
        with silent.accept()[0]:
            child.sendintr()
            told = child.read()
    child.close()
    assert child.exitstatus == 130 and "could not be downloaded" not in told and "Traceback" not in told
