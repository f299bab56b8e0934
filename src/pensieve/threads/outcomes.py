"""A session's outcome, from its threads and from what history did with its lines."""

from collections.abc import Sequence
from time import gmtime, strftime
from typing import NamedTuple

from pensieve.search.outcomes import Outcome
from pensieve.threads.evidence import Evidence, Findings
from pensieve.threads.fates import Fate
from pensieve.threads.states import Verdict

_ALL, _MOST, _HARDLY_ANY = 0.9, 0.5, 0.2
"""Shares of a session's lines. A reviewer changes a few, and strangers write a few by chance."""


class Told(NamedTuple):
    """One of a session's threads."""

    evidence: Evidence
    verdict: Verdict


def outcome_of(threads: Sequence[Told], fates: Sequence[Fate]) -> Outcome | None:
    """`fates` has one for each clone that is still there."""
    unfinished = [each for each in threads if not each.evidence.is_closed]
    waiting = [each for each in unfinished if any(map(_waits, each.evidence.findings))]
    written, found = sum(each.written for each in fates), sum(each.found for each in fates)
    committed, undone = sum(each.committed for each in fates), sum(each.undone for each in fates)
    main = max(fates, key=lambda each: each.undone, default=Fate())
    by = f"{main.revert[:7]} on {strftime('%Y-%m-%d', gmtime(main.revert_time))}"

    # A session that took back its own first try is judged by what it did next.
    own = sum(each.undone_by_itself for each in fates)
    own *= committed - undone > _HARDLY_ANY * committed
    to_come = max(written - committed, 0) if waiting else 0
    if undone - own > _MOST * (committed - own + to_come):
        return Outcome("reverted", f"Its changes were taken back by commit {by}.")
    outcome = _by_threads(threads, waiting, found / written if written else None)
    if outcome and any(each.is_a_commit_undone for each in fates):
        reason = f"{outcome.reason} Part of its work was taken back by commit {by}."
        return Outcome(outcome.label, reason)
    return outcome


def _by_threads(
    threads: Sequence[Told], waiting: Sequence[Told], share: float | None
) -> Outcome | None:
    """`share` is how much of what it wrote has been in the default branch."""
    findings = [each for thread in threads for each in thread.evidence.findings]
    if share is not None and share >= _ALL and not any(map(_has_own_files, waiting)):
        return Outcome("merged", "Its changes reached the default branch.")
    if waiting:
        return _while_waiting(waiting, share or 0)
    if any(each.doubts for each in findings):
        return None
    is_absent = share is not None and share < _HARDLY_ANY
    statuses = {branch.status for each in findings for branch in each.branches}
    states = {pull.state for each in findings for pull in each.pulls}
    if "merged" in states:
        return Outcome("merged", "Its pull request was merged.")
    if "given_up" in statuses and "landed" not in statuses and (is_absent or share is None):
        return Outcome("abandoned", "Its pull request was closed without a merge.")
    is_left = any(each.stranded or each.lost for each in findings)
    if any(each.proofs for each in findings) and "given_up" not in statuses:
        # A proof with no anchor is of another long-lived branch, whose lines are not counted.
        is_contradicted = is_absent and any(each.anchors for each in findings)
        is_known = not (is_contradicted or (is_left and (share or 0) < _MOST))
        return Outcome("merged", "Its work has landed.") if is_known else None
    has_no_merge = all(each.pulls_status in ("known", "none") for each in findings)
    if is_absent and has_no_merge and (is_left or statuses):
        return Outcome("abandoned", "Its changes never landed, and are on no branch any more.")
    return None


def _while_waiting(waiting: Sequence[Told], share: float) -> Outcome | None:
    by_hand = {each.verdict.state for each in waiting if each.verdict.set_by != "auto"}
    if "complete" in by_hand:
        return None
    if "forgotten" in by_hand:
        is_absent = share < _HARDLY_ANY
        return Outcome("abandoned", "Its thread was set aside by hand.") if is_absent else None
    if all(each.verdict.state == "loose_ends" for each in waiting):
        # Most of it in the trunk and an old branch left over: likely a squash that was changed.
        quiet = Outcome("in_progress", "Its changes have not landed, and it has been quiet.")
        return quiet if share < _MOST else None
    return Outcome("in_progress", "Its changes have not all landed yet.")


def _waits(findings: Findings) -> bool:
    """Tell whether something still holds work that has not landed."""
    return bool(
        findings.stashes
        or any(each.folder for each in findings.stranded)
        or any(each.uncommitted_count for each in findings.folders)
        or any(each.status == "unmerged" for each in findings.branches)
        or any(each.state == "open" for each in findings.pulls)
    )


def _has_own_files(thread: Told) -> bool:
    """On a trunk, the only uncommitted files that a thread has are those that it edited."""
    return any(
        folder.uncommitted_count and not each.branches
        for each in thread.evidence.findings
        for folder in each.folders
    )
