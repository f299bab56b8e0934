"""Passes the signals that `wrap` is sent on to its command. Not for Windows."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

_PASSED = {
    signal.Signals[f"SIG{name}"] for name in "HUP INT QUIT TERM USR1 USR2 ALRM WINCH".split()
}
_OF_A_KEY = (signal.SIGINT, signal.SIGQUIT)
_SENT_BY_THE_KERNEL = 0x80


class Signals:
    """They are held from the moment that this is made, which must be before any thread is."""

    def __init__(self) -> None:
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, _PASSED)
        self._thread: threading.Thread | None = None
        self._is_over = False

    def release(self) -> None:
        """Also for the command, between fork and exec."""
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def follow(self, handle: Callable[[int, bool], None]) -> None:
        """`handle` is told whether the terminal sent the signal, to the whole group."""
        self._thread = threading.Thread(target=self._wait, args=(handle,), daemon=True)
        self._thread.start()

    def close(self) -> None:
        if self._thread and self._thread.ident:
            self._is_over = True
            signal.pthread_kill(self._thread.ident, signal.SIGWINCH)
            self._thread.join()
        self.release()

    def _wait(self, handle: Callable[[int, bool], None]) -> None:
        while not self._is_over:
            if hasattr(signal, "sigwaitinfo"):
                info = signal.sigwaitinfo(_PASSED)
                number, is_typed = info.si_signo, info.si_code == _SENT_BY_THE_KERNEL
            else:
                number, is_typed = signal.sigwait(_PASSED), _is_in_front()
            with suppress(OSError):
                handle(number, is_typed and number in _OF_A_KEY)


def _is_in_front() -> bool:
    """macOS does not say who sent a signal, so one that a key could have sent is taken for that."""
    try:
        with open("/dev/tty", "rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def die_of(number: int) -> None:
    """End as the command did, with no core dump of our own."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError, ValueError):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    os.kill(os.getpid(), number)
