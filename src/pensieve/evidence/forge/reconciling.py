"""Compares real history with the landings, both ways. No webhook decides completeness."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from pensieve.core.errors import NotFoundError
from pensieve.evidence.forge import history
from pensieve.evidence.forge.auditor import Auditor
from pensieve.evidence.forge.ledger import Recorded
from pensieve.evidence.forge.recording import Recorder, unattested
from pensieve.evidence.forge.repository import HEADS, full_ref, is_zero
from pensieve.evidence.forge.results import Report, Verdict
from pensieve.evidence.forge.writing import Writer
from pensieve.evidence.format.bodies import Landing
from pensieve.evidence.verify.problems import short

_SINCE_TIGHTENED = frozenset(
    {"advisory", "inexact", "missing-kind", "short-retention", "unsealed"}
    | {"unlisted-identity", "unlisted-profile"}
)
"""What landed under an earlier policy is not held to these."""


class _Job(NamedTuple):
    landing: Landing
    shas: list[str]
    earlier: Recorded | None = None


def reconcile(
    auditor: Auditor,
    writer: Writer | None,
    refs: Sequence[str] = (),
    *,
    recent: timedelta = timedelta(days=30),
    grace: timedelta = timedelta(),
) -> Report:
    """Covered commits are examined again while they are `recent`, and the others always."""
    repository, recorder = auditor.repository, Recorder(auditor, writer)
    if not (refs := [full_ref(each) for each in refs]):
        branches = (ref for ref in repository.published if ref.startswith(HEADS))
        refs = [repository.default, *filter(auditor.protects, branches), *auditor.ledger.refs()]
    jobs: list[_Job] = []
    waiting: list[str] = []
    remarks = []
    for ref in dict.fromkeys(refs):
        branch = _Branch(auditor, recorder, ref)
        jobs += [*branch.unrecorded(grace), *branch.recorded(recent)]
        waiting += branch.waiting
        remarks += branch.remarks
    shas = list(dict.fromkeys([*(sha for job in jobs for sha in job.shas), *waiting]))
    judged = auditor.judge(shas, auditor.trunk or next(iter(shas), repository.zero))
    excused = set()
    for landing, listed, earlier in jobs:
        recorder.land(landing, listed, judged, earlier)
        for landed in earlier.landing.commits if earlier else ():
            verdict = judged.verdict_of(landed.sha)
            if landed.attribution == "unattested" or verdict.passes:
                continue
            if _is_only_outdated(verdict):
                excused.add(landed.sha)
            else:
                recorder.note(unattested(landing, verdict))
    if excused:
        remarks.append(f"{len(excused):,} landed under an earlier policy, and miss today's.")
    shown = tuple(each for each in judged.coverage.commits if each.sha not in excused)
    return recorder.report("reconcile", replace(judged.coverage, commits=shown).plus(notes=remarks))


def _is_only_outdated(verdict: Verdict) -> bool:
    return all(each.code in _SINCE_TIGHTENED for each in verdict.problems)


class _Branch:
    def __init__(self, auditor: Auditor, recorder: Recorder, ref: str) -> None:
        self._auditor, self._recorder, self._ref = auditor, recorder, ref
        self._repository, self._bench = auditor.repository, auditor.repository.bench
        every = auditor.ledger.landings(ref)
        self._landings = history.visible(self._repository, ref, every)
        self._tip = self._repository.published.get(ref)
        if not self._tip and not every:
            missing = f"{self._repository.root} has no {ref}, and the log has no landing on it."
            raise NotFoundError(missing)
        self._history = set(self._bench.between([self._tip], []) if self._tip else ())
        self.waiting: list[str] = []
        self.remarks: list[str] = []
        if unseen := len(every) - len(self._landings):
            self.remarks.append(f"{ref} has {unseen:,} more landings since this clone was fetched.")

    def recorded(self, recent: timedelta) -> Iterator[_Job]:
        """From the landings to history."""
        for each in self._landings:
            landing = each.landing
            if is_zero(landing.after):
                self._recorder.note(history.deleted(self._ref, landing.before))
            elif landing.forced:
                self._recorder.note(history.rewritten(self._ref, landing.before, landing.after, ()))
            if landing.after not in self._history or not each.is_whole:
                continue
            shas = [landed.sha for landed in landing.commits]
            if strays := [sha for sha in shas if sha not in self._history]:
                said = f"A landing lists {short(strays[0])}, which is not on {self._ref}."
                self._recorder.note(
                    history.note("false-landing", self._ref, each.digest, said, strays)
                )
            elif each.received_at > self._auditor.now - recent or any(
                landed.attribution == "unattested" for landed in landing.commits
            ):
                yield _Job(landing, shas, each)

    def unrecorded(self, grace: timedelta) -> Iterator[_Job]:
        """From history to the landings."""
        ref, tip, auditor = self._ref, self._tip, self._auditor
        whole = [each.landing for each in self._landings if each.is_whole]
        listed = {landed.sha for each in whole for landed in each.commits}
        bases = [auditor.epoch, None if ref == self._repository.default else auditor.trunk]
        missing = [
            sha for sha in self._bench.between([tip] if tip else [], bases) if sha not in listed
        ]
        if found := history.breaks_in(self._repository, ref, self._landings):
            self._recorder.note(*found)
            yield self._job(found[0].about, tip or self._repository.zero, missing, is_forced=True)
            return
        left = set(missing)
        line = self._bench.between([tip], bases, "--first-parent") if tip and left else []
        for run in [list(run) for is_left, run in groupby(line, left.__contains__) if is_left]:
            commits, end = self._bench.commits([run[0], run[-1]]), run[-1]
            start = next(iter(commits[run[0]].parents), None)
            shas = [sha for sha in self._bench.between([end], [start, *bases]) if sha in left]
            left.difference_update(shas)
            if (
                end == tip
                and abs(auditor.now.timestamp() - commits[end].committed) < grace.total_seconds()
            ):
                self.waiting += shas
                self.remarks.append(f"{ref} has just moved, and its landing may be on its way.")
                continue
            if start in {each.after for each in whole} and end in {each.before for each in whole}:
                self._recorder.note(history.chain_break(ref, end, shas))
            else:
                self._note_missing(shas)
            self._recorder.check_policy(ref, start, end)
            yield self._job(start or self._repository.zero, end, shas)
        if left:
            self.waiting += (shas := [sha for sha in missing if sha in left])
            self._note_missing(shas)

    def _note_missing(self, shas: list[str]) -> None:
        which = f"{len(shas):,} commits up to {short(shas[-1])}" if shas[1:] else short(shas[-1])
        said = f"No landing records how {which} came to be on {self._ref}."
        self._recorder.note(history.note("missing-landing", self._ref, shas[-1], said, shas))

    def _job(self, before: str, after: str, shas: list[str], *, is_forced: bool = False) -> _Job:
        landing = Landing(
            ref=self._ref,
            before=before,
            after=after,
            forced=is_forced,
            updater="unknown",
            commits=(),
        )
        cut_short = (each for each in self._landings if not each.is_whole)
        same = (e for e in cut_short if (e.landing.before, e.landing.after) == (before, after))
        return _Job(landing, shas, next(same, None))
