"""Reads the records and payloads that some statements name, a few megabytes at a time."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from pensieve.evidence.format.bodies import Body
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, Record, payload_key, record_key
from pensieve.evidence.format.statements import Storage, Stored
from pensieve.evidence.ports import MOST_BYTES_AT_ONCE, Entry, Source
from pensieve.evidence.verify.custody import Event, History, history_of
from pensieve.evidence.verify.objects import (
    Found,
    Part,
    check_bytes,
    check_disposal,
    check_lock,
    promised_lock,
    read_record,
)
from pensieve.evidence.verify.problems import Problem, short, tampered
from pensieve.evidence.verify.results import Examined
from pensieve.evidence.verify.runs import earliest_lock

_Read = tuple[Record | None, Body | None, list[Problem]]


def inspect_all(
    source: Source,
    stated: Sequence[tuple[Entry, Storage]],
    events: Mapping[str, Sequence[Event]],
    *,
    is_live: bool,
) -> list[Examined]:
    """This leaves the statements' own signatures and proofs to the caller."""
    if not stated:
        return []
    wanted = [(record_key(each.record.digest), each.record.version) for _, each in stated]
    records: list[tuple[Found, _Read]] = []
    sizes: dict[tuple[str, str], int] = {}
    for (_, storage), fetched in zip(stated, source.fetch(wanted), strict=True):
        found = Found.of(fetched)
        is_same = found.digest == storage.record.digest
        read = read_record(fetched.content or b"", storage) if is_same else (None, None, [])
        records.append((found, read))
        if storage.payload:
            described = read[0].payload if read[0] else None
            sizes[_place(storage.payload)] = described.size if described else MOST_PAYLOAD_BYTES
    payloads = {
        place: found
        for batch in _batches(sizes)
        for place, found in zip(batch, map(Found.of, source.fetch(batch)), strict=True)
    }
    return [
        _judge(
            entry,
            storage,
            read,
            (found, payloads[_place(storage.payload)] if storage.payload else None),
            history_of(events.get(storage.record.digest, ())),
            is_live=is_live,
        )
        for (entry, storage), (found, read) in zip(stated, records, strict=True)
    ]


def _judge(
    entry: Entry,
    storage: Storage,
    read: _Read,
    objects: tuple[Found, Found | None],
    history: History,
    *,
    is_live: bool,
) -> Examined:
    (record, body, problems), disposed = read, False
    parts: list[tuple[Part, Stored, Found, datetime | None]] = [
        ("record", storage.record, objects[0], record.retention.record_until if record else None)
    ]
    if (stored := storage.payload) and (found := objects[1]):
        floor = record.retention.payload_until if record else None
        if found.digest is None and history.disposal:
            disposed = True
            problems += check_disposal(stored, floor, history.disposal)
        else:
            parts.append(("payload", stored, found, floor))
        described = record.payload if record else None
        if described and found.digest == described.digest and found.size != described.size:
            said = f"The payload {short(stored.digest)} is not of the size that its record gives."
            problems.append(tampered("mismatched-statement", said))
    locks = []
    for part, stored, found, floor in parts:
        problems += check_bytes(part, stored, found)
        if found.digest and storage.mechanism != "none":
            state = found.state if is_live else None
            problems += check_lock(part, stored, floor, history, state)
            locks.append(state.locked_until if state else promised_lock(stored, history))
    run = next((label[4:] for label in storage.labels if label.startswith("run:")), None)
    return Examined(
        entry.position,
        entry.statement,
        storage,
        record,
        body,
        earliest_lock(locks),
        disposed,
        tuple(replace(each, run=run, record=storage.record.digest) for each in problems),
    )


def _place(payload: Stored) -> tuple[str, str]:
    return payload_key(payload.digest), payload.version


def _batches(sizes: Mapping[tuple[str, str], int]) -> Iterator[list[tuple[str, str]]]:
    batch: list[tuple[str, str]] = []
    held = 0
    for place, size in sizes.items():
        if batch and held + size > MOST_BYTES_AT_ONCE:
            yield batch
            batch, held = [], 0
        batch.append(place)
        held += size
    if batch:
        yield batch
