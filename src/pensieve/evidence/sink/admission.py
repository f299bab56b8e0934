"""Decides which records join the log, given what it has already."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from pensieve.core.schema.evidence import evidence_attempts as attempts
from pensieve.core.schema.evidence import evidence_commits as commits
from pensieve.core.schema.evidence import evidence_entries as entries
from pensieve.core.schema.evidence import evidence_runs as runs
from pensieve.evidence.format import bodies
from pensieve.evidence.format.records import FORGE_KINDS, SINK_KINDS, Record
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.ports import Accepted
from pensieve.evidence.sink.screening import Arrival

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
    known, records = Known(), [each.record for each in arrivals]
    digests = {each.digest for each in arrivals} | {r.supersedes for r in records if r.supersedes}
    named = select(entries.c.digest, entries.c.statement, entries.c.position, entries.c.run)
    for row in connection.execute(named.where(entries.c.digest.in_(digests))):
        known.logged[row.digest] = Accepted(row.statement, row.position)
        known.runs[row.digest] = row.run
    names = {record.run for record in records}
    for row in connection.execute(
        select(runs).where(runs.c.run.in_({*names, *known.runs.values()}))
    ):
        known.owners[row.run] = row.owner
        if row.is_held:
            known.held.add(row.run)
    signers = select(attempts.c.run, attempts.c.attempt, attempts.c.signer)
    signers = signers.where(attempts.c.run.in_(names))
    known.signers = {(row.run, row.attempt): row.signer for row in connection.execute(signers)}
    sequences = defaultdict(list)
    for record in records:
        sequences[record.run, record.attempt].append(record.sequence)
    for run, attempt in sequences.keys() & known.signers.keys():
        taken = select(entries.c.sequence).where(
            entries.c.run == run,
            entries.c.attempt == attempt,
            entries.c.sequence.in_(sequences[run, attempt]),
        )
        known.places.update((run, attempt, each) for each in connection.scalars(taken))
    if shas := {claim[1] for claim in map(_claim, arrivals) if claim}:
        claiming = commits.c.sha.in_(shas), commits.c.is_observed, commits.c.status.is_not(None)
        for row in connection.execute(select(commits).where(*claiming)):
            known.claims[row.repository, row.sha].add(row.run)
    if payloads := {record.payload.digest for record in records if record.payload}:
        used = select(entries.c.payload).where(entries.c.payload.in_(payloads)).distinct()
        known.payloads = set(connection.scalars(used))
    return known


def _claim(arrival: Arrival) -> Claim | None:
    """An import only retells a session, so it contests nothing."""
    body, record = arrival.body, arrival.record
    if isinstance(body, bodies.CommitEvidence) and body.commit and record.observed:
        return record.repository, body.commit.sha
    return None
