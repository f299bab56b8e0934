"""Finds what is nearest in meaning to an indexed item, or to a text."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING

from pensieve.app.finder import Finder, Results, check_limit, filters_for
from pensieve.app.freshness import Freshness, Progress
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.meaning.figures import floor_of
from pensieve.app.reader import Reader, entry_at
from pensieve.app.sessions.access import SESSION_ID
from pensieve.app.sessions.recall import Recall
from pensieve.app.views import Caller, View
from pensieve.core.access import Right
from pensieve.core.errors import InvalidRequestError, ModelError
from pensieve.search.conversations.engine import KINDS as CONVERSATION_KINDS
from pensieve.search.engine import Answer
from pensieve.search.index import Snapshot
from pensieve.search.items import item_key
from pensieve.search.meaning.pieces import texts_like
from pensieve.search.meaning.sense import Sense
from pensieve.search.query import MOST_QUERY_CHARS, parse

if TYPE_CHECKING:
    from pensieve.app.meaning.space import Space
    from pensieve.search.models.embedder import Vectors

_IS_OFF = (
    "`similar` needs search by meaning, which is off. `pensieve sync --vectors` switches it on."
)
_NO_TEXT = "It has no text. Pictures and sound are read only if the `media` setting says so."
_EDIT_SECONDS = 10


@dataclass(frozen=True)
class _Example:
    space: "Space"
    shelf: str
    vector: "Vectors"
    own_keys: set[int] = field(default_factory=set)

    def sense(self, shelf: str) -> Sense | None:
        stock = self.space.stocks.get(shelf)
        if not stock or (shelf == "media") != (self.shelf == "media"):
            return None
        return stock.likeness(lambda: self.vector, floor_of(self.space.model))

    def unlike(self, *shelves: str) -> set[int]:
        return self.own_keys if self.shelf in shelves else set()


class Similar:
    def __init__(
        self,
        finder: Finder,
        reader: Reader,
        freshness: Freshness,
        recall: Recall,
        embedding: Embedding,
    ) -> None:
        self._finder, self._reader, self._freshness = finder, reader, freshness
        self._recall, self._embedding = recall, embedding

    def find(
        self,
        id: str | None,
        text: str | None,
        caller: Caller,
        *,
        query: str = "",
        kind: str | None = None,
        within: str | None = None,
        limit: int = 10,
    ) -> Results:
        """Files find files and sessions find sessions, unless a kind says otherwise."""
        caller.require(Right.FIND)
        filters = filters_for(kind, within)
        check_limit(limit)
        if bool(id) == bool(text and text.strip()):
            raise InvalidRequestError("Give a hit's id or a path, or else a text.")
        parsed = parse(query, datetime.now())
        kinds = replace(parsed, filters=(*parsed.filters, *filters)).wanted("kind")
        if not self._embedding.choice.is_on:
            raise InvalidRequestError(_IS_OFF)
        view, _ = self._freshness.view(caller)
        self._embedding.catch_up(_EDIT_SECONDS)
        example = self._of_item(id, caller) if id else self._of_text(text or "")

        def in_files(view: View, _: Progress | None, snapshot: Snapshot) -> Answer:
            senses = (example.sense("files"), example.sense("media"))
            engine = self._finder.engine(
                snapshot, view, *senses, self._finder.authors(view, caller)
            )
            return engine.similar(query, limit, filters, example.unlike("files", "media"))

        if set(kinds) <= set(CONVERSATION_KINDS) if kinds else example.shelf == "sessions":
            asked = (query, filters, view, limit, example.sense("sessions"))
            recalled = self._recall.similar(*asked, example.unlike("sessions"))
            hits, notes = [each.hit for each in recalled.hits], recalled.notes
        else:
            answer = self._finder.with_index(caller, in_files)
            hits, notes = self._finder.checked(answer.hits), answer.notes
        if (items := self._embedding.status().items) and items.done < items.total:
            notes = [*notes, f"Only {items.done:,} of {items.total:,} items are embedded so far."]
        return Results(hits, notes, view.name, view.home, view.unindexed, None, "meaning")

    def _of_text(self, text: str) -> _Example:
        from pensieve.search.meaning.shelf import unit

        if len(text) > MOST_QUERY_CHARS:
            raise InvalidRequestError(f"The text is longer than {MOST_QUERY_CHARS:,} characters.")
        if not (self._embedding.has_vectors and (space := self._embedding.serving)):
            raise ModelError(self._why_not("There are"))
        outline, body = (
            space.asker.embed([each.text], tokens=each.tokens, as_query=False)[0]
            for each in texts_like(text)
        )
        return _Example(space, "files", unit(outline + body))

    def _of_item(self, id: str, caller: Caller) -> _Example:
        if turn := SESSION_ID.fullmatch(id):
            slots = self._recall.slots(turn, self._freshness.as_it_is(caller))
            named = {slot for each in slots.values() for slot in each or ()}
            example = self._stored(
                self._embedding.serving,
                "sessions",
                set(slots),
                lambda places: [n for n, slot in enumerate(places) if slot in named or not turn[3]],
            )
        else:
            target = self._reader.find(id, caller)
            if target.kind == "folder":
                raise InvalidRequestError(f"{target.path} is a folder. Give a file in it.")
            if (target.line or 0) > len(target.lines):
                raise InvalidRequestError(f"{target.path} has only {len(target.lines)} lines.")

            def keys(view: View, _: Progress | None, snapshot: Snapshot) -> set[int]:
                entry = entry_at(snapshot, view, target.path)
                return {item_key(entry.item.id)} if entry else set()

            own = self._finder.with_index(replace(caller, focus=target.path), keys)
            example = self._stored(self._embedding.media, "media", own, _around(None))
            rows = _around(target.line)
            example = example or self._stored(self._embedding.serving, "files", own, rows)
        if example is None:
            raise ModelError(self._why_not(f"{id} has"))
        return example

    def _stored(
        self,
        space: "Space | None",
        shelf: str,
        keys: set[int],
        rows: Callable[[list[int]], list[int]],
    ) -> _Example | None:
        from pensieve.search.meaning.shelf import unit

        if not (space and (stock := space.stocks.get(shelf))):
            return None
        sums = [
            unit(item.codes[chosen]).sum(axis=0)
            for item in stock.shelf.get(keys)
            if item.places and (chosen := rows(list(item.places)))
        ]
        return _Example(space, shelf, unit(sum(sums[1:], sums[0])), keys) if sums else None

    def _why_not(self, subject: str) -> str:
        status = self._embedding.status()
        soon = "`pensieve sync --vectors` waits for them." if status.state != "ready" else ""
        return f"{subject} no vectors. {status.problem or soon or _NO_TEXT}"


def _around(line: int | None) -> Callable[[list[int]], list[int]]:
    """Choose the piece that holds a line, or with no line every piece."""

    def rows(places: list[int]) -> list[int]:
        return [max(bisect_right(places, line) - 1, 0)] if line else list(range(len(places)))

    return rows
