"""Finds out whether a thread's work in one clone has landed. In doubt, it has not."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from pensieve.sources.git.checkout import normalise_remote
from pensieve.sources.git.refs import Ref
from pensieve.sources.github import PullRequest
from pensieve.threads.clone import Clone
from pensieve.threads.endings import Endings, Tip
from pensieve.threads.evidence import Branch, BranchStatus, Findings, Folder
from pensieve.threads.lines import NONE
from pensieve.threads.polling import Pulls
from pensieve.threads.proofs import Outcome, Proofs
from pensieve.threads.pulls import ended
from pensieve.threads.whereabouts import Placed, Whereabouts
from pensieve.threads.work import Home, Work

_FILES_NAMED, _MOST_ANCHORS, _MOST_SUBJECTS = 20, 5, 50

_COMMITTING = ("commit", "cherry-pick", "revert")


class GitHub(NamedTuple):
    repo: str = ""
    """Empty if there is nowhere to ask."""
    pulls: Pulls | None = None


def pulls_status(
    github: GitHub, branches: Iterable[str]
) -> tuple[Literal["known", "unknown", "asking", "none"], tuple[str, ...]]:
    """Return how much is known of some branches' pull requests, and a note if it is not all."""
    if not github.repo:
        return "none", ()
    if (pulls := github.pulls) is None:
        return "asking", ()
    if pulls.problem:
        return "unknown", (f"Pull requests are unknown: {pulls.problem}.",)
    if not (pulls.is_whole or pulls.looked_up.issuperset(branches)):
        return "unknown", ("Pull requests are unknown: only the repo's latest have been read yet.",)
    return "known", ()


class Inquiry:
    def __init__(
        self,
        home: Home,
        clone: Clone,
        work: Work,
        found: Whereabouts,
        github: GitHub,
        tips: Mapping[str, Tip],
    ) -> None:
        self._home, self._clone, self._refs, self._work = home, clone, clone.refs, work
        self._found, self._github = found, github
        self._known = github.pulls.known if github.pulls else ()
        self._proofs = Proofs(clone)
        self._endings = Endings(clone, work, found, self._known, tips, self._proofs)

    def findings(self) -> Findings:
        refs, found = self._refs, self._found
        self._endings.account_for_commits()
        branches = tuple(filter(None, map(self._branch, list(found.branches))))
        self._account_for_trunk_work(has_branches=bool(branches))
        pulls = {pull.number: pull for pull in self._known if pull.url in self._work.pulls}
        pulls |= {
            pull.number: pull for each in branches for pull in self._endings.pulls_of(each.name)
        }
        if branches or self._work.pulls:
            status, notes = pulls_status(self._github, (each.name for each in branches))
        else:
            status, notes = "none", ()
        remote = next(iter(refs.remotes), "")
        subjects = [each.subject for each in self._work.commits]
        subjects += [each.subject for each in found.on_branches()]
        return Findings(
            root=self._home.root,
            repo=self._home.repo,
            default=refs.default,
            remote=remote,
            url=normalise_remote(refs.remotes.get(remote, "")) or "",
            github=self._github.repo,
            folders=tuple(self._folders()),
            branches=branches,
            pulls=tuple(pulls.values()),
            pulls_status=status,
            unpublished=tuple(self._proofs.unpublished) if remote else (),
            stranded=tuple(self._endings.stranded.values()),
            stashes=tuple(found.stashes),
            proofs=tuple(self._proofs.texts),
            lost=()
            if branches
            else tuple(f.path for f in found.files if f.has_lost_end)[:_FILES_NAMED],
            unfound=tuple(f.path for f in found.files if f.has_lost_end or not f.is_found),
            diverged=tuple(self._diverged(branches)),
            doubts=tuple(self._doubts(branches)),
            notes=(*notes, *self._notes(branches)),
            anchors=tuple(self._proofs.anchors)[:_MOST_ANCHORS],
            subjects=tuple(dict.fromkeys(filter(None, subjects)))[:_MOST_SUBJECTS],
            active=max([self._endings.active, *(pull.created for pull in pulls.values())]),
            left_behind=tuple(self._endings.left_behind.values()),
        )

    def _branch(self, name: str) -> Branch | None:
        clone, local, remote = self._clone, self._refs.local.get(name), self._clone.remote_of(name)
        ahead = [ref for ref in (local, remote) if ref and clone.commits(ref.sha)]
        unpushed, unpulled = clone.distance(local.sha, remote.sha) if local and remote else (0, 0)
        if local and remote and remote in ahead and remote.sha != local.sha:
            # The remote's copy is only an older one, if all that it has was kept or rewritten.
            theirs = clone.commits(remote.sha)[:unpulled]
            ahead = ahead[:-1] if all(map(self._endings.heir_of, theirs)) else ahead
        if local and not remote:
            unpushed = len(clone.commits(local.sha))
        status: BranchStatus | None
        if ahead:
            status = self._status_ahead(name, ahead, is_pushed=bool(remote) and not unpushed)
        elif not (status := self._status_without_commits(name, local or remote)):
            return None
        tip = next(iter(ahead), local or remote)
        is_open = status not in ("landed", "given_up")
        counts = clone.distance(tip.sha, clone.trunks[0].sha) if tip and clone.trunks else (0, 0)
        changed = {path for r in ahead[:1] for c in clone.commits(r.sha) for path in c.lines}
        follows = local.upstream if local else None
        return Branch(
            *(name, status, bool(local), tip.sha if tip else "", remote.remote if remote else ""),
            *counts,
            unpushed if is_open and self._refs.remotes else 0,
            unpulled,
            is_upstream_gone=bool(follows and not remote and not clone.is_trunk(follows[1])),
            files=tuple(path for _, path in self._work.edits if path in changed)[:_FILES_NAMED],
        )

    def _status_ahead(
        self, name: str, ahead: list[Ref], *, is_pushed: bool
    ) -> Outcome | Literal["unmerged"]:
        outcomes = [
            self._endings.outcome(
                self._clone.commits(r.sha)[0], name, was_pushed=is_pushed or bool(r.remote)
            )
            for r in ahead
        ]
        if outcomes[0] and all(outcomes):
            return outcomes[0]
        self._endings.active = max(self._endings.active, *(ref.time for ref in ahead))
        for ref, outcome in zip(ahead, outcomes, strict=True):
            if not outcome:
                self._endings.note_left_behind(name, ref.sha)
        return "unmerged"

    def _status_without_commits(
        self, name: str, tip: Ref | None
    ) -> Outcome | Literal["empty", "deleted"] | None:
        """A branch with nothing of its own may be merged, or never used, or emptied by a reset.

        None means that its work is now elsewhere, and the branch no longer matters.
        """
        unproved: Literal["empty", "deleted"] = "empty" if tip else "deleted"
        commits = [each for each in self._found.commits if each.deed.branch == name]
        files = [each for each in self._found.files if each.edited.branch == name]
        unknown = [each for each in commits if each.where == "unknown"]
        if name in self._endings.unsettled:
            return unproved
        for pull in ended(self._endings.pulls_of(name)):
            is_after = pull.closed >= self._work.branches.get(name, 0) or pull.head == (
                tip and tip.sha
            )
            if is_after and all(self._is_in(pull, each) for each in unknown[-1:]):
                return self._proofs.ended_by(pull)

        # With its branch or its folder gone, what was written after the last commit is gone too.
        last_commit = max((each.deed.time for each in commits if each.sha), default=0.0)
        for each in files:
            is_gone = not tip or not os.path.isdir(each.checkout)
            if is_gone and each.edited.time > last_commit and not each.is_found:
                return unproved
        is_committed = any(
            tip and move.new == tip.sha and move.message.startswith(_COMMITTING)
            for move in self._found.moves_of(name)
        )
        has_only_lines = unknown or not (tip or name in self._endings.settled)
        is_whole = any(each.edited.lines for each in files) and all(f.is_whole for f in files)
        if has_only_lines and (unknown or files) and not (is_whole or is_committed):
            return unproved

        landed = [each.sha for each in commits if each.where == "trunk"]
        landed += [commit.sha for each in files for commit in each.in_trunk]
        if tip and is_committed:
            landed.insert(0, tip.sha)
        for sha in dict.fromkeys(landed):
            self._proofs.in_trunk(sha, f"{name} is merged into")
        if landed or name in self._endings.settled:
            return self._endings.settled.get(name, "landed")
        is_in_use = any(each.branch == name for each in self._refs.worktrees)
        has_moved = bool(commits) or any(f.is_found and f.edited.lines for f in files)
        return "empty" if tip and (is_in_use or not has_moved) else None

    def _is_in(self, pull: PullRequest, commit: Placed) -> bool:
        deed = commit.deed
        is_head = bool(deed.name) and pull.head.startswith(deed.name)
        return is_head or self._work.pushes.get(deed.branch, -1) >= deed.time

    def _account_for_trunk_work(self, *, has_branches: bool) -> None:
        """That which was done on no branch of its own."""
        found, names = self._found, self._work.branches.keys() & self._found.branches.keys()
        commits = [
            c.sha for c in found.commits if c.where == "trunk" and c.deed.branch not in names
        ]
        files = [each for each in found.files if each.edited.branch not in names]
        for sha in reversed(commits):
            self._proofs.in_trunk(sha, "its commits are in")
        for each in files:
            published = NONE
            for commit in reversed(each.in_trunk):
                lines = each.edited.among([commit.lines[each.path]])
                if commit.sha not in commits and not lines <= published:
                    self._proofs.in_trunk(commit.sha, "its edits are in")
                published |= lines
        is_never_pushed = not any(ref.remote for ref in self._clone.trunks)
        if self._proofs.holder and is_never_pushed and not has_branches:
            self._proofs.unpublished[self._proofs.holder.name] = None

    def _diverged(self, branches: tuple[Branch, ...]) -> Iterator[str]:
        yield from (each.name for each in branches if each.unpushed and each.unpulled)
        for name in self._proofs.unpublished:
            tips = self._found.tips_of(name)
            if len(tips) == 2 and all(self._clone.distance(tips[0].sha, tips[1].sha)):
                yield name

    def _doubts(self, branches: tuple[Branch, ...]) -> Iterator[str]:
        found, names = self._found, self._found.branches
        written = [each for each in found.files if each.edited.lines]
        is_accounted = bool(written) and all(each.is_found for each in written)
        for each in found.commits:
            if each.where == "unknown" and each.deed.branch not in names and not is_accounted:
                yield f"its commit {each.deed.name or repr(each.deed.subject)} is not in the repo"
        for file in written:
            if not (file.is_found or file.edited.branch in names or os.path.isdir(file.checkout)):
                yield f"the folder {file.checkout} is gone, with edits that were never committed"
                break
        if not self._refs.default and branches:
            yield "the repo has no default branch to land in"

    def _notes(self, branches: tuple[Branch, ...]) -> Iterator[str]:
        is_unproved = self._endings.stranded or any(each.status == "unmerged" for each in branches)
        if self._refs.is_shallow and is_unproved:
            yield "The clone is shallow, so a merge in the missing history would not be seen."
        if not self._refs.remotes and branches:
            yield "The repo has no remote, so its work lands in the local default branch."
        for root in self._work.checkouts:
            if not os.path.isdir(root):
                yield f"The folder {root} is gone."
            elif (worktree := self._found.worktrees.get(root)) and not worktree.head:
                yield f"The branch {worktree.branch} has no commit yet."

    def _folders(self) -> Iterator[Folder]:
        found = self._found
        holding = (root for root, each in found.worktrees.items() if each.branch in found.branches)
        for root in dict.fromkeys((*holding, *self._work.checkouts)):
            if not ((each := found.worktrees.get(root)) and each.exists):
                yield Folder(root, is_worktree=root != self._home.root, exists=False)
                continue
            files = sorted(found.dirty.get(root, ()))
            is_ours = (
                each.branch in found.branches or files or each.branch in self._proofs.unpublished
            )
            yield Folder(
                *(root, each.branch, each.is_linked, True, tuple(files[:_FILES_NAMED]), len(files)),
                operation=each.operation if is_ours else "",
                is_detached=not each.branch,
            )
