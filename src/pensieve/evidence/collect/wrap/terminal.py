"""Runs a command on a terminal of its own that mirrors ours. Not for Windows.

The kernel will not stop a session's leader for Ctrl-Z. So a small monitor leads the new session,
and the command is its foreground job. When that job stops, `wrap` stops too.
"""

import os
import select
import signal
import subprocess
import termios
import threading
import tty
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fcntl import ioctl
from typing import NoReturn

from pensieve.evidence.collect.wrap.pumps import write_all

_LOOK_SECONDS = 0.1


def open_like(descriptor: int, *, is_raw: bool) -> tuple[int, int]:
    """Return both ends of a new terminal with the modes and size of one of ours."""
    ours, theirs = os.openpty()
    termios.tcsetattr(theirs, termios.TCSANOW, termios.tcgetattr(descriptor))
    if is_raw:
        tty.setraw(theirs)
    copy_size(descriptor, ours)
    return ours, theirs


def copy_size(source: int, target: int) -> None:
    with suppress(OSError):
        ioctl(target, termios.TIOCSWINSZ, ioctl(source, termios.TIOCGWINSZ, bytes(8)))


class Job:
    """Make it before any thread, since it forks. Raises `OSError` if the command cannot start."""

    def __init__(
        self,
        command: Sequence[str],
        environ: Mapping[str, str],
        ends: tuple[int, int],
        errors: int,
        prepare: Callable[[], None],
    ) -> None:
        self._terminal, theirs = ends
        news, telling = os.pipe()
        self._monitor = os.fork()
        if not self._monitor:
            os.close(self._terminal)
            _monitor(command, environ, theirs, errors, prepare, telling)
        os.close(telling)
        self._news = os.fdopen(news, "rb")
        self.pid = int(self._news.readline() or -1)
        if self.pid < 0:
            os.waitpid(self._monitor, 0)
            raise OSError(-self.pid, os.strerror(-self.pid))
        self._modes: list[int | list[bytes | int]] | None = None
        self._turn = threading.Lock()
        self._is_over = False
        # Before any output is passed on, or both terminals would add a carriage return to it.
        self._take_keyboard()

    def wait(self) -> int:
        """Return the command's status as `subprocess` spells it. Then `close` this."""
        threading.Thread(target=self._type, daemon=True).start()
        for line in self._news:
            if not os.WIFSTOPPED(status := int(line)):
                os.waitpid(self._monitor, 0)
                return os.waitstatus_to_exitcode(status)
            with self._turn:
                self._give_back()
                os.killpg(0, signal.SIGTSTP)
            self._take_keyboard()
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGCONT)
        return os.waitstatus_to_exitcode(os.waitpid(self._monitor, 0)[1])

    def close(self) -> None:
        with self._turn:
            self._is_over = True
            self._give_back()

    def _take_keyboard(self) -> bool:
        """A job in the background leaves the terminal alone, until `fg` brings it forward."""
        with self._turn, suppress(termios.error):
            if self._modes is None and not self._is_over and _is_in_front():
                self._modes = termios.tcgetattr(0)
                tty.setraw(0, termios.TCSADRAIN)
                copy_size(1, self._terminal)
        return self._modes is not None

    def _give_back(self) -> None:
        if self._modes is not None:
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSADRAIN, self._modes)
            self._modes = None

    def _type(self) -> None:
        with suppress(OSError):
            while not self._is_over:
                watched = [0] if self._take_keyboard() else []
                if not select.select(watched, [], [], _LOOK_SECONDS)[0]:
                    continue
                with self._turn:
                    # The keys may have become the shell's meanwhile.
                    if self._modes is None or not select.select([0], [], [], 0)[0]:
                        continue
                    keys = os.read(0, 4096)
                if not keys or not write_all(self._terminal, keys):
                    return


def _is_in_front() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        # It is not our controlling terminal, so it has no job control to respect.
        return True


def _monitor(
    command: Sequence[str],
    environ: Mapping[str, str],
    terminal: int,
    errors: int,
    prepare: Callable[[], None],
    telling: int,
) -> NoReturn:
    """Tell the command's id or error, then each status that it has."""

    def come_forward() -> None:
        before = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.tcsetpgrp(terminal, os.getpgrp())
        signal.signal(signal.SIGTTOU, before)

    def begin() -> None:
        come_forward()
        prepare()

    try:
        os.setsid()
        ioctl(terminal, termios.TIOCSCTTY, 0)
        # If `wrap` is killed, the terminal hangs up on this process, and so on the command.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGHUP})
        try:
            process = subprocess.Popen(
                command,
                stdin=terminal,
                stdout=terminal,
                stderr=errors,
                env=environ,
                close_fds=False,
                process_group=0,
                preexec_fn=begin,
            )
        except OSError as error:
            os.write(telling, b"%d\n" % -(error.errno or 1))
            raise
        os.write(telling, b"%d\n" % process.pid)
        while os.WIFSTOPPED(status := os.waitpid(process.pid, os.WUNTRACED)[1]):
            os.write(telling, b"%d\n" % status)
        os.write(telling, b"%d\n" % status)
        # Or what the command left running would be hung up on.
        come_forward()
    finally:
        os._exit(0)
