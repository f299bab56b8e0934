"""Scores search on a benchmark folder, and with `--ablations` shows what each signal adds.

    python bench/quality.py BENCHMARK CORPORA [--baselines] [--models granite minilm] [--ablations]

BENCHMARK holds `corpora.json` and `queries/<name>.jsonl`; CORPORA holds a folder for each name.
A corpus has `name`, `set` (`public` or `own`), `language` and `subfolder`. A query has `query`,
`style`, `relevant` and perhaps `secondary`, with paths relative to the corpus.
"""

import argparse
import json
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import log2
from pathlib import Path
from statistics import mean, median
from typing import Any

from pensieve.app.application import Application
from pensieve.app.views import Caller
from pensieve.core.paths import DataFolder
from pensieve.search.ranking import WEIGHTS, Ranking

from baselines import bm25, ripgrep
from daemon import sandbox

STYLES = ("name", "error", "mixed", "description")
ABLATIONS = {
    "only BM25 of passages": [name for name in WEIGHTS if name != "passage"],
    "no spread, no size": ["spread", "size"],
    "no file name": ["file_name"],
    "no folder": ["folder"],
    "no definitions": ["defines", "nearly", "resembles"],
    "no half-remembered names": ["nearly"],
    "no exact text": ["exact"],
    "no format strings": ["format"],
}

Search = Callable[[str, Path], list[str]]


@dataclass(frozen=True)
class Case:
    corpus: dict[str, Any]
    root: Path
    query: str
    style: str
    targets: frozenset[str]

    def ranks(self, search: Search) -> list[int]:
        """Return the rank, from 1, at which each target first appears among the top ten."""
        paths = search(self.query, self.root / self.corpus["subfolder"])[:10]
        found = [Path(path).relative_to(self.root).as_posix() for path in paths]
        return sorted(found.index(target) + 1 for target in self.targets if target in found)

    def ndcg(self, ranks: list[int]) -> float:
        ideal = range(1, min(len(self.targets), 10) + 1)
        return sum(1 / log2(r + 1) for r in ranks) / sum(1 / log2(r + 1) for r in ideal)


def load(benchmark: Path, corpora: Path) -> Iterator[Case]:
    for corpus in json.loads((benchmark / "corpora.json").read_bytes()):
        queries = benchmark / "queries" / f"{corpus['name']}.jsonl"
        for line in queries.read_bytes().splitlines() if queries.exists() else ():
            query = json.loads(line)
            targets = frozenset(query["relevant"] + query.get("secondary", []))
            root = (corpora / corpus["name"]).resolve()
            yield Case(corpus, root, query["query"], query["style"], targets)


def public_ndcg(results: list[tuple[Case, list[int]]]) -> float:
    """Average the queries of a corpus, then the corpora of a language, then the languages."""
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for case, ranks in results:
        if case.corpus["set"] == "public":
            scores[case.corpus["language"]][case.corpus["name"]].append(case.ndcg(ranks))
    return mean(mean(map(mean, corpora.values())) for corpora in scores.values()) if scores else 0


def print_row(label: str, cases: list[Case], search: Search, *, misses: bool = False) -> None:
    results, seconds = [], []
    for case in cases:
        began = time.perf_counter()
        results.append((case, case.ranks(search)))
        seconds += [time.perf_counter() - began] * (" " in case.query)
    cells = [f"{public_ndcg(results):.3f}"]
    for style in STYLES:
        own = [r for case, r in results if case.corpus["set"] == "own" and case.style == style]
        first, top_ten = sum(r[:1] == [1] for r in own), sum(map(bool, own))
        cells.append(f"{first / len(own):.1%} ({top_ten / len(own):.0%})" if own else "")
    print(f"| {label} | {' | '.join(cells)} | {median(seconds) * 1000:.0f} ms |", flush=True)
    for case, ranks in results if misses else ():
        if ranks[:1] != [1]:
            print(f"    {case.corpus['name']} {case.style} {ranks}: {case.query}")


def print_ablations(cases: list[Case]) -> None:
    """The weights are no setting, so these rows run the application in this process."""
    rankings = {
        label: Ranking({name: weight for name, weight in WEIGHTS.items() if name not in without})
        for label, without in ABLATIONS.items()
    } | {"tests and docs not held back": Ranking(role_factors={})}
    with tempfile.TemporaryDirectory(prefix="pensieve-bench-") as home:
        os.environ["HOME"] = home
        application = Application(DataFolder(home))

        def search(query: str, folder: Path) -> list[str]:
            results = application.finder.search(query, Caller(path=str(folder)))
            return [hit.path for hit in results.hits]

        for label, ranking in rankings.items():
            application.finder.ranking = ranking
            print_row(label, cases, search)
        application.close()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--models", nargs="+", default=[], help="also score with each of these")
    parser.add_argument("--only", nargs="+", metavar="CORPUS", help="leave the other corpora out")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep models and vectors here")


def chosen_cases(arguments: argparse.Namespace) -> list[Case]:
    cases = load(arguments.benchmark, arguments.corpora)
    return [case for case in cases if not arguments.only or case.corpus["name"] in arguments.only]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--ablations", action="store_true", help="also score without each signal")
    parser.add_argument("--misses", action="store_true", help="list the queries not ranked first")
    parser.add_argument("--baselines", action="store_true", help="also score ripgrep and BM25")
    arguments = parser.parse_args()
    cases = chosen_cases(arguments)

    print("Public NDCG@10, the right file first (and in the top ten) for each style, and the")
    print("median time of a query of several words.\n")
    print(f"| | NDCG@10 | {' | '.join(STYLES)} | query |\n{'|---' * (len(STYLES) + 3)}|")
    if arguments.baselines:
        print_row("ripgrep", cases, ripgrep)
        print_row("plain BM25", cases, bm25)
    with sandbox(arguments.keep) as box:
        box.run("settings", "set", "search_by_meaning", "off")

        def search(query: str, folder: Path) -> list[str]:
            return [hit["path"] for hit in box.get("search", q=query, path=folder)["hits"]]

        print_row("Pensieve, words", cases, search, misses=arguments.misses)
        for model in arguments.models:
            box.run("models", "use", model)
            box.run("sync", "--vectors")
            print_row(f"Pensieve, {model}", cases, search, misses=arguments.misses)
    if arguments.ablations:
        print_ablations(cases)


if __name__ == "__main__":
    main()
