"""Runs somebody else's program at low priority, so that nothing of it outlives us.

A small process stands between the two and holds a pipe from us. When that closes, because we are
done or were killed, it ends the program and all that the program started.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO

import psutil

from pensieve.core.workers import LOW_PRIORITY

_NOT_STARTED = 127
_SET_PDEATHSIG, _SET_CHILD_SUBREAPER = 1, 36
_ENDING_SECONDS = 10


class Supervised:
    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], folder: str, stdin: str = ""
    ) -> None:
        """It runs in `folder`, which is deleted afterwards."""
        # Files with no name: a full pipe would stall it, and a kill would leave a named one.
        self._output, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
        self._guard = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=self._output,
            stderr=self._errors,
            start_new_session=True,
            creationflags=flags,
        )
        assert self._guard.stdin
        self._lifeline = self._guard.stdin
        order = json.dumps([list(command), dict(environment), folder, stdin])
        with suppress(OSError):
            self._lifeline.write(order.encode() + b"\n")
            self._lifeline.flush()

    @property
    def exit_code(self) -> int | None:
        return self._guard.poll()

    @property
    def bytes_written(self) -> int:
        return _size(self._output) + _size(self._errors)

    def end(self, most_bytes: int = 100_000) -> tuple[str, str]:
        """End it if it still runs, and return the last of its stdout and its stderr."""
        with suppress(OSError):
            self._lifeline.close()
        try:
            self._guard.wait(_ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            _end_all_below(self._guard.pid)
            self._guard.kill()
            self._guard.wait()
        with self._output, self._errors:
            return _tail(self._output, most_bytes), _tail(self._errors, most_bytes)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _tail(file: IO[bytes], most_bytes: int) -> str:
    file.seek(max(_size(file) - most_bytes, 0))
    return file.read(most_bytes).decode(errors="replace")


def _end_all_below(pid: int) -> None:
    with suppress(psutil.Error):
        # Again and again, since one may start another as it goes.
        for _ in range(_ENDING_SECONDS):
            if not (below := psutil.Process(pid).children(recursive=True)):
                return
            for each in below:
                with suppress(psutil.Error):
                    each.kill()
            psutil.wait_procs(below, 1)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def start_below(
    command: list[str], environment: dict[str, str], folder: str, stdin: IO[bytes] | int
) -> subprocess.Popen[bytes]:
    """For a guard process alone, which this changes."""
    if hasattr(os, "nice"):
        os.nice(LOW_PRIORITY)
    # A process that detaches itself then becomes our child, where it can be found.
    _prctl(_SET_CHILD_SUBREAPER, 1)

    def die_with_us() -> None:
        if sys.platform == "linux":
            _prctl(_SET_PDEATHSIG, signal.SIGKILL)

    return subprocess.Popen(
        command,
        stdin=stdin,
        cwd=folder,
        env=environment,
        start_new_session=True,
        preexec_fn=die_with_us if sys.platform == "linux" else None,
    )


def see_out(
    child: subprocess.Popen[bytes], hold: Callable[[], object], is_over: threading.Event
) -> int:
    """End all below this guard once the child exits or `hold` returns. Gives its exit code."""

    def watch(wait: Callable[[], object]) -> None:
        wait()
        is_over.set()

    for wait in (child.wait, hold):
        threading.Thread(target=watch, args=(wait,), daemon=True).start()
    is_over.wait()
    code = child.returncode
    _end_all_below(os.getpid())
    if sys.platform != "win32":
        # For systems that give orphans to init.
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    return 1 if code is None else code if code >= 0 else 128 - code


def _guard() -> int:
    command, environment, folder, stdin = json.loads(sys.stdin.buffer.readline())
    is_over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: is_over.set())
    try:
        with tempfile.TemporaryFile() as given:
            given.write(stdin.encode(errors="replace"))
            given.seek(0)
            child = start_below(command, environment, folder, given)
        return see_out(child, sys.stdin.buffer.read, is_over)
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return _NOT_STARTED
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    # The usual exit would wait for the thread that reads stdin.
    os._exit(_guard())
