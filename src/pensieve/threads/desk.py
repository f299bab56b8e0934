"""Answers for all the threads of one clone, and runs git only for what has changed."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from pensieve.core.errors import DaemonError, GitError
from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.git.layout import (
    git_dirs,
    index_stamp,
    reflog,
    refs_stamp,
    settled_refs_stamp,
)
from pensieve.sources.git.refs import Ref, Worktree
from pensieve.sources.github import github_repo
from pensieve.threads import absent
from pensieve.threads.clone import Clone
from pensieve.threads.endings import Tip
from pensieve.threads.evidence import Findings
from pensieve.threads.inquiry import GitHub, Inquiry
from pensieve.threads.lost.recoverable import Recoverables, Seek
from pensieve.threads.polling import Pulls
from pensieve.threads.pulls import repo_to_ask
from pensieve.threads.shares import Judge, Shares
from pensieve.threads.steps import steps_in
from pensieve.threads.tickets import Tracker
from pensieve.threads.trees import Tree
from pensieve.threads.watch import TreeWatch
from pensieve.threads.whereabouts import SLACK_SECONDS, Whereabouts
from pensieve.threads.work import Home, Work

log = logging.getLogger(__name__)

_UNWATCHED_SECONDS, _RETRY_SECONDS = 30, 120
_TOO_LARGE = "its changes are too large to compare"


@dataclass(frozen=True, slots=True)
class Rules:
    long_lived: tuple[str, ...]
    github_hosts: tuple[str, ...]
    asks_github: bool


@dataclass(frozen=True, slots=True)
class Brief:
    """What a desk is asked."""

    rules: Rules
    works: dict[str, Work] = field(default_factory=dict)
    """By thread, for those that are not closed."""
    anchors: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By thread, for those that are."""
    sessions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By thread, each as `AGENT/ID`."""
    closed_branches: dict[str, tuple[float, str]] = field(default_factory=dict)
    """Each with the start of its last session, and its tip when that closed."""
    todos: Tracker | None = None
    pulls: Pulls | None = None


@dataclass(frozen=True, slots=True)
class Report:
    brief: Brief
    github: str = ""
    findings: dict[str, Findings] = field(default_factory=dict)
    void: frozenset[str] = frozenset()
    """Closed threads whose proof is no longer in any trunk."""
    unclaimed: dict[str, Findings] = field(default_factory=dict)
    """By branch, work that no session did: on a closed thread's branch, or on a to-do's."""
    shares: dict[str, dict[str, float]] = field(default_factory=dict)
    """By branch and thread."""
    tips: dict[str, Tip] = field(default_factory=dict)
    trunks: tuple[Ref, ...] = ()


class Desk:
    """`answer` may run on another thread, but never beside `is_outdated`."""

    def __init__(
        self, home: Home, watch: TreeWatch, tips: Mapping[str, Tip], judge: Judge, seek: Seek
    ) -> None:
        self._line_shares, self._recoverables = Shares(judge), Recoverables(home.root, seek)
        self.home, self._watch, self._tips = home, watch, dict(tips)
        self.has_failed = False
        self.is_retrying = False
        """It is about to ask what failed before, though nothing has changed."""
        self._clone: Clone | None = None
        self._stamp: object = None
        self._trees: dict[str, Tree] = {}
        self._stale: set[str] = set()
        self._used: set[str] = set()
        self._last: Report | None = None
        self._last_edits: dict[str, set[tuple[str, str]]] = {}
        self._answered_at = 0.0

    def doubt(self) -> None:
        """Look again at whatever could have changed unseen."""
        self._stale |= {root for root in self._trees if not self._watch.is_exact(root)}
        if self.has_failed:
            self._stamp, self.is_retrying = None, True

    def is_outdated(self, *, check_refs: bool = True) -> bool:
        if not self.home.exists:
            return False
        age = time.monotonic() - self._answered_at
        if self.has_failed and age > _RETRY_SECONDS:
            self._stamp, self.is_retrying = None, True
        has_new_refs = self._stamp is None or (
            check_refs and refs_stamp(self.home.id) != self._stamp
        )
        for root, tree in self._trees.items():
            is_due = age > _UNWATCHED_SECONDS and not self._watch.is_watched(root)
            has_new_index = has_new_refs and index_stamp(tree.worktree.git_dir) != tree.stamp
            if is_due or has_new_index or self._watch.has_changed(tree):
                self._stale.add(root)
        return has_new_refs or bool(self._stale)

    def close(self) -> None:
        for root in self._trees:
            self._watch.release(root)

    def fail(self) -> None:
        """Keep nothing, and try again when a ref changes or some time has passed."""
        self.close()
        self.has_failed, self._clone, self._last, self._trees, self._stale = (
            True,
            None,
            None,
            {},
            set(),
        )
        self._stamp, self._answered_at = settled_refs_stamp(self.home.id), time.monotonic()

    def answer(self, brief: Brief) -> Report:
        try:
            report = self._answer(brief) if self.home.exists else self._for_the_gone(brief)
            # A commit between reading the refs and reading a tree would hide its work from both.
            if self.home.exists and refs_stamp(self.home.id) != self._stamp:
                report = self._answer(brief)
        except (GitError, OSError) as error:
            self.fail()
            found = {
                id: absent.unreadable(self.home, w, str(error)) for id, w in brief.works.items()
            }
            report = Report(brief, findings=found)
        self._last, self._answered_at, self.is_retrying = report, time.monotonic(), False
        return report

    def _for_the_gone(self, brief: Brief) -> Report:
        url, rules = f"https://{self.home.repo}", brief.rules
        repo = github_repo([url], rules.github_hosts) if rules.asks_github else ""
        github = GitHub(repo, brief.pulls)
        found = {
            id: absent.gone(self.home, work, github, rules.long_lived)
            for id, work in brief.works.items()
        }
        return Report(brief, repo, found)

    def _answer(self, brief: Brief) -> Report:
        last, rules = self._last, brief.rules
        if last and brief.works != last.brief.works:
            self._stale |= {root for root in self._trees if not self._watch.is_exact(root)}
        stamp, clone = settled_refs_stamp(self.home.id), self._clone
        self.is_outdated()
        has_changed = bool(self._stale) or stamp != self._stamp
        if not clone or clone.long_lived != rules.long_lived:
            clone = self._clone = Clone(self.home.root, rules.long_lived)
            has_changed, self._stamp = True, None
        if stamp != self._stamp:
            self._stamp, self.has_failed = stamp, False
            clone.read()
            self._stale |= {root for root in self._trees if not self._watch.is_exact(root)}
        repo = repo_to_ask(clone.refs, rules.github_hosts) if rules.asks_github else ""
        github = GitHub(repo, brief.pulls)

        last_edits, known = _last_edits(brief.works), {}
        if last and not has_changed and (last.github, last.brief.pulls) == github:
            known = {
                id: last.findings[id]
                for id, work in brief.works.items()
                if last.brief.works.get(id) == work and self._last_edits.get(id) == last_edits[id]
            }
        else:
            self._used = set()
        self._last_edits = last_edits
        asked = {id: work for id, work in brief.works.items() if id not in known}
        clone.hints = _hints(brief.works.values())
        _prepare(clone, list(asked.values()), brief.anchors)
        found = known | {
            id: self._inquire(clone, work, github, last_edits[id]) for id, work in asked.items()
        }
        found = self._recoverables.added_to(found, brief.works, brief.sessions)
        unclaimed = self._unclaimed(clone, brief, github, found)
        shares = self._shares(clone, brief, found)
        self._note_tips(clone, [*found.values(), *unclaimed.values()])
        for root in (self._trees.keys() - self._used) | (self._stale & self._trees.keys()):
            del self._trees[root]
            self._watch.release(root)
        self._stale = set()
        void = _void(clone, brief.anchors)
        trunks = tuple(clone.trunks) if clone.refs.default else ()
        return Report(brief, repo, found, void, unclaimed, shares, dict(self._tips), trunks)

    def _inquire(
        self, clone: Clone, work: Work, github: GitHub, last_edits: set[tuple[str, str]]
    ) -> Findings:
        try:
            if work.is_guess and not clone.resolve(deed.name for deed in work.commits):
                root = next(iter(work.checkouts))
                return absent.gone(Home(root, root, False), work, GitHub(), clone.long_lived)
            found = Whereabouts(clone, self._tree_at, work, last_edits)
            return Inquiry(self.home, clone, work, found, github, self._tips).findings()
        except TooMuchOutputError:
            return absent.unreadable(self.home, work, _TOO_LARGE)
        except GitError as error:
            self.has_failed = True
            return absent.unreadable(self.home, work, str(error))
        except Exception:
            log.exception("Examining a thread in %s failed.", self.home.root)
            return absent.unreadable(
                self.home, work, "it could not be examined, as the log explains"
            )

    def _tree_at(self, worktree: Worktree) -> Tree:
        root, clone = worktree.root, self._clone
        assert clone
        earlier = self._trees.get(root)
        if earlier is None or root in self._stale or earlier.worktree != worktree:
            others = {each.root for each in clone.refs.worktrees}
            self._trees[root] = clone.attempt(lambda: self._watch.look(worktree, others, earlier))
            self._stale.discard(root)
        self._used.add(root)
        return self._trees[root]

    def _unclaimed(
        self, clone: Clone, brief: Brief, github: GitHub, found: Mapping[str, Findings]
    ) -> dict[str, Findings]:
        claimed = {branch.name for each in found.values() for branch in each.branches}
        names = {*clone.refs.local, *(name for _, name in clone.refs.tracking)}
        started = {
            name: (0.0, "")
            for name in (names if brief.todos else ())
            if brief.todos and any(t.source for t in brief.todos.joined([name], []))
        }
        unclaimed, in_use = {}, {each.branch for each in clone.refs.worktrees}
        known = github.pulls.known if github.pulls else ()
        in_use |= {pull.branch for pull in known if pull.state == "open"}
        for name, (since, tip) in (started | brief.closed_branches).items():
            if name in claimed or clone.is_trunk(name) or not (name in names or name in self._tips):
                continue
            tips = {ref.sha for ref in (clone.refs.local.get(name), clone.remote_of(name)) if ref}
            tips = tips or {self._tips.get(name, Tip(tip, False)).sha}
            if tips == {tip} and name not in in_use:
                continue
            findings = self._inquire(clone, Work(since, branches={name: since}), github, set())
            is_bare = all(each.status in ("empty", "deleted") for each in findings.branches)
            actions = {step.action for step in steps_in(findings) if step.fact} - {"wait", "check"}
            is_new = name in started and name not in brief.closed_branches
            if is_new or (actions and not (is_bare and actions <= {"push"})):
                unclaimed[name] = _dated(findings, clone, name)
        return unclaimed

    def _shares(
        self, clone: Clone, brief: Brief, found: Mapping[str, Findings]
    ) -> dict[str, dict[str, float]]:
        members: defaultdict[tuple[str, str], dict[str, Work]] = defaultdict(dict)
        for id, findings in found.items():
            for branch in findings.branches:
                members[branch.name, branch.tip][id] = brief.works[id]
        holding = {each.branch: each for each in clone.refs.worktrees if each.exists}
        shares = {}
        for (name, tip), works in members.items():
            with suppress(TooMuchOutputError, GitError, DaemonError):
                tree = self._tree_at(holding[name]) if name in holding else None
                shares[name] = self._line_shares.of(clone, tip, tree, works, brief.sessions)
        self._line_shares.forget_unused()
        return shares

    def _note_tips(self, clone: Clone, found: list[Findings]) -> None:
        for branch in (branch for each in found for branch in each.branches):
            if branch.status == "unmerged":
                was_pushed = bool(branch.remote) and not branch.unpushed
                was_pushed = was_pushed or self._tips.get(branch.name) == (branch.tip, True)
                self._tips[branch.name] = Tip(branch.tip, was_pushed)
            elif branch.status in ("landed", "given_up") and branch.name in self._tips:
                # Until the thread is closed, this may be all that shows where the branch was.
                is_ahead = branch.tip and clone.commits(branch.tip)
                if is_ahead and branch.tip != self._tips[branch.name].sha:
                    self._tips[branch.name] = Tip(branch.tip, bool(branch.remote))


def _last_edits(works: Mapping[str, Work]) -> dict[str, set[tuple[str, str]]]:
    """Return, for each thread, the files that it was the last to edit."""
    edits = [(each.time, id, key) for id, work in works.items() for key, each in work.edits.items()]
    found: dict[str, set[tuple[str, str]]] = {id: set() for id in works}
    for key, id in {key: id for _, id, key in sorted(edits)}.items():
        found[id].add(key)
    return found


def _hints(works: Iterable[Work]) -> dict[str, list[str]]:
    hints: dict[str, list[str]] = {}
    for work in works:
        for name in work.branches:
            last = [deed.name for deed in work.commits if deed.branch == name][-1:]
            hints.setdefault(name, []).extend(last)
    return hints


def _prepare(clone: Clone, works: list[Work], anchors: Mapping[str, tuple[str, ...]]) -> None:
    """Ask in three calls what each thread would otherwise ask for itself."""
    ids = [deed.name for work in works for deed in work.commits]
    clone.outside_trunks(
        set(clone.resolve([*ids, *(sha for each in anchors.values() for sha in each)]).values())
    )
    clone.read_files({p for w in works for (_, p), each in w.edits.items() if each.is_whole_file})
    newest_first = sorted(works, key=lambda work: -work.started)
    clone.read_history(
        {path: work.started - SLACK_SECONDS for work in newest_first for _, path in work.edits}
    )


def _void(clone: Clone, anchors: Mapping[str, tuple[str, ...]]) -> frozenset[str]:
    present = clone.resolve(sha for each in anchors.values() for sha in each)
    lost = clone.outside_trunks(set(present.values())) if clone.trunks else set()
    return frozenset(id for id, shas in anchors.items() if not lost.isdisjoint(shas))


def _dated(findings: Findings, clone: Clone, branch: str) -> Findings:
    """With no session and no commit, only the reflog says that a branch was made just now."""
    moves = [] if findings.active else reflog(git_dirs(clone.root)[1], f"refs/heads/{branch}")
    return replace(findings, active=max(each.time for each in moves)) if moves else findings
