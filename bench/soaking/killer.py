"""Kills the processes that the soak has caused to start, and sees that they leave none behind."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from soaking.processes import COURIER, DAEMON, WORKER, describe, running
from soaking.site import Site

from support import is_alive

_ORPHAN_SECONDS = 30


class Killer:
    def __init__(self, site: Site, seed: int, make_work: Callable[[], None]) -> None:
        self._site, self._random, self._make_work = site, random.Random(seed), make_work
        self._watchers: list[threading.Thread] = []
        self.kills = 0

    def run(self, seconds: float, kills: int) -> None:
        """Return when the time is over and the kills are made."""
        began, rng = time.monotonic(), self._random
        moments = sorted(rng.uniform(0, seconds * 0.97) for _ in range(kills))
        ways = {self._any_time: 3, self._in_a_write: 5, self._worker: 3, self._courier: 2}
        while self.kills < kills:
            time.sleep(max(began + moments[self.kills] - time.monotonic(), 0))
            is_down = rng.choices([*ways], [*ways.values()])[0]()
            while is_down and self.kills < kills and rng.random() < 0.35:
                is_down = rng.choice((self._starting, self._recovering))()
        time.sleep(max(began + seconds - time.monotonic(), 0))
        for watcher in self._watchers:
            watcher.join()

    def _await(self, module: str, seconds: float) -> psutil.Process | None:
        deadline = time.monotonic() + seconds
        while not (found := running(module)) and time.monotonic() < deadline:
            time.sleep(0.1)
        return self._random.choice(found) if found else None

    def _ready_daemon(self) -> psutil.Process | None:
        while daemon := self._await(DAEMON, 60):
            with suppress(OSError, ValueError):
                if self._site.box.card()["pid"] == daemon.pid:
                    return daemon
            time.sleep(0.1)
        return None

    def _any_time(self) -> bool:
        return self._kill(self._ready_daemon(), "the daemon at any moment")

    def _in_a_write(self) -> bool:
        daemon = self._ready_daemon()
        self._site.is_writing.clear()
        self._site.is_writing.wait(10)
        return self._kill(daemon, "the daemon just after a write was sent", within=0.04)

    def _starting(self) -> bool:
        return self._kill(self._await(DAEMON, 60), "the daemon as it started", within=2)

    def _recovering(self) -> bool:
        return self._kill(self._ready_daemon(), "the daemon as it recovered", within=1.5)

    def _worker(self) -> bool:
        self._make_work()
        worker = self._await(WORKER, 10)
        if worker and self._random.random() < 0.3:
            return self._kill(self._ready_daemon(), "the daemon with workers busy", within=0.5)
        self._kill(worker, "a worker", within=0.8)
        return False

    def _courier(self) -> bool:
        self._kill(self._await(COURIER, 5), "the courier", within=2)
        return False

    def _kill(self, process: psutil.Process | None, what: str, within: float = 0) -> bool:
        if not process:
            return False
        time.sleep(self._random.uniform(0, within))
        try:
            # Stopped first, so that it starts no child that the list would lack.
            process.suspend()
            children = process.children(recursive=True)
            process.kill()
        except psutil.NoSuchProcess:
            return False
        self.kills += 1
        self._site.tally.count(f"kills of {what}")
        while is_alive(process):
            time.sleep(0.01)
        self._watchers.append(threading.Thread(target=self._watch_orphans, args=(children,)))
        self._watchers[-1].start()
        return True

    def _watch_orphans(self, children: list[psutil.Process]) -> None:
        deadline = time.monotonic() + _ORPHAN_SECONDS
        while (left := [*filter(is_alive, children)]) and time.monotonic() < deadline:
            time.sleep(0.2)
        for orphan in left:
            self._site.tally.breach(f"a kill left an orphan: {describe(orphan)}")
