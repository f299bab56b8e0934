"""Works out what an attempt should have captured and did not. A collector can only add to that."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from pensieve.evidence.format.bodies import (
    CaptureFailure,
    CommitEvidence,
    Gap,
    SessionEnd,
    SessionStart,
)
from pensieve.evidence.format.records import COLLECTED_KINDS, Kind
from pensieve.evidence.verify.chains import Link
from pensieve.evidence.verify.results import Presence

_ANY_KIND = "record"
"""Stands for the kind of a record that is lost and cannot say what it was."""


def required_by(links: Sequence[Link]) -> set[str]:
    sessions = (link.body for link in links if isinstance(link.body, SessionStart | SessionEnd))
    return {kind for body in sessions for kind in body.required}


def expected_of(links: Sequence[Link], required: Collection[str]) -> set[str]:
    """A session that called no tool lacks nothing, if its collector records every call."""
    start = links[0].body
    return set(required).difference(start.observes if isinstance(start, SessionStart) else ())


def gaps_in(
    links: Sequence[Link],
    required: Collection[str],
    absent: Collection[str],
    refused: Mapping[int, str],
) -> tuple[Gap, ...]:
    """`links` are an attempt's or a segment's, and `refused` the holes among them."""
    gaps = list(dict.fromkeys(_declared(links, required)))
    said = {gap.missing for gap in gaps}
    gaps += (
        Gap(missing=kind, reason="No record of this kind was captured.")
        for kind in sorted(absent)
        if kind not in said
    )
    gaps += (
        Gap(missing=_ANY_KIND, reason=f"The sink refused record {place}.") for place in refused
    )
    ends = (link.body for link in links if isinstance(link.body, CommitEvidence | SessionEnd))
    if not gaps and (failed := next((e for e in ends if e.status != "sealed"), None)):
        unexplained = Gap(missing=_ANY_KIND, reason="The collector sealed it as failed.")
        return failed.gaps or (unexplained,)
    return tuple(gaps)


def presence(gaps: Sequence[Gap], captured: Collection[str]) -> dict[str, Presence]:
    required = {gap.missing for gap in gaps} - {_ANY_KIND}
    kinds = sorted({*map(str, COLLECTED_KINDS - {Kind.CAPTURE_FAILURE}), *required, *captured})
    absent: dict[bool, Presence] = {True: "expected-but-absent", False: "not-expected"}
    return {kind: "present" if kind in captured else absent[kind in required] for kind in kinds}


def _declared(links: Sequence[Link], required: Collection[str]) -> Iterator[Gap]:
    for link in links:
        match link.body:
            case CaptureFailure(gap=Gap() as gap) if gap.missing in required:
                yield gap
            case CommitEvidence(gaps=gaps) | SessionEnd(gaps=gaps):
                yield from (gap for gap in gaps if gap.missing in required)
