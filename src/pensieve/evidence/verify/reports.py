"""The answer to a verification, as `--json` prints it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct

from pensieve.evidence.format.bodies import Attribution, Relation
from pensieve.evidence.format.log import Checkpoint
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import Aspect, Problem, day, holds
from pensieve.evidence.verify.results import Attempt, Segment

MOST_OF_A_CODE = 50
UNKNOWN = ("unknown-run", "unknown-release")


class Cited(Struct, frozen=True, kw_only=True):
    """A segment that covers a commit."""

    record: str
    run: str
    attempt: int
    identity: str
    harness: str | None
    authoritative: bool
    observed: bool
    locked_until: datetime | None

    @classmethod
    def of(cls, segment: Segment) -> "Cited":
        return cls(
            record=segment.digest,
            run=segment.run,
            attempt=segment.attempt,
            identity=segment.identity,
            harness=segment.start.harness if segment.start else None,
            authoritative=segment.authoritative,
            observed=segment.observed,
            locked_until=segment.locked_until,
        )


class Covered(Struct, frozen=True, kw_only=True):
    sha: str
    subject: str
    attribution: Attribution
    rule: str | None = None
    relation: Relation | None = None
    exact: bool = True
    sources: tuple[str, ...] = ()
    evidence: tuple[Cited, ...] = ()
    waivers: tuple[str, ...] = ()
    """The digests of break-glass records."""


class Released(Struct, frozen=True, kw_only=True):
    bundle: str
    """The digest of the bundle's record."""
    repository: str | None
    tag: str
    previous_tag: str | None
    head: str
    identity: str
    fresh_until: datetime


class Findings(Struct, frozen=True, kw_only=True):
    """What was found about the subject itself."""

    subject: str
    problems: Sequence[Problem] = ()
    notes: Sequence[str] = ()
    attempts: Sequence[Attempt] = ()
    commits: Sequence[Covered] = ()
    release: Released | None = None


class Report(Struct, frozen=True, kw_only=True):
    subject: str
    passed: bool
    intact: bool
    conforming: bool
    complete: bool
    problems: list[Problem]
    more_problems: int = 0
    """Those left out, past `MOST_OF_A_CODE`."""
    notes: Sequence[str] = ()
    signer: str | None = None
    pinned: bool = False
    checkpoint: Checkpoint | None = None
    witnesses: int = 0
    attempts: Sequence[Attempt] = ()
    commits: Sequence[Covered] = ()
    release: Released | None = None


def report_of(examiner: Examiner, found: Findings) -> Report:
    problems = list(dict.fromkeys([*examiner.problems, *found.problems]))
    shown, keys = _first_of_each_code(problems), examiner.keyring.keys
    is_known = not any(each.code in UNKNOWN for each in problems)
    return Report(
        subject=found.subject,
        passed=not problems,
        intact=holds(Aspect.INTACT, problems),
        # Nothing is known of what stores something that cannot be found.
        conforming=holds(Aspect.CONFORMING, problems) and examiner.keyring.is_pinned and is_known,
        complete=holds(Aspect.COMPLETE, problems) and is_known,
        problems=shown,
        more_problems=len(problems) - len(shown),
        notes=[*found.notes, *examiner.keyring.advice(is_live=examiner.is_live)],
        signer=keys[-1] if keys else None,
        pinned=examiner.keyring.is_pinned,
        checkpoint=examiner.head.checkpoint if examiner.head else None,
        witnesses=len(examiner.witnessed),
        attempts=found.attempts,
        commits=found.commits,
        release=found.release,
    )


def failure(subject: str, problem: Problem) -> Report:
    """For what could not be examined at all."""
    return Report(
        subject=subject,
        passed=False,
        intact=False,
        conforming=False,
        complete=False,
        problems=[problem],
    )


def of_run(examiner: Examiner, name: str) -> Findings:
    run, notes = examiner.run(name), []
    if disposed := sum(each.disposed_payloads for each in run.attempts):
        notes.append(f"Payloads that were disposed of, with a custody record: {disposed:,}.")
    locks = [each.locked_until for each in run.attempts if each.locked_until]
    if examiner.is_live and locks and min(locks) < examiner.now:
        notes.append(f"A lock ran out on {day(min(locks))}, so disposal is now permitted.")
    return Findings(
        subject=f"run/{name}", problems=run.problems, notes=notes, attempts=run.attempts
    )


def _first_of_each_code(problems: Iterable[Problem]) -> list[Problem]:
    counts, shown = Counter[str](), []
    for each in sorted(problems, key=lambda problem: list(Aspect).index(problem.breaks)):
        counts[each.code] += 1
        if counts[each.code] <= MOST_OF_A_CODE:
            shown.append(each)
    return shown
