"""Finds out whether a thread's work in one clone has landed. In doubt, it has not."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Literal, NamedTuple

from pensieve.sources.git.checkout import normalise_remote
from pensieve.sources.git.refs import Ref
from pensieve.sources.github import PullRequest
from pensieve.threads.clone import Clone, Made
from pensieve.threads.evidence import Branch, BranchStatus, Findings, Folder, LeftBehind, Stranded
from pensieve.threads.lines import NONE
from pensieve.threads.polling import Pulls
from pensieve.threads.pulls import ended, later_than, owners_of, proof_by, pulls_of, took
from pensieve.threads.whereabouts import SLACK_SECONDS, Placed, Whereabouts
from pensieve.threads.work import Home, Work

_FILES_NAMED, _MOST_ANCHORS, _MOST_SUBJECTS = 20, 5, 50

_COMMITTING = ("commit", "cherry-pick", "revert")

_Outcome = Literal["landed", "given_up"]


class Tip(NamedTuple):
    """Where an unmerged branch was last seen."""

    sha: str
    was_pushed: bool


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
        self._found, self._github, self._tips = found, github, tips
        self._known = github.pulls.known if github.pulls else ()
        self._proofs: dict[str, None] = {}
        self._anchors: dict[str, None] = {}
        self._unpublished: dict[str, None] = {}
        self._stranded: dict[str, Stranded] = {}
        self._left_behind: dict[str, LeftBehind] = {}
        self._settled: dict[str, _Outcome] = {}
        """By branch, what became of the commits that it no longer has."""
        self._unsettled: set[str] = set()
        self._seen: set[str] = set()
        self._active = 0.0
        self._holder: Ref | None = None
        """A trunk that has some of the work."""

    def findings(self) -> Findings:
        refs, found = self._refs, self._found
        self._account_for_commits()
        branches = tuple(filter(None, map(self._branch, list(found.branches))))
        self._account_for_trunk_work(has_branches=bool(branches))
        pulls = {pull.number: pull for pull in self._known if pull.url in self._work.pulls}
        pulls |= {pull.number: pull for each in branches for pull in self._pulls_of(each.name)}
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
            unpublished=tuple(self._unpublished) if remote else (),
            stranded=tuple(self._stranded.values()),
            stashes=tuple(found.stashes),
            proofs=tuple(self._proofs),
            lost=()
            if branches
            else tuple(f.path for f in found.files if f.has_lost_end)[:_FILES_NAMED],
            unfound=tuple(f.path for f in found.files if f.has_lost_end or not f.is_found),
            diverged=tuple(self._diverged(branches)),
            doubts=tuple(self._doubts(branches)),
            notes=(*notes, *self._notes(branches)),
            anchors=tuple(self._anchors)[:_MOST_ANCHORS],
            subjects=tuple(dict.fromkeys(filter(None, subjects)))[:_MOST_SUBJECTS],
            active=max([self._active, *(pull.created for pull in pulls.values())]),
            left_behind=tuple(self._left_behind.values()),
        )

    def _pulls_of(self, branch: str) -> list[PullRequest]:
        tips = self._found.tips_of(branch)
        names = (branch, *(tip.name for tip in tips))
        shas = [each.sha for each in (*tips, self._tips.get(branch)) if each]
        owners = owners_of(self._refs.remotes.values())
        return pulls_of(self._known, names, shas, owners, self._work.started)

    def _in_trunk(self, sha: str, what: str) -> None:
        """Note a proof that rests on one of a trunk's commits."""
        clone, first = self._clone, self._clone.trunks[0]
        has_several = any(ref.name != first.name for ref in clone.trunks)
        holders = (r for r in clone.trunks if not has_several or not clone.distance(sha, r.sha)[0])
        holder = self._holder = next(holders, first)
        if trunk := clone.unpublished().get(sha):
            self._unpublished[trunk] = None
        self._proofs[f"{what} {trunk or holder.label}"] = None
        # Other trunks get squashed, reset and deleted as a matter of course.
        if holder.name == self._refs.default:
            self._anchors[sha] = None

    def _outcome(self, commit: Made, branch: str, *, was_pushed: bool) -> _Outcome | None:
        """Say how the commits up to one, which are in no trunk, ended all the same."""
        sha, pulls = commit.sha, ended(self._pulls_of(branch))
        was_pushed = was_pushed or self._tips.get(branch) == (sha, True)
        taken = (p for p in pulls if took(self._clone, p, sha, commit.time, was_pushed=was_pushed))
        pull = next(taken, None)
        if not (pull and pull.state == "merged"):
            for tip in chain([sha], self._found.descendants(commit, branch)):
                if landing := self._clone.landing(tip):
                    is_named = branch and not self._clone.is_trunk(branch)
                    whose = f"the changes of {branch}" if is_named else "its changes"
                    self._in_trunk(landing[1], f"{whose} are in")
                    return "landed"
        return self._ended_by(pull) if pull else None

    def _ended_by(self, pull: PullRequest) -> _Outcome:
        self._proofs[proof_by(pull)] = None
        return "landed" if pull.state == "merged" else "given_up"

    def _account_for_commits(self) -> None:
        found, clone = self._found, self._clone
        for head, folder in found.detached.items():
            self._adrift(head, "", folder=folder)
        last_seen = {
            name: found.last_left(name) for name in found.branches if not found.tips_of(name)
        }
        last_seen |= {name: tip.sha for name, tip in self._tips.items() if name in found.branches}
        for name, sha in last_seen.items():
            has_moved_on = any(clone.commits(tip.sha) for tip in found.tips_of(name))
            if not has_moved_on and clone.resolve([sha]):
                if not clone.commits(sha):
                    # Only a tip that was seen unmerged shows that the branch had commits at all.
                    if name in self._tips:
                        self._in_trunk(sha, f"{name} is merged into")
                        self._settled[name] = "landed"
                elif found.holder_of(sha) is None:
                    self._adrift(sha, name)
        for placed in reversed(found.commits):
            if placed.where == "trunk":
                self._settled.setdefault(placed.deed.branch, "landed")
            elif placed.where == "adrift" and not self._was_redone(placed):
                pushed = self._work.pushes.get(placed.deed.branch, -1) >= placed.deed.time
                self._adrift(placed.sha, placed.deed.branch, was_pushed=pushed)

    def _adrift(self, sha: str, branch: str, folder: str = "", *, was_pushed: bool = False) -> None:
        if sha in self._seen:
            return
        held = {commit.sha for commit in self._found.on_branches()}
        adrift = [commit for commit in self._clone.commits(sha) if commit.sha not in held]
        self._seen.update(commit.sha for commit in adrift)
        tips = [tip.sha for name in self._found.branches for tip in self._found.tips_of(name)]
        if not adrift or any(
            self._clone.commits(tip) and self._clone.content_in(sha, tip) for tip in tips
        ):
            return
        if outcome := self._outcome(adrift[0], branch, was_pushed=was_pushed):
            self._settled[branch] = outcome
        elif all(heirs := [self._heir_of(commit) for commit in adrift]):
            for heir in filter(None, heirs):
                if heir not in held:
                    self._in_trunk(heir, "its commits were rewritten, and are in")
                    self._settled[branch] = "landed"
        else:
            self._stranded[sha] = Stranded(sha, adrift[0].subject, len(adrift), folder)
            self._unsettled.add(branch)
            self._note_left_behind(branch, sha)
            self._active = max(self._active, adrift[0].time)

    def _heir_of(self, old: Made) -> str | None:
        """Return the commit that an amend or a rebase made of one. Both keep the author's time."""
        since = self._work.started - SLACK_SECONDS
        others = [*self._found.on_branches()]
        others += [
            each for path in list(old.lines)[:5] for each in self._clone.history(path, since)
        ]
        for new in others:
            if new.author_time == old.author_time and new.time > old.time:
                paths = old.lines.keys() & new.lines
                shared = (old.lines[path].marks & new.lines[path].marks for path in paths)
                if (paths and new.subject == old.subject) or any(shared):
                    return new.sha
        return None

    def _was_redone(self, placed: Placed) -> bool:
        """Tell whether the session itself took a commit back, and made another in its place."""
        files = self._clone.commits(placed.sha)[0].lines.keys()
        since = self._work.started - SLACK_SECONDS
        for later in self._found.commits[self._found.commits.index(placed) + 1 :]:
            if later.deed.branch == placed.deed.branch and later.sha not in ("", placed.sha):
                in_trunks = (each for path in files for each in self._clone.history(path, since))
                commits = self._clone.commits(later.sha) or in_trunks
                if any(c.sha == later.sha and files <= c.lines.keys() for c in commits):
                    return bool(self._clone.distance(placed.sha, later.sha)[0])
        return False

    def _branch(self, name: str) -> Branch | None:
        clone, local, remote = self._clone, self._refs.local.get(name), self._clone.remote_of(name)
        ahead = [ref for ref in (local, remote) if ref and clone.commits(ref.sha)]
        unpushed, unpulled = clone.distance(local.sha, remote.sha) if local and remote else (0, 0)
        if local and remote and remote in ahead and remote.sha != local.sha:
            # The remote's copy is only an older one, if all that it has was kept or rewritten.
            theirs = clone.commits(remote.sha)[:unpulled]
            ahead = ahead[:-1] if all(map(self._heir_of, theirs)) else ahead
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
    ) -> _Outcome | Literal["unmerged"]:
        outcomes = [
            self._outcome(
                self._clone.commits(r.sha)[0], name, was_pushed=is_pushed or bool(r.remote)
            )
            for r in ahead
        ]
        if outcomes[0] and all(outcomes):
            return outcomes[0]
        self._active = max(self._active, *(ref.time for ref in ahead))
        for ref, outcome in zip(ahead, outcomes, strict=True):
            if not outcome:
                self._note_left_behind(name, ref.sha)
        return "unmerged"

    def _note_left_behind(self, branch: str, tip: str) -> None:
        merged = [pull for pull in self._pulls_of(branch) if pull.state == "merged"]
        if pull := max(merged, key=lambda each: each.closed, default=None):
            count, known = later_than(self._clone, pull, tip), self._left_behind.get(branch)
            if count > (known.count if known else 0):
                self._left_behind[branch] = LeftBehind(pull.number, pull.url, branch, count)

    def _status_without_commits(
        self, name: str, tip: Ref | None
    ) -> _Outcome | Literal["empty", "deleted"] | None:
        """A branch with nothing of its own may be merged, or never used, or emptied by a reset.

        None means that its work is now elsewhere, and the branch no longer matters.
        """
        unproved: Literal["empty", "deleted"] = "empty" if tip else "deleted"
        commits = [each for each in self._found.commits if each.deed.branch == name]
        files = [each for each in self._found.files if each.edited.branch == name]
        unknown = [each for each in commits if each.where == "unknown"]
        if name in self._unsettled:
            return unproved
        for pull in ended(self._pulls_of(name)):
            is_after = pull.closed >= self._work.branches.get(name, 0) or pull.head == (
                tip and tip.sha
            )
            if is_after and all(self._is_in(pull, each) for each in unknown[-1:]):
                return self._ended_by(pull)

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
        has_only_lines = unknown or not (tip or name in self._settled)
        is_whole = any(each.edited.lines for each in files) and all(f.is_whole for f in files)
        if has_only_lines and (unknown or files) and not (is_whole or is_committed):
            return unproved

        landed = [each.sha for each in commits if each.where == "trunk"]
        landed += [commit.sha for each in files for commit in each.in_trunk]
        if tip and is_committed:
            landed.insert(0, tip.sha)
        for sha in dict.fromkeys(landed):
            self._in_trunk(sha, f"{name} is merged into")
        if landed or name in self._settled:
            return self._settled.get(name, "landed")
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
            self._in_trunk(sha, "its commits are in")
        for each in files:
            published = NONE
            for commit in reversed(each.in_trunk):
                lines = each.edited.among([commit.lines[each.path]])
                if commit.sha not in commits and not lines <= published:
                    self._in_trunk(commit.sha, "its edits are in")
                published |= lines
        is_never_pushed = not any(ref.remote for ref in self._clone.trunks)
        if self._holder and is_never_pushed and not has_branches:
            self._unpublished[self._holder.name] = None

    def _diverged(self, branches: tuple[Branch, ...]) -> Iterator[str]:
        yield from (each.name for each in branches if each.unpushed and each.unpulled)
        for name in self._unpublished:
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
        is_unproved = self._stranded or any(each.status == "unmerged" for each in branches)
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
            is_ours = each.branch in found.branches or files or each.branch in self._unpublished
            yield Folder(
                *(root, each.branch, each.is_linked, True, tuple(files[:_FILES_NAMED]), len(files)),
                operation=each.operation if is_ours else "",
                is_detached=not each.branch,
            )
