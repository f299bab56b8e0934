"""Child processes for heavy work: low priority, started on demand, and gone with their parent.

`ProcessPoolExecutor` would do, except that one crash fails every task in it, a hung child cannot be
ended, and its resource tracker is a process that never exits. Here each thread of an ordinary pool
has one child, and passes it pickled calls over a pipe.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

NORMAL_PRIORITY, LOW_PRIORITY, LOWEST_PRIORITY = 0, 10, 19


class WorkerLostError(Exception):
    """The child crashed, or was ended for taking too long."""


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


class Worker:
    """One child, which takes one call at a time. Only `kill` may come from a second thread."""

    def __init__(self, niceness: int = LOW_PRIORITY) -> None:
        flags = 0
        if sys.platform == "win32":
            flags = {
                LOW_PRIORITY: subprocess.BELOW_NORMAL_PRIORITY_CLASS,
                LOWEST_PRIORITY: subprocess.IDLE_PRIORITY_CLASS,
            }.get(niceness, 0)
        python = [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}"]
        self._child = subprocess.Popen(
            [*python, "-m", __name__, str(niceness), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=flags,
        )
        self.pid = self._child.pid
        self.was_given_up = False
        """Whether `kill` or a call's deadline ended it, and not a crash or another program."""

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def call(self, work: Callable[[Task], Result], task: Task, patience: float) -> Result:
        """Call a module-level function in the child."""
        child = self._child
        assert child.stdin
        assert child.stdout
        deadline = threading.Timer(patience, self.kill)
        deadline.daemon = True
        deadline.start()
        try:
            pickle.dump((work, task), child.stdin, pickle.HIGHEST_PROTOCOL)
            child.stdin.flush()
            result: Result = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.end()
            raise WorkerLostError(f"A worker exited with {child.returncode}.") from error
        finally:
            deadline.cancel()
        return result

    def kill(self) -> None:
        """Make the call in progress fail."""
        self.was_given_up = True
        self._child.kill()

    def end(self) -> None:
        self._child.kill()
        with suppress(OSError), self._child:
            pass


class Workers:
    def __init__(self, patience: float = 120, most: int = 4) -> None:
        self.size, self._patience = min(usable_cores(), most), patience
        self._threads: ThreadPoolExecutor | None = None
        self._children: dict[int, Worker] = {}

    def submit(self, work: Callable[[Task], Result], task: Task) -> Future[Result]:
        """Call a module-level function in a child."""
        self._threads = self._threads or ThreadPoolExecutor(self.size, "worker")
        return self._threads.submit(self._call, work, task)

    def stop(self) -> None:
        """End the children, busy or not. The next task starts new ones."""
        if threads := self._threads:
            self._threads = None
            threads.shutdown(wait=False, cancel_futures=True)
            for child in list(self._children.values()):
                child.kill()
            threads.shutdown()
            while self._children:
                self._children.popitem()[1].end()

    def _call(self, work: Callable[[Task], Result], task: Task, *, is_last: bool = False) -> Result:
        thread = threading.get_ident()
        child = self._children[thread] = self._children.get(thread) or Worker()
        try:
            return child.call(work, task, self._patience)
        except WorkerLostError:
            del self._children[thread]
            if is_last or child.was_given_up or not self._threads:
                raise
        # A user or a system short of memory may have killed it, and the task is not to blame.
        return self._call(work, task, is_last=True)


def _serve(niceness: int, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(niceness)
    # The work makes millions of small objects and next to no cycles.
    gc.set_threshold(100_000)
    threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()
    # Whatever a library prints must not end up among the results.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(EOFError, BrokenPipeError):
        while True:
            work, task = pickle.load(sys.stdin.buffer)
            results.write(pickle.dumps(work(task), pickle.HIGHEST_PROTOCOL))
            results.flush()
    os._exit(0)


def _exit_when_orphaned(parent: int) -> None:
    """An idle child sees its pipe close. This is for one that is stuck in its work."""
    if sys.platform == "win32":
        # There a parent's id outlives it, and in a venv the parent is only a launcher.
        import psutil

        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), int(sys.argv[2]))
