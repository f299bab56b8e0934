"""Asks the index for the passages worth reading, and groups them by session."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

from tantivy import Occur, Query

from pensieve.search.conversations.index import ConversationSnapshot
from pensieve.search.conversations.slots import key_of
from pensieve.search.filters import PHRASE_SECONDS, UNCHECKED, Selection, suspects
from pensieve.search.index import Table, all_of, any_of, idf
from pensieve.search.phrases import Phrase
from pensieve.search.rarity import Terms

_DONE = 0.55
"""Tool output names everything that an agent saw. What was said is what the session was about."""
_PASSAGES_PER_HIT = 4
_SPREAD = 0.15
_MOST_ROUNDS = 4


@dataclass(slots=True)
class Lead:
    passages: list[tuple[float, int]] = field(default_factory=list)
    """Score and slot, best first. The best of all has 1."""
    promise: float = 0.0


_Scored = list[tuple[float, int, int]]
"""Each passage's score, session and slot."""


def leads_for(
    snapshot: ConversationSnapshot, selection: Selection, terms: Terms, limit: int
) -> dict[int, Lead]:
    if wanted := next((phrase for phrase, is_wanted in selection.unchecked if is_wanted), None):
        return _grouped(_with_phrase(snapshot, selection, wanted, terms, limit))
    leads = _by_words(snapshot, selection, terms, limit)
    if selection.unchecked:
        # Only exclusions are left, and seldom so many apply that it takes a second search.
        allowed = selection.checked(snapshot, leads)
        if len(leads.keys() - allowed.banned_keys) < min(limit, len(leads)):
            allowed = selection.checked(snapshot)
            leads = _by_words(snapshot, allowed, terms, limit)
        selection.notes += allowed.notes
        return {key: lead for key, lead in leads.items() if key not in allowed.banned_keys}
    return leads


def _grouped(scored: _Scored) -> dict[int, Lead]:
    leads: dict[int, Lead] = defaultdict(Lead)
    scored.sort(reverse=True)
    best = (scored[0][0] if scored else 0.0) or 1.0
    for score, key, slot in scored:
        lead = leads[key]
        if len(lead.passages) < 3:
            lead.promise += score / best * (_SPREAD if lead.passages else 1.0)
        lead.passages.append((score / best, slot))
    return leads


def _scoring(passages: Table, terms: Terms) -> Query:
    """A flat list of terms, which lets tantivy skip the blocks that cannot reach the top."""
    return any_of(
        Query.boost_query(passages.term(name, term), share * weight / idf(count, passages.slots))
        for term, weight in terms.weights.items()
        for name, share in (("body", _DONE), ("said", 1 - _DONE))
        if (count := passages.frequency(name, term))
    )


def _by_words(
    snapshot: ConversationSnapshot, selection: Selection, terms: Terms, limit: int
) -> dict[int, Lead]:
    passages, size = snapshot.passages, max(limit, 5) * _PASSAGES_PER_HIT
    words = query = selection.restricting(passages)(_scoring(passages, terms))
    scored: _Scored = []
    for _ in range(_MOST_ROUNDS if terms.weights else 0):
        hits = passages.top(query, size)
        slots = passages.numbers("slot", [address for _, address in hits])
        scored += (
            (score, key_of(slot), slot) for (score, _), slot in zip(hits, slots, strict=True)
        )
        seen = {key for _, key, _ in scored}
        if len(hits) < size or len(seen) >= limit:
            break
        # One long session can fill the list with its passages, so ask again without it.
        query = all_of(words, without=[passages.keys(seen)])
    return _grouped(scored)


def _with_phrase(
    snapshot: ConversationSnapshot, selection: Selection, phrase: Phrase, terms: Terms, limit: int
) -> _Scored:
    """Read the passages that have a phrase's words, best first, until enough have the phrase."""
    passages, deadline = snapshot.passages, time.monotonic() + PHRASE_SECONDS
    possible = Query.const_score_query(suspects(passages, selection, phrase), 0.0)
    query = Query.boolean_query([(Occur.Must, possible), (Occur.Should, _scoring(passages, terms))])
    rest = replace(
        selection, unchecked=[each for each in selection.unchecked if each[0] is not phrase]
    )
    scored: _Scored = []
    keys: set[int] = set()
    refused: set[int] = set()
    read, size = 0, max(limit, 5) * _PASSAGES_PER_HIT
    while True:
        hits = passages.top(query, size)[read:]
        slots = passages.numbers("slot", [address for _, address in hits])
        turns = snapshot.each_turn(slots, at_first=limit + 2)
        for (score, _), slot, turn in zip(hits, slots, turns, strict=True):
            if (key := key_of(slot)) not in refused and phrase.find(turn.text) is not None:
                snapshot.keep(slot, turn)
                if key not in keys and rest.unchecked and not _passes(snapshot, rest, key):
                    refused.add(key)
                    continue
                scored.append((score, key, slot))
                keys.add(key)
            if len(keys) >= limit:
                return scored
            if time.monotonic() > deadline:
                selection.notes.append(UNCHECKED)
                return scored
        if read + len(hits) < size:
            return scored
        read, size = size, size * 8


def _passes(snapshot: ConversationSnapshot, selection: Selection, key: int) -> bool:
    checked = selection.checked(snapshot, [key])
    return bool(checked.keys) and key not in checked.banned_keys
