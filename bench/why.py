"""Measures `why` with 2,000 sessions in 30 repos, beside `git blame` of the same lines."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contenders import Pensieve
from namespace import leave_the_network
from speed import timed
from threads import make_home

from support import git
from workshop import Shop, text

_LINES, _BUSY_SESSIONS, _BUSY_FILE = 100, 200, "busy.py"


def add_busy_file(home: Path) -> None:
    """The hard case: one long file, which each of many sessions edits and commits."""
    shop, chance = Shop(home, "busy", days_ago=30), random.Random(1)
    shop.commit({_BUSY_FILE: text("first", 400)})
    for number in range(_BUSY_SESSIONS):
        session = shop.session(f"Change {number}")
        for part in range(5):
            lines = (shop.root / _BUSY_FILE).read_text().splitlines(keepends=True)
            old = chance.choice(lines)
            session.edit(_BUSY_FILE, old, old + text(f"s{number}_{part}", 2))
        session.commit(f"Change {number}").end()


def places_in(files: list[Path], chance: random.Random) -> list[tuple[Path, int]]:
    lengths = {file: file.read_bytes().count(b"\n") for file in chance.choices(files, k=_LINES)}
    chosen = chance.choices([file for file, length in lengths.items() if length], k=_LINES)
    return [(file, chance.randint(1, lengths[file])) for file in chosen]


def blame(file: Path, line: int) -> None:
    command = ["git", "blame", f"-L{line},{line}", "--", file.name]
    subprocess.run(command, cwd=file.parent, check=True, capture_output=True)


def measure(title: str, tool: Pensieve, places: list[tuple[Path, int]]) -> None:
    seconds, known = defaultdict(list), 0
    for file, line in places:
        place = f"{file}:{line}"
        for name, action in {
            "git blame": partial(blame, file, line),
            "why over HTTP": partial(tool.get, "why", place=place),
            "`pensieve why`": partial(tool.run, "why", place, "--json"),
        }.items():
            seconds[name].append(timed(action))
        known += tool.get("why", place=place)["session"] is not None
    for file, line in places[:10]:
        near = f"{file}:{line}-{line + 69}"
        seconds["70 lines over HTTP"].append(timed(partial(tool.get, "why", place=near)))
    print(f"{title}: {len(places)} lines, of which {known} have a session")
    for name, times in seconds.items():
        median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        ratio = median / statistics.median(seconds["git blame"])
        print(f"  {name}: median {median * 1000:.0f} ms, p95 {high * 1000:.0f} ms, {ratio:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--home", type=Path, help="a generated home, or where to keep a new one")
    arguments, chance = parser.parse_args(), random.Random(1)
    leave_the_network()
    with tempfile.TemporaryDirectory(prefix="pensieve-bench-") as scratch:
        home = (arguments.home or Path(scratch, "home")).resolve()
        os.environ["HOME"] = str(home)
        if not home.exists():
            make_home(home, arguments.sessions)
        if not (busy := home / "code/busy" / _BUSY_FILE).exists():
            add_busy_file(home)
        roots = sorted(each.parent for each in home.glob("code/*/.git"))
        files = [root / name for root in roots for name in git(root, "ls-files").splitlines()]
        files = [file for file in files if file.is_file()]
        tool = Pensieve(home, Path(scratch, "data"))
        try:
            tool.first_sync()
            print(f"first answer: {timed(lambda: tool.get('why', place=f'{busy}:1')):.2f} s")
            measure("all repos", tool, places_in(files, chance))
            measure("the busy file", tool, places_in([busy], chance))
        finally:
            tool.stop()


if __name__ == "__main__":
    main()
