"""Copies a command's output to where it would have gone, and shows it to the recorder."""

import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

_READ_BYTES = 65_536
_MOST_BUFFERED = 2**20
"""A pipe holds no more, so what comes after this much is from a process that was left running."""
_GRACE_SECONDS, _STUCK_SECONDS = 0.5, 2.0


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
            self._see(self.name, content)
            if not write_all(self._target, content):
                # So the command learns that its reader has gone, as it would have.
                with open(os.devnull, "rb") as nowhere:
                    os.dup2(nowhere.fileno(), self.source, inheritable=False)
        self.is_left_open = True

    def finish(self, is_told_to_end: Callable[[], bool]) -> None:
        """The command has ended. What it left running may go on printing, unrecorded."""
        self.join(None if sys.platform == "win32" else _GRACE_SECONDS)
        self._is_stopping = True
        os.write(self._stop_write, b".")
        while self.is_alive():
            self.join(_STUCK_SECONDS)
            # A reader that has stopped reading must not make `wrap` deaf to signals.
            if self.is_alive() and is_told_to_end():
                self.is_left_open = True
                return
        if self.is_left_open:
            with suppress(OSError):
                _hand_over(self.source, self._target)

    def _has_input(self) -> bool:
        if sys.platform == "win32":
            return True
        return self.source in select.select([self.source, self._stop_read], [], [])[0]


def _hand_over(source: int, target: int) -> None:
    if sys.platform == "win32":
        return  # There a pump reads to the end.
    ends = [(os.POSIX_SPAWN_DUP2, source, 0), (os.POSIX_SPAWN_DUP2, target, 1)]
    ends_and_silence = [*ends, (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    os.posix_spawnp(
        "cat", ["cat"], {}, file_actions=ends_and_silence, setsigmask=(), setsigdef=[signal.SIGPIPE]
    )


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
