"""Gives the text behind a hit. It comes from the index, so nothing else on disk can be reached."""

import os
import re
from dataclasses import dataclass, replace
from functools import partial

from pensieve.app.excerpts import (
    DEFAULT_LINES,
    MOST_LINES,
    Excerpt,
    check_span,
    readings,
    window,
    within_budget,
)
from pensieve.app.feeds.lookup import is_shared
from pensieve.app.finder import Finder
from pensieve.app.freshness import Freshness, Progress, is_plain_file
from pensieve.app.library import absolute
from pensieve.app.sessions.access import SESSION_ID
from pensieve.app.sessions.recall import Recall
from pensieve.app.source import item_id
from pensieve.app.views import Caller, View
from pensieve.core.access import Right
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.core.paths import relative
from pensieve.search.documents import Entry
from pensieve.search.folders import entries_below
from pensieve.search.index import Snapshot
from pensieve.search.items import PERSON
from pensieve.sources.files.rules import is_odd_name
from pensieve.threads.tickets import is_key

__all__ = ["DEFAULT_LINES", "MOST_LINES", "Excerpt", "Reader", "Target", "entry_at"]


@dataclass(frozen=True, slots=True)
class Target:
    path: str
    kind: str
    line: int | None
    last_line: int | None
    lines: list[str]


class Reader:
    def __init__(self, finder: Finder, freshness: Freshness, recall: Recall) -> None:
        self._finder, self._freshness, self._recall = finder, freshness, recall

    def read(
        self, id: str, caller: Caller, start: int | None = None, lines: int | None = None
    ) -> Excerpt:
        check_span(start, lines)
        if is_shared(id):
            return self._finder.shared.read(id, self._finder.sharer(caller, id), start, lines)
        caller.require(Right.FIND)
        if turn := SESSION_ID.fullmatch(id):
            return self._quote(turn, caller, start, lines)
        if id.startswith(PERSON) and self._finder.people:
            name, *rest = self._finder.people.page(id, caller)
            return Excerpt(id, "person", "\n".join(rest), 1, len(rest), len(rest), False, name)
        target = self.find(id, caller)
        is_edited = target.kind != "folder" and self._freshness.is_stale(target.path)
        if is_edited:
            target = self.find(id, caller)
            is_edited = self._freshness.is_stale(target.path)
        span = window(target.path, target.lines, (target.line, target.last_line), start, lines)
        return Excerpt(target.path, target.kind, *span, is_edited)

    def _quote(
        self, id: re.Match[str], caller: Caller, start: int | None, count: int | None
    ) -> Excerpt:
        is_whole = start is not None or count is not None or id[1] == "memory"
        quotation = self._recall.quote(id, self._freshness.as_it_is(caller), whole_turn=is_whole)
        first, total = start or 1, len(quotation.lines)
        if first > max(total, 1):
            raise InvalidRequestError(f"That turn has only {total} lines.")
        shown = within_budget(quotation.lines[first - 1 : first - 1 + (count or MOST_LINES)])
        span = (first, first + len(shown) - 1, total)
        place = (quotation.path, quotation.kind)
        return Excerpt(*place, "\n".join(shown), *span, False, quotation.heading, not is_whole)

    def find(self, id: str, caller: Caller) -> Target:
        """Return the indexed item that an id or a path names, if the caller may see it."""
        if SESSION_ID.fullmatch(id):
            raise InvalidRequestError("A session is not a file. `pensieve session ID` shows it.")
        if is_shared(id):
            raise InvalidRequestError(f"{id} is kept by Pensieve, and is no file. `read` shows it.")
        if ".." in re.split(r"[/\\]", id):
            raise OutOfScopeError("A path with .. in it is refused. Use the id of a search hit.")

        if is_odd_name(id):
            raise InvalidRequestError(f"{id!r} is not an id.")
        view, _ = self._freshness.view(caller)
        allowed = [
            (path, line, last_line)
            for name, line, last_line in readings(id)
            for path in filter(view.allows, _possible_paths(name, view))
        ]
        if not allowed:
            raise OutOfScopeError(f"{id} is outside this scope ({view.name}).")
        for path, line, last_line in allowed:
            if os.path.exists(path) and (
                found := self._finder.with_index(replace(caller, focus=path), partial(_look, path))
            ):
                return Target(path, found[0], line, last_line, found[1])
        raise NotFoundError(f"{id} is not an indexed item. Use the id of a search hit.")


def _look(
    path: str, view: View, _: Progress | None, snapshot: Snapshot
) -> tuple[str, list[str]] | None:
    """Return the kind and the lines of what the index holds at a path."""
    if (entry := entry_at(snapshot, view, path)) and is_plain_file(path):
        text = snapshot.text(entry.item.id).removesuffix("\n")
        return entry.item.kind, text.split("\n") if text else []
    names = _names_in(snapshot, view, path)
    return ("folder", names) if names else None


def _possible_paths(name: str, view: View) -> list[str]:
    if os.path.isabs(os.path.expanduser(name)):
        return [absolute(name)]
    starts = [view.home] if view.home else [source.root for source in view.sources]
    paths = [absolute(os.path.join(start, name)) for start in starts]
    trackers = [source for source in view.sources if source.connection] if is_key(name) else []
    return paths + [os.path.join(source.root, f"{name.upper()}.md") for source in trackers]


def entry_at(snapshot: Snapshot, view: View, path: str) -> Entry | None:
    for area in view.scope.areas:
        if inner := relative(path, area.root):
            entry = snapshot.find(item_id(area.source, inner))
            if entry and area.holds(entry.item) and view.scope.area_of(entry.item):
                return entry
    return None


def _names_in(snapshot: Snapshot, view: View, folder: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    names = set()
    for path, _ in entries_below(snapshot, view.scope, folder):
        name, slash, _ = path.partition("/")
        names.add(name + slash)
    return sorted(names)
