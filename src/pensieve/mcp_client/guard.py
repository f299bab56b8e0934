"""Stands between us and a server's process, and ends all of it when our pipe closes."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial

from pensieve.core.supervised import see_out, start_below

_NOT_STARTED = 127
_GRACE_SECONDS = 1


def _relay(child: subprocess.Popen[bytes]) -> None:
    """Through a queue, since a server that has stopped reading must not hide that we have gone."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def feed() -> None:
        assert child.stdin
        with suppress(OSError), child.stdin:
            while line := lines.get():
                child.stdin.write(line)
                child.stdin.flush()

    threading.Thread(target=feed, daemon=True).start()
    for line in sys.stdin.buffer:
        lines.put(line)
    lines.put(b"")
    # The order that the protocol asks for. `docker run` needs it, to stop its container.
    for _ in range(2):
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        child.terminate()


def _guard() -> int:
    command, environment, folder = json.loads(sys.stdin.buffer.readline())
    is_over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: is_over.set())
    try:
        child = start_below(command, environment, folder, subprocess.PIPE)
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr, flush=True)
        return _NOT_STARTED
    return see_out(child, partial(_relay, child), is_over)


if __name__ == "__main__":
    # The usual exit would wait for the thread that reads stdin.
    os._exit(_guard())
