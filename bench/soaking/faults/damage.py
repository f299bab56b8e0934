"""Files in each folder of the index are cut short, garbled or deleted."""

import os
import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from soaking.faults import SEARCHES, SESSIONS
from soaking.site import Site, persisting
from soaking.world import World, attempt

from fake_embeddings import FakeEmbeddings


def _cut(file: Path, rng: random.Random) -> None:
    os.truncate(file, rng.randrange(file.stat().st_size))


def _garble(file: Path, rng: random.Random) -> None:
    with file.open("r+b") as opened:
        size = file.stat().st_size
        left = size - opened.seek(rng.choice((0, rng.randrange(size))))
        opened.write(rng.randbytes(min(left, max(size // 4, 8192))))


def _delete(file: Path, _: random.Random) -> None:
    file.unlink()


def _harm(site: Site, harm: Callable[[Path, random.Random], None], rng: random.Random) -> None:
    for part in sorted((site.data / "index").iterdir()):
        # A running daemon may delete a file first.
        with suppress(FileNotFoundError):
            files = [
                e for e in (part, *sorted(part.rglob("*"))) if e.is_file() and e.stat().st_size
            ]
            chosen = {*rng.sample(files, min(len(files), 2))}
            for file in chosen | {e for e in files if e.suffix == ".db" and rng.random() < 0.7}:
                harm(file, rng)
                site.tally.count(f"files harmed in {part.name.partition('-')[0]}")


def _use_every_index(world: World) -> None:
    site, repo = world.site, world.site.home / "code" / "storefront"
    file = min(repo.glob("app/**/*.py"))
    questions = {
        "status": {},
        "search": {"q": "retry the request"},
        "similar": {"text": "retry the request"},
        "threads": {"state": "all", "wait": 60},
        "sessions": {"wait": 60},
        "usage": {},
        "why": {"place": file, "wait": 60},
        "lost": {"repo": repo},
        "who": {"q": "request", "path": repo, "wait": 60},
        "topics": {"wait": 100},
        "memory/search": {"q": "request"},
    }

    # Cutting a file that is mapped into memory ends the daemon, and a command starts the next.
    def ask(route: str) -> None:
        site.command("status")
        site.get(route, **questions[route])

    for route in questions:
        attempt(site, partial(persisting, partial(ask, route), 60))
    attempt(site, partial(site.attempt, "verify", "run/soak-0"))


def damaged_index(site: Site, seed: int) -> None:
    world, rng = World(site, seed, SESSIONS), random.Random(seed)
    world.start()
    with FakeEmbeddings() as server:
        site.command("models", "use", server.url, "--name", "fake")
        world.work()
        site.command("sync", "--vectors")
        _use_every_index(world)
        for is_running in (False, True):
            for harm in (_cut, _garble, _delete):
                print(f"  {harm.__name__[1:]}, while {'running' if is_running else 'stopped'}")
                if not is_running:
                    world.stop()
                _harm(site, harm, rng)
                _use_every_index(world)
                world.work(5)
                attempt(site, partial(site.attempt, "doctor"))
                attempt(site, partial(persisting, partial(site.command, "sync", "--vectors"), 60))
                world.expect_recovery()
        site.send("PATCH", "settings", search_by_meaning="off")
    world.check(SEARCHES)
