"""Times `pensieve verify`, an export and an audit on a large folder store, with peak memory.

python bench/evidence_verify.py [--records N] [--long N] [--folder DIR]

The store has runs of 20 records and one long run. Each record but a run's first and last has a
payload of 1 KB. A folder signs nothing, so a bucket adds one signature to check for each record.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from evidence_support import Script, running_sink
from support import COMMAND

_SHORT = 20


def fill(data: Path, records: int, long: int) -> None:
    lengths = {f"short-{number}": _SHORT for number in range((records - long) // _SHORT)}
    with patch("os.fsync"), running_sink(data) as sink:
        for run, length in (lengths | {"long": long}).items():
            script = Script(run).start()
            for _ in range(length - 2):
                script.command("pytest -q", random.randbytes(1024))
            script.end().send(sink)


def measure(name: str, data: Path, *arguments: str) -> None:
    # A child's peak starts at its parent's, so a small process stands between them.
    between = "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); "
    between += "print(*resource.getrusage(resource.RUSAGE_CHILDREN)[:3])"
    command = [sys.executable, "-c", between, COMMAND, *arguments, "--json"]
    start, environment = time.perf_counter(), {"HOME": str(data), "PENSIEVE_HOME": str(data)}
    answer, usage = subprocess.check_output(command, env=environment).splitlines()
    seconds, (user, system, peak) = time.perf_counter() - start, map(float, usage.split())
    assert json.loads(answer)["intact"], answer
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"| {name} | {seconds:.1f} | {user + system:.1f} | {megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20_000, help="in the whole store")
    parser.add_argument("--long", type=int, default=5_000, help="in the long run")
    parser.add_argument("--folder", help="a data folder to fill once, and keep")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, file = Path(arguments.folder or scratch, "data"), os.path.join(scratch, "long.jsonl")
        if not data.exists():
            fill(data, arguments.records, arguments.long)
        store, auditor = ("--store", str(data / "evidence/store")), Path(scratch, "auditor")
        print("| Task | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
        measure("A short run, the first time", auditor, "verify", "run/short-0", *store)
        measure("A short run, again", auditor, "verify", "run/short-1", *store)
        measure("The long run", auditor, "verify", "run/long", *store)
        measure("Its export", auditor, "evidence", "export", "run/long", file, *store)
        measure("That file", auditor, "verify", file)
        measure("An audit of everything", auditor, "evidence", "audit", *store)


if __name__ == "__main__":
    main()
