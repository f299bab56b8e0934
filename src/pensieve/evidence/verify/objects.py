"""Checks one statement against the record and the payload that it names. All of it is pure."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from pensieve.evidence.format.bodies import Body, body_of
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.keys import is_signed_by
from pensieve.evidence.format.labels import labels_of
from pensieve.evidence.format.records import SINK_KINDS, Record, parse_record
from pensieve.evidence.format.refusals import RefusedError
from pensieve.evidence.format.statements import Storage, Stored
from pensieve.evidence.ports import Fetched
from pensieve.evidence.verify.custody import Disposal, History
from pensieve.evidence.verify.problems import Problem, day, short, tampered, unguarded

Part = Literal["record", "payload"]


class Found(NamedTuple):
    """What the store has for an object, without its bytes."""

    digest: str | None
    size: int
    state: Fetched

    @classmethod
    def of(cls, fetched: Fetched) -> "Found":
        content, state = fetched.content, fetched._replace(content=None)
        if content is None or not fetched.is_present:
            return cls(None, 0, state)
        return cls(digest_of(content), len(content), state)


def read_record(
    content: bytes, storage: Storage
) -> tuple[Record | None, Body | None, list[Problem]]:
    """`content` has the digest that the statement names."""
    name = f"The record {short(storage.record.digest)}"
    try:
        record = parse_record(content)
        body, labels = body_of(record), labels_of(record)
    except RefusedError as error:
        return None, None, [tampered("invalid-record", f"{name} cannot be read. {error}")]
    problems = []
    if not is_signed_by(record.signer, content, storage.record_signature):
        problems.append(tampered("bad-writer-signature", f"{name} is not signed by its writer."))
    if record.identity != storage.principal:
        said = f"{name} claims to be by {record.identity}, but {storage.principal} sent it."
        problems.append(tampered("foreign-identity", said))
    elif record.kind in SINK_KINDS and record.identity != storage.sink:
        said = f"{name} is of a kind that only the sink writes, but {record.identity} sent it."
        problems.append(tampered("foreign-identity", said))
    payloads = [each.digest if each else None for each in (record.payload, storage.payload)]
    for what, own, stated in (
        ("labels", labels, storage.labels),
        ("repository", record.repository, storage.repository),
        ("payload", *payloads),
    ):
        if own != stated:
            said = f"{name} and its statement do not name the same {what}."
            problems.append(tampered("mismatched-statement", said))
    return record, body, problems


def check_bytes(part: Part, stored: Stored, found: Found) -> Iterator[Problem]:
    name = f"The {part} {short(stored.digest)}"
    if found.digest is None:
        said = ", and no custody record disposes of it" if part == "payload" else ""
        yield tampered(f"missing-{part}", f"{name} is gone from the store{said}.")
        return
    if found.digest != stored.digest:
        said = f"{name} was changed: its bytes now hash to {short(found.digest)}."
        yield tampered(f"changed-{part}", said)
    yield from check_key(name, found.state)


def check_key(name: str, state: Fetched) -> Iterator[Problem]:
    """A locked version cannot be changed, but it can be covered up."""
    if state.is_hidden:
        said = f"{name} is hidden by a delete marker: someone tried to remove it."
        yield tampered("delete-marker", said)
    if state.is_overwritten:
        said = f"{name} has a second version with other bytes: someone tried to replace it."
        yield tampered("overwritten", said)


def check_disposal(stored: Stored, floor: datetime | None, disposal: Disposal) -> Iterator[Problem]:
    name = f"The payload {short(stored.digest)}"
    until = max(filter(None, (floor, stored.locked_until, disposal.extended_until)), default=None)
    if disposal.was_held:
        yield tampered("disposed-early", f"{name} was disposed of while under a legal hold.")
    elif until and disposal.time < until:
        said = f"{name} was disposed of on {day(disposal.time)}"
        yield tampered("disposed-early", f"{said}, but had to be kept until {day(until)}.")


def promised_lock(stored: Stored, history: History) -> datetime | None:
    return stored.locked_until and max(stored.locked_until, history.until or stored.locked_until)


def check_lock(
    part: Part, stored: Stored, floor: datetime | None, history: History, state: Fetched | None
) -> Iterator[Problem]:
    """For a store that locks. `state` is None where today's lock cannot be seen."""
    name = f"The {part} {short(stored.digest)}"
    promised = promised_lock(stored, history)
    if not stored.locked_until or not promised:
        yield unguarded("not-locked", f"{name} was stored without a lock.")
        return
    if floor and stored.locked_until < floor:
        said = f"{name} was locked until {day(stored.locked_until)}"
        yield unguarded("short-retention", f"{said}, though it asked for {day(floor)}.")
    if not state:
        return
    if not state.locked_until:
        said = f"{name} has no lock, though the sink signed for one until {day(promised)}."
        yield unguarded("not-locked", said)
    elif state.locked_until < promised:
        said = f"{name} is locked until {day(state.locked_until)}"
        yield unguarded("shortened-lock", f"{said}, though the sink signed for {day(promised)}.")
    if history.is_held and not state.is_held:
        yield unguarded("lifted-hold", f"{name} has lost its legal hold, with no record of that.")
