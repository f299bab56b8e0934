"""The data folder's disk fills up, under a running daemon and under one that has to start."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from soaking.faults import SEARCHES, SESSIONS
from soaking.processes import DAEMON, running
from soaking.site import Site
from soaking.world import World

_SAYS_WHY = re.compile(r"\bfull\b|no space|no answer over HTTP", re.IGNORECASE)


@contextmanager
def _full(site: Site, but_for: int) -> Iterator[None]:
    known = set(site.tally.refusals)
    with (ballast := site.data / "ballast").open("wb", 0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        file.truncate(max(os.fstat(file.fileno()).st_size - but_for, 0))
    yield
    ballast.unlink()
    for said in site.tally.refusals.keys() - known:
        if not _SAYS_WHY.search(said):
            site.tally.breach(f"an error does not say that the disk is full: {said}")


def full_disk(site: Site, seed: int) -> None:
    world = World(site, seed, SESSIONS)
    site.data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "soak", site.data], check=True)
    try:
        world.start()
        world.work()
        pid = site.get("status")["pid"]
        for room in (0, 300_000):
            with _full(site, room):
                world.editor.wants_much.set()
                world.work(25)
            world.expect_recovery()
        if site.get("status")["pid"] != pid:
            site.tally.breach("the daemon did not live through a full disk")
        if not site.tally.refusals:
            site.tally.breach("no write failed, so the disk was not full")
        for end in (lambda: running(DAEMON)[0].kill(), world.stop):
            end()
            with _full(site, 0):
                world.work(3)
            world.expect_recovery()
        world.check(SEARCHES)
    finally:
        subprocess.run(["cp", site.data / "pensieve.log", site.home], check=False)
        subprocess.run(["umount", "--lazy", site.data], check=True)
