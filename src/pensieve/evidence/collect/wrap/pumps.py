"""Copies a command's output to where it would have gone, and shows it to the recorder."""

import os
import select
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

_READ_BYTES = 65_536
_MOST_BUFFERED = 2**20
"""A pipe holds no more, so what comes after this much is from a process that was left running."""
_GRACE_SECONDS = 0.5


class Pump(threading.Thread):
    def __init__(self, name: str, source: int, target: int, see: Callable[[str, bytes], None]):
        super().__init__(name=name, daemon=True)
        self.source, self._target, self._see = source, target, see
        self._stop_read, self._stop_write = os.pipe()
        self._is_stopping = False
        self.is_left_open = False

    def run(self) -> None:
        left = _MOST_BUFFERED
        while self._has_input() and left > 0:
            try:
                content = os.read(self.source, _READ_BYTES)
            except OSError:
                # That is how a terminal ends.
                content = b""
            if not content:
                return
            left -= len(content) if self._is_stopping else 0
            is_written = write_all(self._target, content)
            self._see(self.name, content)
            if not is_written:
                # So the command learns that its reader has gone, as it would have.
                with open(os.devnull, "rb") as nowhere:
                    os.dup2(nowhere.fileno(), self.source, inheritable=False)
        self.is_left_open = True

    def finish(self) -> None:
        """The command has ended. What it left running may go on printing, unrecorded."""
        self.join(None if sys.platform == "win32" else _GRACE_SECONDS)
        self._is_stopping = True
        os.write(self._stop_write, b".")
        self.join()
        if self.is_left_open:
            with suppress(OSError):
                subprocess.Popen(
                    ["cat"], stdin=self.source, stdout=self._target, stderr=subprocess.DEVNULL
                )

    def _has_input(self) -> bool:
        if sys.platform == "win32":
            return True
        return self.source in select.select([self.source, self._stop_read], [], [])[0]


def write_all(target: int, content: bytes) -> bool:
    rest = memoryview(content)
    while rest:
        try:
            rest = rest[os.write(target, rest) :]
        except BlockingIOError:
            select.select([], [target], [])
        except OSError:
            return False
    return True
