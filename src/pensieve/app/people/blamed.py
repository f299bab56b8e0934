"""One checkout's ownership: its committed files by blame, and its uncommitted lines as yours."""

import os
import threading
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from pensieve.app.people.blame_store import BlameStore
from pensieve.app.people.history import History, Pace
from pensieve.core.errors import GitError
from pensieve.core.paths import join
from pensieve.core.programs import TooMuchOutputError
from pensieve.people.authorship import Coverage, Span
from pensieve.people.borrowed import is_borrowed_path, says_it_is_generated
from pensieve.people.ownership import UNCOMMITTED, UNKNOWN, Tally, spans_of, tally_of, with_edits
from pensieve.sources.files.opening import open_plain
from pensieve.sources.files.reading import read_file
from pensieve.sources.git.blame import Run, blame
from pensieve.sources.git.checkout import Checkout
from pensieve.sources.git.commits import files_in, is_merging, is_partial
from pensieve.sources.git.edits import Edit, edits_since, marked_as_borrowed

_OPENING_BYTES = 1500


@dataclass(slots=True)
class _Found:
    """What has been worked out so far. Entries are only ever added."""

    tallies: dict[str, Tally] = field(default_factory=dict)
    generated: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)


class Blamed:
    """For one history and one state of the working tree. It fills up as files are blamed."""

    def __init__(
        self,
        checkout: Checkout,
        history: History,
        texts: Collection[str],
        me: str,
        store: BlameStore,
        earlier: "Blamed | None",
    ) -> None:
        self._root, self._repo, self._store = checkout.root, checkout.repo, store
        self.history, self.me = history, me
        self._problems: list[str] = []
        self._editor = UNKNOWN if is_merging(checkout.git_dir) else me
        if not self._editor:
            self._problems.append(
                "a merge, a rebase or the like is under way, so uncommitted lines go to nobody"
            )
        is_same = earlier is not None and earlier.history is history
        self._committed: frozenset[str] = frozenset()
        self._edits: dict[str, Edit] = {}
        self._marks: dict[str, bool] = {}
        try:
            if history.head and not history.failure:
                same = earlier._committed if earlier and is_same else None
                self._committed = same or files_in(self._root, history.head)
                if any(path.endswith(".gitattributes") for path in texts):
                    self._marks = marked_as_borrowed(self._root, texts)
                self._edits = edits_since(self._root, history.head)
        except (TooMuchOutputError, GitError):
            self._problems.append("it could not be compared with its last commit")
        # With no commit to compare with, every line would look like yours.
        texts = texts if self._committed else ()
        self.paths = {path for path in texts if not self._marks.get(path, is_borrowed_path(path))}
        self._borrowed = len(texts) - len(self.paths)
        self._found, self._is_loaded = _Found(), False
        self._loading = threading.Lock()
        if earlier and is_same and earlier.me == me and earlier._marks == self._marks:
            self._carry_over(earlier)

    def _carry_over(self, earlier: "Blamed") -> None:
        kept = (self.paths & self._committed) - self._edits.keys() - earlier._edits.keys()
        old = earlier._found
        tallies = {path: tally for path, tally in old.tallies.copy().items() if path in kept}
        self._found = _Found(tallies, old.generated & kept, old.failed & kept)

    @property
    def progress(self) -> int:
        return len(self._found.tallies) + len(self._found.generated) + len(self._found.failed)

    def tallies(self, paths: Collection[str] | None = None) -> dict[str, Tally]:
        """Return those of the files that have been blamed so far, now or in an earlier run."""
        if paths is not None:
            for path in self.missing(paths):
                self.spans(path)
            return {
                path: self._found.tallies[path] for path in paths if path in self._found.tallies
            }
        with self._loading:
            if not self._is_loaded and self.history.graph:
                for path in self.missing(self.paths):
                    self.spans(path)
                self._is_loaded = True
        return self._found.tallies.copy()

    def missing(self, paths: Iterable[str]) -> list[str]:
        found = self._found
        return [
            path
            for path in paths
            if path not in found.tallies and path in self.paths
            if path not in found.generated and path not in found.failed
        ]

    def work_on(self, paths: Iterable[str], pace: Pace) -> None:
        """Blame those of some files that are not blamed yet, in order, until time is up."""
        if not (missing := self.missing(paths)):
            return
        self.history.read_graph(pace)
        waiting = iter(missing)

        def work(_: int) -> None:
            while not pace.is_over and (path := next(waiting, None)):
                if self.missing([path]):
                    self.spans(path, pace)

        with ThreadPoolExecutor(pace.workers, "blame") as pool:
            list(pool.map(work, range(min(pace.workers, len(missing)))))

    def spans(self, path: str, pace: Pace | None = None) -> list[Span] | None:
        """None if it has no owners, or none yet. Without a pace, git is not asked."""
        if path not in self.paths or (runs := self._runs(path, pace)) is None:
            return None
        spans = list(spans_of(runs, self.history.written, self._editor))
        self._found.tallies[path] = tally_of(spans)
        return spans

    def coverage(self) -> Coverage:
        done, found = len(self.tallies()), self._found
        return Coverage(
            done + len(found.failed),
            len(self.paths) - len(found.generated),
            is_pending=self.is_pending,
            problems=tuple(self.problems()),
            left_out=self._borrowed + len(found.generated),
        )

    def problems(self) -> list[str]:
        reasons = [*self.history.problems(), *self._problems]
        if failed := len(self._found.failed):
            why = "it is a partial clone, and " if is_partial(self._root) else ""
            reasons.append(f"{why}git could not blame {failed:,} of its files")
        return [incomplete(self._root, reason) for reason in reasons]

    @property
    def is_pending(self) -> bool:
        return self.progress < len(self.paths) and not self.history.failure

    def _runs(self, path: str, pace: Pace | None) -> Sequence[Run] | None:
        edit, graph = self._edits.get(path) or Edit(path), self.history.graph
        if edit.origin not in self._committed:
            return None if self._is_generated(path) else _all_new(join(self._root, path))
        if graph is None or path in self._found.failed:
            return None
        key = (self._repo, edit.origin, f"{graph.last_change(edit.origin)} {self.history.terms}")
        runs = self._store.blame(*key)
        if self._is_generated(path) or (runs is None and pace is None):
            return None
        if runs is None:
            is_background = pace is not None and pace.is_background
            try:
                asked = (self._root, edit.origin, graph, self.history.ignored)
                runs = blame(*asked, scratch=self._store.scratch(), is_background=is_background)
            except (GitError, OSError):
                self._found.failed.add(path)
                return None
            self._store.keep_blame(*key, runs)
        return with_edits(runs, edit.hunks)

    def _is_generated(self, path: str) -> bool:
        if path not in self._marks and path not in self._found.tallies:
            with suppress(OSError), open_plain(join(self._root, path)) as file:
                if says_it_is_generated(file.read(_OPENING_BYTES).decode(errors="replace")):
                    self._found.generated.add(path)
        return path in self._found.generated


def incomplete(root: str, reason: str) -> str:
    return f"Ownership is incomplete in {root}: {reason}."


def _all_new(file: str) -> list[Run]:
    text = read_file(file).text if os.path.isfile(file) else ""
    return [Run(text.count("\n") + (not text.endswith("\n")), UNCOMMITTED)] if text else []
