"""Follows a thread's commits and written lines to where they are now.

A session's note of its branch is only a start: people commit its edits by hand, rename branches and
rewrite history. Only a commit's id or the written text places work, never time or file alone.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pensieve.core.paths import join
from pensieve.sources.git.refs import Ref, Worktree
from pensieve.threads.clone import Clone, Made, lines_in
from pensieve.threads.lines import NONE, Marks, mostly_in
from pensieve.threads.trace import Deed
from pensieve.threads.trees import Tree
from pensieve.threads.work import Edited, Work

SLACK_SECONDS = 86_400
"""Commits are looked for from this long before a session, since clocks and zones disagree."""
_TICK_SECONDS = 2
_MOST_BRANCHES_SEARCHED = 200


@dataclass(slots=True)
class Placed:
    """A commit that the session made."""

    deed: Deed
    sha: str
    where: Literal["trunk", "branch", "adrift", "unknown"]


@dataclass(slots=True)
class Traced:
    """A file that the session wrote."""

    checkout: str
    path: str
    edited: Edited
    in_trunk: list[Made]
    """The trunks' commits that have its lines, if they have most of them."""
    is_found: bool
    """Most of its lines are in a commit, a stash or the working tree, or git ignores the file."""
    is_whole: bool
    """All of its lines are in commits."""


class Whereabouts:
    def __init__(
        self,
        clone: Clone,
        tree_at: Callable[[Worktree], Tree],
        work: Work,
        last_edits: Collection[tuple[str, str]],
    ) -> None:
        """`last_edits` are the files that no later session edited."""
        self._clone, self._tree_at, self._work = clone, tree_at, work
        self._since, self._last_edits = work.started - SLACK_SECONDS, last_edits
        self.worktrees = {each.root: each for each in clone.refs.worktrees}
        self.branches = dict.fromkeys(name for name in work.branches if not clone.is_trunk(name))
        self.detached: dict[str, str] = {}
        """The folder of each detached HEAD that holds some of the work."""
        self.dirty: defaultdict[str, set[str]] = defaultdict(set)
        self.stashes: dict[str, None] = {}
        self.commits = list(self._place_commits())
        self.files = [self._trace(*key, edited) for key, edited in work.edits.items()]
        self._add_what_its_branches_hold()

    def tips_of(self, branch: str) -> list[Ref]:
        return list(
            filter(None, (self._clone.refs.local.get(branch), self._clone.remote_of(branch)))
        )

    def on_branches(self) -> Iterator[Made]:
        for name in self.branches:
            for tip in self.tips_of(name):
                yield from self._clone.commits(tip.sha)

    def holder_of(self, sha: str) -> str | None:
        """Return the branch that has a commit, and add it to the thread's."""
        if any(commit.sha == sha for commit in self.on_branches()):
            return ""
        return self._adopt(lambda commits: any(commit.sha == sha for commit in commits))

    def _adopt(self, holds: Callable[[list[Made]], bool]) -> str | None:
        """Of several branches the shortest is taken, since the others are stacked on it."""
        refs = self._clone.refs
        others = [
            ref
            for ref in refs.local.values()
            if ref.time >= self._since and not self._clone.is_trunk(ref.name)
        ]
        others = sorted(others, key=lambda ref: -ref.time)[:_MOST_BRANCHES_SEARCHED]
        found = [(self._clone.commits(ref.sha), ref.name) for ref in others]
        if holders := [(len(commits), name) for commits, name in found if holds(commits)]:
            self.branches[name := min(holders)[1]] = None
            return name
        for each in refs.worktrees:
            if each.head and not each.branch and holds(self._clone.commits(each.head)):
                self.detached[each.head] = each.root
        return None

    def _place_commits(self) -> Iterator[Placed]:
        known = self._clone.resolve(deed.name for deed in self._work.commits)
        for deed in self._work.commits:
            sha = known.get(deed.name) or self._by_subject(deed)
            if not sha:
                if deed.folder:
                    yield Placed(deed, "", "unknown")
            elif not self._clone.outside_trunks([sha]):
                yield Placed(deed, sha, "trunk")
            else:
                yield Placed(deed, sha, "adrift" if self.holder_of(sha) is None else "branch")

    def _by_subject(self, deed: Deed) -> str:
        """For a quiet commit, or one that was rewritten and then pruned."""
        if not deed.subject:
            return ""
        for commit in self.on_branches():
            if commit.subject == deed.subject:
                return commit.sha
        # Rewriting keeps the author's time, which tells it from another of the same subject.
        for other in self._clone.recent(self._since):
            if other.subject == deed.subject and abs(other.author_time - deed.time) < 600:
                return other.sha
        return ""

    def _commits_off_trunk(self) -> list[Made]:
        tips = [*self.detached, *(each.sha for each in self.commits if each.where == "adrift")]
        return [*self.on_branches(), *(c for tip in tips for c in self._clone.commits(tip))]

    def _trace(self, checkout: str, path: str, edited: Edited) -> Traced:
        lines, history = edited.lines, self._clone.history(path, self._since)
        commits = [*history, *self._commits_off_trunk()]
        worktree = self.worktrees.get(checkout)
        tree = self._tree_at(worktree) if worktree and worktree.exists else None
        waiting = edited.among([tree.added(path)]) if tree and tree.is_dirty(path) else NONE

        def among(commits: Iterable[Made]) -> Marks:
            return edited.among(lines_in(commits, path))

        if lines and not mostly_in(lines, among(commits) | waiting):
            self._adopt(lambda theirs: mostly_in(lines, among(theirs)))
            commits = [*history, *self._commits_off_trunk()]
        committed = among(commits)

        if tree and tree.is_dirty(path):
            was_committed = (not lines or mostly_in(lines, committed)) and any(
                path in each.lines and each.time >= edited.time - _TICK_SECONDS for each in commits
            )
            is_last = (checkout, path) in self._last_edits
            if (lines - committed) & waiting or (is_last and not was_committed):
                self.dirty[checkout].add(path)
        stashed = NONE
        for stash in self._clone.stashes() if lines - committed - waiting else ():
            if mostly_in(lines - committed - waiting, among([stash])):
                self.stashes[stash.sha], stashed = None, stashed | among([stash])

        is_landed = mostly_in(lines, among(history))
        return Traced(
            *(checkout, path, edited),
            in_trunk=[each for each in history if is_landed and among([each])],
            is_found=not lines
            or mostly_in(lines, committed | waiting | stashed)
            or path in self.dirty.get(checkout, ())
            or bool(tree and tree.ignores(join(checkout, path))),
            is_whole=lines <= committed,
        )

    def _add_what_its_branches_hold(self) -> None:
        """Whatever is uncommitted on a branch is that branch's, however it was written."""
        for root in self.dirty:
            if (name := self.worktrees[root].branch) and not self._clone.is_trunk(name):
                self.branches[name] = None
        for root, each in self.worktrees.items():
            is_ours_alone = each.is_linked and not each.branch and root in self._work.checkouts
            is_held = each.exists and (each.branch in self.branches or is_ours_alone)
            if is_held and (files := self._tree_at(each).files_since(self._since)):
                self.dirty[root] |= files
        starts = tuple(f"{word} {name}: " for name in self.branches for word in ("On", "WIP on"))
        for stash in self._clone.stashes() if starts else ():
            if stash.subject.startswith(starts) and stash.time >= self._since:
                self.stashes[stash.sha] = None
