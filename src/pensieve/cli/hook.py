"""`pensieve hook`: carries an agent's bytes to the daemon and back, within a deadline.

An agent waits for this at every prompt and edit. So the daemon does all the parsing, and this
imports next to nothing that the interpreter has not loaded already.
"""

import _thread
import os
import sys
import time

from pensieve.client import launcher
from pensieve.client.transport import with_query
from pensieve.core import hook_misses
from pensieve.core.paths import DataFolder, chosen_port

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable

_EVENTS = ("start", "prompt", "edit", "stop", "end")
_DEADLINE_MS, _LONGEST_MS = 60, 60_000
"""This leaves a slow machine 40 ms of a hook's 100 in which to start the interpreter."""
_MOST_BYTES = 1_000_000
"""The daemon's limit for a request."""


def run(arguments: "Namespace") -> None:
    answer(arguments.event, arguments.agent, arguments.data, arguments.port)


def answer(event: str, agent: str | None, data: str | None, port: str | None) -> None:
    """End the process with status 0, whatever happens."""
    try:
        seconds = _seconds()
        call = _Call(event, agent or "claude", data, port, time.time() + seconds)
        if event not in _EVENTS:
            print(f"pensieve: a hook's event is one of {', '.join(_EVENTS)}.", file=sys.stderr)
        _give(seconds, call.make)
        if miss := call.miss:
            _give(seconds / 4, lambda: hook_misses.note(DataFolder(data), miss, event))
        elif call.reply:
            os.write(1, call.reply)
    finally:
        # A thread may still be blocked, and an orderly exit takes time too.
        os._exit(0)


def _seconds() -> float:
    given = os.environ.get("PENSIEVE_HOOK_MS", "")
    return (min(float(given), _LONGEST_MS) if given.isdecimal() else _DEADLINE_MS) / 1000


def _give(seconds: float, work: "Callable[[], None]") -> None:
    """Wait so long for some work. On its own thread it can hang on a pipe, a socket or a disk."""
    done = _thread.allocate_lock()

    def attempt() -> None:
        try:
            work()
        except Exception:
            return
        finally:
            done.release()

    done.acquire()
    _thread.start_new_thread(attempt, ())
    done.acquire(timeout=seconds)


class _Call:
    def __init__(
        self, event: str, agent: str, data: str | None, port: str | None, until: float
    ) -> None:
        self._event, self._agent, self._until = event, agent, until
        self._data, self._port = data, port
        self.reply = b""
        self.miss = "no_input"
        """Why there would be no reply, if the deadline came now."""

    def make(self) -> None:
        try:
            self.miss = self._ask()
        except Exception:
            self.miss = "failed"

    def _ask(self) -> str:
        payload = self._read_input()
        if self._event not in _EVENTS:
            return "refused"
        if payload is None:
            return "too_large"
        self.miss, data = "late", DataFolder(self._data)
        if not (daemon := launcher.find(data)):
            self.miss = "down"
            if self._event == "start" and _is_set_up(data):
                launcher.start_unwaited(data, chosen_port(self._port))
            return "down"
        asked: dict[str, object] = {"agent": self._agent, "cwd": _folder(), "until": self._until}
        target = with_query(f"/api/v1/hooks/{self._event}", asked)
        status, self.reply = daemon.send("POST", target, payload)
        return "" if status < 300 else "refused" if status == 400 else "failed"

    def _read_input(self) -> bytes | None:
        """Too much is read to its end as well, so that the agent's write does not fail."""
        pieces, size = [], 0
        while piece := os.read(0, 1 << 16):
            if (size := size + len(piece)) <= _MOST_BYTES:
                pieces.append(piece)
            else:
                self.miss = "too_large"
        return b"".join(pieces) if size <= _MOST_BYTES else None


def _folder() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None


def _is_set_up(data: DataFolder) -> bool:
    import json

    try:
        with open(data.settings, "rb") as file:
            settings = json.load(file)
        return bool(settings.get("mode") or settings.get("memory"))
    except (OSError, ValueError, AttributeError):
        return False
