"""Pages, workspace files and tables in `search` and `read`, each for whoever has its right."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from pensieve.app.excerpts import Excerpt, check_span, readings, window
from pensieve.app.feeds.index import WAIT_SECONDS, FeedIndex
from pensieve.app.feeds.remote import RemotePages
from pensieve.app.meaning.asking import Asking
from pensieve.app.results import Results, check_limit, filters_for
from pensieve.core.access import Principal, Right
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.memory.access import Memory
from pensieve.memory.recall.page_search import NO_JOURNALS
from pensieve.search.blending import blended
from pensieve.search.completion import completed
from pensieve.search.engine import Answer
from pensieve.search.feeds import FILE, PAGE, SHARED, TABLE, Reading, engine_for
from pensieve.search.index import Snapshot
from pensieve.search.query import KINDS, MEDIA_KINDS, Filter, parse
from pensieve.search.scope import Scope
from pensieve.search.wording import read_wording


class _Shelf(NamedTuple):
    feed: str
    prefix: str
    right: Right
    kinds: tuple[str, ...]


_PAGES = _Shelf("pages", PAGE, Right.MEMORY_READ, ("page",))
_SHELVES = (
    _PAGES,
    _Shelf("files", FILE, Right.FILES, (*KINDS["file"], *MEDIA_KINDS)),
    _Shelf("tables", TABLE, Right.TABLES, ("table",)),
)
_BESIDE_CODE_SECONDS = 2.0
"""A search that is mostly for code does not sit through a large import."""


def is_shared(id: str) -> bool:
    return id.startswith((PAGE, FILE, TABLE))


def sees_any(principal: Principal) -> bool:
    return any(principal.may(each.right) for each in _SHELVES)


class SharedLookup:
    def __init__(self, index: FeedIndex, memory: Memory) -> None:
        self._index, self._memory, self._remote = index, memory, RemotePages(memory)

    def search(
        self,
        query: str,
        principal: Principal,
        *,
        kind: str | None = None,
        within: str | None = None,
        limit: int = 10,
        is_typing: bool = False,
    ) -> Results:
        """Search these alone, as a team's server does."""
        if not sees_any(principal):
            principal.require(Right.MEMORY_READ)
        filters = filters_for(kind, within)
        if not (query.strip() or filters):
            raise InvalidRequestError("The query is empty.")
        check_limit(limit)
        if is_typing and (words := self.words(principal)):
            query = completed(query, *words)
        parsed = parse(query, datetime.now())
        with self._index.asking(parsed.text * read_wording(parsed.text).has_meaning) as asking:
            finish = self.begin(query, principal, filters, limit, asking, WAIT_SECONDS)
            answer = finish(Answer([], list(parsed.notes)))
        found = Results(answer.hits, [*answer.notes, *asking.notes()], "all", None, None, None)
        mode = "hybrid" if asking.was_used else "words"
        return replace(found, mode=mode, warming=asking.was_loading)  # type: ignore[arg-type]

    def begin(
        self,
        query: str,
        principal: Principal,
        filters: Sequence[Filter],
        limit: int,
        asking: Asking,
        wait: float | None,
    ) -> Callable[[Answer], Answer]:
        """Ask a team's server at once. The function that is returned adds the hits to others."""
        filled, is_remote = self._index.filled(), self._remote.is_on
        if not (filled or is_remote):
            return lambda own: own
        parsed = parse(query, datetime.now())
        kinds = set(replace(parsed, filters=(*parsed.filters, *filters)).wanted("kind"))
        shelves = [
            each
            for each in _SHELVES
            if principal.may(each.right) and (not kinds or kinds.intersection(each.kinds))
        ]
        afar = None
        if is_remote and _PAGES in shelves:
            shelves.remove(_PAGES)
            afar = self._remote.ask(query, principal, filters, limit, is_patient=bool(kinds))
        seconds = WAIT_SECONDS if kinds else max(wait or 0, _BESIDE_CODE_SECONDS)
        notes: list[str] = []

        def search(reading: Reading) -> Answer:
            notes.extend(reading.notes)
            if not reading.snapshot:
                return Answer([], [])
            engine = engine_for(reading.snapshot, asking.text(reading.shelf))
            answer = engine.search(query, limit, [*filters, NO_JOURNALS])
            return replace(answer, hits=[hit for hit in answer.hits if hit.kind != "folder"])

        def finish(own: Answer) -> Answer:
            answers = [
                self._index.read(each.feed, search, seconds, filled[each.feed])
                for each in shelves
                if each.feed in filled
            ]
            if afar:
                answers.append(remote := afar())
                notes.extend(() if remote.hits else remote.notes)
            answer = blended([own, *answers], limit)
            return replace(answer, notes=[*answer.notes, *notes])

        return finish

    def words(self, principal: Principal) -> list[tuple[Snapshot, Scope]]:
        """What a word that is still being typed may be completed from."""
        filled = self._index.filled()
        snapshots = (
            self._index.read(each.feed, lambda reading: reading.snapshot, 0, filled[each.feed])
            for each in _SHELVES
            if each.feed in filled and principal.may(each.right)
        )
        return [(snapshot, SHARED) for snapshot in snapshots if snapshot]

    def read(
        self, id: str, principal: Principal, start: int | None = None, lines: int | None = None
    ) -> Excerpt:
        check_span(start, lines)
        if shelf := next((each for each in _SHELVES if id.startswith(each.prefix)), None):
            principal.require(shelf.right)
            # The whole id first, since a title may well end as a line's number does.
            for name, *named in reversed(readings(id)):
                if found := self._text(shelf, name, principal):
                    name, kind, text = found
                    rows = text.removesuffix("\n").split("\n") if text else []
                    span = window(name, rows, (named[0], named[1]), start, lines)
                    return Excerpt(name, kind, *span, edited=False)
        raise NotFoundError(f"There is no {id!r}. Use the id of a search hit.")

    def _text(self, shelf: _Shelf, id: str, principal: Principal) -> tuple[str, str, str] | None:
        """Return an item's own id, its kind and its text."""
        if shelf != _PAGES:
            return self._index.read(shelf.feed, partial(_indexed, id))
        try:
            page = self._memory.reader(principal).read(id.removeprefix(PAGE))
        except NotFoundError:
            return None
        return PAGE + page.title, "page", page.content


def _indexed(id: str, reading: Reading) -> tuple[str, str, str] | None:
    entry = reading.snapshot and reading.snapshot.find(id)
    return (id, entry.item.kind, reading.snapshot.text(id)) if entry and reading.snapshot else None
