"""Finishes the word that is still being typed, since the index knows only whole ones."""

import re
from collections import Counter

from pensieve.search.filters import in_scope
from pensieve.search.index import Snapshot, Table, all_of
from pensieve.search.scope import Scope
from pensieve.search.terms import stem, symbol

_LAST_WORD = re.compile(r"(?:^|(?<=[\s./(]))[A-Za-z_]\w{1,79}\Z", re.ASCII)
_SYNTAX = re.compile(r"-|\w+:")
_CANDIDATES = 20
_SHORTEST_STEM, _LONGEST_ENDING = 4, 6
_ENDINGS = ("", "e", "ing", "ed")


def completed(query: str, files: tuple[Snapshot, Scope], *others: tuple[Snapshot, Scope]) -> str:
    """Swap the last word, if it occurs nowhere, for the commonest one that starts so."""
    last = _LAST_WORD.search(query)
    if not last or query.count('"') % 2 or _SYNTAX.match(query.split()[-1]):
        return query
    tables = [(snapshot.passages, scope) for snapshot, scope in (files, *others) if scope.areas]
    typed = symbol(last[0])

    def count(term: str) -> int:
        return sum(_count(*each, term) for each in tables)

    if len(typed) < 2 or count(stem(typed)):
        return query
    longer = Counter[str]()
    for table, _ in tables:
        longer.update(dict(table.searcher.terms_with_prefix("body", typed, limit=_CANDIDATES)))
    # The index holds stems, so `authenticati` has gone past its own term.
    lengths = range(len(typed) - 1, max(_SHORTEST_STEM, len(typed) - _LONGEST_ENDING) - 1, -1)
    candidates = [*(term for term, _ in longer.most_common()), *(typed[:n] for n in lengths)]
    for term in filter(count, candidates):
        if name := _defined_name(*files, term):
            return query[: last.start()] + name
        # A stem is not always its own stem: `pars` would be searched as `par`.
        if word := next((term + end for end in _ENDINGS if stem(term + end) == term), None):
            return query[: last.start()] + word
    return query


def _defined_name(snapshot: Snapshot, scope: Scope, term: str) -> str | None:
    """Return a name in full as it is defined, since its stem would not find the definition."""
    table = snapshot.passages
    for name, _ in table.searcher.terms_with_prefix("symbols", term, limit=_CANDIDATES):
        if stem(name) == term:
            for _, at in table.top(all_of(in_scope(table, scope), table.term("symbols", name)), 1):
                defined = snapshot.passage(at).definitions
                return next((each.name for each in defined if symbol(each.name) == name), None)
    return None


def _count(table: Table, scope: Scope, term: str) -> int:
    if not table.frequency("body", term):
        return 0
    return table.count(all_of(in_scope(table, scope), table.term("body", term)))
