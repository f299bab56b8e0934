"""Decides which records join the log, given what it has already."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import BindParameter, Connection, Executable, Row, bindparam, select

from pensieve.core.schema.evidence import evidence_attempts as attempts
from pensieve.core.schema.evidence import evidence_commits as commits
from pensieve.core.schema.evidence import evidence_entries as entries
from pensieve.core.schema.evidence import evidence_runs as runs
from pensieve.evidence.format import bodies
from pensieve.evidence.format.records import FORGE_KINDS, SINK_KINDS, Record
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.ports import Accepted
from pensieve.evidence.sink.screening import Arrival

# Each request runs these, and building one takes longer than running it.
_WANTED: BindParameter[Any] = bindparam("wanted", expanding=True)
_LOGGED = select(entries).where(entries.c.digest.in_(_WANTED))
_ATTEMPTS = select(runs, attempts.c.attempt, attempts.c.signer).where(
    runs.c.run.in_(_WANTED), attempts.c.run == runs.c.run
)
_TAKEN = select(entries.c.sequence).where(
    entries.c.run == bindparam("run"),
    entries.c.attempt == bindparam("attempt"),
    entries.c.sequence.in_(_WANTED),
)
_CLAIMS = select(commits).where(
    commits.c.sha.in_(_WANTED), commits.c.is_observed, commits.c.status.is_not(None)
)
_PAYLOADS = select(entries.c.payload).where(entries.c.payload.in_(_WANTED)).distinct()

Claim = tuple[str | None, str]
"""A commit, in its repository."""


def owner_of(record: Record) -> str:
    """A repository's forge jobs may correct each other, and a workload's retry each other's runs.

    What follows `#` in an identity names one job or pod.
    """
    if record.kind in SINK_KINDS:
        return "sink"
    if record.kind in FORGE_KINDS:
        return f"forge {record.repository or ''}"
    workload, is_job, _ = record.identity.partition("#")
    return f"jobs {workload}#{record.repository or ''}" if is_job else f"collector {workload}"


@dataclass(slots=True)
class Known:
    """The part of the index that bears on some arrivals."""

    logged: dict[str, Accepted] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)
    """By run."""
    runs: dict[str, str] = field(default_factory=dict)
    """By the digest of a record that is being superseded."""
    signers: dict[tuple[str, int], str] = field(default_factory=dict)
    places: set[tuple[str, int, int]] = field(default_factory=set)
    claims: defaultdict[Claim, set[str]] = field(default_factory=lambda: defaultdict(set))
    held: set[str] = field(default_factory=set)
    payloads: set[str] = field(default_factory=set)

    def admit(self, arrival: Arrival) -> None:
        """Raises `RefusedError`, or else counts the record as there from now on."""
        record, owner = arrival.record, owner_of(arrival.record)
        attempt = (record.run, record.attempt)
        if self.owners.get(record.run, owner) != owner:
            message = f"The run {record.run} belongs to another identity."
            raise RefusedError(message, Reason.FOREIGN_IDENTITY)
        if self.owners.get(self.runs.get(record.supersedes or "", ""), owner) != owner:
            message = "The record that this one supersedes belongs to another identity."
            raise RefusedError(message, Reason.FOREIGN_IDENTITY)
        where = f"Attempt {record.attempt} of {record.run}"
        if (*attempt, record.sequence) in self.places:
            message = f"{where} has another record at {record.sequence}."
            raise RefusedError(message, Reason.POSITION_TAKEN)
        if self.signers.get(attempt, record.signer) != record.signer:
            raise RefusedError(f"{where} is signed by another key.", Reason.BAD_SIGNATURE)
        self.owners[record.run], self.signers[attempt] = owner, record.signer
        self.runs[arrival.digest] = record.run
        self.places.add((*attempt, record.sequence))

    def next_attempt(self, run: str) -> int:
        return 1 + max(attempt for name, attempt in self.signers if name == run)

    def contest(self, arrival: Arrival) -> bodies.Finding | None:
        """The finding that is due if an admitted record claims another run's commit."""
        if not (claim := _claim(arrival)):
            return None
        rivals, run = self.claims[claim], arrival.record.run
        is_news = bool(rivals) and run not in rivals
        message = f"The runs {min(rivals, default='')} and {run} both claim the commit {claim[1]}."
        rivals.add(run)
        if not is_news:
            return None
        return bodies.Finding(finding="sha-conflict", message=message, commits=(claim[1],))


def look_up(connection: Connection, arrivals: Sequence[Arrival]) -> Known:
    def rows(query: Executable, wanted: Collection[object], **more: object) -> Iterable[Row[Any]]:
        return connection.execute(query, {"wanted": list(wanted), **more}) if wanted else ()

    known, records = Known(), [each.record for each in arrivals]
    digests = {each.digest for each in arrivals} | {r.supersedes for r in records if r.supersedes}
    for row in rows(_LOGGED, digests):
        known.logged[row.digest] = Accepted(row.statement, row.position)
        known.runs[row.digest] = row.run
    for row in rows(_ATTEMPTS, {record.run for record in records}.union(known.runs.values())):
        known.owners[row.run], known.signers[row.run, row.attempt] = row.owner, row.signer
        if row.is_held:
            known.held.add(row.run)
    sequences = defaultdict(list)
    for record in records:
        sequences[record.run, record.attempt].append(record.sequence)
    for run, attempt in sequences.keys() & known.signers.keys():
        taken = rows(_TAKEN, sequences[run, attempt], run=run, attempt=attempt)
        known.places.update((run, attempt, row.sequence) for row in taken)
    for row in rows(_CLAIMS, {claim[1] for claim in map(_claim, arrivals) if claim}):
        known.claims[row.repository, row.sha].add(row.run)
    payloads = {record.payload.digest for record in records if record.payload}
    known.payloads = {row.payload for row in rows(_PAYLOADS, payloads)}
    return known


def _claim(arrival: Arrival) -> Claim | None:
    """An import only retells a session, so it contests nothing."""
    body, record = arrival.body, arrival.record
    if isinstance(body, bodies.CommitEvidence) and body.commit and record.observed:
        return record.repository, body.commit.sha
    return None
