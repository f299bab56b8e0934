"""A checkout's history at one head, under one `.mailmap` and one list of commits to ignore."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from typing import NamedTuple

from pensieve.app.people.blame_store import BlameStore
from pensieve.core.errors import GitError, first_line
from pensieve.people.authorship import Commit
from pensieve.people.ownership import authors_of, key_of, with_bots_apart
from pensieve.sources.git import commits as git_commits
from pensieve.sources.git.blame_graph import Graph
from pensieve.sources.git.checkout import Checkout
from pensieve.sources.git.command import readable
from pensieve.sources.git.commits import IGNORED_REVS, Logged, Touched
from pensieve.sources.git.history import full_ids

MOST_COMMITS = 200_000
_COMMITS_AT_ONCE = 2500


class Pace(NamedTuple):
    """How hard to work, and until when."""

    deadline: float
    workers: int
    is_background: bool = False

    @classmethod
    def of_a_question(cls, seconds: float) -> "Pace":
        return cls(time.monotonic() + seconds, min(os.cpu_count() or 1, 8))

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self.deadline


class History:
    def __init__(self, checkout: Checkout, head: str | None, basis: str, store: BlameStore) -> None:
        """Two with the same `basis` say the same."""
        self._root, self._repo, self._store = checkout.root, checkout.repo, store
        self.head, self.basis = head, basis
        self.failure: str | None = None
        log, ignored = list[Logged](), dict[str, str]()
        try:
            log = with_bots_apart(
                git_commits.read_log(self._root, head, MOST_COMMITS) if head else []
            )
            if listed := git_commits.listed_ids(os.path.join(self._root, IGNORED_REVS)):
                ignored = full_ids(self._root, listed)
        except GitError as error:
            self.failure = first_line(error).rstrip(".")
        self.log = {commit.id: commit for commit in log}
        self.authors = authors_of(log, time.time())
        shallow = git_commits.listed_ids(os.path.join(checkout.common_dir, "shallow"))
        self._boundaries = self.log.keys() & shallow
        self.ignored = self.log.keys() & ignored.values()
        terms = f"{sorted(self.ignored)} {sorted(self._boundaries)}"
        self.terms = blake2b(terms.encode(), digest_size=8).hexdigest()
        """What a file's blame rests on, besides its last commit."""
        self.graph: Graph | None = None
        self._touched: dict[str, Touched] | None = None
        self._building = threading.Lock()

    def inherit(self, earlier: "History") -> None:
        self._touched = earlier._touched

    def written(self, commit: str) -> tuple[str | None, float] | None:
        """Git leaves an ignored commit the lines that it cannot trace through it."""
        found = self.log.get(commit)
        if not found or commit in self._boundaries:
            return None
        author = self.authors[key_of(found)]
        return None if author.is_bot or commit in self.ignored else author.email, found.time

    def problems(self) -> list[str]:
        reasons = {
            "it has no commits, so nothing says who wrote its files": not self.head,
            "it is a shallow clone, and its older lines are credited to nobody. "
            "`git fetch --unshallow` brings the rest": bool(self._boundaries),
            f"only its latest {MOST_COMMITS:,} commits are read, and older lines are credited "
            "to nobody": len(self.log) == MOST_COMMITS,
            f"its history cannot be read ({self.failure})": bool(self.failure),
        }
        return [reason for reason, applies in reasons.items() if applies]

    def commits(self, since: float) -> list[Commit]:
        """Those in which a person changed something. They have paths once the graph is read."""
        touched = self.graph.touched if self.graph else {}
        return [
            Commit(each.id, key_of(each), each.time, each.subject, paths)
            for each in self.log.values()
            if each.time >= since and len(each.parents) < 2 and each.id not in self.ignored
            if not self.authors[key_of(each)].is_bot
            for paths in [tuple(map(readable, touched.get(each.id, Touched()).paths))]
        ]

    def read_graph(self, pace: Pace) -> Graph | None:
        """Go on finding what each commit changed. None if that is not done when time is up."""
        if self.graph or self.failure or not self.head:
            return self.graph
        if self._touched is None:
            self._touched = self._store.touched(self._repo)
        known = self._touched
        # A boundary would seem to have added every file.
        wanted = {_change(c): c for c in self.log.values() if c.id not in self._boundaries}
        missing = [commit for change, commit in wanted.items() if change not in known]

        def read(start: int) -> None:
            some = [c for c in missing[start : start + _COMMITS_AT_ONCE] if _change(c) not in known]
            if some and not pace.is_over:
                found = git_commits.read_touched(self._root, some, is_background=pace.is_background)
                by_change = {_change(commit): found[commit.id] for commit in some}
                self._store.keep_touched(self._repo, by_change)
                known.update(by_change)

        try:
            with ThreadPoolExecutor(pace.workers, "history") as pool:
                list(pool.map(read, range(0, len(missing), _COMMITS_AT_ONCE)))
        except GitError as error:
            self.failure = first_line(error).rstrip(".")
        with self._building:
            if not self.graph and known.keys() >= wanted.keys():
                parents = {commit.id: commit.parents for commit in self.log.values()}
                touched = {commit.id: known[change] for change, commit in wanted.items()}
                self.graph = Graph(self.head, parents, touched)
        return self.graph


def _change(commit: Logged) -> str:
    """With the parent, since a graft or a replacement can give one commit another."""
    return commit.id + (commit.parents[0][:8] if commit.parents else "")
