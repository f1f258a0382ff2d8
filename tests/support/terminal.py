"""The chat, driven through a pseudo-terminal."""

import os

import pexpect

PROMPT_IS_UP = "\x1b[?2004h"  # prompt_toolkit turns bracketed paste on when it starts to read


class Terminal:
    def __init__(self, command, *args):
        env = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "NO_COLOR": "1"}
        self.child = pexpect.spawn(
            command, list(args), env=env, encoding="utf-8", timeout=60, dimensions=(50, 120)
        )
        self.child.delaybeforesend = None
        self.ready()

    def ready(self):
        """Wait for the next prompt, and return what was shown before it."""
        self.child.expect_exact(PROMPT_IS_UP)
        return self.child.before

    def enter(self, keys):
        self.child.send(keys + "\r")
        return self.ready()

    def leave(self):
        self.child.send("/quit\r")
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert self.child.exitstatus == 0
        return self.child.before
