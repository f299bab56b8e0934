"""Where a cited file or symbol is now, by the index. A name that fits two places is in neither."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pensieve.app.source import Source, Sources
from pensieve.app.views import View
from pensieve.core.paths import relative
from pensieve.memory.recall.citing import CitedFile, CitedSymbol
from pensieve.search.documents import Entry
from pensieve.search.index import Snapshot
from pensieve.search.items import Standing
from pensieve.search.roles import Role
from pensieve.search.terms import symbol

_TOO_MANY = 60
_REPOS_LOOKED_BACK_IN = 6
_IN_ANY_PROJECT = re.compile(
    r"(?:(?:src|lib|app)/)?(?:readme|license|changelog|makefile|dockerfile|index|main|mod|lib|app"
    r"|utils?|setup|config|settings|package|pyproject|tsconfig|cargo|go|requirements|agents|claude"
    r"|(?:docker-)?compose|conftest|__init__|node|next|vue)(?:\.\w+)?",
    re.IGNORECASE,
)


class Spot(NamedTuple):
    repo: Source
    path: str

    @property
    def file(self) -> str:
        return os.path.join(self.repo.root, *self.path.split("/"))


class Located(NamedTuple):
    spot: Spot | None = None
    is_nowhere: bool = False
    """Otherwise no spot means that there are several, or that it is out of scope."""


@dataclass(frozen=True)
class Present:
    """Every indexed repo can make a name ambiguous, though only those in view are judged."""

    snapshot: Snapshot
    sources: Sources
    view: View
    about: str
    """The page's title and the passage, which may name the repo."""

    @cached_property
    def _checkouts(self) -> dict[str | None, Source]:
        """One of each repo: the caller's own, or else the main one."""
        repos = (each for each in self.view.sources if each.checkout)
        order = sorted(repos, key=lambda each: (each.root == self.view.home, not each.base))
        return {each.repo: each for each in order}

    @cached_property
    def _named(self) -> set[str | None]:
        words = set(re.findall(r"\w[\w-]*", self.about.casefold()))
        return {e.repo for e in self.sources if e.checkout and e.name.casefold() in words}

    def likeliest(self) -> list[Source]:
        """The repos in which to look for what has gone."""
        repos = [each for each in self._checkouts.values() if each.root == self.view.home]
        repos += [each for repo, each in self._checkouts.items() if repo in self._named]
        return list(dict.fromkeys([*repos, *self._checkouts.values()]))[:_REPOS_LOOKED_BACK_IN]

    def fits(self, cited: CitedFile, spot: Spot) -> bool:
        if os.path.isabs(path := os.path.expanduser(cited.path)):
            roots = (each.root for each in self.sources if each.repo == spot.repo.repo)
            return any(relative(os.path.normpath(path), root) == spot.path for root in roots)
        if _IN_ANY_PROJECT.fullmatch(cited.path) and spot.repo.repo not in self._named:
            return False
        return f"/{spot.repo.name}/{spot.path}".endswith(f"/{cited.path}")

    def file(self, cited: CitedFile) -> Located:
        items = self.snapshot.items
        found = items.top(items.term("file", cited.path.rpartition("/")[2].casefold()), _TOO_MANY)
        spots = [self._spot(self.snapshot.entry(address)) for _, address in found]
        fitting = [each for each in spots if each and self.fits(cited, each)]
        # A path from the repo's root is meant before one that only ends the same way.
        fitting = [
            each for each in fitting if each.path == cited.path and "/" in each.path
        ] or fitting
        return self.only(fitting) if len(found) < _TOO_MANY else Located()

    def symbol(self, cited: CitedSymbol) -> list[Spot] | None:
        """Return the files that define its name, or None if they are too many to tell apart."""
        passages = self.snapshot.passages
        found = [
            at for _, at in passages.top(passages.term("symbols", symbol(cited.name)), _TOO_MANY)
        ]
        if len(found) == _TOO_MANY:
            return None
        keys = {
            key
            for key, address in zip(passages.numbers("key", found), found, strict=True)
            for each in self.snapshot.passage(address).definitions
            if each.name == cited.name and each.standing > Standing.HEADING
        }
        entries = list(filter(None, map(self.snapshot.with_key, keys)))
        entries = [each for each in entries if each.role == Role.SOURCE] or entries
        return list(dict.fromkeys(filter(None, map(self._spot, entries))))

    def only(self, spots: Iterable[Spot]) -> Located:
        distinct = set(spots)
        distinct = {each for each in distinct if each.repo.repo in self._named} or distinct
        if len(distinct) != 1:
            return Located(is_nowhere=not distinct)
        return Located(spot if self.shows(spot := distinct.pop()) else None)

    def shows(self, spot: Spot) -> bool:
        return self._checkouts.get(spot.repo.repo) == spot.repo and self.view.allows(spot.file)

    def _spot(self, entry: Entry) -> Spot | None:
        source = self.sources.by_id.get(entry.item.source)
        if not (source and source.checkout):
            return None
        ours = self._checkouts.get(source.repo)
        main = self.sources.by_id.get(source.base or "", source)
        return Spot(ours or main, entry.item.path)
