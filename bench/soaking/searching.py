"""Searches during a run, and afterwards the same ones on the index and on a fresh one."""

import re
import shutil
import sqlite3
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

import tantivy

from pensieve.search.documents import unpack_entry, unpack_passage
from pensieve.search.index import Table
from soaking.ledger import User
from soaking.site import Agent, RefusedError, Site, persisting

from homes.text import Text

_KINDS = ("code", "session", "page", "table", "file")
_EVERY = 1000
_CLOSE = 0.02
"""Of the best score."""

_Hits = list[tuple[str, float]]


def _query(text: Text) -> str:
    words = " ".join(text.names(text.randrange(1, 5)))
    return words if text.random() < 0.6 else f"{words} kind:{text.choice(_KINDS)}"


class Searcher(User):
    """Its commands are also what starts a daemon again."""

    pause = 0.7

    def __init__(self, site: Site, seed: int) -> None:
        super().__init__(site, seed)
        self._agent = Agent(site)

    def step(self) -> None:
        site, query = self.site, _query(self.text)
        ways = {
            "HTTP": partial(site.get, "search", q=query),
            "MCP": partial(self._agent.call, "search", query=query),
            "command": partial(site.command, "search", query),
        }
        way = self.text.choices([*ways], (5, 4, 1))[0]
        ways[way]()
        site.tally.count(f"searches by {way}")

    def close(self) -> None:
        self._agent.close()


def some_queries(seed: int, rare_words: list[str], size: int) -> list[str]:
    text = Text(f"{seed} queries")
    queries = text.sample(rare_words, min(size // 3, len(rare_words)))
    return queries + [_query(text) for _ in range(size - len(queries))]


def compare_with_fresh_index(site: Site, queries: list[str], start: Callable[[], object]) -> None:
    """Each search must match the same items, and the indexes must hold the same passages.

    The order of the hits is only counted. BM25 divides by the mean length of a passage, in which
    tantivy counts the deleted ones, so two that are nearly tied can change places.
    """
    before, held_before = _answers(site, queries), _contents(site)
    shutil.move(site.data / "index", site.home / "index-before")
    start()
    after, held_after = _answers(site, queries), _contents(site)
    for query, (top, hits), (fresh_top, fresh_hits) in zip(queries, before, after, strict=True):
        site.tally.count("searches compared with a fresh index")
        order, fresh_order = ([id for id, _ in each] for each in (top, fresh_top))
        site.tally.count("searches compared with the same first hit", order[:1] == fresh_order[:1])
        site.tally.count("searches compared with the same ten in order", order == fresh_order)
        places = zip(top, fresh_top, strict=False)
        is_close = all(abs(a - b) <= _CLOSE * fresh_top[0][1] for (_, a), (_, b) in places)
        site.tally.count(f"searches compared with each place's score within {_CLOSE:.0%}", is_close)
        every, fresh_every = ([id for id, _ in each] for each in (hits, fresh_hits))
        site.tally.count("searches compared that had hits", bool(every))
        if len(every) < _EVERY and sorted(every) != sorted(fresh_every):
            odd = sorted({*every} ^ {*fresh_every})[:3]
            site.tally.breach(
                f"{query!r} has {len(every)} hits, and {len(fresh_every)} afresh: {odd}"
            )
    site.tally.count("entries of the index compared with a fresh one", held_after.total())
    if odd_ones := (held_before - held_after) + (held_after - held_before):
        site.tally.breach(f"a fresh index differs in {len(odd_ones)}: {[*odd_ones][:2]}")


def _answers(site: Site, queries: list[str]) -> list[list[_Hits]]:
    def answer(query: str, limit: int) -> _Hits:
        found = site.get("search", q=query, limit=limit, wait=120)
        if found["indexing"]:
            raise RefusedError("the index is not current")
        # The best of an item's lines or turns is a matter of rank too.
        return [(re.sub(r":[\d.]+$", "", hit["id"]), hit["score"]) for hit in found["hits"]]

    return [[persisting(partial(answer, query, n)) for n in (10, _EVERY)] for query in queries]


def _contents(site: Site) -> Counter[tuple[object, ...]]:
    """Stop the daemon, and read every live document of every words index."""
    site.stop()
    held: Counter[tuple[object, ...]] = Counter()
    for meta in site.data.glob("index/*/*/meta.json"):
        index = tantivy.Index.open(str(meta.parent))
        table, place = Table(index.schema, index.searcher()), (meta.parts[-3][:7], meta.parts[-2])
        addresses = table.every(tantivy.Query.all_query())
        for key, address in zip(table.numbers("key", addresses), addresses, strict=True):
            stored = table.searcher.doc(address).get_first("stored")
            held[*place, key, stored and _unpacked(stored, meta.parts[-2])] += 1
    for file in site.data.glob("index/sessions-*/catalog.db"):
        with closing(sqlite3.connect(file)) as catalog:
            held.update(catalog.execute("SELECT * FROM passages"))
    return held


def _unpacked(stored: bytes, table: str) -> str:
    if table == "passages":
        return repr(unpack_passage(stored))
    # A file that a checkout writes again with the same text keeps its time in the index.
    entry = unpack_entry(stored)
    return repr(entry._replace(item=replace(entry.item, time=0)))
