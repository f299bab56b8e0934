"""Times search by meaning.

    python bench/meaning.py fill FOLDER    how soon a folder is embedded, beside EmbeddingGemma 2
    python bench/meaning.py models FOLDER  each model's speed and memory on that folder's outlines
    python bench/meaning.py query          a filtered query over 500,000 vectors, then idle memory

`fill` and `models` need the `gemma` extra. With `--keep DIR`, models are downloaded only once.
"""

import argparse
import random
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

import numpy as np
import psutil

from pensieve.app.indexing.storage import Storage
from pensieve.app.meaning.folders import vectors_folder
from pensieve.search.documents import tags_of
from pensieve.search.index import Snapshot, all_of
from pensieve.search.meaning.pieces import OUTLINE_TOKENS, Stage, pieces_of
from pensieve.search.meaning.shelf import Embedded, Mark, Shelf, quantized
from pensieve.search.models import store
from pensieve.search.models.catalog import BUILT_IN
from pensieve.search.models.host import Host
from pensieve.search.roles import Role

from daemon import Sandbox, sandbox

DEFAULT, GEMMA = "granite", "embeddinggemma-2"
SAMPLED_CHUNKS = 24
FILES, VECTORS_PER_FILE = 25_000, 20
WORDS = """retry request parse header cache entry queue worker render template upload image token
expire session cookie database row schema migrate socket timeout config load user password hash log
error event stream buffer flush lock thread file path route handler merge sort""".split()
FILTERS = ("ext:py", "in:part1", "kind:code -ext:go", "since:1y")


def indexed(box: Sandbox, folder: Path) -> Snapshot:
    """Index a folder's words, and open the index in this process."""
    box.run("settings", "set", "search_by_meaning", "off")
    box.run("repo", "index", str(folder.resolve()))
    box.run("stop")
    return Storage.open(box.data / "index").words.snapshot


def hosted(box: Sandbox, name: str, *, background: bool) -> Host:
    store.fetch(BUILT_IN[name], box.data / "models", lambda *_: None, lambda: False)
    host = Host(BUILT_IN[name], box.data / "models", background=background, idle_seconds=600)
    host.embed(["load"], tokens=8, as_query=False)
    return host


def seconds_each(host: Host, texts: list[str], tokens: int) -> float:
    began = time.perf_counter()
    host.embed(texts, tokens=tokens, as_query=False)
    return (time.perf_counter() - began) / len(texts)


def fill(box: Sandbox, folder: Path) -> None:
    snapshot = indexed(box, folder)
    addresses = snapshot.passages.every(all_of())
    sample = random.Random(1).sample(addresses, SAMPLED_CHUNKS)
    host = hosted(box, GEMMA, background=True)
    each = seconds_each(host, [snapshot.passage(at).text for at in sample], 2048)
    host.close()
    peer = each * len(addresses)
    print(f"EmbeddingGemma 2: {each:.2f} s for each of {len(addresses):,} chunks, {peer:,.0f} s")

    hosted(box, DEFAULT, background=True).close()
    if vectors_folder(box.data / "index", BUILT_IN[DEFAULT]).exists():
        raise SystemExit("This home has vectors already.")
    began, peak = time.perf_counter(), 0
    box.run("models", "use", DEFAULT)
    for stage in ("outlines", "items"):
        while not (now := box.get("status")["meaning"][stage]) or now["done"] < now["total"]:
            peak = max(peak, resident(box))
            time.sleep(2)
        took = time.perf_counter() - began
        print(f"{stage}: {now['total']:,} files in {took:.0f} s, {peer / took:.0f} times sooner")
    size = sum(each.stat().st_size for each in box.data.glob("index/vectors-*/*"))
    print(f"Peak resident memory {peak / 1e6:.0f} MB; vectors on disk {size / 1e6:.0f} MB")


def models(box: Sandbox, folder: Path) -> None:
    snapshot = indexed(box, folder)
    entries = [snapshot.entry(at) for at in snapshot.items.every(all_of())]
    outlines = sorted(
        piece.texts[0].text
        for item, role, *_ in entries
        if role == Role.SOURCE
        for piece in pieces_of(item, role, snapshot.text(item.id), Stage.OUTLINES)
    )
    print("| Model | Outlines a second | A query | Loading | Memory |\n|---|---|---|---|---|")
    for name in BUILT_IN:
        host = hosted(box, name, background=True)
        sample = random.Random(1).sample(outlines, 48 if name == GEMMA else 400)
        rate = 1 / seconds_each(host, sample, OUTLINE_TOKENS)
        host.close()
        began = time.perf_counter()
        host = hosted(box, name, background=False)
        loading = time.perf_counter() - began
        query = median(seconds_each(host, [text], 64) for text in queries(15))
        memory = psutil.Process(host.pid).memory_info().rss / 1e6
        host.close()
        print(
            f"| {name} | {rate:.1f} | {query * 1000:.0f} ms | {loading:.1f} s | {memory:.0f} MB |"
        )


def queries(count: int) -> Iterator[str]:
    chance = random.Random(count)
    return (" ".join(chance.sample(WORDS, 6)) for _ in range(count))


def resident(box: Sandbox) -> int:
    daemon = psutil.Process(box.card()["pid"])
    return sum(each.memory_info().rss for each in (daemon, *daemon.children(recursive=True)))


def make_large_index(box: Sandbox) -> None:
    """The files are real and small. Their vectors are noise around real ones, to save hours."""
    chance, folder = random.Random(1), box.home / "large"
    vocabulary = [*WORDS, *(f"{word}{letter}x" for word in WORDS for letter in "abcdefghijklmnop")]
    for number in range(FILES):
        file = folder / f"part{number % 50}" / f"file{number}.{'go' if number % 4 == 0 else 'py'}"
        file.parent.mkdir(parents=True, exist_ok=True)
        names = ("_".join(chance.sample(vocabulary, 2)) for _ in range(VECTORS_PER_FILE))
        file.write_text("".join(f"def {name}(): pass\n" for name in names))
    snapshot, host = indexed(box, folder), hosted(box, DEFAULT, background=True)
    real = host.embed(list(queries(200)), tokens=64, as_query=False)
    host.close()
    (place := vectors_folder(box.data / "index", BUILT_IN[DEFAULT])).mkdir(exist_ok=True)
    shelf, items, noise = Shelf(place / "files.db"), snapshot.items, np.random.default_rng(1)
    addresses, lines = items.every(all_of()), range(1, VECTORS_PER_FILE + 1)
    rows = []
    for at, key, revision in zip(
        addresses,
        items.numbers("key", addresses),
        items.numbers("revision", addresses),
        strict=True,
    ):
        vectors = noise.choice(real, len(lines))
        codes = quantized(vectors + noise.normal(0, 0.015, vectors.shape))
        shapes, tags = bytes(line % 2 for line in lines), tags_of(snapshot.entry(at).item)
        rows.append((Embedded(key, Mark(revision, Stage.WHOLE), tags, lines, shapes, codes), ()))
    shelf.put(rows)
    shelf.close()


def query(box: Sandbox, idle_minutes: float) -> None:
    def time_queries(label: str, mode: str) -> None:
        for number, filters in enumerate(FILTERS):
            times = []
            for text in queries(40 + number):
                began = time.perf_counter()
                found = box.get("search", q=f"{text} {filters}")
                times.append((time.perf_counter() - began) * 1000)
                assert (found["mode"], len(found["hits"])) == (mode, 10)
            slow = quantiles(times, n=20)[-1]
            print(f"{label}, {filters}: median {median(times):.0f} ms, 95% within {slow:.0f} ms")

    make_large_index(box)
    box.run("sync")
    time_queries("Words", "words")
    print(f"Resident with words alone: {resident(box) / 1e6:.0f} MB")
    began = time.perf_counter()
    box.run("sync", "--vectors")
    print(f"A sync that loads the vectors and the model: {time.perf_counter() - began:.1f} s")
    time_queries(f"{FILES * VECTORS_PER_FILE:,} vectors", "hybrid")
    print(f"Resident with the model: {resident(box) / 1e6:.0f} MB", flush=True)
    time.sleep(idle_minutes * 60)
    children = len(psutil.Process(box.card()["pid"]).children())
    print(f"{idle_minutes:g} minutes later: {resident(box) / 1e6:.0f} MB, {children} children")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("fill", "models", "query"))
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--keep", type=Path, metavar="DIR", help="use this home, and keep it")
    parser.add_argument("--idle-minutes", type=float, default=10)
    arguments = parser.parse_args()
    with sandbox(arguments.keep) as box:
        if arguments.what == "query":
            query(box, arguments.idle_minutes)
        else:
            {"fill": fill, "models": models}[arguments.what](box, arguments.folder)


if __name__ == "__main__":
    main()
