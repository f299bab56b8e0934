"""Takes from each repo's history what the roster needs, and keeps it until the history changes."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pensieve.app.library import Library
from pensieve.app.people.history import History, Pace
from pensieve.app.people.owners import Owners
from pensieve.app.source import Source
from pensieve.app.views import View
from pensieve.core.paths import join
from pensieve.people.authorship import ACTIVE_DAYS, Author, Commit
from pensieve.people.tally import Tally


@dataclass(frozen=True, eq=False)
class Repo:
    """A repo, or the part of it that a caller may see."""

    source: Source
    basis: str
    problems: list[str]
    authors: dict[str, Author]
    tally: Tally | None = None
    """None until it is known what each commit changed."""


@dataclass(frozen=True)
class Read:
    repos: list[Repo] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_pending: bool = False


class Reading:
    def __init__(self, library: Library, owners: Owners) -> None:
        self._library, self._owners = library, owners
        self._known: dict[str, Repo] = {}

    def so_far(self) -> list[Repo]:
        """Return every checkout whose history has been read. This runs no git."""
        sources = [each for each in self._library.sources if each.checkout and each.is_searchable]
        for gone in self._known.keys() - {each.id for each in sources}:
            self._known.pop(gone, None)
        for source in sources:
            if history := self._owners.followed(source).loaded[0]:
                self._repo(source, history)
        return [repo for each in sources if (repo := self._known.get(each.id))]

    def of(self, view: View, seconds: float, *, with_changes: bool) -> Read:
        """Read for some seconds. Asking again goes on from there."""
        deadline, repos, notes, is_pending = time.monotonic() + seconds, [], list[str](), False
        has_worked = False
        for source in self._owners.repos(view):
            is_whole, repo = view.allows(source.root), self._known.get(source.id)
            needs_changes = with_changes or not is_whole
            is_new = not repo or (needs_changes and not repo.tally)
            if is_new and has_worked and time.monotonic() > deadline:
                is_pending = True
                continue
            has_worked |= is_new
            # What was taken from a history outlasts it, so that many repos are not read by turns.
            if not repo or is_new or repo.basis != self._owners.followed(source).basis():
                repo = self._read(source, deadline if needs_changes else None)
            is_pending |= needs_changes and not repo.tally
            notes += (f"{source.name} is incomplete: {each}." for each in repo.problems)
            repos.append(repo if is_whole else _part(repo, view))
        return Read(repos, notes, is_pending)

    def _read(self, source: Source, changes_until: float | None) -> Repo:
        repo = self._repo(source, history := self._owners.history(source))
        if changes_until is not None and not repo.tally:
            pace = Pace.of_a_question(max(changes_until - time.monotonic(), 1))
            if history.read_graph(pace) or history.failure or not history.head:
                tally = Tally(history.commits(0))
                repo = self._known[source.id] = replace(_taken(source, history), tally=tally)
        return repo

    def _repo(self, source: Source, history: History) -> Repo:
        known = self._known.get(source.id)
        if not known or (known.basis != history.basis and known.authors is not history.authors):
            known = self._known[source.id] = _taken(source, history)
        return known


def _taken(source: Source, history: History) -> Repo:
    """One that failed has no basis, so that it is looked at again."""
    basis = "" if history.failure else history.basis
    return Repo(source, basis, history.problems(), history.authors)


def _part(repo: Repo, view: View) -> Repo:
    commits = list(_within(repo, view))
    tally, authors = Tally(commits), {}
    for email, theirs in tally.by_author.items():
        whole, times = repo.authors[email], [each.time for each in theirs]
        is_active = max(times) >= commits[0].time - ACTIVE_DAYS * 86_400
        authors[email] = replace(
            whole, commits=len(theirs), first=min(times), last=max(times), is_active=is_active
        )
    return replace(repo, authors=authors, tally=tally)


def _within(repo: Repo, view: View) -> Iterable[Commit]:
    commits = repo.tally.commits if repo.tally else []
    every = {path for commit in commits for path in commit.paths}
    allowed = {path for path in every if view.allows(join(repo.source.root, path))}
    for commit in commits:
        if paths := tuple(filter(allowed.__contains__, commit.paths)):
            yield commit._replace(paths=paths)
