"""Who wrote what is on the map: each file's main author, a file's lines, and a repo's people."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pensieve.app.freshness import Progress
from pensieve.app.library import Library, absolute
from pensieve.app.map.packing import Author, Past
from pensieve.app.map.sight import Holding
from pensieve.app.people.knowledge import Knowledge
from pensieve.app.people.owners import Owners
from pensieve.app.sessions.session import iso
from pensieve.app.source import Source
from pensieve.app.views import Caller
from pensieve.people.answers import Gaps, Members, Overlaps, Owned


@dataclass(frozen=True, slots=True)
class Run:
    """Lines in a row that one commit wrote."""

    first: int
    lines: int
    person: str | None
    """An id. None for a bot's lines, and for those older than the clone's history."""
    commit: str | None
    time: str | None


@dataclass(frozen=True, slots=True)
class Blame:
    owners: Owned
    runs: list[Run]


@dataclass(frozen=True, slots=True)
class RepoPeople:
    owners: Members
    overlaps: Overlaps
    gaps: Gaps
    """Every area, since one ends where the next begins. `is_gap` tells which are gaps."""


class Authorship:
    def __init__(self, library: Library, owners: Owners, knowledge: Knowledge) -> None:
        self._library, self._owners, self._knowledge = library, owners, knowledge

    def progress(self, held: Iterable[Holding]) -> Progress | None:
        """Have the repos blamed, and say how far that is. None when there is no more to come."""
        repos = list(filter(None, map(self._repo_of, held)))
        for repo in repos:
            self._owners.want(repo)
        every = [self._owners.coverage(repo) for repo in repos]
        if not any(each.is_pending for each in every):
            return None
        return Progress(sum(each.done for each in every), sum(each.total for each in every))

    def _repo_of(self, holding: Holding) -> Source | None:
        repo = self._library.sources.at(holding.root)
        return repo if repo and repo.checkout and repo.state != "failed" else None

    def pasts_of(self, holding: Holding, caller: Caller) -> Iterator[Past]:
        """A clone's files all have the time of the cloning, so a repo's go by their commits."""
        if not (repo := self._repo_of(holding)):
            for point in holding.points:
                name = point.author if holding.root else holding.name
                yield Past(Author("", name) if name else None, point.time)
            return
        blamed = self._owners.with_paths(repo)
        cast, tallies = self._knowledge.cast_for(blamed, caller), self._owners.files(repo)
        commits = reversed(blamed.history.commits(0))
        times = {path: int(commit.time) for commit in commits for path in commit.paths}
        authors: dict[str | None, Author | None] = {None: None}
        for point in holding.points:
            tally = cast.by_person(dict(tallies.get(point.path, {})))
            who = max(tally, key=tally.__getitem__, default=None)
            if who and who not in authors:
                authors[who] = Author(who, cast.name(who), cast.is_you(who))
            yield Past(authors[who], times.get(point.path, point.time))

    def blame(self, path: str, caller: Caller) -> Blame:
        # This refuses a path that is out of scope.
        owners = self._knowledge.owners_of(path, caller)
        repo = self._library.sources.owner(absolute(path))
        cast = self._knowledge.cast([self._owners.blamed(repo)] if repo else [])
        runs = [
            Run(first, lines, author and cast[author], commit, iso(time) if time else None)
            for first, lines, author, commit, time in self._owners.lines(absolute(path))
        ]
        return Blame(owners, runs)

    def people(self, repo: str, caller: Caller) -> RepoPeople:
        """Give what is known so far. The rest is blamed in the background."""
        knowledge = self._knowledge
        return RepoPeople(
            knowledge.people_of(caller, repo, wait=0),
            knowledge.overlaps(caller, repo, wait=0),
            knowledge.gaps(caller, repo, wait=0, every_area=True),
        )
