"""The clock jumps, and the machine sleeps. Only Pensieve's processes see the other time."""

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import psutil
from namespace import our_processes

from soaking.faults import SEARCHES, SESSIONS
from soaking.site import Site
from soaking.world import World, at_work

_SLEEP = "import select, time\ntime.sleep = lambda seconds: select.select([], [], [], seconds)\n"
"""libfaketime 0.9.10 shifts the monotonic deadline of Python's own `sleep`, which then fails."""
_HOUR, _DAY = 3600, 86_400


class _Clock:
    def __init__(self, site: Site) -> None:
        if not (library := next(Path("/usr").glob("lib/*/faketime/libfaketimeMT.so.1"), None)):
            raise SystemExit("This needs libfaketime: apt-get install faketime")
        (folder := site.home / "python").mkdir()
        (folder / "sitecustomize.py").write_text(_SLEEP)
        self._site, self._file, self._offset = site, site.home / "clock", 0
        self.move_to(0)
        site.variables |= {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
            "PYTHONPATH": str(folder),
        }

    def move_to(self, offset: int) -> None:
        (draft := self._file.with_suffix(".new")).write_text(f"{offset:+}")
        draft.replace(self._file)
        self._offset = offset
        time.sleep(2.5)

    def expect_it_seen(self) -> None:
        site, title = self._site, f"Clock{time.monotonic_ns()}"
        site.send("PUT", f"memory/pages/{title}", content="Now.", summary="s")
        written = datetime.fromisoformat(site.get(f"memory/pages/{title}")["updated_at"])
        if abs(written.timestamp() - time.time() - self._offset) > _HOUR / 2:
            site.tally.breach(f"the daemon's clock did not move: it says {written}")


def clock_change(site: Site, seed: int) -> None:
    world, clock = World(site, seed, SESSIONS), _Clock(site)
    world.start()
    for offset in (400 * _DAY, 0, -_HOUR, -400 * _DAY, 0):
        with at_work(world.users, pace=3):
            clock.move_to(offset)
        clock.expect_it_seen()
        world.work(5)
        world.expect_recovery()
    world.check(SEARCHES)


def sleep(site: Site, seed: int) -> None:
    world, clock = World(site, seed, SESSIONS), _Clock(site)
    world.start()
    for offset in (8 * _HOUR, 3 * _DAY):
        with at_work(world.users, pace=3):
            world.editor.wants_much.set()
            time.sleep(world.editor.text.uniform(1, 5))
            for process in (sleepers := our_processes()):
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            site.tally.count("processes put to sleep", len(sleepers))
            clock.move_to(offset)
            time.sleep(10)
            for process in sleepers:
                with suppress(psutil.NoSuchProcess):
                    process.resume()
        clock.expect_it_seen()
        world.work(5)
        world.expect_recovery()
    world.check(SEARCHES)
