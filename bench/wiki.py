"""Times the wiki's store at a given size, beside a plain table of titles and texts.

PYTHONPATH=tests .venv/bin/python bench/wiki.py [--pages N] [--appends N] [sqlite] [postgresql]

Both run in this process, on the same database, with no index of words. The plain table has no
links, history or advice, so its figures are a floor. `--cpu` counts processor time only.
"""

import argparse
import random
import statistics
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict
from itertools import count
from pathlib import Path

from sqlalchemy import func, select, text

from pensieve.client.pages.exporting import export_folder
from pensieve.client.pages.importing import import_folder
from pensieve.core.database import open_database, writing
from pensieve.core.schema.wiki import revisions
from pensieve.memory.records import TYPES, Author, Edit, PageFile
from pensieve.memory.store.reading import LocalReader
from pensieve.memory.store.visits import Visits
from pensieve.memory.store.writing import LocalWriter

from databases import running_postgres

CHANCE = random.Random(1)
WORDS = ["".join(CHANCE.choices("etaoinshrdlu", k=CHANCE.randint(3, 9))) for _ in range(20_000)]
PLAIN = text("INSERT INTO plain VALUES (:title, :content)")


def title(number):
    return f"{WORDS[number % len(WORDS)].title()} {number}"


def page(pages):
    def prose():
        target = int(pages * CHANCE.random() ** 4)
        return f"{' '.join(CHANCE.choices(WORDS, k=50))} [[{title(target)}]]"

    body = "".join(f"## Part {number}\n{prose()}\n\n" for number in range(3))
    return f"---\ntype: {CHANCE.choice(TYPES)}\n---\n{body}"


def measure(place, folder, options):
    clock = time.process_time if options.cpu else time.perf_counter

    def seconds(work, times=1):
        taken = []
        for _ in range(times):
            start = clock()
            work()
            taken.append(clock() - start)
        return statistics.median(taken)

    def show(name, work, floor, times=15):
        taken = seconds(work, times)
        print(f"  {name:<18}{taken * 1000:>11,.1f} ms{taken / floor:>8.1f}x", flush=True)

    database, pages, fresh = open_database(place), options.pages, count()
    reader = LocalReader(database, Visits(database), None)
    writer = LocalWriter(database, Author("bench", "bench"))

    def insert(rows):
        with writing(database) as connection:
            connection.execute(PLAIN, rows)

    def plain_read():
        with database.connect() as connection:
            one = text("SELECT content FROM plain WHERE title = :title")
            connection.scalar(one, {"title": title(CHANCE.randrange(pages))})

    def send(files):
        return list(map(asdict, writer.import_pages([PageFile(**each) for each in files])))

    def take():
        return import_folder(str(folder / "in"), send, None, lambda *_: None)

    def give():
        out = tempfile.mkdtemp(dir=folder)
        export_folder(out, lambda after: asdict(reader.export(after)), False, lambda *_: None)

    with writing(database) as connection:
        connection.execute(text("CREATE TABLE plain (title TEXT PRIMARY KEY, content TEXT)"))
    files = (folder / "in").iterdir()
    floor = seconds(lambda: insert([{"title": f.stem, "content": f.read_text()} for f in files]))
    for name, work in {"import": take, "import again": take, "export": give}.items():
        show(name, work, floor, 1)

    floor = seconds(plain_read, 200)
    for name, work in {
        "read": lambda: reader.read(title(CHANCE.randrange(pages)), visit=False),
        "read the hub": lambda: reader.read(title(0), visit=False),
        "overview": reader.overview,
        "list": reader.pages,
        "journal": reader.journal,
        "history": reader.history,
        "stats": reader.stats,
        "graph": reader.graph,
        "graph around": lambda: reader.graph(title(pages // 2), depth=2),
    }.items():
        show(name, work, floor)

    floor = seconds(lambda: insert([{"title": str(next(fresh)), "content": page(pages)}]), 30)
    show("write", lambda: writer.write(f"New {next(fresh)}", page(pages), "s"), floor)
    writer.write("Log", "---\ntype: journal\n---\n## Lines\n\n## End\n", "s")

    def append():
        line = " ".join(CHANCE.choices(WORDS, k=12))
        writer.edit("Log", Edit(section="Lines", append=f"- {line}"), "s")

    show("append", append, floor, options.appends)
    with database.connect() as connection:
        kept = connection.scalar(select(func.sum(func.length(revisions.c.undo_middle))))
    size = reader.read("Log", visit=False).size
    print(f"  {options.appends:,} appends: a page of {size:,} bytes, and {kept:,} of older text")
    database.dispose()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["sqlite", "postgresql"])
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--appends", type=int, default=3000)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        (folder / "in").mkdir()
        for number in range(options.pages):
            (folder / "in" / f"{title(number)}.md").write_text(page(options.pages))
        for kind in options.kinds:
            place = str(folder / "wiki.db")
            if kind == "postgresql":
                place = stack.enter_context(stack.enter_context(running_postgres()).database())
            print(f"{kind}, {options.pages:,} pages")
            measure(place, folder, options)


if __name__ == "__main__":
    main()
