"""Times `pensieve backup` and `restore` beside tar and zstd on the same data, with peak memory.

python bench/backup.py [--sessions N] [--records N] [--folder DIR]

tar reads a stopped data folder less its index, and checks nothing. `sync` ends each of its turns.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contenders import Pensieve
from evidence_verify import fill
from namespace import leave_the_network

from homes import generate
from support import COMMAND

_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1], shell=True, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(line: str, folder: Path) -> tuple[float, float]:
    """Return seconds and MB. A child inherits its parent's peak, so a small one stands between."""
    start, environment = time.perf_counter(), {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
    said = subprocess.check_output([sys.executable, "-c", _PEAK, line], cwd=folder, env=environment)
    return time.perf_counter() - start, int(said.split()[-1]) / 1024


def compare(name: str, folder: Path) -> None:
    ours = shlex.quote(COMMAND)
    for task, own, plain in (
        (
            "backup",
            f"{ours} backup ours --data data",
            "tar --zstd -cf theirs -C data --exclude=./index .",
        ),
        ("restore", f"{ours} restore ours --data a", "mkdir b && tar --zstd -xf theirs -C b"),
    ):
        subprocess.run("sync", check=True)
        (seconds, peak), (peer, _) = measure(own, folder), measure(f"{plain} && sync", folder)
        size = (folder / "ours").stat().st_size / 10**6
        cells = f"{size:.0f} | {seconds:.1f} | {peer:.1f} | {seconds / peer:.1f} | {peak:.0f}"
        print(f"| {name} | {task} | {cells} |", flush=True)
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--records", type=int, default=20_000)
    parser.add_argument("--folder", help="where the data goes")
    arguments = parser.parse_args()
    leave_the_network()
    print("| Data | Task | MB | Seconds | tar | Ratio | Peak MB |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        generate(home := Path(name, "sessions/home"), arguments.sessions, 1)
        tool = Pensieve(home, home.with_name("data"))
        try:
            tool.first_sync()
        finally:
            tool.stop()
        compare(f"{arguments.sessions:,} sessions", home.parent)
        fill(Path(name, "evidence/data"), arguments.records, 20)
        compare(f"{arguments.records:,} records of evidence", Path(name, "evidence"))


if __name__ == "__main__":
    main()
