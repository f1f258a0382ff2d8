"""Modules that a start puts off are loaded when they are needed."""

import subprocess
import sys

from keryx.lean import PUT_OFF

LEAN = "import sys; from keryx.lean import *; import_msgspec(); import_asyncio(); import asyncio\n"


def run(code):
    done = subprocess.run([sys.executable, "-c", LEAN + code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_a_model_on_plain_http_is_reached_without_loading_tls(keryx, server):
    imports = keryx("-z", "hi", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "asyncio" in imports and "_ssl" not in imports


def test_later_imports_get_the_real_modules():
    code = (
        f"from importlib import import_module\nprint(all(import_module(n).__file__ for n in {list(PUT_OFF)}))"
    )
    assert run(code + "; print({type(sys.modules[name]).__name__ for name in PUT_OFF})").stdout.split() == [
        "True",
        "{'module'}",
    ]


def test_asyncio_still_reports_an_error_with_its_traceback():
    code = "async def main():\n asyncio.get_running_loop().call_soon(lambda: 1 / 0); await asyncio.sleep(0)\n"
    report = run(code + "asyncio.run(main(), debug=True)").stderr
    assert "Traceback" in report and "ZeroDivisionError" in report


def test_asyncio_knows_tls_once_it_is_loaded():
    code = (
        "import ssl; print(asyncio.base_events.ssl.SSLSocket is ssl.SSLSocket, asyncio.sslproto.SSLProtocol)"
    )
    assert run(code).stdout == "True <class 'asyncio.sslproto.SSLProtocol'>\n"
