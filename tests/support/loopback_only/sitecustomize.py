"""With this folder on PYTHONPATH, a process can neither look up nor reach any host but 127.0.0.1."""

import sys


def refuse_other_hosts(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        raise PermissionError(f"a test tried to reach {host!r}")


sys.addaudithook(refuse_other_hosts)
