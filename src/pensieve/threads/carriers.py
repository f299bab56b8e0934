"""The pull request that carried a line."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pensieve.sources.git.provenance import Blamed
from pensieve.sources.github import PullRequest
from pensieve.threads.edits import Edit
from pensieve.threads.trace import Deed

_IN_SUBJECT = re.compile(r"\(#(\d{1,9})\)$|^Merge pull request #(\d{1,9}) ")
_IN_URL = re.compile(r"/(\d{1,9})$")


class Carrier(NamedTuple):
    number: int
    url: str = ""
    title: str = ""
    state: str = ""


def named_in(subject: str) -> Carrier | None:
    """Go by the subjects that GitHub gives to a squash and to a merge."""
    named = _IN_SUBJECT.search(subject)
    return Carrier(int(named[1] or named[2])) if named else None


def carrier_of(
    commit: Blamed | None,
    edit: Edit | None,
    pulls: Sequence[PullRequest],
    deeds: Sequence[Deed],
) -> Carrier | None:
    """`pulls` are those of the edit's thread, and `deeds` its session's."""
    if commit is None:
        return None
    known = {each.number: Carrier(each.number, each.url, each.title, each.state) for each in pulls}
    if holding := [each for each in pulls if commit.sha in (each.merge_commit, each.head)]:
        return known[holding[0].number]
    if named := named_in(commit.subject):
        return known.get(named.number, named)
    if edit is None or not edit.branch:
        return None
    # One that had ended before the edit was made cannot have had it.
    later = [p for p in pulls if p.state == "open" or not p.closed or p.closed >= edit.time]
    # An agent often edits first, and makes the branch afterwards.
    commits = [d for d in deeds if d.kind in ("commit", "amend") and d.time >= edit.time]
    branch = commits[0].branch if commits and commits[0].branch else edit.branch
    if own := [each for each in later if each.branch == branch]:
        return known[min(own, key=lambda each: (each.state == "closed", each.created)).number]
    for deed in deeds:
        is_own = deed.kind == "pull" and deed.branch == branch and deed.time >= edit.time
        if is_own and (found := _IN_URL.search(deed.name)):
            return known.get(int(found[1]), Carrier(int(found[1]), deed.name))
    return None
