"""Where a commit may have come from. A lead is only ever tried against git, never believed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from pensieve.evidence.forge.workbench import Commit, Workbench

_MOST_UNMERGED = 20_000
_MOST_ALIKE = 5
_PULL = re.compile(r"\(#(\d{1,9})\)$")
_MERGE_REQUEST = re.compile(r"^See merge request \S*!(\d{1,9})$", re.MULTILINE)
_SQUASHED = re.compile(r"Squashed commit of the following:\s+commit ([0-9a-f]{40,64})\b")
_PICKED = re.compile(r"\(cherry picked from commit ([0-9a-f]{40,64})\)")
_BRANCH = re.compile(r"refs/(?:heads/|remotes/|(?:pull|merge-requests)/\d+/head$)")


def picked_from(commit: Commit) -> list[str]:
    return _PICKED.findall(commit.message)[-_MOST_ALIKE:]


def authorship(commit: Commit) -> tuple[str, int, str]:
    """A rebase keeps these, and a squash does not."""
    return commit.author, commit.authored, commit.subject


class Leads:
    def __init__(
        self, bench: Workbench, refs: Mapping[str, str], head: str, given: Sequence[str]
    ) -> None:
        """`given` are the heads that the caller suspects."""
        self._bench, self._refs, self._head, self.given = bench, refs, head, given

    def named_by(self, commit: Commit) -> Iterator[str]:
        """The heads that a squash's own message points to."""
        refs = [f"refs/pull/{each}/head" for each in _PULL.findall(commit.subject)]
        refs += [
            f"refs/merge-requests/{each}/head" for each in _MERGE_REQUEST.findall(commit.message)
        ]
        yield from (self._refs[each] for each in refs[:_MOST_ALIKE] if each in self._refs)
        yield from _SQUASHED.findall(commit.message)[:1]

    def twins(self, commit: Commit) -> list[str]:
        return self._alike[authorship(commit)][:_MOST_ALIKE]

    def same_tree(self, commit: Commit) -> list[str]:
        return self._alike[commit.tree][:_MOST_ALIKE]

    def newest(self, most: int) -> list[str]:
        return [each.sha for each in self._unmerged if each.sha in self._tips][:most]

    @cached_property
    def _tips(self) -> set[str]:
        return {*self.given, *(sha for ref, sha in self._refs.items() if _BRANCH.match(ref))}

    @cached_property
    def _unmerged(self) -> list[Commit]:
        """The commits of other branches, newest first."""
        lines = [*sorted(self._tips), f"^{self._head}"]
        shas = self._bench.git("rev-list", "--stdin", f"--max-count={_MOST_UNMERGED}", lines=lines)
        return list(self._bench.commits(shas.split()).values())

    @cached_property
    def _alike(self) -> dict[object, list[str]]:
        alike: dict[object, list[str]] = defaultdict(list)
        for each in self._unmerged:
            alike[authorship(each)].append(each.sha)
            alike[each.tree].append(each.sha)
        return alike
