"""Turns a scope's name, a working directory or a path into what the caller may see."""

from collections.abc import Iterable
from dataclasses import dataclass

from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library, absolute
from pensieve.app.source import Source, Sources, item_id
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

    def allows(self, path: str) -> bool:
        return self.bounds is None or any(relative(path, each) is not None for each in self.bounds)


class Views:
    def __init__(self, library: Library, settings: SettingsFile, indexer: Indexer) -> None:
        self._library, self._settings, self._indexer = library, settings, indexer
        self._hidden: dict[tuple[str, str], tuple[object, frozenset[int]]] = {}

    def of(self, caller: Caller) -> View:
        sources, settings = self._library.current(), self._settings.current()
        if caller.path:
            folder = absolute(caller.path)
            return self._view(folder, sources, _under(sources, folder), [folder], folder)
        name = settings.default_scope if caller.scope is None else caller.scope
        cwd = absolute(caller.cwd) if caller.cwd else None
        repo = find_root(cwd) if cwd else None
        if name == "auto" and repo:
            return self._auto(sources, repo)
        if name in ("", "all", "auto"):
            return self._view("all", sources, [(source, "") for source in sources], None, repo)
        if name not in settings.scopes:
            known = ", ".join(["auto", "all", *settings.scopes])
            raise NotFoundError(f"There is no scope {name!r}. The scopes are: {known}.")
        return self._named(name, sources, repo)

    def _auto(self, sources: Sources, repo: str) -> View:
        for name, entries in self._settings.current().scopes.items():
            picked, bounds = _members(sources, entries)
            if any(source.root == repo for source, _ in picked) or repo in bounds:
                return self._named(name, sources, repo)
        picked, bounds = _members(sources, [f"repos/{repo}"])
        # A folder around the repo, or one that git ignores in it, was named for another purpose.
        picked = [(source, folder) for source, folder in picked if not folder]
        return self._view("auto", sources, picked, bounds, repo)

    def _named(self, name: str, sources: Sources, repo: str | None) -> View:
        picked, bounds = _members(sources, self._settings.current().scopes[name])
        return self._view(name, sources, picked, bounds, repo)

    def _view(
        self,
        name: str,
        sources: Sources,
        picked: _Picked,
        bounds: list[str] | None,
        home: str | None,
    ) -> View:
        visible = [
            (source, folder) for source, folder in dict.fromkeys(picked) if source.is_searchable
        ]
        own = sources.owner(home) if home else None
        is_inside = bounds is None or any(relative(home or "", each) is not None for each in bounds)
        is_indexed = own is not None and own.is_searchable and (own.root == home or name == home)
        return View(
            name,
            Scope(self._areas(visible, own), private=True),
            tuple(dict.fromkeys(source for source, _ in visible)),
            None if bounds is None else tuple(bounds),
            home if is_inside else None,
            unindexed=home if is_inside and not is_indexed else None,
            left_out=tuple(source for source, _ in picked if source.state == "too_large"),
        )

    def _areas(self, visible: _Picked, own: Source | None) -> tuple[Area, ...]:
        """The first area that holds an item shows it, so the caller's own checkout leads."""
        whole = {source.id for source, folder in visible if not folder}
        own = own if any(source == own for source, _ in visible) else None
        areas = []
        for source, folder in sorted(visible, key=lambda pair: pair[0] != own):
            borrows = source.base is not None and (source == own or source.base not in whole)
            is_ours = own is not None and own.repo == source.repo
            aside = (
                source != own and source.is_repo and (is_ours or not (borrows or not source.base))
            )
            branch = source.checkout.branch if source.checkout and source.base else None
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


def _under(sources: Sources, folder: str) -> _Picked:
    owner = sources.owner(folder)
    inside = [(source, "") for source in sources if relative(source.root, folder)]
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
    return f"{'repos' if find_root(folder) else 'files'}/{folder}"
