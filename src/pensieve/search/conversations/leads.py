"""Asks the index for the passages worth reading, and groups them by session."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

from tantivy import Occur, Query

from pensieve.search.conversations.index import DONE, SAID, VOICES, ConversationSnapshot, key_of
from pensieve.search.filters import PHRASE_SECONDS, UNCHECKED, Selection, suspects
from pensieve.search.index import all_of
from pensieve.search.phrases import Phrase
from pensieve.search.rarity import Terms

_WORTH = {SAID: 1.0, DONE: 0.55}
"""Tool output names everything that an agent saw. What was said is what the session was about."""
_PASSAGES_PER_HIT = 3
_SPREAD = 0.15
_TITLE = 0.25
_MOST_ROUNDS = 4


@dataclass(slots=True)
class Lead:
    passages: list[tuple[float, int]] = field(default_factory=list)
    """Score and slot, best first. The best of all has 1."""
    title: float = 0.0

    def text(self) -> float:
        if len(self.passages) < 2:
            return self.passages[0][0] if self.passages else 0.0
        return self.passages[0][0] + _SPREAD * sum(score for score, _ in self.passages[1:3])

    def promise(self) -> float:
        return self.text() + _TITLE * self.title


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
        leads[key].passages.append((score / best, slot))
    return leads


def _by_words(
    snapshot: ConversationSnapshot, selection: Selection, terms: Terms, limit: int
) -> dict[int, Lead]:
    passages, items = snapshot.passages, snapshot.items
    if not terms.weights:
        return {}
    words = selection.restricting(passages)(terms.query(passages, "body"))
    size = max(limit, 5) * _PASSAGES_PER_HIT
    scored: _Scored = []
    for voice, worth in _WORTH.items():
        only = Query.const_score_query(passages.term("tags", voice), 0.0)
        seen: set[int] = set()
        # One long session can fill the list with its passages, so ask again without it.
        for _ in range(_MOST_ROUNDS):
            hits = passages.top(
                all_of(words, only, without=[passages.keys(seen)] if seen else []), size
            )
            slots = passages.numbers("slot", [address for _, address in hits]) if hits else []
            keys = list(map(key_of, slots))
            scored += zip((worth * score for score, _ in hits), keys, slots, strict=True)
            seen.update(keys)
            if len(hits) < size or len(seen) >= limit:
                break
    leads = _grouped(scored)
    titled = items.top(selection.restricting(items)(terms.query(items, "name")), limit)
    keys = items.numbers("key", [address for _, address in titled])
    for key, (score, _) in zip(keys, titled, strict=True):
        leads[key].title = score / (titled[0][0] or 1.0)
    return leads


def _with_phrase(
    snapshot: ConversationSnapshot, selection: Selection, phrase: Phrase, terms: Terms, limit: int
) -> _Scored:
    """Read the passages that have a phrase's words, best first, until enough have the phrase."""
    passages, deadline = snapshot.passages, time.monotonic() + PHRASE_SECONDS
    possible = Query.const_score_query(suspects(passages, selection, phrase), 0.0)
    query = Query.boolean_query(
        [(Occur.Must, possible), (Occur.Should, terms.query(passages, "body"))]
    )
    rest = replace(
        selection, unchecked=[each for each in selection.unchecked if each[0] is not phrase]
    )
    scored: _Scored = []
    keys: set[int] = set()
    refused: set[int] = set()
    read, size = 0, max(limit, 5) * _PASSAGES_PER_HIT
    while True:
        hits = passages.top(query, size)[read:]
        addresses = [address for _, address in hits]
        columns = [passages.numbers(name, addresses) for name in ("key", "slot", "role")]
        turns = snapshot.each_turn(columns[1], at_first=limit + 2)
        for (score, _), key, slot, voice, turn in zip(hits, *columns, turns, strict=True):
            if key not in refused and phrase.find(turn.text) is not None:
                snapshot.keep(slot, turn)
                if key not in keys and rest.unchecked and not _passes(snapshot, rest, key):
                    refused.add(key)
                    continue
                scored.append((score * _WORTH[VOICES[voice]], key, slot))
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
