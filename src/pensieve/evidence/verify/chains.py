"""Finds the breaks in an attempt's chain. All of it is pure."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pensieve.evidence.format.bodies import Body, CaptureFailure, SessionEnd, SessionStart
from pensieve.evidence.format.records import COLLECTED_KINDS, Environment, Kind
from pensieve.evidence.verify.problems import Problem, tampered


class Writer(NamedTuple):
    """What an attempt's records have in common, so that it is in memory once."""

    identity: str
    signer: str
    environment: Environment
    repository: str | None
    policy_digest: str
    provenance: Literal["observed", "imported"]


class Link(NamedTuple):
    """The little that is kept of each record while a run is read."""

    sequence: int
    digest: str
    previous: str | None
    version: str
    kind: Kind
    writer: Writer
    body: Body | None
    created_at: datetime
    locked_until: datetime | None
    is_payload_disposed: bool
    problems: tuple[Problem, ...]


class Break(NamedTuple):
    sequence: int
    problem: Problem
    absent: int = 0
    """How many records it takes to fill it, at least."""


def notice_in(links: Sequence[Link]) -> CaptureFailure | None:
    """All that an emergency sink has of an attempt: the word that its primary sink failed."""
    body = links[0].body
    is_alone = len(links) == 1 and links[0].sequence == 0
    return body if is_alone and isinstance(body, CaptureFailure) and not body.gap else None


def is_standalone(links: Sequence[Link]) -> bool:
    return bool(notice_in(links)) or all(link.kind not in COLLECTED_KINDS for link in links)


def refused_in(links: Sequence[Link]) -> dict[int, str]:
    """The place and digest of each record that the collector says the sink would not take."""
    declared = {
        body.sequence: body.record
        for link in links
        if isinstance(body := link.body, CaptureFailure)
        and body.record
        and body.sequence is not None
        and body.sequence < link.sequence
    }
    present = {link.sequence for link in links if link.sequence in declared}
    return {place: digest for place, digest in declared.items() if place not in present}


def breaks_in(links: Sequence[Link], run: str, attempt: int) -> Iterator[Break]:
    """`links` are in order of sequence, and each has another digest."""
    name, refused, first = f"attempt {attempt} of {run}", refused_in(links), links[0]

    def broken(sequence: int, code: str, message: str, absent: int = 0) -> Break:
        return Break(sequence, tampered(code, message, run), absent)

    expected, previous, is_closed = 0, None, False
    for link in links:
        at = link.sequence
        if at < expected:
            yield broken(at, "forked-chain", f"Two records claim place {at} in {name}.")
            continue
        while expected in refused:
            expected, previous = expected + 1, refused[expected]
        if at > expected:
            places = (
                f"Record {expected} is"
                if at == expected + 1
                else f"Records {expected} to {at - 1} are"
            )
            said = f"{places} missing from the chain of {name}."
            yield broken(expected, "removed-record", said, at - expected)
        elif link.previous != previous:
            yield broken(
                at, "broken-chain", f"Record {at} of {name} does not follow the one before it."
            )
        if link.writer[:2] != first.writer[:2]:
            yield broken(
                at, "second-writer", f"Record {at} of {name} is by another writer than the first."
            )
        if is_closed:
            yield broken(at, "after-closing", f"Record {at} of {name} follows its closing record.")
        expected, previous = at + 1, link.digest
        is_closed = is_closed or isinstance(link.body, SessionEnd)
    if is_standalone(links):
        return
    if first.sequence == 0 and not isinstance(first.body, SessionStart):
        yield broken(0, "unopened", f"The first record of {name} does not open a session.")
    if not is_closed:
        said = (
            f"There is no closing record after record {expected - 1} of {name}. Its tail was cut, "
            "or it is still running, or its last records are still in the spool."
        )
        yield broken(expected, "unclosed", said, 1)
