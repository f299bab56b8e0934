"""Child processes for heavy work: low priority, started on demand, and gone with their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def _start_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class Workers:
    """A pool for one thread to use."""

    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.size = min(cores or 1, 4)
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, work: Callable[[Task], Result], task: Task) -> Future[Result]:
        if self._pool:
            try:
                return self._pool.submit(work, task)
            except BrokenProcessPool:
                self.stop()
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(self.size, context, initializer=_start_child)
        return self._pool.submit(work, task)

    def stop(self) -> None:
        """End the children, busy or not. Their futures fail, and the next task starts new ones."""
        if pool := self._pool:
            self._pool = None
            # Before Python 3.14 a pool has no public way to end a child that hangs.
            for child in list(pool._processes.values()):
                child.kill()
            pool.shutdown()
