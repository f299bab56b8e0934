"""Works out the list of sources from the user's choices, the settings and the disk."""

import glob
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from pensieve.app.choices import Choice
from pensieve.app.source import Origin, Source, Sources, SourceState
from pensieve.core.errors import GitError
from pensieve.core.paths import ancestors, join, real, relative
from pensieve.core.settings import DISCOVERY, Settings, source_path
from pensieve.sources.files.rules import Rules, is_odd_name, is_off_limits
from pensieve.sources.git.checkout import Checkout, find_root, inspect, is_root
from pensieve.sources.git.discovery import discover
from pensieve.sources.git.ignore import GitIgnore, tracked_files

_UNASKED = ("agents", "discovered", "nested")


def rules_for(settings: Settings) -> Rules:
    unwanted = [
        f"*.{ext}" for ext, setting in settings.file_types.items() if setting.index == "off"
    ]
    return Rules(excluded_folders(settings), [*settings.exclude_files, *unwanted])


def excluded_folders(settings: Settings) -> list[str]:
    """A folder that is switched off must not come back in through one around it."""
    off = (source_path(name) for name in settings.disabled if name.startswith("files/"))
    return [*settings.exclude, *map(glob.escape, filter(None, off))]


def discovery_roots(settings: Settings, *, sweeps_home: bool) -> list[str]:
    return list(map(real, settings.sweep_roots or ["~"] * sweeps_home))


def _from_setup(settings: Settings) -> list[str]:
    return settings.setup_sources if settings.mode == "developer" else []


def _discovers_all(settings: Settings) -> bool:
    return DISCOVERY in _from_setup(settings) and DISCOVERY not in settings.disabled


def discovers(settings: Settings) -> bool:
    """Tell whether a repo that turns up later may be indexed unasked."""
    is_wanted = DISCOVERY in _from_setup(settings) or bool(settings.sweep_roots)
    return is_wanted and DISCOVERY not in settings.disabled


def reaches(root: str, folder: str, rules: Rules, *, is_repo: bool) -> bool:
    """Tell whether a source at `root` takes in a folder below it."""
    steps = ancestors(folder)[: ancestors(folder).index(root)]
    if any(rules.skips_folder(os.path.basename(step), step, in_repo=is_repo) for step in steps):
        return False
    if not (is_repo and steps):
        return True
    ignore = GitIgnore(root)
    ignore.reload()
    return not ignore.ignored([relative(folder, root) or ""])


class Survey:
    """Remembers what it learnt from git and from discovery, until told to forget."""

    def __init__(self, inner_repos: Callable[[str], Iterable[str]]) -> None:
        self._inner_repos = inner_repos
        self._checkouts: dict[str, Checkout | GitError] = {}
        self._began = time.monotonic()
        self._forgotten: dict[str, float] = {}
        self._sizes: dict[str, int] = {}
        self._discovered: tuple[object, list[str]] | None = None

    def forget_like(self, older: "Survey") -> None:
        """Forget whatever another survey was told to forget since this one began."""
        for root, moment in older._forgotten.items():
            if moment >= self._began:
                self._checkouts.pop(root, None)

    def forget(self, roots: Iterable[str]) -> None:
        failed = [root for root, known in self._checkouts.items() if isinstance(known, GitError)]
        for root in (*roots, *failed):
            self._checkouts.pop(root, None)
            self._forgotten[root] = time.monotonic()

    def sources(
        self,
        settings: Settings,
        choices: Mapping[str, Choice],
        run: Iterable[str],
        worked_in: Iterable[str] = (),
    ) -> Sources:
        # The flag says whether `max_repo_files` applies. The first mention of a root counts.
        wanted: deque[tuple[str, Origin, bool]] = deque()
        wanted += [
            (path, "named", False) for path, choice in choices.items() if choice != "removed"
        ]
        wanted += [
            (find_root(path) or path, "settings", False) for path in map(real, settings.repos)
        ]
        wanted += [(find_root(path) or path, "run", False) for path in run]
        later: deque[tuple[str, Origin, bool]] = deque()
        later += [(real(path), "settings", False) for path in settings.folders]
        for name in _from_setup(settings):
            if path := source_path(name):
                (wanted if name.startswith("repos/") else later).append((path, "settings", False))
        if _discovers_all(settings):
            home = real("~")
            wanted += [
                (root, "agents", False) for root in worked_in if root != home and is_root(root)
            ]
        later += [(root, "discovered", True) for root in self._discover(settings)]

        found: dict[str, Source] = {}
        while wanted or later:
            root, origin, is_limited = (wanted or later).popleft()
            if root in found or is_odd_name(root):
                continue
            source = self._source(root, origin, settings, choices.get(root))
            if origin in _UNASKED and _is_of_refused_clone(source, settings, choices):
                source = Source(root, origin, "off", source.is_repo)
            if is_limited and source.state == "on" and self._size(root) > settings.max_repo_files:
                source = replace(source, state="too_large")
            if source.state == "missing" and choices.get(root) == "skipped":
                continue
            found[root] = source
            if source.is_searchable:
                limited = is_limited or (origin == "settings" and not source.is_repo)
                wanted += [(each, "worktree", False) for each in self._siblings(source.checkout)]
                inner = [join(root, path) for path in self._inner_repos(source.id)]
                wanted += [(each, "nested", limited) for each in inner if is_root(each)]
        return Sources(_with_bases(_with_shared_skips(list(found.values()))))

    def main_checkout(self, root: str) -> str:
        """Return the main working tree of a linked one, or else the same root."""
        self.forget([root])
        checkout = self._checkout(root) if is_root(root) else None
        if not isinstance(checkout, Checkout) or not checkout.is_linked:
            return root
        self.forget(checkout.siblings[:1])
        return next(
            (each for each in self._siblings(checkout) if each == checkout.siblings[0]), root
        )

    def _discover(self, settings: Settings) -> list[str]:
        if DISCOVERY in settings.disabled:
            return []
        starts = discovery_roots(settings, sweeps_home=_discovers_all(settings))
        asked = (starts, settings.sweep_depth, excluded_folders(settings))
        if self._discovered is None or self._discovered[0] != asked:
            rules = rules_for(settings)
            roots = [
                root for start in starts for root in discover(start, settings.sweep_depth, rules)
            ]
            self._discovered = (asked, roots)
        return [root for root in self._discovered[1] if is_root(root)]

    def _source(
        self, root: str, origin: Origin, settings: Settings, choice: Choice | None
    ) -> Source:
        is_repo = is_root(root)
        state: SourceState = "skipped" if choice == "skipped" else "on"
        if (
            choice == "removed"
            or is_off_limits(root)
            or is_disabled(settings, root, is_repo=is_repo)
        ):
            return Source(root, origin, "off", is_repo)
        if not os.path.isdir(root) or os.path.realpath(root) != root:
            return Source(root, origin, "missing")
        if not is_repo:
            return Source(root, origin, state)
        checkout = self._checkout(root)
        if isinstance(checkout, GitError):
            return Source(root, origin, "failed", is_repo, problem=str(checkout))
        return Source(root, origin, state, is_repo, checkout)

    def _checkout(self, root: str) -> Checkout | GitError:
        if root not in self._checkouts:
            try:
                self._checkouts[root] = inspect(root)
            except GitError as error:
                self._checkouts[root] = error
        return self._checkouts[root]

    def _size(self, root: str) -> int:
        if root not in self._sizes:
            try:
                self._sizes[root] = len(tracked_files(root))
            except GitError:
                return 0  # Indexing it will report the failure.
        return self._sizes[root]

    def _siblings(self, ours: Checkout | None) -> list[str]:
        """Return the clone's working trees. A repo can list any folder, so each must agree."""
        if not ours:
            return []
        listed = [self._checkout(root) for root in ours.siblings if is_root(root)]
        return [
            c.root for c in listed if isinstance(c, Checkout) and c.common_dir == ours.common_dir
        ]


def is_disabled(settings: Settings, root: str, *, is_repo: bool) -> bool:
    category = "repos" if is_repo else "files"
    return any(name == category or source_path(name) == root for name in settings.disabled)


def _is_of_refused_clone(source: Source, settings: Settings, choices: Mapping[str, Choice]) -> bool:
    if not (source.checkout and source.checkout.is_linked):
        return False
    return any(
        choices.get(main) == "removed" or is_disabled(settings, main, is_repo=True)
        for main in source.checkout.siblings[:1]
    )


def _with_shared_skips(sources: list[Source]) -> list[Source]:
    """Skipping a main checkout skips its worktrees too, those made later included."""
    skipped = {
        each.checkout.git_dir for each in sources if each.checkout and each.state == "skipped"
    }
    return [
        replace(each, state="skipped")
        if each.state == "on" and each.checkout and each.checkout.common_dir in skipped
        else each
        for each in sources
    ]


def _with_bases(sources: list[Source]) -> list[Source]:
    """Make the first main checkout of each repo the one that the others are compared with."""
    bases: dict[str | None, str] = {}
    checkouts = [each for each in sources if each.checkout and each.is_searchable]
    for source in sorted(
        checkouts, key=lambda each: bool(each.checkout and each.checkout.is_linked)
    ):
        bases.setdefault(source.repo, source.id)
    return [
        replace(each, base=bases[each.repo])
        if each.checkout and each.is_searchable and bases[each.repo] != each.id
        else each
        for each in sources
    ]
