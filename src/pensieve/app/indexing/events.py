"""Says what a changed path means for the sources."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from pensieve.app.indexing.tracker import EVERYTHING, GIT_INDEX
from pensieve.app.source import Source, Sources
from pensieve.core.paths import relative


@dataclass
class Meaning:
    dirty: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Paths to list again, by source id."""
    layout: set[str] = field(default_factory=set)
    """Roots whose branch, remote, worktrees or very existence may have changed."""


def git_folders(source: Source) -> list[str]:
    """Return the folders of git's own in which a change matters to a source."""
    if not (checkout := source.checkout):
        return []
    inner = (os.path.join(checkout.common_dir, name) for name in ("worktrees", "info"))
    return list(dict.fromkeys([checkout.git_dir, checkout.common_dir, *inner]))


class Router:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.git_folders: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            for folder in git_folders(source) if source.state == "on" else ():
                self.git_folders[folder].append(source)

    def route(self, paths: Iterable[str]) -> Meaning:
        meaning = Meaning()
        for path in paths:
            folder, name = os.path.split(path)
            for source in self.git_folders.get(folder, ()):
                _route_git(source, folder, name, meaning)
            owners = [self._sources.owner(path)]
            if owners[0] and owners[0].root == (folder if name == ".git" else path):
                # A source came or went, which changes what the one around it holds.
                owners.append(self._sources.owner(os.path.dirname(owners[0].root)))
            for owner in filter(None, owners):
                _route_file(owner, relative(path, owner.root) or EVERYTHING, meaning)
        return meaning


def _route_git(source: Source, folder: str, name: str, meaning: Meaning) -> None:
    is_own = source.checkout is not None and folder == source.checkout.git_dir
    if name == "index" and is_own:
        meaning.dirty[source.id].add(GIT_INDEX)
    elif name == "exclude":
        meaning.dirty[source.id].add(EVERYTHING)
    elif (
        name in ("config", "worktrees", "info")
        or (name == "HEAD" and is_own)
        or os.path.basename(folder) == "worktrees"
    ):
        meaning.layout.add(source.root)


def _route_file(source: Source, path: str, meaning: Meaning) -> None:
    folder, _, name = path.rpartition("/")
    if "/.git/" in f"/{path}":
        return
    # Both names decide what the folder that holds them contains.
    changed = folder if name in (".git", ".gitignore") else path
    meaning.dirty[source.id].add(changed)
    if path in (EVERYTHING, ".git"):
        meaning.layout.add(source.root)
