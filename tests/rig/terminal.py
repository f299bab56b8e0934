"""A client on a pseudo-terminal, for what only its interactive mode can do."""

import contextlib
import os
import pty
import re
import select
import subprocess
import termios
import time

ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")
WAIT_SECONDS = 45
ROWS_AND_COLUMNS = (50, 160)
# Clients take a return that comes with the text for part of a paste.
PAUSE_SECONDS = 0.5
PROBE, CLEAR_LINE = "listening", "\x15"


class Terminal:
    def __init__(self, descriptor):
        self._descriptor = descriptor
        self._shown = b""

    def wait_for(self, text, seconds=WAIT_SECONDS):
        """Reads until the client has shown this text since the last key."""
        deadline = time.monotonic() + seconds
        while text not in self._text():
            assert time.monotonic() < deadline, f"{text!r} never showed:\n{self._text()[-3000:]}"
            self._read(0.1)

    def wait_for_input(self, invitation):
        """A client draws its input box before it listens, and drops the keys in between."""
        self.wait_for(invitation)
        deadline = time.monotonic() + WAIT_SECONDS
        while PROBE not in self._text():
            assert time.monotonic() < deadline, "the client takes no keys"
            os.write(self._descriptor, PROBE.encode())
            self._read(1)
        # A busy client takes keys that queued up for one paste, in which this key does nothing.
        self.press(CLEAR_LINE)
        self._read(1)
        while invitation not in self._text():
            assert time.monotonic() < deadline, "the client does not clear its line"
            os.write(self._descriptor, CLEAR_LINE.encode())
            self._read(1)

    def press(self, keys):
        self._read(PAUSE_SECONDS)
        self._shown = b""
        os.write(self._descriptor, keys.encode())

    def enter(self, line, once=None):
        self.press(line)
        try:
            self.wait_for(once or line.strip(), WAIT_SECONDS / 2)
        except AssertionError:
            # A busy client can drop keys, or clear its line late.
            self.press(CLEAR_LINE)
            self._read(2)
            self.press(line)
            self.wait_for(once or line.strip())
        self.press("\r")

    def _text(self):
        return ESCAPE.sub("", self._shown.decode(errors="replace"))

    def _read(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._descriptor], [], [], left)[0]:
                self._shown += os.read(self._descriptor, 65536)


@contextlib.contextmanager
def interactive(driver, *arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, ROWS_AND_COLUMNS)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    environment = driver.environment | {"TERM": "xterm-256color"}
    process = subprocess.Popen(arguments, cwd=driver.repo, env=environment, **streams)
    try:
        yield Terminal(ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
