"""What an attempt's records add up to, in whatever order they arrive."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import Row

from pensieve.evidence.format import bodies
from pensieve.evidence.format.records import COLLECTED_KINDS, Environment, Kind, Record
from pensieve.evidence.sink.listings import Attempt, Commit, Status

_MOST_GAPS = 100


class Tally(Struct):
    started: datetime
    last: datetime
    environment: Environment
    provenance: str
    kinds: dict[str, int] = {}
    highest: int = 0
    refused: int = 0
    """The holes in its chain that a record has declared."""
    gaps: list[bodies.Gap] = []
    start: bodies.SessionStart | None = None
    end: bodies.SessionEnd | None = None

    @classmethod
    def before(cls, record: Record) -> "Tally":
        return cls(record.created_at, record.created_at, record.environment, record.provenance)

    def add(self, record: Record, body: bodies.Body | None) -> None:
        self.started = min(self.started, record.created_at)
        self.last = max(self.last, record.created_at)
        self.kinds[record.kind.value] = self.kinds.get(record.kind, 0) + 1
        self.highest = max(self.highest, record.sequence)
        if not record.observed:
            self.provenance = record.provenance
        gaps: tuple[bodies.Gap, ...] = ()
        match body:
            case bodies.SessionStart():
                self.start = body
            case bodies.SessionEnd():
                self.end, gaps = body, body.gaps
            case bodies.CommitEvidence():
                gaps = body.gaps
            case bodies.CaptureFailure():
                self.refused += body.sequence is not None
                gaps = (body.gap,) if body.gap else ()
        if gaps:
            self.gaps = list(dict.fromkeys([*self.gaps, *gaps]))[:_MOST_GAPS]

    @property
    def records(self) -> int:
        return sum(self.kinds.values())

    @property
    def holes(self) -> int:
        """Records that later ones show to exist, and that have neither come nor been declared."""
        return max(0, self.highest + 1 - self.records - self.refused)

    @property
    def absent(self) -> list[str]:
        """The required kinds of which there is no record, whatever the collector says."""
        required = {kind for body in (self.start, self.end) if body for kind in body.required}
        return sorted(required.difference(self.kinds, self.start.observes if self.start else ()))

    @property
    def status(self) -> Status:
        if self.gaps or self.refused or (self.end and self.end.status != "sealed"):
            return "failed-evidence"
        if not self.end and COLLECTED_KINDS.intersection(self.kinds):
            return "open"
        if self.holes:
            return "incomplete"
        return "failed-evidence" if self.absent else "sealed"

    def listed(self, row: Row[Any], commits: list[Commit]) -> Attempt:
        start, absent = self.start, self.absent
        return Attempt(
            attempt=row.attempt,
            kind=row.kind,
            identity=row.identity,
            repository=row.repository,
            environment=self.environment,
            started=self.started,
            last=self.last,
            provenance=self.provenance,
            harness=start.harness if start else None,
            version=start.version if start else None,
            install_scope=start.install_scope if start else None,
            session=row.session,
            status=self.status,
            outcome=self.end.outcome if self.end else None,
            records=self.records,
            holes=self.holes,
            classes={k: "absent" if k in absent else "present" for k in [*self.kinds, *absent]},
            gaps=self.gaps,
            commits=commits,
        )


def kind_of_run(record: Record) -> Kind:
    return Kind.SESSION if record.kind in COLLECTED_KINDS else record.kind
