"""Times indexing and search on one big repo, in units of a ripgrep scan from the same run.

python bench/speed.py FOLDER
"""

import argparse
import os
import random
import re
import shutil
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from daemon import Sandbox, sandbox

QUERIES_OF_EACH_STYLE = 30
_STYLES = {
    "name": re.compile(r"(?:def|func|function|fn|class) (\w{10,60})"),
    "message": re.compile(r'"([A-Z][a-z]+(?: [a-z]+){4,12})[."]'),
    "words": re.compile(r"(?:#|//) [A-Za-z]+ ([a-z]+(?: [a-z]+){2,6})"),
}


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def draw_queries(folder: Path) -> list[str]:
    """Draw names, messages and phrases from comments out of the repo itself, with a fixed seed."""
    files = sorted(
        path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file()
    )
    generator = random.Random(1)
    generator.shuffle(files)
    drawn: dict[str, list[str]] = {style: [] for style in _STYLES}
    for file in files[:5000]:
        text = file.read_text(errors="replace")
        for style, pattern in _STYLES.items():
            found = [each for each in pattern.findall(text) if each not in drawn[style]]
            if found and len(drawn[style]) < QUERIES_OF_EACH_STYLE:
                drawn[style].append(generator.choice(found))
    return [query for queries in drawn.values() for query in queries]


def scan_times(folder: Path, words: Iterable[str]) -> list[float]:
    def scan(word: str) -> None:
        subprocess.run(["rg", "-il", "-F", word, "."], cwd=folder, capture_output=True, check=False)

    return [timed(lambda word=word: scan(word)) for word in words]


def memory(box: Sandbox) -> int:
    """Return the resident bytes of the daemon and its children together."""
    with suppress(OSError, psutil.Error):
        daemon = psutil.Process(box.card()["pid"])
        return sum(each.memory_info().rss for each in (daemon, *daemon.children()))
    return 0


def first_index(box: Sandbox, folder: Path) -> tuple[float, int]:
    """Return the seconds from no daemon to an answer, and the peak memory on the way."""
    peak, done = 0, threading.Event()

    def sample() -> None:
        nonlocal peak
        while not done.wait(0.25):
            peak = max(peak, memory(box))

    threading.Thread(target=sample).start()
    try:
        return timed(lambda: box.run("search", "first", str(folder))), peak
    finally:
        done.set()


def progress(box: Sandbox) -> float:
    indexing = box.get("status")["sources"][0]["indexing"]
    return 1.0 if not indexing else indexing["done"] / (indexing["total"] or 1)


def interrupted_index(
    box: Sandbox, folder: Path, queries: list[str]
) -> tuple[list[float], int, int, int]:
    """Search while indexing, kill the daemon halfway, and let the next one finish."""
    box.run("search", "first", str(folder), "--no-wait")
    during = []
    while (share := progress(box)) < 0.5:
        query = queries[len(during) % len(queries)]
        if share:
            during.append(timed(lambda query=query: box.get("search", q=query)))
        time.sleep(0.2)
    os.kill(box.card()["pid"], signal.SIGKILL)
    time.sleep(1)
    kept = box.run("status")["sources"][0]["files"]
    while not (indexing := box.get("status")["sources"][0]["indexing"])["total"]:
        time.sleep(0.1)
    return during, kept, indexing["total"], box.run("sync")["sources"][0]["files"]


def report(name: str, seconds: list[float], scan: float) -> None:
    median = statistics.median(seconds)
    worst = sorted(seconds)[int(len(seconds) * 0.95)]
    print(
        f"{name:<26}{median * 1000:7.1f} ms  1/{scan / median:.1f} scan"
        f"  (95%: {worst * 1000:.1f} ms)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    if not shutil.which("rg"):
        raise SystemExit("This needs ripgrep (rg) on PATH.")
    queries = draw_queries(folder)
    names = queries[:7]
    scan_times(folder, names[:2])  # Both tools start with the files in the page cache.

    with sandbox() as box:
        scans = scan_times(folder, names)
        seconds, peak = first_index(box, folder)
        files = box.run("status")["sources"][0]["files"]
        time.sleep(5)
        for query in queries:
            box.get("search", q=query, path=folder)
        http = [timed(lambda q=q: box.get("search", q=q, path=folder)) for q in queries]
        command = [timed(lambda q=q: box.run("search", q, str(folder))) for q in queries]
        resting = memory(box)
        unchanged = timed(lambda: box.run("sync"))
        size = sum(
            each.stat().st_size for each in (box.data / "index").rglob("*") if each.is_file()
        )
        scan = statistics.median(scans + scan_times(folder, names))

    print(f"{'ripgrep scan':<26}{scan * 1000:7.1f} ms")
    print(f"{'first index':<26}{seconds:7.1f} s   {seconds / scan:.1f} scans  ({files:,} files)")
    print(f"{'memory, peak and at rest':<26}{peak / 1e6:7.0f} MB, {resting / 1e6:.0f} MB")
    print(f"{'index on disk':<26}{size / 1e6:7.0f} MB")
    print(f"{'sync with no change':<26}{unchanged:7.1f} s   {unchanged / scan:.1f} scans")
    report("HTTP query", http, scan)
    report("pensieve search", command, scan)

    with sandbox() as box:
        during, kept, read_again, final = interrupted_index(box, folder, queries)
    report("HTTP query while indexing", during, scan)
    print(f"killed halfway: {kept:,} files kept, {read_again:,} left to read, {final:,} at the end")


if __name__ == "__main__":
    main()
