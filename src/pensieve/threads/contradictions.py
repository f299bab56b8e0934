"""Where one source says that work is finished, and another that it is not.

They change no state. What might have an innocent reason is not called one.
"""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from pensieve.core.text import counted
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.evidence import Evidence, Findings

_GIVEN_UP = re.compile(
    r"cancel|won.?t|duplicate|declin|reject|obsolete|invalid|abandon|not.planned|cannot",
    re.IGNORECASE,
)


class Contradiction(Struct, frozen=True):
    kind: Literal["done_but_unpushed", "merged_but_left_behind", "edited_after_tests"]
    text: str
    target: str
    """The ticket's key, the pull request's address, or `session`."""


def contradictions(evidence: Evidence, *, is_running: bool = False) -> list[Contradiction]:
    """A session that is running is bound to be between an edit and a test."""
    if evidence.is_closed:
        return []
    found = []
    for findings in evidence.findings:
        found += [*_unpushed(findings, evidence.tickets), *_left_behind(findings)]
    return found if is_running else [*found, *_untested(evidence)]


def _unpushed(findings: Findings, tickets: tuple[Ticket, ...]) -> Iterator[Contradiction]:
    waiting = {name: f"its work in {name} is" for name in findings.unpublished}
    for branch in findings.branches:
        # A branch that the remote has deleted was pushed once.
        if branch.status == "unmerged" and branch.unpushed and not branch.is_upstream_gone:
            waiting[branch.name] = f"{branch.name} has {counted(branch.unpushed, 'commit')}"
    may_be_anothers = any(not each.is_done for each in tickets)
    for ticket in tickets:
        if ticket.is_done and not _GIVEN_UP.search(ticket.status):
            key = re.compile(rf"(?<![a-z0-9]){re.escape(ticket.key)}(?!\d)", re.IGNORECASE)
            for name, what in waiting.items():
                if key.search(name) or not may_be_anothers:
                    text = f"{ticket.key} is {ticket.status}, but {what} not pushed."
                    yield Contradiction("done_but_unpushed", text, ticket.key)


def _left_behind(findings: Findings) -> Iterator[Contradiction]:
    under_way = {pull.branch for pull in findings.pulls if pull.state == "open"}
    for each in findings.left_behind:
        if each.branch not in under_way:
            commits = counted(each.count, "later commit")
            text = f"#{each.number} was merged without {commits} of {each.branch}."
            yield Contradiction("merged_but_left_behind", text, each.url)


def _untested(evidence: Evidence) -> Iterator[Contradiction]:
    if (untested := evidence.untested) and not all(map(_is_checked, evidence.findings)):
        files = f"{counted(untested.count, 'file')} {'was' if untested.count == 1 else 'were'}"
        failure = ", and the tests then failed" * untested.has_failed
        names = ", ".join(untested.files) + ", …" * (untested.count > len(untested.files))
        text = f"{files} edited after the last passing test{failure}: {names}"
        yield Contradiction("edited_after_tests", text, "session")


def _is_checked(findings: Findings) -> bool:
    """Tell whether GitHub's checks have passed on all of the work."""
    passed = {pull.head for pull in findings.pulls if pull.checks == "passing"}
    is_clean = not any(folder.uncommitted_count for folder in findings.folders)
    return is_clean and bool(findings.branches) and all(b.tip in passed for b in findings.branches)
