"""Turns ranked items into hits, each at the line that best shows why it was found."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from pensieve.search.index import Snapshot
from pensieve.search.items import COLLECTED_KINDS, MEMORY, Hit, Item, Passage
from pensieve.search.meaning.pieces import Shape, window_at
from pensieve.search.meaning.sense import Nearness
from pensieve.search.query import Query
from pensieve.search.ranked import Ranked
from pensieve.search.snippets import Snippet, best_line, snippet

_NAMED_OUTRIGHT = 0.5
_OPENING_LINES = 60


class Presenter:
    def __init__(self, snapshot: Snapshot, query: Query, weights: Mapping[str, float]) -> None:
        self._snapshot, self._query, self._weights = snapshot, query, weights

    def hits(self, items: Iterable[Ranked], limit: int) -> list[Hit]:
        hits: dict[tuple[str, str, str], Hit] = {}
        for ranked in items:
            item, area, shown = ranked.entry.item, ranked.area, self.snippet(ranked)
            path = area.locate(item.path)
            hit = Hit(
                id=f"{path}:{shown.line}" if ranked.entry.lines else path,
                kind=item.kind,
                path=path,
                line=shown.line,
                title=item.title,
                snippet=shown.text,
                score=round(ranked.score, 4),
                highlights=shown.highlights,
                source=item.source,
                branch=area.branch,
                locator=_window(ranked.near) or item.locator(shown.line),
                author=", ".join(item.people) or None,
                unread=item.unread,
            )
            if hit.is_shared:
                hit = _shared(hit, item)
            # The same line in another checkout of the repo says nothing new.
            hits.setdefault(
                (area.repo or area.source, hit.path if hit.is_shared else item.path, shown.text),
                hit,
            )
            if len(hits) == limit:
                break
        return list(hits.values())

    def snippet(self, ranked: Ranked) -> Snippet:
        evidence, weights = ranked.evidence, self._weights
        if evidence and evidence.line and evidence.line <= ranked.entry.lines:
            whole = Passage(0, 1, 0, self._snapshot.text(ranked.entry.item.id), ())
            return snippet(whole, evidence.line - 1, weights)
        if evidence and evidence.signals["place"] > _NAMED_OUTRIGHT:
            evidence, weights = None, {}
        elif ranked.near and ranked.is_by_meaning and (shown := self._at(ranked, ranked.near)):
            return shown
        passage = (evidence and evidence.passage) or self._snapshot.opening(ranked.key)
        if passage is None:
            return Snippet(1, "", ())
        if passage.line < (start := _text_begins(ranked.entry.item)):
            passage = self._from_line(ranked.key, start) or passage
        elif evidence and evidence.offset is not None:
            return snippet(passage, passage.text.count("\n", 0, evidence.offset), weights)
        exact = (
            "" if self._query.text.islower() and self._query.text.isalpha() else self._query.text
        )
        return snippet(passage, best_line(passage, weights, exact), weights)

    def _from_line(self, key: int, line: int) -> Passage | None:
        """Leave out the front matter above a line, which the hit's other fields give."""
        if not (passage := self._snapshot.passage_at(key, line)):
            return None
        return Passage(0, line, 0, "\n".join(passage.text.split("\n")[line - passage.line :]), ())

    def _at(self, ranked: Ranked, near: Nearness) -> Snippet | None:
        """Show the definition that was nearest, or else the best line from there on."""
        passage, weights = self._snapshot.passage_at(ranked.key, near.place), self._weights
        is_whole_file = near.place == 1 and near.shape == Shape.OUTLINE
        if not passage or self._query.phrases or (is_whole_file and weights):
            return None
        if near.place < _text_begins(ranked.entry.item):
            return None
        lines, index = passage.text.split("\n"), near.place - passage.line
        if any(passage.text.count("\n", 0, each.offset) == index for each in passage.definitions):
            return snippet(passage, index, weights)
        end = next((n - passage.line for n, _ in ranked.entry.item.marks if n > near.place), None)
        start = next((n for n, line in enumerate(lines[:end]) if n >= index and _says(line)), index)
        part = Passage(0, passage.line + start, 0, "\n".join(lines[start:end]), ())
        return snippet(part, best_line(part, weights), weights) if part.text else None


def _shared(hit: Hit, item: Item) -> Hit:
    """Its id names a line only where reading from the start would not reach that."""
    return replace(
        hit,
        id=f"{item.id}:{hit.line}" if hit.line > _OPENING_LINES else item.id,
        path=item.id,
        time=item.when,
        locator=hit.locator or None,
        rev=int(rev) if (rev := item.facet("rev")) else None,
        type=item.facet("type"),
    )


def _text_begins(item: Item) -> int:
    if not (item.kind in COLLECTED_KINDS and item.marks):
        return 1
    return item.marks[0 if item.source == MEMORY else -1][0]


def _says(line: str) -> bool:
    return any(map(str.isalpha, line))


def _window(near: Nearness | None) -> str | None:
    return window_at(near.place) if near and near.shape in (Shape.VIDEO, Shape.AUDIO) else None
