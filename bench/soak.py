"""Use one daemon in every way at once, kill it at random, and check that nothing is lost.

    python bench/soak.py --minutes 60 --kills 200

It exits with 1 on any breach. docs/faults.md says what is checked.
"""

import argparse
import sys
import threading
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from namespace import leave_the_network
from soaking.killer import Killer
from soaking.processes import end_leftovers
from soaking.site import Tally, scratch_site
from soaking.world import World, at_work

_SESSIONS_A_MINUTE = 6


def show_progress(tally: Tally, killer: Killer, is_over: threading.Event) -> None:
    while not is_over.wait(60):
        writes = sum(n for what, n in tally.done.items() if what.startswith("acknowledged"))
        said = f"{killer.kills} kills, {writes} writes, {len(tally.breaches)} breaches"
        print(time.strftime("%X"), said, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pace", type=float, default=1, help="2 halves the users' pauses")
    parser.add_argument("--searches", type=int, default=400, help="compared with a fresh index")
    options = parser.parse_args()
    leave_the_network()
    site = scratch_site()
    print(time.strftime("%X"), vars(options), "in", site.home, flush=True)
    sessions = 20 + round(options.minutes * options.pace * _SESSIONS_A_MINUTE)
    world, is_over = World(site, options.seed, sessions), threading.Event()
    killer = Killer(site, options.seed, world.editor.wants_much.set)
    try:
        world.start()
        threading.Thread(target=show_progress, args=(site.tally, killer, is_over)).start()
        began = time.monotonic()
        with at_work(world.users, options.pace):
            killer.run(options.minutes * 60, options.kills)
        is_over.set()
        minutes = (time.monotonic() - began) / 60
        print(f"{killer.kills} kills in {minutes:.1f} minutes. Checking.", flush=True)
        world.check(options.searches)
    finally:
        is_over.set()
        end_leftovers()
    return bool(site.conclude())


if __name__ == "__main__":
    sys.exit(main())
