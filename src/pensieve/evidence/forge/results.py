"""What coverage says of a commit, and of a range."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from pensieve.evidence.format.bodies import Attribution, Finding, Relation
from pensieve.evidence.verify.problems import Problem
from pensieve.evidence.verify.results import Segment


class Waiver(Struct, frozen=True, kw_only=True):
    """A break-glass record."""

    digest: str
    actor: str
    reason: str
    until: datetime


class Verdict(Struct, frozen=True, kw_only=True):
    sha: str
    subject: str = ""
    attribution: Attribution
    rule: str | None = None
    """What makes it `human` or `exempt`."""
    weak: bool = False
    """It rests on a rule that anyone could meet by typing."""
    relation: Relation | None = None
    exact: bool = True
    """False if it rests on patch ids, which do not see where a change was applied."""
    sources: tuple[str, ...] = ()
    segments: tuple[Segment, ...] = ()
    """Its own evidence, or that of its sources."""
    waivers: tuple[Waiver, ...] = ()
    tree_delta: tuple[str, ...] = ()
    """The paths in which it differs from what its sources give."""
    problems: tuple[Problem, ...] = ()
    """Why it is `unattested`."""

    @property
    def passes(self) -> bool:
        return self.attribution != "unattested"

    @property
    def evidence(self) -> tuple[str, ...]:
        return tuple(each.digest for each in self.segments) + tuple(
            each.digest for each in self.waivers
        )


class Coverage(Struct, frozen=True, kw_only=True):
    repository: str | None
    policy_digest: str
    epoch: str | None
    commits: tuple[Verdict, ...]
    """Oldest first."""
    problems: tuple[Problem, ...]
    """Those of the log, the policy and the change as a whole. Each commit has its own."""
    conforming: bool
    """False on a folder, even where the floor lets that pass."""
    notes: tuple[str, ...] = ()

    @property
    def uncovered(self) -> tuple[Verdict, ...]:
        return tuple(each for each in self.commits if not each.passes)

    @property
    def passes(self) -> bool:
        return not self.problems and not self.uncovered

    def plus(self, problems: Iterable[Problem] = (), notes: Iterable[str] = ()) -> "Coverage":
        return replace(
            self,
            problems=tuple(dict.fromkeys((*self.problems, *problems))),
            notes=tuple(dict.fromkeys((*self.notes, *notes))),
        )


class Noted(Struct, frozen=True):
    finding: Finding
    is_new: bool


class Report(Struct, frozen=True, kw_only=True):
    """What a gate or a reconciliation found."""

    gate: str
    coverage: Coverage
    findings: tuple[Noted, ...] = ()
    landings: tuple[str, ...] = ()
    """The digests of those that it appended."""
    pending: dict[str, datetime] = {}
    """The commits whose evidence may yet come, and until when."""
    bundle: str | None = None
    """The digest of the release bundle that it stored, or checked."""

    @property
    def passes(self) -> bool:
        return self.coverage.passes and not any(each.is_new for each in self.findings)
