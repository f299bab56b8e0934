"""Finds the lines of a repo that are about a topic."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from pensieve.app.finder import Finder
from pensieve.app.freshness import Progress
from pensieve.app.source import Source, item_id
from pensieve.app.views import Caller, View
from pensieve.core.paths import relative
from pensieve.core.text import counted
from pensieve.people.borrowed import is_borrowed_path
from pensieve.people.experts import line_weights
from pensieve.search.index import Snapshot
from pensieve.search.query import Filter, parse
from pensieve.search.rarity import weigh
from pensieve.search.terms import terms
from pensieve.search.wording import Concept, read_wording

_LEAST_RELEVANCE = 0.1
_ROLL = re.compile(r"(?:^|/)(?:\.mailmap|AUTHORS|CONTRIBUTORS|CODEOWNERS)(?:\.(?:md|rst|txt))?$")
"""To add a name to a list is not to know about its bearer."""
_WITH_LINES = (Filter("kind", "code"), Filter("kind", "doc"))


class Match(NamedTuple):
    root: str
    inner: str
    relevance: float
    weights: list[float]
    words: tuple[int, int]
    """How many of the topic's words it has, of how many."""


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
        concepts = read_wording(query.text).concepts
        asked = weigh(snapshot, view.scope, concepts)
        found: list[Match] = []
        best = 0.0
        for hit in answer.hits:
            root = max((r for r in roots if relative(hit.path, r)), key=len, default=None)
            inner = (root and relative(hit.path, root)) or ""
            if not root or is_borrowed_path(inner) or _ROLL.search(inner):
                continue
            best = best or hit.score
            # Squared, since a file that scores half as well is usually about something else.
            relevance = (hit.score / best) ** 2 if best else 1.0
            entry = snapshot.find(item_id(hit.source, inner))
            if entry and relevance >= _LEAST_RELEVANCE and len(found) < most:
                weights, text = [1.0] * entry.lines, snapshot.text(entry.item.id)
                if query.text:
                    weights = line_weights(entry.item, text, asked, hit.line)
                words = _words_in(f"{inner} {text}", concepts)
                found.append(Match(root, inner, relevance, weights, words))
        return found

    return finder.with_index(caller, find, 0) if roots else []


def weakness(files: Sequence[Match]) -> list[str]:
    if not files:
        return ["Nothing matched that topic. Try other words, or a path."]
    had, asked = max((each.words for each in files), default=(0, 0))
    if had * 2 > asked or not asked:
        return []
    if not had:
        return ["Nothing matched a word of that topic. These files are only near it in meaning."]
    return [f"This may be a weak match: the best file has {had} of {counted(asked, 'word')}."]


def _words_in(text: str, concepts: Sequence[Concept]) -> tuple[int, int]:
    present, words = set(terms(text).split()), [each for each in concepts if not each.compound]
    return sum(not present.isdisjoint((each.term, *each.synonyms)) for each in words), len(words)
