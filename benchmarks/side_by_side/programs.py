"""How each program is pointed at the server and run."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

WINDOW = 1_000_000  # so that nobody compacts


@dataclass(frozen=True)
class Program:
    name: str
    settings: Callable[[str], dict[str, object]]  # from the server's address to files under ~
    one_shot: tuple[str, ...]
    interactive: tuple[str, ...] = ()
    read_tool: str = "read_file"
    long_run: tuple[str, ...] = ()  # where `one_shot` stops before step 500

    def set_up(self, user_dir: Path, url: str) -> None:
        for name, content in self.settings(url).items():
            (user_dir / name).parent.mkdir(parents=True, exist_ok=True)
            (user_dir / name).write_text(json.dumps(content))  # JSON is YAML too


def _hermes(url: str) -> dict[str, object]:
    model = {"default": "bench", "provider": "custom", "base_url": url, "api_key": "none"}
    config = {
        "model": model | {"context_length": WINDOW},
        "agent": {"max_turns": 1000},
        "security": {"allow_lazy_installs": False},
    }
    return {".hermes/config.yaml": config}


def _nanobot(url: str) -> dict[str, object]:
    agent = {"model": "bench", "provider": "custom", "maxToolIterations": 1000, "contextWindowTokens": WINDOW}
    config = {"providers": {"custom": {"apiBase": url, "apiKey": "none"}}, "agents": {"defaults": agent}}
    return {".nanobot/config.json": config}


def _pi(url: str) -> dict[str, object]:
    models = [{"id": "bench", "contextWindow": WINDOW}]
    provider = {"baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": models}
    return {
        ".pi/agent/models.json": {"providers": {"bench": provider}},
        ".pi/agent/settings.json": {"defaultProvider": "bench", "defaultModel": "bench"},
    }


PROGRAMS = {
    program.name: program
    for program in (
        Program("keryx", _hermes, ("-z", "go")),
        Program("hermes", _hermes, ("-z", "go"), long_run=("chat", "-Q", "-q", "go", "--max-turns", "1000")),
        Program("nanobot", _nanobot, ("agent", "-m", "go"), ("agent", "--classic")),
        Program("pi", _pi, ("-p", "go"), read_tool="read"),
    )
}
