"""Gives `since:` and `until:` the time of each file's last commit."""

from collections.abc import Mapping
from functools import lru_cache

from pensieve.app.source import Source, Sources, item_id
from pensieve.sources.git.history import changed_since


class CommitDates:
    """Asks git only when a query has a time in it, and only as far back as that time."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        # One search may read its query in two ways.
        self._changed = lru_cache(maxsize=None)(self._ask_git)

    def changed_since(self, source: str, moment: float) -> Mapping[str, float] | None:
        found = self._sources.by_id.get(source)
        return self._changed(found, moment) if found and found.checkout else None

    @staticmethod
    def _ask_git(source: Source, moment: float) -> dict[str, float]:
        times = changed_since(source.root, moment)
        return {item_id(source.id, path): time for path, time in times.items()}
