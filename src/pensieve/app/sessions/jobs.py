"""What the child processes do with transcripts. They share nothing with the daemon."""

import pickle
from collections import defaultdict
from typing import NamedTuple

import zstandard

from pensieve.search.chunks import passages
from pensieve.search.conversations.slots import DONE, SAID, slot_of
from pensieve.search.terms import remember_at_most, terms
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.intake import Intake, Request, decompress, take_in
from pensieve.sources.transcripts.turns import Head, Part, Reading, Turn, encode_events, start_of
from pensieve.sources.transcripts.wording import searchable_text

PASSAGE_CHARS = {SAID: 1500, DONE: 4000}
_WORDS_REMEMBERED = 60_000
_QUARTER_HOUR = 900
"""Every time zone's midnight is on one."""


class Backlog(NamedTuple):
    """Archived lines that have not been parsed yet."""

    number: int
    agent: str
    path: str
    context: dict[str, str]
    position: int
    reading: bytes | None
    frames: list[tuple[int, bytes]]


class Derived(NamedTuple):
    """Rows for the catalog, and terms for the index."""

    position: int
    head: Head
    reading: bytes
    turns: list[Turn]
    parts: list[tuple[int, int, int, bytes]]
    """Slot, turn, place in the turn and events."""
    passages: list[tuple[int, int, int, float, bytes]]
    """The same three, time and text."""
    terms: list[tuple[int, str, str]]
    usage: list[tuple[int, int, int, str, int, int, int, int]]


def take_in_all(requests: list[Request]) -> list[Intake]:
    return list(map(take_in, requests))


def derive_all(backlogs: list[Backlog]) -> list[Derived]:
    remember_at_most(_WORDS_REMEMBERED)
    return list(map(_derive, backlogs))


def _derive(backlog: Backlog) -> Derived:
    squeeze = zstandard.ZstdCompressor(1).compress
    reading: Reading = (
        pickle.loads(decompress(backlog.reading))
        if backlog.reading
        else Reading(backlog.agent, backlog.path, backlog.context)
    )
    position = backlog.position
    for start, frame in backlog.frames:
        data = decompress(frame)
        for line in data[position - start :].split(b"\n"):
            if line:
                reading.feed(line)
        position = start + len(data)
    turns, parts = reading.read([])
    saved = squeeze(pickle.dumps(reading, pickle.HIGHEST_PROTOCOL))
    reading.head.id = reading.id
    derived = Derived(position, reading.head, saved, turns, [], [], [], [])
    for part in parts:
        first = slot = slot_of(backlog.number, part.number)
        place, time = (part.turn, part.index), start_of(part.events)
        derived.parts.append((first, *place, squeeze(encode_events(part.events))))
        derived.usage.extend((first, part.turn, *row) for row in _usage(part))
        for voice, text in zip((SAID, DONE), searchable_text(part.events), strict=True):
            for passage in passages(text, [], PASSAGE_CHARS[voice]):
                derived.passages.append((slot, *place, time, squeeze(passage.text.encode())))
                derived.terms.append((slot, voice, terms(passage.text)))
                slot += 1
    return derived


def _usage(part: Part) -> list[tuple[int, str, int, int, int, int]]:
    totals: dict[tuple[int, str], list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for event in part.events:
        if type(event) is ev.Usage:
            total = totals[int(event.time) // _QUARTER_HOUR * _QUARTER_HOUR, event.model]
            total[0] += event.input
            total[1] += event.output
            total[2] += event.cache_read
            total[3] += event.cache_write
    return [(time, model, a, b, c, d) for (time, model), (a, b, c, d) in totals.items()]
