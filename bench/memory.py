"""Times recall through HTTP as the wiki grows, beside SQLite's FTS5, and counts who finds the page.

.venv/bin/python bench/memory.py CORPORA [--pages 10000 100000] [--questions N] [--meaning]

CORPORA is a folder of repos. `wiki_pages.py` says how pages and questions are made from them.
Pensieve's time includes a new connection, the token, the check for changes, the budget and JSON.
The peer's is its query alone, in this process: Porter stemming and BM25 over sections, with the
title counting 5, the heading 3 and the text 1.
"""

import argparse
import re
import sqlite3
import statistics
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

import psutil

from pensieve.search.vocabulary import STOP_WORDS

from daemon import Sandbox, sandbox
from wiki_pages import Asked, Material, Page

BATCH = 1000
WRITES = 10


class Peer:
    def __init__(self, file: Path) -> None:
        file.unlink(missing_ok=True)
        self._database = sqlite3.connect(file)
        self._database.execute(
            "CREATE VIRTUAL TABLE s USING fts5(title, heading, body, tokenize='porter unicode61')"
        )

    def add(self, pages: list[Page]) -> None:
        rows = ((page.title, *section) for page in pages for section in page.sections)
        with self._database:
            self._database.executemany("INSERT INTO s VALUES (?, ?, ?)", rows)

    def optimize(self) -> None:
        with self._database:
            self._database.execute("INSERT INTO s(s) VALUES ('optimize')")

    def titles(self, question: str) -> list[str]:
        words = dict.fromkeys(re.findall(r"\w+", question.lower()))
        terms = [f'"{word}"' for word in words if word not in STOP_WORDS][:32]
        query = "SELECT title FROM s WHERE s MATCH ? ORDER BY bm25(s, 5, 3, 1) LIMIT 40"
        return [title for (title,) in self._database.execute(query, (" OR ".join(terms),))]


def recalled(box: Sandbox, question: str) -> list[str]:
    return [each["title"] for each in box.recall(question)["passages"]]


def settle(box: Sandbox) -> None:
    while box.get("status")["busy"]:
        time.sleep(0.2)


def compare(box: Sandbox, peer: Peer, questions: list[Asked]) -> float:
    """The two take turns, so that a busy machine slows both."""
    ways = {"Pensieve": lambda text: recalled(box, text), "FTS5": peer.titles}
    times, ranks = defaultdict(list), defaultdict(list)
    for style, text, title in questions:
        for name, way in ways.items():
            began = time.perf_counter()
            titles = list(dict.fromkeys(way(text)))
            for row in (style, "all"):
                times[row, name].append((time.perf_counter() - began) * 1000)
                ranks[row, name].append(titles.index(title) if title in titles else 99)
    print("| Questions | | Median ms | 95th | Page first | In the first 5 |")
    print("|---|---|---|---|---|---|")
    for (style, name), each in sorted(times.items(), key=lambda row: row[0][0] == "all"):
        slow = statistics.quantiles(each, n=20)[-1]
        first, five = (statistics.mean(r < most for r in ranks[style, name]) for most in (1, 5))
        speed = f"{statistics.median(each):.1f} | {slow:.1f}"
        print(f"| {style} | {name} | {speed} | {first:.0%} | {five:.0%} |")
    return statistics.median(times["all", "Pensieve"])


def after_a_write(box: Sandbox, size: int) -> float:
    times = []
    for number in range(WRITES):
        title = f"Fresh {size} {number}"
        box.post(
            "memory/import",
            pages=[{"title": title, "content": f"Just written, {time.time()}"}],
            force=True,
        )
        began = time.perf_counter()
        assert title in recalled(box, f"{title} just written")
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--pages", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--questions", type=int, default=200, help="of each style")
    parser.add_argument("--meaning", action="store_true")
    parser.add_argument("--keep", type=Path, help="a home to use again, for one size")
    arguments = parser.parse_args()
    material = Material(arguments.corpora, arguments.questions)
    pages, held, medians = material.pages(max(arguments.pages)), 0, []
    with sandbox(arguments.keep) as box:
        box.run("sync")
        peer = Peer(box.home / "peer.db")
        for size in sorted(arguments.pages):
            began = time.monotonic()
            while batch := list(islice(pages, min(BATCH, size - held))):
                box.post(
                    "memory/import", pages=[{"title": p.title, "content": p.content} for p in batch]
                )
                peer.add(batch)
                held += len(batch)
            peer.optimize()
            if arguments.meaning:
                box.run("sync", "--vectors")
            settle(box)
            print(f"\n{size:,} pages, {len(material.real):,} of them real.", end=" ")
            print(f"Both took them in within {time.monotonic() - began:.0f} s.\n", flush=True)
            medians.append(compare(box, peer, material.questions))
            memory = psutil.Process(box.card()["pid"]).memory_info().rss / 1e6
            print(f"\nThe first recall after a write: {after_a_write(box, size):.0f} ms.", end=" ")
            print(f"The daemon holds {memory:.0f} MB.", flush=True)
    print(f"The largest wiki's median is {medians[-1] / medians[0]:.2f} times the smallest's.")


if __name__ == "__main__":
    main()
