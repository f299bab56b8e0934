"""Gathers sessions' edits by clone, and has each clone searched for them."""

import logging
import ntpath
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.sessions.session import Session
from pensieve.app.sessions.store import Store
from pensieve.app.threads.kin import Kin
from pensieve.app.threads.places import Places
from pensieve.app.threads.strays import former_repo, repos_in
from pensieve.app.threads.traces import Traces
from pensieve.core.errors import GitError
from pensieve.core.paths import join, relative
from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.git.checkout import is_root
from pensieve.threads.claims import Candidate
from pensieve.threads.edits import Edit
from pensieve.threads.lost.discards import Discard, discards_in
from pensieve.threads.lost.finding import Finder, Loss
from pensieve.threads.lost.recoverable import Seek
from pensieve.threads.work import Home, Spot

log = logging.getLogger(__name__)


@dataclass
class Losses:
    found: list[tuple[Session, Loss]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    skipped: int = 0
    """Edits to files in no repo, or in one that is gone."""


def seek_with(recorder: Recorder, projects: Projects) -> Seek:
    """For the sessions of threads, which have been traced already."""

    def seek(root: str, sessions: Collection[str]) -> list[Candidate]:
        with Traces(store := recorder.store) as traces:
            finders = Search(store, traces, projects).finders(sessions, {root})
            try:
                return [changes[-1].by for _, finder in finders for changes in finder.lost()]
            except Exception:
                # The rest of what is known of the clone's threads does not depend on this.
                log.exception("Looking for lost edits in %s failed.", root)
                return []

    return seek


class Search:
    """For one request. It knows nothing of scopes."""

    def __init__(self, store: Store, traces: Traces, projects: Projects) -> None:
        self._catalog, self._traces, self._projects = store.catalog, traces, projects
        self._places = Places(projects, with_scratch=True)
        self.kin = Kin(store.catalog)
        self._trace, self._discards = cache(traces.trace), cache(self._discards_of)
        self.commits_of = cache(self._commits_of)
        self._spot, self._former_home = cache(self._spot_of), cache(self._former_home_of)
        self._neighbours = cache(repos_in)

    def losses(self, wanted: Collection[str], roots: Collection[str] | None = None) -> Losses:
        """`wanted` are sessions' names, and `roots` the clones to keep to."""
        unplaced = (not self._found(name, each) for name in wanted for each in self._own([name]))
        result = Losses(skipped=sum(unplaced))
        for home, finder in self.finders(wanted, roots):
            try:
                losses = list(filter(None, map(finder.loss, finder.lost())))
            except (GitError, TooMuchOutputError, OSError) as error:
                reason = str(error) or "its changes are too large to compare."
                result.problems.append(f"{home.root} could not be searched: {reason}")
            else:
                owned = ((self.kin.session(each.edits[0].session), each) for each in losses)
                result.found += [(session, loss) for session, loss in owned if session]
                result.problems += finder.problems
        result.found.sort(key=lambda each: (-each[1].edits[-1].edit.time, each[1].path))
        return result

    def finders(
        self, wanted: Collection[str], roots: Collection[str] | None
    ) -> Iterator[tuple[Home, Finder]]:
        files = self._traces.paths_like({each.target for each in self._own(wanted)}, ())
        # Every repo has files of the same names, and their edits would be read for each.
        near = (id for path, id in files.items() if roots is None or self._may_be_in(path, roots))
        by_home: dict[Home, list[Candidate]] = defaultdict(list)
        for name, edit in self._traces.edits_to(near):
            if edit.kind != "undo" and self.kin.session(name) and (at := self._placed(name, edit)):
                by_home[at[0]].append(at[1])
        for home, edits in by_home.items():
            if roots is None or home.root in roots:
                yield home, Finder([home.root, *self._other_clones(home)], self, edits, wanted)

    def _may_be_in(self, file: str, roots: Collection[str]) -> bool:
        """Where a file's repo is gone, only the edit's own session can tell which it was."""
        found = self._spot(file, "", "")
        return not found or found[0].home.root in roots

    def _own(self, sessions: Iterable[str]) -> Iterator[Edit]:
        edits = (edit for name in sessions for edit in self._traces.edits_of(name))
        return (each for each in edits if each.kind != "undo" and "*" not in each.path)

    def are_kin(self, one: str, other: str) -> bool:
        return self.kin.founder(one) == self.kin.founder(other)

    def has_discarded(self, by: Candidate) -> bool:
        return any(each.covers(by.edit) for each in self._discards(self.kin.founder(by.session)))

    def _discards_of(self, founder: str) -> list[Discard]:
        found: list[Discard] = []
        for name, session in self.kin.family(founder).items():
            found += discards_in(event for _, event in session.events(self._catalog))
            moved = (each for each in self._traces.edits_of(name) if each.moved_to)
            found += [Discard(each.time, each.path, takes_commits=True) for each in moved]
        return found

    def _commits_of(self, session: str) -> list[tuple[float, str]]:
        deeds = self._trace(session).deeds
        return [(each.time, each.name) for each in deeds if each.kind in ("commit", "amend")]

    def _spot_of(self, file: str, cwd: str, branch: str) -> tuple[Spot, str] | None:
        if not file.isprintable() or "*" in file:
            return None
        folder, name = ntpath.split(os.path.realpath(file) if os.path.islink(file) else file)
        spot = self._places.locate(folder, cwd, branch)
        # Some agents record no branch. Then a folder that is gone must look like its namesake.
        if not spot and (spot := self._places.locate(folder, cwd, "unknown")):
            inner = join(spot.home.root, spot.inner or name)
            spot = spot if os.path.exists(inner) else None
        path = f"{spot.inner}/{name}".removeprefix("/") if spot else ""
        is_searchable = spot and spot.home.exists and name and ".git" not in path.split("/")
        return (spot, path) if spot and is_searchable else None

    def _found(self, name: str, edit: Edit) -> tuple[Spot, str] | None:
        return self._spot(edit.target, edit.cwd, edit.branch) or self._stray(name, edit)

    def _stray(self, name: str, edit: Edit) -> tuple[Spot, str] | None:
        path = relative(edit.target, edit.cwd) if edit.target.isprintable() else None
        if not path or "*" in path or ".git" in path.split("/") or not os.path.isabs(edit.cwd):
            return None
        home = self._former_home(name, edit.cwd)
        return (Spot(home, edit.cwd, is_guess=True), path) if home else None

    def _former_home_of(self, name: str, folder: str) -> Home | None:
        if not folder.isprintable() or os.path.exists(folder) or self._projects.of(folder).repo:
            return None
        roots = {*self._projects.repos, *self._neighbours(os.path.dirname(folder))}
        root = former_repo(folder, self._traces.edits_of(name), filter(is_root, roots))
        return self._places.home_at(root) if root else None

    def _placed(self, name: str, edit: Edit) -> tuple[Home, Candidate] | None:
        if not (found := self._found(name, edit)):
            return None
        spot, path = found
        deeds = self._trace(name).deeds if spot.is_guess else ()
        # A clone that is gone may have pushed what this one has yet to fetch.
        if any(each.kind == "push" and each.time > edit.time for each in deeds):
            return None
        return spot.home, Candidate(name, edit, path, spot.checkout)

    def _other_clones(self, home: Home) -> Iterator[str]:
        roots = {each.root for each in self._projects.by_folder.values() if each.repo == home.repo}
        homes = filter(None, map(self._places.home_at, sorted(roots)))
        return iter({each.root: None for each in homes if each.id != home.id})
