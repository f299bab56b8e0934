"""Puts a run's examined records together, as attempts and segments. All of it is pure."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from pensieve.evidence.format.bodies import CommitEvidence, Gap, SessionEnd, SessionStart
from pensieve.evidence.format.records import Kind
from pensieve.evidence.verify.chains import (
    Link,
    Writer,
    breaks_in,
    is_standalone,
    notice_in,
    refused_in,
)
from pensieve.evidence.verify.gaps import expected_of, gaps_in, presence, required_by
from pensieve.evidence.verify.problems import Problem, lacking, short, tampered
from pensieve.evidence.verify.results import Attempt, Examined, Run, Segment

_SHAPING = (Kind.SESSION, Kind.COMMIT_EVIDENCE, Kind.CAPTURE_FAILURE)
_MOST_FOR_A_SEGMENT = 20


class Gathering:
    """Takes a run's records in any order."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._chains: dict[int, dict[str, Link]] = defaultdict(dict)
        self._writers: dict[Writer, Writer] = {}
        self._unplaced: list[Problem] = []
        self._lost = 0

    def add(self, examined: Examined) -> None:
        if not (record := examined.record):
            self._unplaced += examined.problems
            self._lost += 1
            return
        writer = Writer(
            record.identity,
            record.signer,
            record.environment,
            record.repository,
            record.policy_digest,
            record.provenance,
        )
        chain = self._chains[record.attempt]
        repeated = chain.get(examined.digest)
        chain[examined.digest] = Link(
            record.sequence,
            examined.digest,
            record.previous,
            examined.storage.record.version,
            record.kind,
            self._writers.setdefault(writer, writer),
            examined.body if record.kind in _SHAPING else None,
            record.created_at,
            examined.locked_until,
            examined.disposed,
            (*repeated.problems, *examined.problems) if repeated else examined.problems,
        )

    def finish(self) -> Run:
        name, unplaced = self.name, self._unplaced
        if not self._chains and not self._lost:
            unknown = tampered("unknown-run", f"The log has no run named {name}.", name)
            return Run(name, (), {}, (unknown,))
        absences = [
            (tampered("missing-attempt", f"Attempt {before + 1} of {name} is missing.", name), 1)
            for before, after in pairwise([0, *sorted(self._chains)])
            # An emergency sink hears only of the attempts that met an outage.
            if after > before + 1 and not notice_in([*self._chains[after].values()])
        ]
        attempts, problems, gaps = [], list(unplaced), []
        segments: dict[str, Segment] = {}
        for number, chain in sorted(self._chains.items()):
            links = sorted(chain.values(), key=lambda link: link.sequence)
            flaws = [(link.sequence, each) for link in links for each in link.problems]
            problems += (each for _, each in flaws)
            for sequence, problem, absent in breaks_in(links, name, number):
                if absent:
                    absences.append((problem, absent))
                    flaws += ((sequence, each) for each in unplaced[:_MOST_FOR_A_SEGMENT])
                else:
                    problems.append(problem)
                flaws.append((sequence, problem))
            attempts.append(attempt := _attempt(name, number, links))
            gaps += _as_problems(attempt.gaps, f"Attempt {number} of {name}", name)
            if notice := notice_in(links):
                said = (
                    f"Of attempt {number} of {name}, this log has only an emergency notice "
                    f"({notice.cause}). Its records are for the primary sink."
                )
                gaps.append(lacking("emergency-notice", said, name))
            earliest = sorted(flaws, key=lambda flaw: flaw[0])[:_MOST_FOR_A_SEGMENT]
            segments |= {each.digest: each for each in _segments(attempt, links, earliest)}
        # A record that cannot be read has a problem of its own, which the hole would only repeat.
        if not self._lost or sum(absent for _, absent in absences) > self._lost:
            problems += [problem for problem, _ in absences] + gaps
        return Run(name, tuple(attempts), segments, tuple(problems))


def _attempt(run: str, number: int, links: Sequence[Link]) -> Attempt:
    writer, start = links[0].writer, _start(links)
    end = next((link.body for link in links if isinstance(link.body, SessionEnd)), None)
    required, captured = required_by(links), {str(link.kind) for link in links}
    gaps = gaps_in(links, required, expected_of(links, required) - captured, refused_in(links))
    is_observed = all(link.writer.provenance == "observed" for link in links)
    seals = (link.body for link in links if isinstance(link.body, CommitEvidence))
    return Attempt(
        run=run,
        attempt=number,
        identity=writer.identity,
        environment=writer.environment,
        repository=writer.repository,
        harness=start.harness if start else None,
        version=start.version if start else None,
        install_scope=start.install_scope if start else None,
        authoritative=is_observed and _is_managed(start),
        privileged=start.privileged if start else None,
        provenance="observed" if is_observed else "imported",
        status=(
            "standalone"
            if is_standalone(links)
            else "unclosed"
            if not end
            else "failed-evidence"
            if gaps
            else "sealed"
        ),
        outcome=end.outcome if end else None,
        records=len(links),
        disposed_payloads=sum(link.is_payload_disposed for link in links),
        locked_until=earliest_lock(link.locked_until for link in links),
        kinds=presence(gaps, captured),
        gaps=gaps,
        commits=tuple(seal.commit.sha for seal in seals if seal.commit),
    )


def _segments(
    attempt: Attempt, links: Sequence[Link], flaws: Sequence[tuple[int, Problem]]
) -> Iterator[Segment]:
    """A segment reaches back to the last seal whatever it claims, so no gap falls between two."""
    start, required, refused = _start(links), required_by(links[:1]), refused_in(links)
    run, status = attempt.run, attempt.status
    kinds = frozenset(kind for kind, state in attempt.kinds.items() if state == "present")
    expected, captured = expected_of(links, required), set[str]()
    begin, first, locked_until, is_observed = 0, 0, links[0].locked_until, True
    for end, link in enumerate(links, 1):
        captured.add(link.kind)
        locked_until = earliest_lock((locked_until, link.locked_until))
        is_observed = is_observed and link.writer.provenance == "observed"
        if not isinstance(seal := link.body, CommitEvidence):
            continue
        own, last = links[begin:end], link.sequence
        holes = {place: digest for place, digest in refused.items() if first <= place < last}
        gaps = gaps_in(own, required, expected - captured, holes)
        name = f"The evidence for {short(seal.commit.sha) if seal.commit else run}"
        problems = [each for sequence, each in flaws if sequence <= last]
        problems += _as_problems(gaps, name, run)
        if any(each.is_payload_disposed for each in own):
            problems.append(lacking("disposed", f"{name} has payloads that were disposed of.", run))
        yield Segment(
            digest=link.digest,
            run=run,
            attempt=attempt.attempt,
            first=first,
            last=last,
            commit=seal.commit,
            identity=link.writer.identity,
            policy_digest=link.writer.policy_digest,
            start=start,
            authoritative=is_observed and _is_managed(start),
            observed=is_observed,
            started_at=links[0].created_at,
            locked_until=locked_until,
            kinds=kinds,
            ended=status if status in ("sealed", "failed-evidence") else None,
            gaps=gaps,
            calls=tuple((each.digest, each.version) for each in own if each.kind == Kind.TOOL_CALL),
            problems=tuple(problems),
        )
        begin, first = end, last + 1


def earliest_lock(locks: Iterable[datetime | None]) -> datetime | None:
    """None if any is not locked at all."""
    earliest = None
    for lock in locks:
        if not lock:
            return None
        earliest = min(lock, earliest or lock)
    return earliest


def _start(links: Sequence[Link]) -> SessionStart | None:
    return links[0].body if isinstance(links[0].body, SessionStart) else None


def _is_managed(start: SessionStart | None) -> bool:
    return start is not None and start.install_scope == "managed"


def _as_problems(gaps: Sequence[Gap], name: str, run: str) -> list[Problem]:
    return [
        lacking("required-gap", f"{name} lacks a required {gap.missing}. {gap.reason}", run)
        for gap in gaps
    ]
