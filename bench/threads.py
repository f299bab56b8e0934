"""Measures threads on 2,000 sessions in 30 repos, beside agentsview's list of sessions."""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contenders import Agentsview, Pensieve
from namespace import PeakMemory, leave_the_network, resident_bytes
from speed import timed

from chat import Chat
from homes import generate
from workshop import DAY, Shop, text

_REPOS_OF_EACH_KIND, _SHARE_ON_BRANCHES, _REPEATS = 15, 0.3, 30
_ENDINGS = {"merge": 3, "squash": 4, "cherry-pick": 1, "pushed": 1, "committed": 1, "dirty": 0.5}


def make_home(home: Path, sessions: int) -> None:
    """Half the repos have long sessions on main. The others have a branch for each session."""
    on_branches, chance = int(sessions * _SHARE_ON_BRANCHES), random.Random(1)
    generate(home, sessions - on_branches, 1, now=datetime.now(UTC), repos=_REPOS_OF_EACH_KIND)
    shops = [Shop(home, f"shop{number}", days_ago=90) for number in range(_REPOS_OF_EACH_KIND)]
    for number in range(on_branches):
        shop, branch = shops[number % len(shops)], f"work-{number}"
        (ending,) = chance.choices(list(_ENDINGS), list(_ENDINGS.values()))
        shop.clock = time.time() - 90 * DAY * (1 - number / on_branches)
        session = shop.session(f"Task {number}", at=(folder := shop.worktree(branch)))
        for part in range(3):
            session.write(f"src/part{number}_{part}.py", text(f"p{number}_{part}", 40))
        if ending != "dirty":
            session.commit(f"Task {number}")
        (session.push() if ending == "pushed" else session).end()
        if ending in ("merge", "squash", "cherry-pick"):
            shop.merge(branch, ending)
            shop.git("worktree", "remove", folder)
            if chance.random() < 0.5:
                shop.git("branch", "-D", branch)


class GitCalls:
    """A `git` ahead on the PATH that notes the folder of each call."""

    def __init__(self, folder: Path) -> None:
        self._log, script = folder / "calls", folder / "git"
        script.write_text(f'#!/bin/sh\necho "$3" >>{self._log}\nexec {shutil.which("git")} "$@"\n')
        script.chmod(0o755)
        self.path = f"{folder}{os.pathsep}{os.environ['PATH']}"

    def during(self, action: Callable[[], object]) -> Counter[str]:
        self._log.write_text("")
        action()
        return Counter(self._log.read_text().splitlines())


def milliseconds(action: Callable[[], object]) -> str:
    seconds = sorted(timed(action) for _ in range(_REPEATS))
    return f"median {statistics.median(seconds) * 1000:.0f} ms, slowest {seconds[-1] * 1000:.0f} ms"


def new_turns(tool: Pensieve, home: Path) -> list[float]:
    """Each turn writes a file, and is waited for until the thread shows that as uncommitted."""
    folder, seconds = home / "code/storefront", []
    chat = Chat(home, folder, datetime.now(UTC).replace(tzinfo=None).isoformat())

    def turn(number: int) -> None:
        (file := folder / f"bench{number}.py").write_text(content := text(f"bench{number}"))
        chat.user("More").call("Write", file_path=str(file), content=content).result("ok")
        chat.reply(f"Wrote {number}.").save()
        while not any(
            each["last_words"] == f"Wrote {number}."
            and file.name in each["folders"][0]["uncommitted"]
            for each in tool.get("threads", state="open")["threads"]
            if chat.id in each["sessions"]
        ):
            time.sleep(0.02)

    try:
        for number in range(7):
            time.sleep(random.uniform(1, 2))
            seconds.append(timed(lambda number=number: turn(number)))
    finally:
        chat.path.unlink()
        for file in folder.glob("bench*.py"):
            file.unlink()
    return seconds


def measure(home: Path, scratch: Path) -> None:
    calls, tool = GitCalls(scratch), Pensieve(home, scratch / "data")
    tool.environment["PATH"] = calls.path
    try:
        with PeakMemory() as peak:
            began = time.monotonic()
            first = calls.during(tool.first_sync)
        print(f"first sync: {time.monotonic() - began:.1f} s, {first.total():,} git calls")
        print(f"peak memory: {peak.bytes / 1e6:.0f} MB")
        time.sleep(5)
        listing = tool.get("threads")
        print(f"threads: {listing['counts']}; the list has {listing['total']}")
        print("list over HTTP:", milliseconds(lambda: tool.get("threads")))
        print("  the first 30:", milliseconds(lambda: tool.get("threads", limit=30)))
        print("  every state:", milliseconds(lambda: tool.get("threads", state="all")))
        print("`pensieve threads`:", milliseconds(lambda: tool.run("threads")))
        print("  `--all --json`:", milliseconds(lambda: tool.run("threads", "--all", "--json")))
        one = listing["threads"][0]["id"]
        print("one thread:", milliseconds(lambda: tool.get("thread", id=one)))
        print("git calls in a list:", calls.during(lambda: tool.get("threads")).total())
        print("git calls in a sync:", calls.during(tool.sync).total())
        print("git calls in 20 idle seconds:", calls.during(lambda: time.sleep(20)).total())
        repo = home / "code/shop0"
        for command in (("branch", "bench"), ("branch", "-D", "bench")):
            subprocess.run(["git", "-C", repo, *command], check=True, capture_output=True)
            made = calls.during(tool.sync)
        elsewhere = sum(n for folder, n in made.items() if not Path(folder).is_relative_to(repo))
        print(f"git calls after one repo changed: {made.total()}, of which {elsewhere} in others")
        seconds = new_turns(tool, home)
        print(f"new turn: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
        print(f"memory: {resident_bytes() / 1e6:.0f} MB")
        print(f"stale: {timed(lambda: json.loads(tool.run('stale', '--json'))):.1f} s")
        tool.stop()
        print(f"first list after a restart: {timed(lambda: tool.run('threads')):.1f} s")
    finally:
        tool.stop()


def measure_peer(program: Path, home: Path, scratch: Path) -> None:
    peer = Agentsview(program, home, scratch / "peer")
    try:
        print(f"agentsview first sync: {timed(peer.first_sync):.1f} s")
        time.sleep(5)
        for limit in (30, 500):
            listing = milliseconds(lambda limit=limit: peer.get("sessions", limit=limit))
            print(f"agentsview list of {limit} sessions over HTTP:", listing)
    finally:
        peer.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--home", type=Path, help="a generated home, or where to keep a new one")
    parser.add_argument("--agentsview", type=Path, help="also measure this peer")
    arguments = parser.parse_args()
    leave_the_network()
    with tempfile.TemporaryDirectory(prefix="pensieve-bench-") as scratch:
        home = (arguments.home or Path(scratch, "home")).resolve()
        os.environ["HOME"] = str(home)
        if not home.exists():
            make_home(home, arguments.sessions)
        measure(home, Path(scratch))
        if arguments.agentsview:
            measure_peer(arguments.agentsview, home, Path(scratch))


if __name__ == "__main__":
    main()
