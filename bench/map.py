"""Measures the Map: whether neighbours on it belong together, and how soon a large one shows.

`neighbours` gives neither the model nor the words any path, so folders are an outside check.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import numpy as np
from sklearn.neighbors import NearestNeighbors

from pensieve.insights import features, layout
from pensieve.insights.keywords import Vocabulary, bag_of
from pensieve.search.items import Item
from pensieve.search.meaning.pieces import OUTLINE_TOKENS, Stage, pieces_of
from pensieve.search.models.catalog import BUILT_IN
from pensieve.search.models.host import Host
from pensieve.search.roles import Role
from pensieve.sources.files.filetypes import file_type
from pensieve.sources.files.reading import read_file

from model_files import MODELS

_NEIGHBOURS = 10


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
    print(f"{len(paths):,} files\n\n| | Same folder | Same first three levels | CPU seconds |")
    print(f"|---|---|---|---|\n| Chance | {shares(paths, None)} | |")
    for basis, rows in rows_of(texts, options.cache).items():
        print(f"| By {basis}, unprojected | {shares(paths, rows)} | |")
        began = time.process_time()
        places = layout.laid_out(rows)
        seconds = time.process_time() - began
        print(f"| By {basis}, on the Map | {shares(paths, places)} | {seconds:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("neighbours", help="How often neighbours share a folder.")
    command.add_argument("corpus", type=Path)
    command.add_argument("cache", type=Path, help="A .npy file in which the vectors are kept.")
    command.set_defaults(run=neighbours)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
