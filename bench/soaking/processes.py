"""The suite's own processes, which are those in its network namespace."""

from contextlib import suppress

import psutil
from namespace import our_processes

DAEMON, WORKER, COURIER = "pensieve.server", "pensieve.core.workers", "pensieve.cli.courier"


def running(module: str) -> list[psutil.Process]:
    found = []
    for process in our_processes():
        with suppress(psutil.Error):
            words = process.cmdline()
            # Between fork and exec a child has its parent's command line.
            if module in words and psutil.Process(process.ppid()).cmdline() != words:
                found.append(process)
    return found


def describe(process: psutil.Process) -> str:
    try:
        return f"{process.pid} {' '.join(process.cmdline())[:200]}"
    except psutil.Error:
        return str(process.pid)


def end_leftovers(sparing: str | None = None) -> list[str]:
    """Kill what still runs in the suite's network namespace, and say what that was."""
    left = []
    for process in our_processes():
        with suppress(psutil.NoSuchProcess):
            if process.name() != sparing:
                left.append(describe(process))
                process.kill()
    return left
