"""What can be held against a record or an authorization without a look at the log."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pensieve.core.errors import ForbiddenError
from pensieve.evidence.format.authorizations import Request, is_authentic
from pensieve.evidence.format.bodies import Authorization, Body, body_of
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.chain import Submission
from pensieve.evidence.format.keys import is_signed_by
from pensieve.evidence.format.records import (
    COLLECTED_KINDS,
    FORGE_KINDS,
    MOST_PAYLOAD_BYTES,
    Record,
    parse_record,
    record_key,
)
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.ports import Caller, Role
from pensieve.evidence.reserved import NOT_FOR_COLLECTORS, NOT_FOR_THE_FORGE

_FRESH_MINUTES = 10
_EARLIEST = datetime.fromtimestamp(0, UTC)
_KINDS = {Role.COLLECTOR: COLLECTED_KINDS, Role.FORGE: FORGE_KINDS, Role.READER: frozenset()}
_RESERVED_RUNS = {Role.COLLECTOR: NOT_FOR_COLLECTORS, Role.FORGE: NOT_FOR_THE_FORGE}


class Arrival(NamedTuple):
    """A record on its way to the log."""

    submission: Submission
    digest: str
    record: Record
    body: Body | None
    address: str
    received: datetime

    def objects(self) -> Iterator[tuple[str, bytes, datetime]]:
        """Each that is to be stored: its key, its bytes and the deadline asked for."""
        asked, payload = self.record.retention, self.record.payload
        yield record_key(self.digest), self.submission.record, asked.record_until
        if payload:
            yield payload.locator, self.submission.payload or b"", asked.payload_until


def arrival_of(submission: Submission, address: str, received: datetime) -> Arrival:
    record = parse_record(submission.record)
    return Arrival(submission, submission.digest, record, body_of(record), address, received)


def screen(submission: Submission, caller: Caller, received: datetime) -> Arrival:
    """Raises `RefusedError`."""
    arrival = arrival_of(submission, caller.address, received)
    _check_caller(arrival.record, caller)
    if not is_signed_by(arrival.record.signer, submission.record, submission.signature):
        raise RefusedError("The record is not signed by its `signer`.", Reason.BAD_SIGNATURE)
    if arrival.record.created_at < _EARLIEST:
        raise RefusedError("The record claims to be from before 1970.")
    _check_payload(arrival.record, submission.payload)
    return arrival


def screen_authorization(
    caller: Caller, request: Request, leave: Authorization, now: datetime
) -> None:
    is_for_this = (leave.operation, leave.request) == (request.operation, request.digest)
    is_fresh = abs(now - leave.time) <= timedelta(minutes=_FRESH_MINUTES)
    for is_sound, fault in (
        (is_authentic(leave), "is not signed by its `signer`"),
        (leave.actor == caller.identity, f"is not that of {caller.identity}"),
        (is_for_this, "is for another request"),
        (is_fresh, f"was not made within {_FRESH_MINUTES} minutes of the sink's time"),
    ):
        if not is_sound:
            raise RefusedError(f"The authorization {fault}.", Reason.BAD_AUTHORIZATION)
    if caller.repositories is not None and request.repository not in caller.repositories:
        raise ForbiddenError(f"{caller.identity} is limited to other repositories.")


def _check_caller(record: Record, caller: Caller) -> None:
    if record.kind not in _KINDS[caller.role]:
        message = f"The {caller.role} role may not write {record.kind} records."
        raise RefusedError(message, Reason.FORBIDDEN_KIND)
    if record.identity != caller.identity:
        message = f"The record names {record.identity}, but was sent by {caller.identity}."
        raise RefusedError(message, Reason.FOREIGN_IDENTITY)
    if caller.repositories is not None and record.repository not in caller.repositories:
        place = f"for {record.repository}" if record.repository else "outside a repository"
        message = f"{caller.identity} may not write evidence {place}."
        raise RefusedError(message, Reason.FOREIGN_REPOSITORY)
    if _RESERVED_RUNS[caller.role].fullmatch(record.run):
        message = f"Runs named like {record.run} are not for the {caller.role} role."
        raise RefusedError(message, Reason.FORBIDDEN_KIND)


def _check_payload(record: Record, content: bytes | None) -> None:
    described = record.payload
    if max(described.size if described else 0, len(content or b"")) > MOST_PAYLOAD_BYTES:
        message = f"A payload may have at most {MOST_PAYLOAD_BYTES:,} bytes."
        raise RefusedError(message, Reason.OVERSIZED)
    if content is None:
        if described:
            raise RefusedError("The record's payload was not sent.", Reason.MISSING_PAYLOAD)
    elif not described or (described.digest, described.size) != (digest_of(content), len(content)):
        message = "The payload does not have the digest and size that its record gives."
        raise RefusedError(message, Reason.WRONG_DIGEST)
