"""Decides which items a search may return, before anything is ranked or cut off."""

import os
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial

from tantivy import DocAddress, Query

from pensieve.search import query as syntax
from pensieve.search.documents import PRIVATE, tag
from pensieve.search.index import Snapshot, Table, all_of, any_of
from pensieve.search.items import item_key
from pensieve.search.phrases import Phrase
from pensieve.search.scope import Area, Authors, Dates, Scope
from pensieve.search.terms import terms

PHRASE_SECONDS = 10
UNCHECKED = "Some passages were not checked for a phrase: narrow the search."
_KEYS_WORTH_SIFTING = 400
_PASSAGES_CHECKED_AT_ONCE = 300
_REGEX_SYNTAX = re.compile(r"[\\.+*?()|\[\]{}^$#&~-]")

Hits = list[tuple[float, DocAddress]]


@dataclass
class Selection:
    """The items that pass a scope and a query's filters."""

    scope: Scope
    tags: list[list[str]] = field(default_factory=list)
    """An item needs one tag from each list."""
    banned_tags: list[str] = field(default_factory=list)
    keys: set[int] | None = None
    banned_keys: set[int] = field(default_factory=set)
    times: dict[int, float] = field(default_factory=dict)
    """Times that replace the indexed ones."""
    unchecked: list[tuple[Phrase, bool]] = field(default_factory=list)
    """Phrases, wanted or not, in words so common that the likeliest items are checked first."""
    phrase_passages: dict[int, DocAddress] = field(default_factory=dict)
    """For each item, a passage that holds a wanted phrase."""
    notes: list[str] = field(default_factory=list)

    def narrow(self, keys: Iterable[int]) -> None:
        """A set is kept, not copied. It may be a remembered one, so `keys` is never changed."""
        given = keys if isinstance(keys, set) else set(keys)
        self.keys = given if self.keys is None else self.keys & given

    def searching(self, table: Table) -> Callable[[Query, int], Hits]:
        """Return a function that gives a query's best hits within the selection.

        tantivy builds a set of keys anew for each search, which for thousands takes longer than
        the search. So where most items pass, more hits are fetched, and sifted here.
        """
        exactly, keys, banned = cache(lambda: self.restricting(table)), self.keys, self.banned_keys
        size = len(banned) + len(keys or ())
        if size <= _KEYS_WORTH_SIFTING:
            return lambda query, limit: table.top(exactly()(query), limit)
        loosely = replace(self, keys=None, banned_keys=set()).restricting(table)

        def search(query: Query, limit: int) -> Hits:
            fetched = limit * 2
            while fetched < size:
                hits = table.top(loosely(query), fetched)
                owners = table.numbers("key", [address for _, address in hits])
                kept = [
                    hit
                    for hit, key in zip(hits, owners, strict=True)
                    if key not in banned and (keys is None or key in keys)
                ]
                if len(kept) >= limit or len(hits) < fetched:
                    return kept[:limit]
                fetched = fetched * 2 * limit // max(len(kept), 1)
            return table.top(exactly()(query), limit)

        return search

    def restricting(self, table: Table) -> Callable[[Query], Query]:
        """Return a function that limits a query to the selection, with no change to its scores."""
        is_filtered = self.tags or self.banned_tags or self.banned_keys or self.keys is not None
        if not is_filtered and scope_size(table, self.scope) == table.searcher.num_docs:
            # A bare query lets tantivy skip the blocks that cannot reach the top.
            return lambda query: query
        return partial(all_of, self.query(table))

    def query(self, table: Table) -> Query:
        wanted = [in_scope(table, self.scope)]
        wanted += [any_of(table.term("tags", label) for label in labels) for labels in self.tags]
        if self.keys is not None:
            wanted.append(table.keys(self.keys))
        banned = [table.term("tags", label) for label in self.banned_tags]
        if self.banned_keys:
            banned.append(table.keys(self.banned_keys))
        return Query.const_score_query(all_of(*wanted, without=banned), 0.0)

    def checked(
        self, snapshot: Snapshot, among: Iterable[int] | None = None, enough: int | None = None
    ) -> "Selection":
        """Return a copy with no phrase left to check, for all items or only for some.

        Where any items will do as well as others, `enough` ends the last check early.
        """
        copy = replace(self, unchecked=[], banned_keys=set(self.banned_keys), notes=[*self.notes])
        if among is not None:
            copy.narrow(among)
        for number, (phrase, wanted) in enumerate(self.unchecked, 1):
            is_last = wanted and number == len(self.unchecked)
            _check(snapshot, copy, phrase, wanted=wanted, enough=enough if is_last else None)
        return copy


def in_scope(table: Table, scope: Scope) -> Query:
    areas = any_of(_in_area(table, area) for area in scope.areas)
    return areas if scope.private else all_of(areas, without=[table.term("tags", PRIVATE)])


def scope_size(table: Table, scope: Scope) -> int:
    return table.remembered(scope, lambda: table.count(in_scope(table, scope)))


def _in_area(table: Table, area: Area) -> Query:
    if area.only is not None:
        return table.keys(area.only)
    folder = table.term("tags", tag(area.source, area.folder))
    return all_of(folder, without=[table.keys(area.hidden)]) if area.hidden else folder


def select(
    snapshot: Snapshot,
    query: syntax.Query,
    scope: Scope,
    dates: Dates,
    authors: Authors | None = None,
    *,
    lazily: bool = False,
) -> Selection:
    """With `lazily`, every phrase is left unchecked."""
    selection, items = Selection(scope), snapshot.items

    def matching(name: str, *values: str) -> set[int]:
        keys = _keys_matching(items, scope, name, *values)
        if name == "by" and authors:
            return keys.union(*(authors.written_by(a, v) for a in scope.areas for v in values))
        return keys

    for name in ("kind", "ext", "project", "type"):
        if values := query.wanted(name):
            selection.tags.append([_label(name, value) for value in values])
    for name in ("in", "by"):
        if values := query.wanted(name):
            selection.narrow(matching(name, *values))
    for each in query.filters:
        if each.negated and each.name in ("in", "by"):
            selection.banned_keys |= matching(each.name, each.value)
        elif each.negated:
            selection.banned_tags.append(_label(each.name, each.value))
    if query.since is not None or query.until is not None:
        _narrow_by_time(items, selection, query, dates)
    for texts, wanted in ((query.phrases, True), (query.excluded, False)):
        for phrase in map(Phrase, texts):
            passages = snapshot.passages
            if (
                lazily
                or passages.count(suspects(passages, selection, phrase)) > _PASSAGES_CHECKED_AT_ONCE
            ):
                selection.unchecked.append((phrase, wanted))
            else:
                _check(snapshot, selection, phrase, wanted=wanted)
    return selection


def _label(name: str, value: str) -> str:
    # A picture or a recording is of the kind `other`, and has a facet that says more.
    is_kind = name == "kind" and value not in syntax.MEDIA_KINDS
    return tag("kind", value) if is_kind else tag(f"{name}:{value.casefold()}")


def _keys(items: Table, query: Query) -> set[int]:
    return set(items.numbers("key", items.every(query)))


def _keys_matching(items: Table, scope: Scope, name: str, *values: str) -> set[int]:
    """A filter often stays while the words beside it are typed, or tried in other ways."""
    return items.remembered(
        (scope, name, values),
        lambda: _keys(items, any_of(_matching(items, scope, name, each) for each in values)),
    )


def _timeline(items: Table, source: str) -> tuple[list[int], list[int]]:
    """Return the times of a source's items, in order, and their keys."""

    def read() -> tuple[list[int], list[int]]:
        addresses = items.every(items.term("tags", tag(source, "")))
        times, keys = (items.numbers(name, addresses) for name in ("time", "key"))
        order = sorted(range(len(keys)), key=times.__getitem__)
        return [times[n] for n in order], [keys[n] for n in order]

    return items.remembered(("timeline", source), read)


def _matching(items: Table, scope: Scope, name: str, value: str) -> Query:
    if name == "by":
        words = terms(value).split()
        return all_of(*(items.term("people", word) for word in words)) if words else any_of([])
    absolute = value.startswith("~") or os.path.isabs(value)
    wanted = os.path.expanduser(value).replace("\\", "/").casefold().removeprefix("./")
    options = [_path_matches(items, f".*{_escape(wanted)}.*")]
    for area in scope.areas:
        # The text may lie in the repo's name, or begin there and run on into the path.
        head = (area.root.replace("\\", "/") if absolute else f"/{area.name}").casefold() + "/"
        inside = _in_area(items, area)
        if wanted in head:
            options.append(inside)
        for slash in re.finditer("/(?=.)", wanted):
            if slash.start() and head.endswith(wanted[: slash.end()]):
                rest = _path_matches(items, _escape(wanted[slash.end() :]) + ".*")
                options.append(all_of(inside, rest))
    return any_of(options)


def _escape(text: str) -> str:
    return _REGEX_SYNTAX.sub(r"\\\g<0>", text)


def _path_matches(items: Table, pattern: str) -> Query:
    return Query.regex_query(items.schema, "path", pattern)


def _narrow_by_time(items: Table, selection: Selection, query: syntax.Query, dates: Dates) -> None:
    since, until = query.since, query.until
    floor = since if since is not None else until or 0.0
    keys: set[int] = set()
    for source in {area.source for area in selection.scope.areas}:
        changed = dates.changed_since(source, floor)
        if changed is None:
            low, high = int(-(2**62) if since is None else since), int(until or 2**62)
            indexed, in_order = _timeline(items, source)
            keys.update(in_order[bisect_left(indexed, low) : bisect_left(indexed, high)])
            continue
        times = {item_key(item_id): moment for item_id, moment in changed.items()}
        selection.times |= times
        too_late = {key for key, moment in times.items() if until is not None and moment >= until}
        keys |= (set(_timeline(items, source)[1]) if since is None else times.keys()) - too_late
    selection.narrow(keys)


def suspects(passages: Table, selection: Selection, phrase: Phrase) -> Query:
    words = [
        any_of(all_of(*(passages.term("body", term) for term in option)) for option in options)
        for options in phrase.required_terms()
    ]
    return all_of(selection.query(passages), *words)


def _check(
    snapshot: Snapshot,
    selection: Selection,
    phrase: Phrase,
    *,
    wanted: bool,
    enough: int | None = None,
) -> None:
    """Keep, or leave out, the items whose text holds a phrase."""
    passages = snapshot.passages
    addresses = passages.every(suspects(passages, selection, phrase))
    deadline = time.monotonic() + PHRASE_SECONDS
    found: dict[int, DocAddress] = {}
    for key, address in zip(passages.numbers("key", addresses), addresses, strict=True):
        if key not in found and phrase.find(snapshot.passage(address).text) is not None:
            found[key] = address
        if len(found) == enough:
            break
        if time.monotonic() > deadline:
            selection.notes.append(UNCHECKED)
            break
    if wanted:
        selection.narrow(found)
        selection.phrase_passages = found | selection.phrase_passages
    else:
        selection.banned_keys.update(found)
