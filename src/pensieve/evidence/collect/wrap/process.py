"""Starts the command, with its output led through `wrap`, and waits for it."""

import os
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from pensieve.core.programs import startable
from pensieve.evidence.collect.wrap.pumps import Pump

if TYPE_CHECKING or sys.platform != "win32":
    from pensieve.evidence.collect.wrap import terminal
    from pensieve.evidence.collect.wrap.signals import Signals

_DYING_SECONDS = 10
"""A signal this long before the command's end is taken to be the cause."""


class Ending(NamedTuple):
    status: int
    """Negative for a signal."""
    pid: int | None
    streams: Sequence[str]
    is_left_open: bool = False
    error: str | None = None
    """Why it could not start."""


@contextmanager
def sheltered() -> Iterator["Signals | None"]:
    """No signal ends `wrap` in here, so that an attempt that it begins is also ended."""
    if sys.platform == "win32":
        # The console sends Ctrl-C to the command itself.
        before = signal.signal(signal.SIGINT, lambda *_: None)
        yield None
        signal.signal(signal.SIGINT, before)
    else:
        signals = Signals()
        try:
            yield signals
        finally:
            signals.close()


def run(
    command: Sequence[str],
    environ: Mapping[str, str],
    signals: "Signals | None",
    started: Callable[[], None],
    see: Callable[[str, bytes], None],
) -> Ending:
    """`started` is called when threads may be started, whether the command could be or not."""
    names = _streams()
    is_interactive = bool(signals) and os.isatty(0) and os.isatty(1) and _are_one(0, 1)
    ends = {fd: _open(fd, bool(signals), is_own=is_interactive and fd == 1) for fd in names}
    output, errors = ends[1][1], ends.get(2, ends[1])[1]
    prepare = signals.release if signals else None
    with ExitStack() as stack:
        try:
            process: terminal.Job | subprocess.Popen[bytes]
            if prepare and is_interactive:
                process = terminal.Job(command, environ, ends[1], errors, prepare)
                stack.callback(process.close)
            else:
                # It stays in our group, where the terminal's keys and job control reach it.
                process = subprocess.Popen(
                    startable(command),
                    stdout=output,
                    stderr=errors,
                    env=environ,
                    close_fds=False,
                    preexec_fn=prepare,
                )
        except OSError as error:
            status = 127 if isinstance(error, FileNotFoundError) else 126
            return Ending(status, None, list(names.values()), error=error.strerror)
        finally:
            for _, theirs in ends.values():
                os.close(theirs)
            started()

        told_at = ended_at = 0.0

        def pass_on(number: int, is_typed: bool) -> None:
            nonlocal told_at
            if sys.platform == "win32":
                return
            if number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
                told_at = time.monotonic()
            if number == signal.SIGWINCH:
                for fd, (ours, _) in ends.items():
                    terminal.copy_size(fd, ours)
            if not (ended_at or is_typed or (number == signal.SIGWINCH and is_interactive)):
                os.kill(process.pid, number)

        pumps = [Pump(name, ends[fd][0], fd, see) for fd, name in names.items()]
        for pump in pumps:
            pump.start()
        if signals:
            signals.follow(pass_on)
        status = process.wait()
        ended_at = time.monotonic()
        for pump in pumps:
            pump.finish(lambda: told_at > ended_at - _DYING_SECONDS)
    is_left_open = any(pump.is_left_open for pump in pumps)
    return Ending(status, process.pid, list(names.values()), is_left_open)


def _streams() -> dict[int, str]:
    """Two that lead to one place stay one, or their lines would lose their order."""
    is_nowhere = stat.S_ISCHR(os.fstat(1).st_mode) and not os.isatty(1)
    if sys.platform != "win32" and _are_one(1, 2) and not is_nowhere:
        return {1: "terminal" if os.isatty(1) else "output"}
    return {1: "stdout", 2: "stderr"}


def _are_one(first: int, second: int) -> bool:
    return os.path.samestat(os.fstat(first), os.fstat(second))


def _open(descriptor: int, has_terminals: bool, *, is_own: bool) -> tuple[int, int]:
    """Unless the command gets the terminal for its own, the real one still does the editing."""
    if has_terminals and os.isatty(descriptor):
        return terminal.open_like(descriptor, is_raw=not is_own)
    return os.pipe()
