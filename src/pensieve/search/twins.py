"""Finds the existing functions that new ones repeat, by the rare words that they share.

Words and not vectors, since embedding one function takes longer than a hook may.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from pensieve.search.chunks import CODE_PASSAGE_CHARS
from pensieve.search.definitions import find_definitions
from pensieve.search.filters import Selection
from pensieve.search.index import Snapshot, any_of, idf
from pensieve.search.items import Definition, Hit, Item, Passage, Standing
from pensieve.search.presenting import Presenter
from pensieve.search.query import Query
from pensieve.search.ranked import Ranked, at_definition
from pensieve.search.roles import Role, role_of
from pensieve.search.scope import Scope
from pensieve.search.terms import terms

_LEAST_SHARE = 0.6
_FEWEST_TERMS, _FEWEST_LINES = 20, 5
_MOST_FUNCTIONS = 4
_TERMS_ASKED = 32
_PASSAGES_READ = 6
_DOCSTRING = re.compile(r'^[ \t]*+""".*?"""\n?', re.MULTILINE | re.DOTALL)
_COMMENT_LINE = re.compile(r"^[ \t]*+(?://|/\*|\*(?![^ /\n])|# |-- ).*\n?", re.MULTILINE)


class _Function(NamedTuple):
    definition: Definition
    terms: frozenset[str]


def twins(snapshot: Snapshot, scope: Scope, item: Item, added: str, limit: int) -> list[Hit]:
    """Return, for each function in a text that was added to an item, its like in another file."""
    if role_of(item) != Role.SOURCE:
        return []
    passages = snapshot.passages
    search = Selection(scope).searching(passages)
    containing = cache(lambda term: passages.frequency("body", term))
    weight = cache(lambda term: idf(containing(term), passages.slots))

    def share(ours: frozenset[str], theirs: frozenset[str]) -> float:
        if len(shared := ours & theirs) < len(ours | theirs) * _LEAST_SHARE / 2:
            return 0.0
        # A word that no other code has is a local name, and must not hide a renamed copy.
        apart = sum(weight(term) for term in ours ^ theirs if containing(term) > 1)
        return (together := sum(map(weight, shared))) / (together + apart)

    def likes(new: _Function) -> Iterator[Ranked]:
        rarest = sorted(filter(containing, new.terms), key=lambda term: (containing(term), term))
        found = search(any_of(passages.term("body", t) for t in rarest[:_TERMS_ASKED]), 30)
        addresses = [address for _, address in found]
        keys, roles = (passages.numbers(name, addresses) for name in ("key", "role"))
        own_code = (n for n, role in enumerate(roles) if role == Role.SOURCE)
        for n in islice(own_code, _PASSAGES_READ):
            passage = snapshot.passage(addresses[n])
            for old in _functions(passage):
                if (score := share(new.terms, old.terms)) >= _LEAST_SHARE:
                    like = at_definition(snapshot, scope, keys[n], passage, old.definition, score)
                    if like and not like.area.aside and like.entry.item.path != item.path:
                        yield like

    written = Passage(0, 1, len(added), added, tuple(find_definitions(added, item.language)))
    best = (
        max(likes(new), key=lambda each: each.score, default=None)
        for new in islice(_functions(written), _MOST_FUNCTIONS)
    )
    return Presenter(snapshot, Query(), {}).hits(filter(None, best), limit)


def _functions(passage: Passage) -> Iterator[_Function]:
    """Short ones are left out: any two getters look alike."""
    starts = [each for each in passage.definitions if each.standing >= Standing.FUNCTION]
    ends = [*(each.offset for each in starts[1:]), len(passage.text)]
    for start, end in zip(starts, ends, strict=False):
        text = passage.text[start.offset : min(end, start.offset + CODE_PASSAGE_CHARS)]
        # Comments at its end are the next one's, and a rewrite would word the others anew.
        text = _COMMENT_LINE.sub("", _DOCSTRING.sub("", text))
        if start.standing == Standing.FUNCTION and text.strip().count("\n") + 1 >= _FEWEST_LINES:
            words = frozenset(terms(text).split())
            if len(words) >= _FEWEST_TERMS:
                yield _Function(start, words)
