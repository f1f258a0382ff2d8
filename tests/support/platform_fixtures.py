"""Fixtures for the tests of the gateway and of cron."""

import pytest

from support.fake_discord import FakeDiscord
from support.fake_platform import LOOPBACK_ONLY, GatewayProcess
from support.fake_telegram import FakeTelegram


@pytest.fixture(autouse=True)
def loopback_only(user_dir, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", LOOPBACK_ONLY)


@pytest.fixture
def telegram(home, server):
    with FakeTelegram() as fake:
        fake.configure(home)
        yield fake


@pytest.fixture
def discord(home, server):
    with FakeDiscord() as fake:
        fake.configure(home)
        yield fake


@pytest.fixture(params=["telegram", "discord"])
def platform(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def gateway(tmp_path):
    with GatewayProcess(tmp_path / "gateway.log") as process:
        yield process
