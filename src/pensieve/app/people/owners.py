"""Who wrote what in each indexed repo, by git email. It knows no scope: its callers do."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library
from pensieve.app.meaning.traffic import Traffic
from pensieve.app.people.blame_store import BlameStore
from pensieve.app.people.blamed import Blamed
from pensieve.app.people.blaming import Blaming
from pensieve.app.people.checkouts import Followed
from pensieve.app.people.history import History, Pace
from pensieve.app.source import Source
from pensieve.app.views import View
from pensieve.core.errors import NotFoundError
from pensieve.core.paths import DataFolder, relative
from pensieve.core.settings import Settings
from pensieve.people.authorship import YOU, Author, Commit, Coverage, Span
from pensieve.people.ownership import UNKNOWN

PATIENCE_SECONDS = 30
"""For a question's few files. Agents give up on a call after a minute."""
_MOST_COMMITS_LOADED = 300_000
_SLICE_SECONDS = 1


class Owners:
    def __init__(
        self,
        data: DataFolder,
        settings: Callable[[], Settings],
        library: Library,
        indexer: Indexer,
        traffic: Traffic,
    ) -> None:
        self._library, self._indexer = library, indexer
        self._store = BlameStore(Path(data.index))
        self._followed: dict[str, Followed] = {}
        self._lock = threading.Lock()
        self.background = Blaming(settings, self._every, indexer, self._store, traffic, self._trim)

    def repos(self, view: View) -> list[Source]:
        """Return one checkout of each repo in a view: the caller's own, or else the main one."""
        own = self._library.sources.owner(view.home) if view.home else None
        chosen: dict[str | None, Source] = {}
        for source in sorted(view.sources, key=lambda each: (each != own, bool(each.base))):
            if source.checkout and source.state != "failed":
                chosen.setdefault(source.repo, source)
        return list(chosen.values())

    def authors(self, repo: Source) -> list[Author]:
        """Those with most commits come first."""
        return list(self.history(repo).authors.values())

    def commits(self, repo: Source, since: float = 0) -> list[Commit]:
        """Newest first, without merges, bots' commits and those that blame ignores."""
        return self.with_paths(repo, PATIENCE_SECONDS).history.commits(since)

    def files(self, repo: Source) -> Mapping[str, Mapping[str, int]]:
        """Return each author's lines in the files that have been blamed so far."""
        return {
            path: {e: n for e, n in tally.items() if e != UNKNOWN} if UNKNOWN in tally else tally
            for path, tally in self.with_paths(repo).tallies().items()
        }

    def lines(self, path: str) -> list[Span]:
        """Blame a file now, if it is not yet. There are no spans in one that nobody owns."""
        repo = self._library.sources.owner(path)
        if not (repo and repo.checkout):
            return []
        inner = relative(path, repo.root) or ""
        return self.blamed(repo, [inner]).spans(inner) or []

    def my_emails(self) -> frozenset[str]:
        emails = set()
        for each in self._every():
            history, _ = each.loaded
            emails |= {each.email() or YOU, each.me(history) if history else ""}
        return frozenset(emails - {""})

    def coverage(self, repo: Source) -> Coverage:
        return self.with_paths(repo).coverage()

    def mark(self) -> object:
        """Return a value that differs when an answer may. It runs no git."""
        return tuple(
            (each.source.id, each.changes, blamed.progress if blamed else 0)
            for each in list(self._followed.values())
            for _, blamed in [each.loaded]
        )

    def want(self, repo: Source) -> None:
        """Have all of a repo blamed in the background, now and after later commits."""
        self.background.want(self.followed(repo))

    def complete(self, repos: Iterable[Source], seconds: float) -> None:
        """Blame all that is left in some repos, for as long as the caller will wait."""
        deadline = time.monotonic() + seconds
        for repo in repos:
            self.blamed(repo, sorted(self.blamed(repo).paths), deadline - time.monotonic())
            self.want(repo)

    def blamed(
        self,
        repo: Source,
        paths: Iterable[str] = (),
        seconds: float = PATIENCE_SECONDS,
        *,
        may_miss_edits: bool = False,
    ) -> Blamed:
        """Return a repo's blame, with that of some files done ahead of the rest."""
        deadline = time.monotonic() + seconds
        blamed = self.followed(repo).blamed(may_miss_edits=may_miss_edits)
        if missing := blamed.missing(paths):
            self._read_graph(blamed.history, seconds)
            blamed.tallies(missing)
        while (missing := blamed.missing(missing)) and blamed.history.graph:
            if (left := deadline - time.monotonic()) <= 0 or self.background.is_stopping:
                break
            with self.background.standing_aside():
                blamed.work_on(missing, Pace.of_a_question(min(left, _SLICE_SECONDS)))
        return blamed

    def with_paths(self, repo: Source, seconds: float = 0) -> Blamed:
        """Return a repo's blame once it is known which files each commit changed, or time is up."""
        blamed = self.followed(repo).blamed()
        self._read_graph(blamed.history, seconds)
        return blamed

    def read_ahead(self, source: Source) -> None:
        """Start on a repo's history while its words are indexed."""
        if source.checkout:
            self.background.read_log(self.followed(source))

    def history(self, repo: Source) -> History:
        return self.followed(repo).history()

    def followed(self, repo: Source) -> Followed:
        if not repo.checkout:
            raise NotFoundError(f"{repo.root} is not a git repo.")
        with self._lock:
            known = self._followed.get(repo.id)
            if not known or (known.source.repo, known.source.base) != (repo.repo, repo.base):
                known = Followed(repo, repo.checkout, self._indexer, self._store)
                self._followed[repo.id] = known
            known.source = repo
            return known

    def start(self) -> None:
        self.background.start()

    def stop(self) -> None:
        self.background.stop()

    def close(self) -> None:
        self.background.close()
        self._store.close()

    def _read_graph(self, history: History, seconds: float) -> None:
        """Even with no time to wait, since earlier blame is found by the latest commits."""
        deadline = time.monotonic() + seconds
        with self.background.standing_aside():
            while history.head and not history.read_graph(Pace.of_a_question(_SLICE_SECONDS)):
                if history.failure or self.background.is_stopping or time.monotonic() > deadline:
                    return

    def _every(self) -> list[Followed]:
        repos = [s for s in self._library.sources if s.checkout and s.is_searchable]
        return list(map(self.followed, repos))

    def _trim(self) -> None:
        """Let go of the repos that are gone, and of the histories that were used longest ago."""
        sources, room = self._library.sources.by_id, _MOST_COMMITS_LOADED
        with self._lock:
            self._followed = {id: each for id, each in self._followed.items() if id in sources}
            by_use = sorted(self._followed.values(), key=lambda each: -each.kept_until)
        for each in by_use:
            if history := each.loaded[0]:
                if room <= 0 or time.monotonic() > each.kept_until:
                    each.unload()
                room -= len(history.log)
