"""Finds the lines of a repo that are about a topic."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from pensieve.app.finder import Finder
from pensieve.app.freshness import Progress
from pensieve.app.source import Source, item_id
from pensieve.app.views import Caller, View
from pensieve.core.paths import relative
from pensieve.people.borrowed import is_borrowed_path
from pensieve.people.experts import line_weights
from pensieve.search.index import Snapshot
from pensieve.search.query import Filter, parse
from pensieve.search.rarity import weigh
from pensieve.search.wording import read_wording

_LEAST_RELEVANCE = 0.1
_WITH_LINES = (Filter("kind", "code"), Filter("kind", "doc"))


class Match(NamedTuple):
    root: str
    inner: str
    relevance: float
    weights: list[float]


def matching_files(
    finder: Finder, topic: str, caller: Caller, repos: Sequence[Source], most: int
) -> list[Match]:
    roots, asking = {repo.root for repo in repos}, finder.asking(topic)
    query = parse(topic, datetime.now())

    def find(view: View, _: Progress | None, snapshot: Snapshot) -> list[Match]:
        areas = tuple(area for area in view.scope.areas if area.root in roots)
        view = replace(view, scope=replace(view.scope, areas=areas))
        bylines = finder.authors(view, caller)
        engine = finder.engine(snapshot, view, asking.text("files"), None, bylines)
        answer = engine.search(topic, most * 2, () if query.wanted("kind") else _WITH_LINES)
        asked = weigh(snapshot, view.scope, read_wording(query.text).concepts)
        found: list[Match] = []
        best = 0.0
        for hit in answer.hits:
            root = max((r for r in roots if relative(hit.path, r)), key=len, default=None)
            if not root or is_borrowed_path(inner := relative(hit.path, root) or ""):
                continue
            best = best or hit.score
            # Squared, since a file that scores half as well is usually about something else.
            relevance = (hit.score / best) ** 2 if best else 1.0
            entry = snapshot.find(item_id(hit.source, inner))
            if entry and relevance >= _LEAST_RELEVANCE and len(found) < most:
                weights = [1.0] * entry.lines
                if query.text:
                    weights = line_weights(
                        entry.item, snapshot.text(entry.item.id), asked, hit.line
                    )
                found.append(Match(root, inner, relevance, weights))
        return found

    return finder.with_index(caller, find, 0) if roots else []
