"""What became of the commits of a thread that no trunk has: squashed, given up or stranded."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from pensieve.sources.github import PullRequest
from pensieve.threads.clone import Clone, Made
from pensieve.threads.evidence import LeftBehind, Stranded
from pensieve.threads.proofs import Outcome, Proofs
from pensieve.threads.pulls import ended, later_than, owners_of, pulls_of, took
from pensieve.threads.whereabouts import SLACK_SECONDS, Placed, Whereabouts
from pensieve.threads.work import Work


class Tip(NamedTuple):
    """Where an unmerged branch was last seen."""

    sha: str
    was_pushed: bool


class Endings:
    def __init__(
        self,
        clone: Clone,
        work: Work,
        found: Whereabouts,
        known: Sequence[PullRequest],
        tips: Mapping[str, Tip],
        proofs: Proofs,
    ) -> None:
        self._clone, self._work, self._found = clone, work, found
        self._known, self._tips, self._proofs = known, tips, proofs
        self.stranded: dict[str, Stranded] = {}
        self.left_behind: dict[str, LeftBehind] = {}
        self.settled: dict[str, Outcome] = {}
        """By branch, what became of the commits that it no longer has."""
        self.unsettled: set[str] = set()
        self.active = 0.0
        """The time of the latest work that has not ended."""
        self._seen: set[str] = set()

    def pulls_of(self, branch: str) -> list[PullRequest]:
        tips = self._found.tips_of(branch)
        names = (branch, *(tip.name for tip in tips))
        shas = [each.sha for each in (*tips, self._tips.get(branch)) if each]
        owners = owners_of(self._clone.refs.remotes.values())
        return pulls_of(self._known, names, shas, owners, self._work.started)

    def outcome(self, commit: Made, branch: str, *, was_pushed: bool) -> Outcome | None:
        """Say how the commits up to one, which are in no trunk, ended all the same."""
        sha, pulls = commit.sha, ended(self.pulls_of(branch))
        was_pushed = was_pushed or self._tips.get(branch) == (sha, True)
        taken = (p for p in pulls if took(self._clone, p, sha, commit.time, was_pushed=was_pushed))
        pull = next(taken, None)
        if not (pull and pull.state == "merged"):
            for tip in chain([sha], self._found.descendants(commit, branch)):
                if landing := self._clone.landing(tip):
                    is_named = branch and not self._clone.is_trunk(branch)
                    whose = f"the changes of {branch}" if is_named else "its changes"
                    self._proofs.in_trunk(landing[1], f"{whose} are in")
                    return "landed"
        return self._proofs.ended_by(pull) if pull else None

    def account_for_commits(self) -> None:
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
                        self._proofs.in_trunk(sha, f"{name} is merged into")
                        self.settled[name] = "landed"
                elif found.holder_of(sha) is None:
                    self._adrift(sha, name)
        for placed in reversed(found.commits):
            if placed.where == "trunk":
                self.settled.setdefault(placed.deed.branch, "landed")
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
        if outcome := self.outcome(adrift[0], branch, was_pushed=was_pushed):
            self.settled[branch] = outcome
        elif all(heirs := [self.heir_of(commit) for commit in adrift]):
            for heir in filter(None, heirs):
                if heir not in held:
                    self._proofs.in_trunk(heir, "its commits were rewritten, and are in")
                    self.settled[branch] = "landed"
        else:
            self.stranded[sha] = Stranded(sha, adrift[0].subject, len(adrift), folder)
            self.unsettled.add(branch)
            self.note_left_behind(branch, sha)
            self.active = max(self.active, adrift[0].time)

    def heir_of(self, old: Made) -> str | None:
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

    def note_left_behind(self, branch: str, tip: str) -> None:
        merged = [pull for pull in self.pulls_of(branch) if pull.state == "merged"]
        if pull := max(merged, key=lambda each: each.closed, default=None):
            count, known = later_than(self._clone, pull, tip), self.left_behind.get(branch)
            if count > (known.count if known else 0):
                self.left_behind[branch] = LeftBehind(pull.number, pull.url, branch, count)
