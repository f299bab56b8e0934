"""Measures the Map: whether neighbours on it belong together, and how soon a large one shows.

`neighbours` gives neither the model nor the words any path, so folders are an outside check.
"""

import argparse
import random
import statistics
import sys
import time
from collections import Counter
from pathlib import Path
from string import ascii_lowercase

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import numpy as np
from sklearn.neighbors import NearestNeighbors

from pensieve.insights import features, layout, topics
from pensieve.insights.keywords import Vocabulary, bag_of
from pensieve.search.items import Item
from pensieve.search.meaning.pieces import OUTLINE_TOKENS, Stage, pieces_of
from pensieve.search.models.catalog import BUILT_IN
from pensieve.search.models.host import Host
from pensieve.search.roles import Role, role_of
from pensieve.sources.files.filetypes import file_type
from pensieve.sources.files.reading import read_file

from browser import Visit, chromium
from model_files import MODELS
from support import Cli

_NEIGHBOURS, _LOADS = 10, 5
# A task that is queued in a frame's callback runs once that frame has been painted.
_FIRST_FRAME = """window.drawn = new Promise((resolve) => {
    const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    const look = () => document.querySelector("[data-drawn]") ? painted() : setTimeout(look, 5);
    look();
});"""


def texts_in(corpus: Path) -> dict[str, str]:
    paths = sorted(each.relative_to(corpus).as_posix() for each in corpus.rglob("*"))
    wanted = (
        each for each in paths if not each.startswith(".git/") and file_type(each).kind != "other"
    )
    texts = {path: read_file(str(corpus / path)).text for path in wanted}
    return {path: text for path, text in texts.items() if bag_of(text).counts}


def vectors_of(texts: dict[str, str], cache: Path) -> np.ndarray:
    """One short piece a file: the outline that search makes first, of an item with no path."""
    if not cache.exists():
        outlines = []
        for path, text in texts.items():
            kind = file_type(path)
            item = Item("", "code", "", "", "", 0, kind.language)
            outlines.append(pieces_of(item, Role.TEST, text, Stage.OUTLINES)[0].texts[0].text)
        host = Host(BUILT_IN["granite"], MODELS, background=True, idle_seconds=60)
        batches = [
            host.embed(outlines[at : at + 64], tokens=OUTLINE_TOKENS, as_query=False)
            for at in range(0, len(outlines), 64)
        ]
        host.close()
        np.save(cache, np.concatenate(batches))
    return np.load(cache)


def rows_of(texts: dict[str, str], cache: Path) -> dict[str, features.Rows]:
    kinds = np.array([file_type(path).kind for path in texts])
    return {
        "words": Vocabulary([bag_of(text) for text in texts.values()]).weights,
        "meaning": features.by_meaning(vectors_of(texts, cache), kinds),
    }


def shares(paths: list[str], points: features.Rows | None) -> str:
    """With no points, the share that chance would give."""
    folders = [path.split("/")[:-1] for path in paths]
    if points is not None:
        found = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(points).kneighbors()[1]
    cells = []
    for depth in (None, 3):
        names = np.array(["/".join(each[:depth]) for each in folders])
        pairs = sum(count * (count - 1) for count in Counter(names).values())
        chance = pairs / (len(names) * (len(names) - 1))
        cells.append(chance if points is None else (names[found] == names[:, None]).mean())
    return " | ".join(f"{each:.1%}" for each in cells)


def neighbours(options: argparse.Namespace) -> None:
    texts = texts_in(options.corpus)
    paths = list(texts)
    kinds = map(file_type, paths)
    items = (Item("", each.kind, "", "", "", 0, each.language) for each in kinds)
    is_minor = np.array([role_of(each) == Role.DATA for each in items])
    print(f"{len(paths):,} files\n\n| | Same folder | Same first three levels | CPU seconds |")
    print(f"|---|---|---|---|\n| Chance | {shares(paths, None)} | |")
    for basis, rows in rows_of(texts, options.cache).items():
        print(f"| By {basis}, unprojected | {shares(paths, rows)} | |")
        began = time.process_time()
        places = layout.laid_out(rows, topics.grouped(rows, is_minor))
        seconds = time.process_time() - began
        print(f"| By {basis}, on the Map | {shares(paths, places)} | {seconds:.0f} |", flush=True)


def write_notes(folder: Path, count: int) -> None:
    """Made-up words, on two hundred subjects."""
    chance = random.Random(0)
    words = ["".join(chance.choices(ascii_lowercase, k=7)) for _ in range(4000)]
    subjects = [chance.sample(words, 40) for _ in range(200)]
    for number in range(count):
        subject = number % len(subjects)
        path = folder / f"area-{subject % 20}/subject-{subject}/note-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            " ".join(chance.choices(subjects[subject], k=30) + chance.choices(words, k=8))
        )


def load(options: argparse.Namespace) -> None:
    cli, notes = Cli(options.home.resolve()), options.home.resolve() / "notes"
    if not notes.exists():
        write_notes(notes, options.points)
    client = cli.client()
    client.update_settings(
        {"mode": "developer", "search_by_meaning": "off", "folders": [str(notes)]}
    )
    client.sync()
    began = time.monotonic()
    client.map(wait=86_400)
    print(f"Bringing the map up to date took {time.monotonic() - began:.0f} s.")
    # So that the first load also has the daemon read the points from disk.
    client.stop()
    client.sync()
    link = client.sign_in_link()
    try:
        with chromium() as browser:
            page, seconds = Visit(browser, link["url"]).sign_in(link["link"]), []
            page.add_init_script(_FIRST_FRAME)
            for _ in range(_LOADS):
                page.goto("/map")
                seconds.append(page.evaluate("window.drawn") / 1000)
                client.map(wait=86_400)
            points = int(page.locator("[data-drawn]").get_attribute("data-drawn") or 0)
            if options.picture:
                page.screenshot(path=options.picture)
    finally:
        client.stop()
    later = statistics.median(seconds[1:])
    print(f"{points:,} points: {seconds[0]:.2f} s at first, then a median of {later:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("neighbours", help="How often neighbours share a folder.")
    command.add_argument("corpus", type=Path)
    command.add_argument("cache", type=Path, help="A .npy file in which the vectors are kept.")
    command.set_defaults(run=neighbours)
    command = commands.add_parser("load", help="How soon Chromium shows a large map.")
    command.add_argument("home", type=Path, help="A scratch folder, which a later run reuses.")
    command.add_argument("--points", type=int, default=100_000)
    command.add_argument("--picture", type=Path, help="Where to put a screenshot.")
    command.set_defaults(run=load)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
