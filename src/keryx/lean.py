"""Importing msgspec and asyncio without the modules that they load for rare cases: a sixth of a start.

Only they, and what they import, ever hold a stand-in. Every later import gets the real module.
Nothing can be imported while Python tears itself down, so a failed task that lasts until then is reported
as an ImportError. To see its own error, run the code without these two calls.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

# Each with the answers that it need not be loaded for.
PUT_OFF: dict[str, dict[str, object]] = {
    "inspect": {},
    "linecache": {},
    "locale": {},
    "ipaddress": {},
    "textwrap": {},
    "platform": {"system": lambda: os.uname().sysname},  # uuid asks, though not on Windows
    "ssl": {"SSLSocket": ()},  # asyncio refuses sockets of that class, and there are none yet
    "asyncio.sslproto": {},
}


def import_msgspec() -> None:
    # It loads typing_extensions wherever that is installed, but needs it only before Python 3.11.
    with _stand_ins(), _hidden("typing_extensions"):
        import pathlib  # noqa: F401

        import msgspec  # noqa: F401


def import_asyncio() -> None:
    with _stand_ins() as stand_ins:
        import asyncio

    vars(asyncio).setdefault("sslproto", stand_ins["asyncio.sslproto"])


class _StandIn(ModuleType):
    """Loads the real module when something is first asked of it, and passes every question on."""

    def __getattr__(self, attribute: str) -> object:
        name = self.__name__
        if attribute in PUT_OFF[name] and sys.modules.get(name, self) is self:
            return PUT_OFF[name][attribute]
        self.step_aside()
        return getattr(import_module(name), attribute)

    def step_aside(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def _stand_ins() -> Iterator[dict[str, _StandIn]]:
    stand_ins = {name: _StandIn(name) for name in PUT_OFF}
    for name, stand_in in stand_ins.items():
        sys.modules.setdefault(name, stand_in)
    try:
        yield stand_ins
    finally:
        for stand_in in stand_ins.values():
            stand_in.step_aside()


@contextmanager
def _hidden(name: str) -> Iterator[None]:
    sys.modules.setdefault(name, None)  # type: ignore[arg-type]  # None makes its import fail
    try:
        yield
    finally:
        if sys.modules[name] is None:
            del sys.modules[name]
