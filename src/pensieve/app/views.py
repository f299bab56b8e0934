"""Turns a scope's name, a working directory or a path into what the caller may see."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library, absolute
from pensieve.app.source import CONNECTIONS, Source, Sources, item_id
from pensieve.core.access import Principal, Right
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.paths import relative
from pensieve.core.settings import source_path
from pensieve.core.settings_file import SettingsFile
from pensieve.search.items import item_key
from pensieve.search.scope import Area, Scope
from pensieve.sources.git.checkout import find_root

_Picked = list[tuple[Source, str]]
"""Sources, each with the folder in it that is wanted."""


@dataclass(frozen=True, slots=True)
class Caller:
    scope: str | None = None
    """`auto`, `all` or a saved name. None is the `default_scope` setting."""
    cwd: str | None = None
    path: str | None = None
    """Only this folder, in place of a scope."""
    focus: str | None = None
    """A path whose checkout is to lead, in place of the caller's own."""
    principal: Principal | None = None
    """None is Pensieve itself, which asks of the files and sessions alone."""

    def may(self, right: Right) -> bool:
        return self.principal is None or self.principal.may(right)

    def require(self, right: Right) -> None:
        if self.principal:
            self.principal.require(right)


@dataclass(frozen=True, slots=True)
class View:
    name: str
    scope: Scope
    sources: tuple[Source, ...]
    """Those that the caller can see."""
    bounds: tuple[str, ...] | None
    """The folders that the scope stands for, indexed or not. None is everywhere."""
    home: str | None = None
    """The folder that relative paths start from."""
    unindexed: str | None = None
    """The caller's own repo, if it is not indexed."""
    left_out: tuple[Source, ...] = ()
    """Sources within bounds that are too large to have been indexed unasked."""
    agents: tuple[str, ...] = ()
    """The scope's entries that bring in an agent's sessions wherever they ran."""

    def allows(self, path: str) -> bool:
        if self.bounds is None or _is_within(path, self.bounds):
            return True
        return any(
            item_key(item_id(area.source, relative(path, area.root) or "")) in area.only
            for area in self.scope.areas
            if area.only
        )


class Views:
    def __init__(
        self,
        library: Library,
        settings: SettingsFile,
        indexer: Indexer,
        of_threads: Callable[[Sequence[str]], Mapping[str, frozenset[int]]] = lambda _: {},
    ) -> None:
        """`of_threads` gives, by source, the collected items of the threads in some folders."""
        self._library, self._settings, self._indexer = library, settings, indexer
        self._of_threads = of_threads
        self._hidden: dict[tuple[str, str], tuple[object, frozenset[int]]] = {}

    def of(self, caller: Caller) -> View:
        sources = self._library.current()
        name, picked, bounds, home = self._resolve(caller, sources)
        visible = [pair for pair in dict.fromkeys(picked) if pair[0].is_searchable]
        if bounds is not None and not _is_within(home, bounds):
            home = None
        entries = self._settings.current().scopes.get(name, []) if bounds is not None else []
        own = sources.owner(home) if home else None
        is_indexed = own and own.is_searchable and (own.root == home or caller.path)
        held = self._of_threads(bounds) if name == "auto" and bounds else {}
        visible += [(s, "") for s in map(sources.by_id.get, held) if s and s.is_searchable]
        areas = self._areas(visible, sources.owner(caller.focus) if caller.focus else own)
        if held:
            areas = tuple(replace(each, only=held.get(each.source)) for each in areas)
        return View(
            name,
            Scope(areas, private=True),
            tuple(dict.fromkeys(source for source, _ in visible)),
            None if bounds is None else tuple(dict.fromkeys(bounds)),
            home,
            unindexed=None if is_indexed else home,
            left_out=tuple(source for source, _ in picked if source.state == "too_large"),
            agents=tuple(each for each in entries if each.partition("/")[0] == "agents"),
        )

    def _resolve(
        self, caller: Caller, sources: Sources
    ) -> tuple[str, _Picked, list[str] | None, str | None]:
        """Return the scope's name, its sources, its bounds and the caller's home."""
        if caller.path:
            folder = absolute(caller.path)
            return folder, _under(sources, folder), [folder], folder
        settings = self._settings.current()
        name = settings.default_scope if caller.scope is None else caller.scope
        repo = find_root(absolute(caller.cwd)) if caller.cwd else None
        if name == "auto" and repo:
            for saved, entries in settings.scopes.items():
                picked, bounds = _members(sources, entries)
                if _is_within(repo, bounds):
                    return saved, picked, bounds, repo
            picked, bounds = _members(sources, [f"repos/{repo}"])
            # A plain folder around a repo does not hold the repo's files.
            return name, [pair for pair in picked if not pair[1]], bounds, repo
        if name in ("", "all", "auto"):
            return "all", [(source, "") for source in sources], None, repo
        if name not in settings.scopes:
            known = ", ".join(["auto", "all", *settings.scopes])
            raise NotFoundError(f"There is no scope {name!r}. The scopes are: {known}.")
        return name, *_members(sources, settings.scopes[name]), repo

    def _areas(self, visible: _Picked, own: Source | None) -> tuple[Area, ...]:
        """The first area that holds an item shows it, so the caller's own checkout leads."""
        whole = {source.id for source, folder in visible if not folder}
        own = own if any(source == own for source, _ in visible) else None
        areas = []
        for source, folder in sorted(visible, key=lambda pair: pair[0] != own):
            borrows = source.base is not None and (source == own or source.base not in whole)
            has_our_repo = own is not None and source.is_repo and own.repo == source.repo
            aside = source != own and (has_our_repo or (source.base is not None and not borrows))
            branch = source.checkout.branch if source.checkout and (source.base or aside) else None
            place = (source.root, source.name, source.repo, folder)
            areas.append(Area(source.id, *place, branch=branch, aside=aside))
            if borrows and source.base:
                hidden = self._not_shared(source.base, source.id)
                areas.append(Area(source.base, *place, hidden, branch, aside))
        return tuple(areas)

    def _not_shared(self, base: str, other: str) -> frozenset[int]:
        storage = self._indexer.storage
        version = (id(storage), storage.revision)
        cached = self._hidden.get((base, other))
        if cached is None or cached[0] != version:
            paths = storage.ledger.not_shared(base, other)
            cached = (version, frozenset(item_key(item_id(base, path)) for path in paths))
            self._hidden[base, other] = cached
        return cached[1]


def _is_within(path: str | None, folders: Iterable[str]) -> bool:
    return path is not None and any(relative(path, each) is not None for each in folders)


def _under(sources: Sources, folder: str) -> _Picked:
    owner = sources.owner(folder)
    # The data folder is often in the home folder, but is no part of it.
    inside = [(s, "") for s in sources if not s.connection and relative(s.root, folder)]
    return ([(owner, relative(folder, owner.root) or "")] if owner else []) + inside


def _members(sources: Sources, entries: Iterable[str]) -> tuple[_Picked, list[str]]:
    """Return what a scope's entries stand for. A whole repo brings its worktrees and clones."""
    picked: _Picked = []
    bounds = []
    for entry in entries:
        if folder := source_path(entry):
            roots = [folder]
            if (source := sources.at(folder)) and source.repo:
                roots += [other.root for other in sources if other.repo == source.repo]
        elif entry.startswith(f"{CONNECTIONS}/"):
            roots = [source.root for source in sources if source.id == entry]
        else:
            roots = [source.root for source in sources if source.id.startswith(f"{entry}/")]
        for root in dict.fromkeys(roots):
            picked += _under(sources, root)
            bounds.append(root)
    return picked, bounds


def scope_entry(name: str) -> str:
    """Return a source's name for a scope, given either that or a path."""
    if name.partition("/")[0] in ("repos", "files", "agents", "connections"):
        return name
    try:
        folder = absolute(name)
    except InvalidRequestError:
        raise InvalidRequestError(
            f"{name!r} is neither a source's name nor an absolute path."
        ) from None
    if not os.path.isdir(folder):
        raise NotFoundError(f"There is no folder {folder}.")
    return f"{'repos' if find_root(folder) else 'files'}/{folder}"
