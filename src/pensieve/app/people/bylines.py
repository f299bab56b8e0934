"""Gives `by:` the files and lines that a person wrote."""

import time
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from pensieve.app.freshness import Progress
from pensieve.app.people.blamed import Blamed, incomplete
from pensieve.app.people.holding import Visible
from pensieve.app.people.owners import Owners
from pensieve.app.source import Source, item_id
from pensieve.app.views import View
from pensieve.people.identity import Person
from pensieve.search.items import Item, item_key
from pensieve.search.scope import Area


class Bylines:
    """For one search. It is `search.scope.Authors`."""

    def __init__(
        self, owners: Owners, view: View, find: Callable[[str], Sequence[Person]], seconds: float
    ) -> None:
        self._owners, self._view, self._find = owners, view, find
        self._repos = {source.root: source for source in view.sources if source.checkout}
        self._deadline = time.monotonic() + seconds
        # One search may read its query in several ways.
        self._emails = lru_cache(maxsize=None)(self._emails_of)
        self._blamed = lru_cache(maxsize=None)(self._blame)
        self._notes: list[str] = []
        self._done = self._total = 0

    @property
    def progress(self) -> Progress | None:
        return Progress(self._done, self._total) if self._done < self._total else None

    @property
    def notes(self) -> list[str]:
        waiting = ["`by:` goes by blame, which is still under way."] * bool(self.progress)
        return [*dict.fromkeys(self._notes), *waiting]

    def written_by(self, area: Area, name: str) -> set[int]:
        emails, repo = self._emails(name), self._repos.get(area.root)
        if not (repo and (blamed := self._blamed(repo, emails))):
            return set()
        return {
            item_key(item_id(area.source, path))
            for path, tally in blamed.tallies().items()
            if not emails.isdisjoint(tally)
        }

    def lines_by(self, area: Area, item: Item, names: Collection[str]) -> set[int] | None:
        if not (repo := self._repos.get(area.root)):
            return None
        lines: set[int] = set()
        for emails in filter(None, map(self._emails, names)):
            blamed = self._blamed(repo, emails)
            for span in (blamed.spans(item.path) if blamed else None) or ():
                if span.author in emails:
                    lines.update(range(span.first, span.first + span.lines))
        return lines or None

    def _emails_of(self, name: str) -> frozenset[str]:
        people = self._find(name)
        mine = self._owners.my_emails() if any(each.is_you for each in people) else ()
        return frozenset([*mine, *(email for each in people for email in each.emails)])

    def _blame(self, repo: Source, emails: frozenset[str]) -> Blamed | None:
        history = self._owners.history(repo)
        if emails.isdisjoint([*history.authors, self._owners.followed(repo).me(history)]):
            self._notes += [incomplete(repo.root, each) for each in history.problems()]
            return None
        blamed = self._owners.with_paths(repo, self._deadline - time.monotonic())
        likely = {p for each in history.commits(0) if each.author in emails for p in each.paths}
        visible = Visible(self._view, repo).of(blamed.paths)
        # The rest are needed too, since someone else may have moved their lines there.
        paths = sorted(visible, key=lambda path: path not in likely)
        blamed = self._owners.blamed(repo, paths, self._deadline - time.monotonic())
        self._notes += blamed.problems()
        if (missing := blamed.missing(paths)) and not history.failure:
            self._owners.want(repo)
            self._done += len(paths) - len(missing)
            self._total += len(paths)
        return blamed
