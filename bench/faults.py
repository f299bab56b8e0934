"""Put Pensieve through a full disk, a damaged index, a lost database, a clock change and sleep.

    python bench/faults.py [FAULT…]

It needs root, to mount and to run PostgreSQL as another user. It exits with 1 on any breach.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from namespace import leave_the_network
from soaking.faults import clock, damage, database, disk
from soaking.processes import end_leftovers
from soaking.site import scratch_site
from soaking.world import insist

FAULTS = {
    "disk": disk.full_disk,
    "index": damage.damaged_index,
    "database": database.lost_database,
    "clock": clock.clock_change,
    "sleep": clock.sleep,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"of {', '.join(FAULTS)}")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := {*options.faults} - FAULTS.keys():
        parser.error(f"there is no fault {min(unknown)!r}")
    leave_the_network(with_own_mounts=True)
    breaches = 0
    for name in options.faults or FAULTS:
        site = scratch_site()
        print(f"{name}, in {site.home}", flush=True)
        try:
            insist(site, partial(FAULTS[name], site, options.seed))
        finally:
            end_leftovers()
        breaches += site.conclude()
    return bool(breaches)


if __name__ == "__main__":
    sys.exit(main())
