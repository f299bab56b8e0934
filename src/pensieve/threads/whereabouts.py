"""Follows a thread's commits and written lines to where they are now.

A session's note of its branch is only a start: people commit its edits by hand, rename branches and
rewrite history. Only a commit's id or the written text places work, never time or file alone.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from pensieve.sources.git.layout import Move, git_dirs, reflog
from pensieve.sources.git.refs import Ref, Worktree
from pensieve.threads.clone import Clone, Made, lines_in
from pensieve.threads.files import Search, Traced
from pensieve.threads.trace import Deed
from pensieve.threads.trees import Tree
from pensieve.threads.work import Edited, Work

SLACK_SECONDS = 86_400
"""Commits are looked for from this long before a session, since clocks and zones disagree."""
_SUBJECT_SECONDS, _SAME_COMMIT_SECONDS = 30 * 86_400, 600
_MOST_BRANCHES_SEARCHED, _MOST_NAMESAKES = 200, 5


@dataclass(slots=True)
class Placed:
    """A commit that the session made."""

    deed: Deed
    sha: str
    where: Literal["trunk", "branch", "adrift", "unknown"]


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
        self._drop_names_used_again()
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

    def moves_of(self, branch: str) -> list[Move]:
        return reflog(git_dirs(self._clone.root)[1], f"refs/heads/{branch}")

    def last_left(self, branch: str) -> str:
        """Return where a branch stood when a checkout last left it, which outlives the branch."""
        moves = (
            move
            for each in self.worktrees.values()
            for move in self._clone.moves_of_head(each)
            if move.time >= self._work.branches.get(branch, math.inf)
            and move.message.startswith(f"checkout: moving from {branch} to ")
        )
        return next((move.old for move in sorted(moves, key=lambda move: -move.time)), "")

    def descendants(self, commit: Made, branch: str) -> Iterator[str]:
        """Yield the commits that were built on one: branches' tips, and sessions' commits."""
        clone = self._clone
        made = clone.resolve(clone.hints.get(branch, ())).values()
        for tip in dict.fromkeys((*(ref.sha for ref in self._others(commit.time)), *made)):
            if tip != commit.sha and any(each.sha == commit.sha for each in clone.commits(tip)):
                yield tip

    def _others(self, since: float) -> list[Ref]:
        """Of the remote's branches, only those that a session wrote to."""
        clone = self._clone
        remote = (clone.remote_of(name) for name in clone.hints if name not in clone.refs.local)
        refs = (*clone.refs.local.values(), *filter(None, remote))
        recent = [ref for ref in refs if ref.time >= since and not clone.is_trunk(ref.name)]
        return sorted(recent, key=lambda ref: -ref.time)[:_MOST_BRANCHES_SEARCHED]

    def _adopt(self, holds: Callable[[list[Made]], bool]) -> str | None:
        """Of several branches the shortest is taken, since the others are stacked on it."""
        found = [(self._clone.commits(ref.sha), ref.name) for ref in self._others(self._since)]
        if holders := [(len(commits), name) for commits, name in found if holds(commits)]:
            self.branches[name := min(holders)[1]] = None
            return name
        for each in self._clone.refs.worktrees:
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
        recent = self._clone.recent(self._since - _SUBJECT_SECONDS)
        namesakes = [
            (abs(c.author_time - deed.time), c.sha) for c in recent if c.subject == deed.subject
        ]
        for distance, sha in sorted(namesakes)[:_MOST_NAMESAKES]:
            # Rewriting keeps the author's time, which tells it from another of the same subject.
            if distance < _SAME_COMMIT_SECONDS or self._has_our_lines(sha):
                return sha
        return ""

    def _has_our_lines(self, sha: str) -> bool:
        commit = self._clone.commit(sha)
        edits = [(path, each) for (_, path), each in self._work.edits.items() if each.lines]
        return bool(edits) and all(e.among(lines_in([commit], p)) == e.lines for p, e in edits)

    def _commits_off_trunk(self) -> list[Made]:
        tips = [*self.detached, *(each.sha for each in self.commits if each.where == "adrift")]
        return [*self.on_branches(), *(c for tip in tips for c in self._clone.commits(tip))]

    def _trace(self, checkout: str, path: str, edited: Edited) -> Traced:
        worktree = self.worktrees.get(checkout)
        tree = self._tree_at(worktree) if worktree and worktree.exists else None
        search = Search(self._clone, self._since, self._commits_off_trunk, self._adopt)
        is_last = (checkout, path) in self._last_edits
        traced = search.trace(Traced(checkout, path, edited), tree, is_last=is_last)
        if traced.dirty:
            self.dirty[checkout].update(traced.dirty)
        self.stashes |= dict.fromkeys(traced.stashes)
        return traced

    def _drop_names_used_again(self) -> None:
        """A branch that was made anew, after the session's commits on it landed, is another's."""
        for name in list(self.branches):
            made = [each for each in self.commits if each.deed.branch == name]
            if made and all(each.where == "trunk" for each in made):
                moves = self.moves_of(name)
                is_new = moves and moves[0].message.startswith("branch: Created")
                if is_new and {each.sha for each in made}.isdisjoint(m.new for m in moves[1:]):
                    del self.branches[name]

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
