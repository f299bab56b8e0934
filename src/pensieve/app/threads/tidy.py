"""Looks, when asked, for what has been abandoned. It keeps nothing, so no verdict is old."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from msgspec import Struct

from pensieve.app.library import Library, absolute
from pensieve.app.sessions.access import Access
from pensieve.app.sessions.projects import Projects
from pensieve.app.threads.keeper import Keeper
from pensieve.app.threads.places import Places
from pensieve.app.views import Caller, View, Views
from pensieve.core.errors import GitError, InvalidRequestError
from pensieve.core.paths import ancestors, real
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.git.checkout import find_root
from pensieve.threads.clone import Clone
from pensieve.threads.stale import StaleItem, stale_in, stale_repo
from pensieve.threads.work import Home

_AT_ONCE = 4
_PATIENCE_SECONDS = 40


class StaleReport(Struct):
    items: list[StaleItem]
    problems: list[str]
    """The repos that could not be examined."""


@dataclass(slots=True)
class _Use:
    """When agents last worked in each folder, and on each clone's branches."""

    folders: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    branches: defaultdict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, folder: str, moment: float) -> None:
        for each in ancestors(folder):
            self.folders[each] = max(self.folders[each], moment)


class Tidy:
    def __init__(
        self,
        keeper: Keeper,
        access: Access,
        views: Views,
        library: Library,
        projects: Projects,
        settings: SettingsFile,
    ) -> None:
        self._keeper, self._access, self._views, self._library = keeper, access, views, library
        self._projects, self._settings = projects, settings

    def stale(
        self, caller: Caller, repo: str | None = None, wait: float | None = None
    ) -> StaleReport:
        view, places = self._views.of(caller), Places(self._projects)
        use = self._use(_PATIENCE_SECONDS if wait is None else wait)
        sources = [each for each in self._library.current() if each.is_repo and each.is_searchable]
        indexed = {each.root for each in sources if not each.base}
        roots = [*self._projects.repos, *use.branches, *indexed]
        roots += [view.home] if view.home else []
        if repo:
            if not (root := find_root(absolute(repo))):
                raise InvalidRequestError(f"{repo} is not in a git repo.")
            roots = [root]
        homes = {
            home.id: home for root in roots if view.allows(root) and (home := places.home_at(root))
        }
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            found = list(pool.map(lambda home: self._look(home, use, indexed), homes.values()))
        items = [item for each in found for item in each.items]
        items.sort(
            key=lambda each: (each.verdict, each.kind != "worktree", each.path, each.branch or "")
        )
        return StaleReport(items, [problem for each in found for problem in each.problems])

    def unhurried(self, roots: Iterable[str]) -> Iterator[list[StaleItem]]:
        """For the background: each repo's worktrees and branches, with one git at a time."""
        places, use = Places(self._projects), self._use(_PATIENCE_SECONDS)
        for home in map(places.home_at, roots):
            yield self._look(home, use, set()).items if home else []

    def _use(self, seconds: float) -> _Use:
        """Every session counts, whatever the caller may see: it can only make a verdict safer."""
        everything: View = self._views.of(Caller("all"))
        sight = self._access.look(everything, lambda sight: sight, seconds)
        if sight.indexing:
            raise InvalidRequestError("Sessions are still being read. Ask again when they are.")
        self._keeper.wait(seconds)
        use = _Use()
        for session in sight.sessions():
            for head in (row.head for row in session.rows):
                for folder in {head.cwd, head.last_cwd}:
                    if folder and folder.isprintable():
                        use.add(real(folder), session.updated)
        for item in self._keeper.board.items.values():
            moment = item.story.updated
            for findings in item.evidence.findings:
                times = use.branches[findings.root]
                times |= {b.name: max(times.get(b.name, 0), moment) for b in findings.branches}
                for place in findings.folders:
                    use.add(place.path, moment)
        return use

    def _look(self, home: Home, use: _Use, indexed: set[str]) -> StaleReport:
        clone, now = (
            Clone(home.root, tuple(self._settings.current().long_lived_branches)),
            time.time(),
        )
        items: list[StaleItem] = []
        try:
            clone.read()
            clone.outside_trunks({ref.sha for ref in clone.refs.local.values()})
            items += stale_in(clone, use.folders, use.branches.get(home.root, {}), now)
            if home.root in indexed:
                sessions = [use.folders.get(each.root, 0) for each in clone.refs.worktrees]
                items += stale_repo(clone, max(sessions, default=0), now)
        except (GitError, OSError) as error:
            return StaleReport(items, [f"{home.root} could not be examined: {error}"])
        return StaleReport(items, [])
