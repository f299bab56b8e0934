"""Who wrote some lines of a file: gathers the edits and the history, and has them judged."""

import json
import ntpath
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import NamedTuple

from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.sessions.store import Store
from pensieve.app.threads.kin import Kin
from pensieve.app.threads.places import Places
from pensieve.app.threads.traces import Traces
from pensieve.app.threads.witness import Records, made
from pensieve.core.paths import join
from pensieve.sources.git.provenance import Blamed
from pensieve.threads.claims import Candidate, Page
from pensieve.threads.credit import Credit, credit_lines
from pensieve.threads.lines import marks
from pensieve.threads.origins import AS_IT_WAS, Origin, origins_of
from pensieve.threads.shares import Judge, Question

_NEAR = 30
"""Lines this far from those asked about help to find the file that they were moved from."""


class Authored(NamedTuple):
    """Both go by line number, from 1."""

    credits: Mapping[int, Credit]
    """Only the lines that a session is shown to have written, whether or not it is in scope."""
    origins: Mapping[int, Origin]


class _Place(NamedTuple):
    path: str
    checkout: str
    is_stray: bool = False


@contextmanager
def authors_in(store: Store, projects: Projects) -> Iterator["Authors"]:
    with Traces(store) as traces:
        traces.catch_up()
        yield Authors(store, traces, projects)


def judge_with(recorder: Recorder, projects: Projects) -> Judge:
    """For the sessions of threads, which have been traced already."""

    def judge(
        root: str, sessions: Collection[str], questions: Sequence[Question]
    ) -> list[dict[int, str]]:
        with Traces(store := recorder.store) as traces:
            authors = Authors(store, traces, projects)
            found = (authors.judge(root, *each, among=sessions) for each in questions)
            return [{line: by.session for line, by in credits.items()} for credits in found]

    return judge


class Authors:
    """For one request. It knows nothing of scopes: check each session before it is shown."""

    def __init__(self, store: Store, traces: Traces, projects: Projects) -> None:
        self._catalog, self._traces, self._projects = store.catalog, traces, projects
        self._places = Places(projects, with_scratch=True)
        self.edits_of = cache(traces.edits_of)
        """A session's edits in order, by its name."""
        self.session = Kin(store.catalog).session
        self.trace = cache(traces.trace)

    def of(
        self,
        root: str | None,
        path: str,
        lines: Sequence[str],
        numbers: Iterable[int],
        revision: str = "",
    ) -> Authored:
        """`lines` are those of `path` in the working tree at `root`, or at a revision there.

        Outside any repo, `root` is None and the path is absolute.
        """

        def origins(some: Collection[int]) -> Mapping[int, Origin]:
            if root is None:
                return dict.fromkeys(some, Origin(paths=(path,)))
            return origins_of(root, path, lines, some, revision)

        found = origins(list(numbers))
        return Authored(self.judge(root, path, lines, found, origins), found)

    def judge(
        self,
        root: str | None,
        path: str,
        lines: Sequence[str],
        found: Mapping[int, Origin],
        origins: Callable[[Collection[int]], Mapping[int, Origin]] | None = None,
        among: Collection[str] | None = None,
    ) -> dict[int, Credit]:
        """For lines whose history is known. Without `origins`, all others are older than any edit.

        `among` leaves out the edits of every other session.
        """
        paths = {path, *(each for origin in found.values() for each in origin.paths)}
        parts = {line // _NEAR + step for line in found for step in (-1, 0, 1)}
        around = (line for part in parts for line in lines[part * _NEAR : (part + 1) * _NEAR])
        candidates = self._candidates(root, paths, marks(around), among)
        if not candidates:
            return {}
        witness = Records(root, self._catalog, self.session, self.edits_of, self.trace)
        origins = origins or (lambda some: dict.fromkeys(some, AS_IT_WAS))
        return credit_lines(Page(lines), found, candidates, witness, origins)

    def committer(self, commit: Blamed) -> str | None:
        """Return the session that made a commit, which says nothing of who wrote its lines."""
        names = self._traces.committers(commit.sha, commit.subject)
        return next((n for n in names if any(made(d, commit) for d in self.trace(n).deeds)), None)

    def edits_to(self, root: str, path: str) -> list[Candidate]:
        """Return the edits that were made to one file, in this very working tree."""
        found = self._candidates(root, {path}, (), None)
        return [each for each in found if each.is_here and each.path == path]

    def _candidates(
        self,
        root: str | None,
        paths: Collection[str],
        marks: Collection[int],
        among: Collection[str] | None,
    ) -> list[Candidate]:
        files = self._traces.paths_like(paths, marks)
        place = cache(partial(self._place, root, paths))
        edits = self._traces.edits_to(files.values(), among)
        query = """SELECT agent || '/' || id FROM sessions
            WHERE kind = 'session' AND id IN (SELECT value FROM json_each(?))"""
        ids = json.dumps(list({name.partition("/")[2] for name, _ in edits}))
        known = {name for (name,) in self._catalog.read(query, ids)}
        return [
            Candidate(name, edit, spot.path, spot.checkout, spot.checkout == root, spot.is_stray)
            for name, edit in edits
            if name in known and (spot := place(edit.target, edit.cwd, edit.kind == "substitute"))
        ]

    def _place(
        self,
        root: str | None,
        paths: Collection[str],
        file: str,
        cwd: str,
        is_pattern: bool = False,
    ) -> _Place | None:
        """Return an edited file's path in the repo, and its checkout. None is another repo."""
        if not file.isprintable():
            return None
        if is_pattern and "*" in file and root:
            top = ntpath.dirname(file.partition("*")[0])
            if place := self._place(root, paths, join(top, "_"), cwd):
                pattern = place.path[:-1] + file[len(top) + 1 :].replace("**/", "*")
                fitting = (path for path in paths if fnmatchcase(path, pattern))
                return next((place._replace(path=path) for path in fitting), None)
            return None
        folder, name = ntpath.split(os.path.realpath(file) if os.path.islink(file) else file)
        if root is None:
            path = os.path.join(os.path.realpath(folder), name)
            return _Place(path, "") if path in paths else None
        spot = self._places.locate(folder, cwd, "")
        if spot and spot.home.exists:
            is_same_clone = spot.home == self._places.home_at(root)
            is_ours = is_same_clone or self._repo(spot.home.root) == self._repo(root)
            inner = f"{spot.inner}/{name}".removeprefix("/")
            return _Place(inner, spot.checkout) if is_ours else None
        if spot and spot.home.repo and spot.home.repo != self._repo(root):
            return None
        # The folder is gone, or is on another machine. Only the file's path says what it was.
        portable = file.replace("\\", "/")
        tails = [each for each in paths if portable.endswith(f"/{each}")]
        if not tails or os.path.isdir(top := portable[: -len(tail := max(tails, key=len)) - 1]):
            return None
        return _Place(tail, top, is_stray=not (spot and spot.home.repo))

    def _repo(self, root: str) -> str:
        project = self._projects.on_disk(root)
        return project.id if project else root
