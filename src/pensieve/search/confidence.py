"""Decides which hits are sure enough to show to an agent that has not asked for any.

A wrong one costs tokens and misleads, while silence costs one search. `bench/suggestions.py`
measures both.
"""

import re
from collections.abc import Iterator, Sequence

from pensieve.search.filters import Selection
from pensieve.search.index import Snapshot, Table
from pensieve.search.items import Standing
from pensieve.search.ranked import Ranked, at_definition
from pensieve.search.roles import Role
from pensieve.search.terms import stem
from pensieve.search.wording import Name, Wording

_MOST_NAMES = 8
_MOST_DEFINERS = 2
_PASSAGES_LISTED, _PASSAGES_READ = 30, 6
_FEWEST_MESSAGE_WORDS = 4
_AS_AN_IDENTIFIER = 0.3
_RARE_SHARE, _RARE_PASSAGES = 0.02, 5
_LEAST_COVERAGE, _LEAST_LEAD = 0.5, 1.2
_LEAST_SCORE = 2.0
"""More than its text alone can earn a file."""


def named(snapshot: Snapshot, selection: Selection, wording: Wording) -> Iterator[Ranked]:
    """Yield the definition of each name in a text, unless many files define it."""
    passages = snapshot.passages
    search = selection.searching(passages)
    names = [each for each in wording.names if _is_meant(each, wording, passages)]
    for name in sorted(names, key=lambda each: -each.certainty)[:_MOST_NAMES]:
        found = [at for _, at in search(passages.term("symbols", name.symbol), _PASSAGES_LISTED)]
        keys, roles = (passages.numbers(field, found) for field in ("key", "role"))
        own = [n for n, role in enumerate(roles) if role == Role.SOURCE]
        own = own or [n for n, role in enumerate(roles) if role == Role.TEST and _is_plain(name)]
        if len(found) == _PASSAGES_LISTED or len(own) > _PASSAGES_READ:
            continue
        definers: dict[str, Ranked] = {}
        for n in own:
            passage = snapshot.passage(found[n])
            for each in passage.definitions:
                # A capital letter alone may be a product's name.
                least = Standing.MENTION if _is_plain(name) else Standing.TYPE
                if each.name == name.spelling and each.standing >= least:
                    score = float(each.standing >= Standing.FUNCTION)
                    hit = at_definition(snapshot, selection.scope, keys[n], passage, each, score)
                    if hit and not hit.area.aside:
                        definers.setdefault(hit.entry.item.path, hit)
        firmest = [each for each in definers.values() if each.score] or list(definers.values())
        yield from firmest if len(firmest) <= _MOST_DEFINERS else ()


def _is_meant(name: Name, wording: Wording, passages: Table) -> bool:
    """One word may be only English: `name` in backticks, or Request at a sentence's start."""
    if len(name.parts) > 1 or name.certainty == 1:
        return True
    if name.spelling[0].isupper():
        in_a_sentence = re.search(rf"[^.:!?\s] +`?{re.escape(name.spelling)}\b", wording.text)
        return bool(in_a_sentence) and not name.spelling.isupper()
    most = max(passages.slots * _RARE_SHARE, _RARE_PASSAGES)
    return passages.frequency("body", stem(name.spelling)) <= most


def _is_plain(name: Name) -> bool:
    return name.certainty >= _AS_AN_IDENTIFIER


def printed(ranked: Sequence[Ranked]) -> list[Ranked]:
    """Return the code whose string literal explains most of a message in the text."""
    fits = [
        (message.words, each)
        for each in ranked
        if each.entry.role == Role.SOURCE
        and (message := each.evidence and each.evidence.message)
        and message.is_verbatim
        and message.words >= _FEWEST_MESSAGE_WORDS
    ]
    most = max((words for words, _ in fits), default=0)
    best = [each for words, each in fits if words == most]
    return best if len(best) <= _MOST_DEFINERS else []


def stands_out(ranked: Sequence[Ranked], coverage: float) -> list[Ranked]:
    """Return the best hit if it is about most of the text, by name too, and has no near rival."""
    if not ranked or ranked[0].entry.role != Role.SOURCE or coverage < _LEAST_COVERAGE:
        return []
    if ranked[0].evidence and ranked[0].evidence.signals["place"]:
        return []  # The text gives its path, so the agent knows where it is.
    rival = ranked[1].score if ranked[1:] else 0.0
    return [ranked[0]] if ranked[0].score >= max(_LEAST_SCORE, rival * _LEAST_LEAD) else []
