"""Turns verdicts into landings and findings, and appends those that the log lacks."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

import msgspec
from msgspec.structs import replace

from pensieve.evidence.forge import packs
from pensieve.evidence.forge.auditor import Auditor, Judged
from pensieve.evidence.forge.claims import that_count
from pensieve.evidence.forge.history import Note, note
from pensieve.evidence.forge.ledger import Recorded, run_name
from pensieve.evidence.forge.policy import POLICY_FILE
from pensieve.evidence.forge.ratchet import check_change
from pensieve.evidence.forge.results import Coverage, Noted, Report, Verdict
from pensieve.evidence.forge.writing import Writer
from pensieve.evidence.format.bodies import Landed, Landing
from pensieve.evidence.format.records import MOST_RECORD_BYTES, Kind
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.verify.problems import short

_CURED_BY_TIME = frozenset({"no-evidence", "unsealed", "unverified-derivation", "removed-record"})
_MOST_PATHS = 100
_MOST_IN_A_PART = 500


class Recorder:
    """With no writer, or a log that cannot be trusted, it only says what it would append."""

    def __init__(self, auditor: Auditor, writer: Writer | None) -> None:
        self._auditor, self._writer = auditor, writer
        self._notes: list[Note] = []
        self._remarks: list[str] = []
        self._appended: list[str] = []
        self._pending: dict[str, datetime] = {}

    def note(self, *notes: Note) -> None:
        self._notes += notes

    def land(
        self, update: Landing, shas: Sequence[str], judged: Judged, earlier: Recorded | None
    ) -> None:
        """What an earlier attempt settled stays as it was. Only the unattested can change."""
        auditor, verdicts = self._auditor, [judged.verdict_of(sha) for sha in shas]
        before = {each.sha: each for each in earlier.landing.commits} if earlier else {}
        deadline = auditor.now + timedelta(minutes=auditor.rules.pending_minutes)
        commits = [settle(each, before.get(each.sha), auditor.now, deadline) for each in verdicts]
        update = earlier.landing if earlier else update
        for verdict, landed in zip(verdicts, commits, strict=True):
            if landed.pending_until:
                self._pending[landed.sha] = landed.pending_until
            elif not verdict.passes and landed.attribution == "unattested":
                self.note(unattested(update, verdict))
        if not (earlier and earlier.is_whole and list(before.values()) == commits):
            self._append(
                replace(update, commits=tuple(commits)), verdicts, judged.verdict_of, earlier
            )

    def check_policy(self, ref: str, before: str | None, after: str) -> None:
        """A push may hold several pull requests, so each commit on the branch is one change."""
        repository, floor = self._auditor.repository, self._auditor.rules.floor
        if ref != repository.default:
            return
        bases = [before, self._auditor.epoch]
        shas = repository.bench.between([after], bases, "--first-parent", "--", POLICY_FILE)
        for sha, commit in repository.bench.commits(shas).items():
            for parent in commit.parents[:1]:
                problems, _ = check_change(repository, floor, parent, sha)
                self.note(
                    *(note(p.code, ref, sha, f"{short(sha)}: {p.message}", [sha]) for p in problems)
                )

    def report(self, gate: str, coverage: Coverage) -> Report:
        auditor = self._auditor
        name = auditor.repository.name
        by_run = {
            run_name(
                Kind.FINDING, name, each.finding.finding, each.finding.ref, each.about
            ): each.finding
            for each in self._notes
        }
        known = auditor.ledger.findings(list(by_run))
        if writer := self._trusted_writer():
            new = [run for run in by_run if run not in known]
            writer.append([writer.chain(run).add(Kind.FINDING, by_run[run]) for run in new])
        elif self._writer:
            self._remarks.append("Nothing more is appended to a log that does not verify.")
        problems = [*that_count(auditor.examiner.problems, auditor.rules), *auditor.ledger.problems]
        return Report(
            gate=gate,
            coverage=coverage.plus(problems, self._remarks),
            findings=tuple(Noted(each, run not in known) for run, each in by_run.items()),
            landings=tuple(self._appended),
            pending=self._pending,
        )

    def _trusted_writer(self) -> Writer | None:
        auditor = self._auditor
        return None if that_count(auditor.examiner.problems, auditor.rules) else self._writer

    def _append(
        self,
        landing: Landing,
        verdicts: Sequence[Verdict],
        verdict_of: Callable[[str], Verdict],
        earlier: Recorded | None,
    ) -> None:
        if not (writer := self._trusted_writer()):
            return
        repository = self._auditor.repository
        pack, remarks = packs.pack_sources(repository.bench, verdicts, verdict_of)
        self._remarks += remarks
        run = run_name(Kind.LANDING, repository.name, landing.ref, landing.before, landing.after)
        pieces = list(_in_parts(landing.commits))
        parts = [replace(landing, commits=each, parts=len(pieces)) for each in pieces]
        attempt, supersedes = (earlier.attempt + 1, earlier.digest) if earlier else (1, None)
        try:
            written = writer.write(
                run, Kind.LANDING, parts, pack, packs.MEDIA_TYPE, attempt, supersedes
            )
            self._appended.append(written[0])
        except RefusedError as error:
            if error.reason != Reason.POSITION_TAKEN:
                raise
            self._remarks.append(
                f"Another gate recorded the landing of {short(landing.after)} first."
            )


def settle(verdict: Verdict, earlier: Landed | None, now: datetime, deadline: datetime) -> Landed:
    if earlier and earlier.attribution != "unattested":
        return earlier
    if earlier and not verdict.passes:
        is_overdue = earlier.pending_until and earlier.pending_until <= now
        return replace(earlier, pending_until=None) if is_overdue else earlier
    may_come = any(each.code in _CURED_BY_TIME for each in verdict.problems)
    return Landed(
        sha=verdict.sha,
        attribution=verdict.attribution,
        rule=verdict.rule,
        relation=verdict.relation,
        exact=verdict.exact and bool(verdict.relation),
        sources=verdict.sources,
        evidence=verdict.evidence,
        tree_delta=tuple(each[:300] for each in verdict.tree_delta[:_MOST_PATHS]),
        pending_until=deadline if may_come and not verdict.tree_delta and now < deadline else None,
    )


def unattested(landing: Landing, verdict: Verdict) -> Note:
    sha, why = verdict.sha, verdict.problems[0].message
    if verdict.tree_delta:
        said = f"{short(sha)} has content that is charged to {landing.updater}. {why}"
        return note("tree-delta", landing.ref, sha, said, [sha])
    said = f"{short(sha)} is on {landing.ref}, and is not covered. {why}"
    return note("unattested-commit", landing.ref, sha, said, [sha])


def _in_parts(commits: Sequence[Landed]) -> Iterator[tuple[Landed, ...]]:
    part: list[Landed] = []
    held = 0
    for each in commits:
        size = len(msgspec.json.encode(each))
        if part and (held + size > MOST_RECORD_BYTES // 2 or len(part) == _MOST_IN_A_PART):
            yield tuple(part)
            part, held = [], 0
        part.append(each)
        held += size
    yield tuple(part)
