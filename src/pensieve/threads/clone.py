"""The questions that threads put to one clone. An answer is kept while what it rests on stands."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pensieve.core.errors import GitError, GitTimeoutError
from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.git import patches
from pensieve.sources.git.command import BRIEF_SECONDS, git
from pensieve.sources.git.history import full_ids
from pensieve.sources.git.layout import Move, reflog
from pensieve.sources.git.refs import Ref, Refs, Worktree, read_refs
from pensieve.threads.landing import has_landed
from pensieve.threads.lines import NONE, Lines, Marks, each_mark, marks

T = TypeVar("T")

_MOST_TARGETS, _MOST_STASHES, _MOST_FAILURES = 4, 30, 2


class Made(NamedTuple):
    """A commit, and the lines that it added to each file that it touched."""

    sha: str
    parents: tuple[str, ...]
    time: float
    author_time: float
    subject: str
    lines: Mapping[str, Lines]

    @classmethod
    def of(cls, commit: patches.Commit) -> "Made":
        return cls(*commit[:-1], _added(commit.changes))


def _added(changes: patches.Changes) -> Mapping[str, Lines]:
    return {
        path: Lines.of(change.added_lines(), change.removed_lines())
        for path, change in changes.items()
    }


def lines_in(commits: Iterable[Made], path: str) -> list[Lines]:
    return [commit.lines[path] for commit in commits if path in commit.lines]


def is_long_lived(branch: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(branch, pattern) for pattern in patterns)


class Clone:
    """For one thread at a time. A trunk is the default branch or a long-lived one."""

    refs: Refs

    def __init__(self, root: str, long_lived: tuple[str, ...]) -> None:
        self.root, self.long_lived = root, long_lived
        self._answers: dict[Hashable, Any] = {}
        self._older: dict[Hashable, Any] = {}
        self._ids: dict[str, str] = {}
        self._history: dict[str, tuple[float, list[Made]]] = {}
        self._files: dict[str, Marks] = {}
        self._trunk_ids: tuple[str, ...] = ()
        self.hints: Mapping[str, Collection[str]] = {}
        """The branches that any session wrote to, each with the commits that they made there."""
        self._moves: dict[str, list[Move]] = {}
        self._failures: list[GitError] = []

    def read(self) -> None:
        """Take in the refs anew. Answers that went unused since last time are dropped."""
        self.refs = refs = read_refs(self.root)
        kept = {key: a for key, a in self._answers.items() if not isinstance(a, Exception)}
        self._older, self._answers, self._ids, self._failures = kept, {}, {}, []
        self._moves = {}
        trunks = [
            ref
            for ref in (*refs.tracking.values(), *refs.local.values())
            if self.is_trunk(ref.name)
        ]
        self.trunks = sorted(trunks, key=lambda r: (r.name != refs.default, not r.remote, -r.time))
        if (ids := tuple(dict.fromkeys(ref.sha for ref in self.trunks))) != self._trunk_ids:
            self._trunk_ids, self._history, self._files = ids, {}, {}

    def is_trunk(self, branch: str) -> bool:
        return branch == self.refs.default or is_long_lived(branch, self.long_lived)

    def remote_of(self, branch: str) -> Ref | None:
        local, tracking = self.refs.local.get(branch), self.refs.tracking
        # A branch made from origin/main follows that, which is not where it is pushed.
        if local and local.upstream in tracking and local.upstream[1] == branch:
            return tracking[local.upstream]
        named = (tracking.get((remote, branch)) for remote in self.refs.remotes)
        if found := next(filter(None, named), None):
            return found
        if local and local.upstream and not self.is_trunk(local.upstream[1]):
            return tracking.get(local.upstream)
        return None

    def resolve(self, ids: Iterable[str]) -> dict[str, str]:
        """Return the whole id of each commit that is here."""
        asked = set(filter(None, ids))
        if unknown := sorted(asked - self._ids.keys()):
            found = self.attempt(lambda: full_ids(self.root, unknown, BRIEF_SECONDS))
            self._ids |= {each: found.get(each, "") for each in unknown}
        return {each: self._ids[each] for each in asked if self._ids[each]}

    def outside_trunks(self, shas: Collection[str]) -> set[str]:
        keys = {sha: ("outside", sha, self._trunk_ids) for sha in shas}
        if unknown := [
            s for s, k in keys.items() if k not in self._answers and k not in self._older
        ]:
            outside = self.attempt(lambda: self._list(unknown, self._trunk_ids))
            self._answers |= {keys[sha]: sha in outside for sha in unknown}
        return {sha for sha, key in keys.items() if self._answer(key, bool)}

    def commits(self, tip: str) -> list[Made]:
        """Those that lead to a tip and are in no trunk, newest first."""
        if tip in self._trunk_ids:
            return []
        return self._answer(
            ("commits", tip, self._trunk_ids),
            lambda: list(map(Made.of, patches.log(self.root, [tip], self._trunk_ids))),
        )

    def commit(self, sha: str) -> Made:
        return self._answer(
            ("commit", sha), lambda: Made.of(patches.log(self.root, [sha], [f"{sha}^@"])[0])
        )

    def unpublished(self) -> Mapping[str, str]:
        """Return the trunk of each commit that is in a local trunk and in no remote one."""
        published = tuple(ref.sha for ref in self.trunks if ref.remote)
        ahead = [ref for ref in reversed(self.trunks) if published and ref.sha not in published]
        return self._answer(
            ("unpublished", self._trunk_ids, published),
            lambda: {sha: ref.name for ref in ahead for sha in self._list([ref.sha], published)},
        )

    def distance(self, tip: str, other: str) -> tuple[int, int]:
        """Return how many commits a tip is ahead of another, and how many behind."""
        if tip == other:
            return 0, 0
        asked = ("rev-list", "--left-right", "--count", f"{tip}...{other}", "--")
        ahead, behind = self._answer(asked, lambda: self._git(*asked)).split()
        return int(ahead), int(behind)

    def landing(self, tip: str) -> tuple[Ref, str] | None:
        """Return the trunk that has a tip's changes in other commits, and the last of those."""
        unpublished = self.unpublished()
        targets = {ref.sha: ref for ref in reversed(self.trunks)}
        has_remote = any(ref.remote for ref in self.trunks)
        for sha in self._trunk_ids[:_MOST_TARGETS]:
            is_only_behind = has_remote and not targets[sha].remote and sha not in unpublished
            if not is_only_behind and (commit := self.content_in(tip, sha)):
                return targets[sha], commit
        return None

    def content_in(self, tip: str, target: str) -> str:
        def prove() -> str:
            paths = {path for commit in self.commits(tip) for path in commit.lines}
            theirs = patches.log(self.root, [target], [tip], paths=paths) if paths else []
            if not theirs or not (base := self._base(tip, target)):
                return ""
            ours = patches.log(self.root, [tip], [target])
            net = patches.between(self.root, base, tip) if len(ours) != 1 else ours[0].changes
            if not paths >= (wider := {*net, *(path for each in ours for path in each.changes)}):
                theirs = patches.log(self.root, [target], [tip], paths=paths | wider)
            return theirs[0].sha if has_landed(net, ours, theirs) else ""

        return self._answer(("content", tip, target), prove)

    def surviving(self, tip: str) -> dict[str, Counter[int]]:
        """Return the lines that a branch adds to its trunk."""

        def count() -> dict[str, Counter[int]]:
            changes = patches.between(self.root, base, tip) if (base := self.start_of(tip)) else {}
            return {
                path: Counter(each_mark(change.added_lines())) for path, change in changes.items()
            }

        if not (self._trunk_ids and self.commits(tip)):
            return {}
        return self._answer(("surviving", tip, self._trunk_ids), count)

    def start_of(self, tip: str) -> str:
        """Return the last commit that a branch has from its trunk."""
        if not (commits := self.commits(tip) if tip and self._trunk_ids else []):
            return tip
        parents = {sha for each in commits for sha in each.parents} - {c.sha for c in commits}
        return parents.pop() if len(parents) == 1 else self._base(tip, *self._trunk_ids)

    def texts(self, commit: str, paths: Collection[str]) -> dict[str, str]:
        """These are not kept."""
        if not (commit and paths):
            return {}
        return dict(self.attempt(lambda: patches.files_at(self.root, commit, paths)))

    def read_history(self, since: Mapping[str, float]) -> None:
        """Read, in one go, what the trunks did to some files, each from its own time."""
        known = self._history
        wanted = [
            path for path, time in since.items() if path not in known or known[path][0] > time
        ]
        if wanted:
            self._read_history(wanted, min(since[path] for path in wanted))

    def history(self, path: str, since: float) -> list[Made]:
        self.read_history({path: since})
        return [commit for commit in self._history[path][1] if commit.time >= since]

    def read_files(self, paths: Iterable[str]) -> None:
        """Read, in one go, some files as the default branch has them."""
        if wanted := [path for path in paths if path not in self._files]:
            self._files |= dict.fromkeys(wanted, NONE)
            with suppress(TooMuchOutputError):
                for sha in self._trunk_ids[:1]:
                    texts = self.attempt(partial(patches.files_at, self.root, sha, wanted))
                    self._files |= {path: marks(text.split("\n")) for path, text in texts}

    def lines_of(self, path: str) -> Marks:
        self.read_files([path])
        return self._files[path]

    def moves_of_head(self, worktree: Worktree) -> list[Move]:
        if worktree.git_dir not in self._moves:
            moves = reflog(worktree.git_dir, "HEAD")
            self._moves[worktree.git_dir] = [m for m in moves if m.message.startswith("checkout: ")]
        return self._moves[worktree.git_dir]

    def is_on_a_ref(self, sha: str) -> bool:
        asked = ("rev-list", "-1", sha, "--not", "--branches", "--remotes", "--tags", "--")
        return not self.attempt(lambda: self._git(*asked))

    def recent(self, since: float) -> list[patches.Commit]:
        """The trunks' commits, without their changes. Months are read whole, to be asked again."""
        start = since - since % (90 * 86_400)
        commits = self._answer(
            ("recent", self._trunk_ids, start),
            lambda: patches.log(self.root, self._trunk_ids, since=start, with_changes=False),
        )
        return [commit for commit in commits if commit.time >= since]

    def stashes(self) -> list[Made]:
        return [
            self._answer(("stash", sha), partial(self._stash, sha))
            for sha in self.refs.stashes[:_MOST_STASHES]
        ]

    def attempt(self, ask: Callable[[], T]) -> T:
        """A git that hangs would otherwise be waited for once for each question."""
        if len(self._failures) >= _MOST_FAILURES:
            raise self._failures[-1]
        try:
            return ask()
        except GitTimeoutError as error:
            self._failures.append(error)
            raise

    def _answer(self, key: Hashable, ask: Callable[[], T]) -> T:
        if key not in self._answers:
            try:
                self._answers[key] = self._older[key] if key in self._older else self.attempt(ask)
            except (GitError, TooMuchOutputError) as error:
                self._answers[key] = error
        answer: T | Exception = self._answers[key]
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _git(self, *arguments: str, stdin: str = "") -> str:
        return git(self.root, *arguments, stdin=stdin, seconds=BRIEF_SECONDS)

    def _list(self, tips: Iterable[str], not_in: Iterable[str]) -> set[str]:
        asked = "".join(f"{each}\n" for each in (*tips, *(f"^{sha}" for sha in not_in)))
        return set(self._git("rev-list", "--stdin", stdin=asked).split())

    def _base(self, tip: str, *targets: str) -> str:
        return self._git("merge-base", tip, *targets).strip()

    def _read_history(self, paths: list[str], since: float) -> None:
        try:
            log = self.attempt(
                lambda: patches.log(self.root, self._trunk_ids, paths=paths, since=since)
            )
        except TooMuchOutputError:
            if len(paths) > 1:
                self._read_history(paths[::2], since)
                self._read_history(paths[1::2], since)
                return
            log = []
        found: dict[str, list[Made]] = {path: [] for path in paths}
        for commit in map(Made.of, log):
            for path in commit.lines.keys() & found.keys():
                found[path].append(commit)
        self._history |= {path: (since, commits) for path, commits in found.items()}

    def _stash(self, sha: str) -> Made:
        stash = patches.log(self.root, [sha], [f"{sha}^@"], with_changes=False)[0]
        changes = patches.between(self.root, stash.parents[0], sha)
        for untracked in patches.log(self.root, stash.parents[2:]):
            changes |= untracked.changes
        return Made.of(stash._replace(changes=changes))
