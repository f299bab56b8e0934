"""Lists the files of one source, whole or only below the paths that changed."""

import os
import stat
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pensieve.core.paths import is_link, join
from pensieve.sources.files.reading import stamp_of
from pensieve.sources.files.rules import Rules, Skip
from pensieve.sources.git.checkout import is_root
from pensieve.sources.git.ignore import GitIgnore


class Listed(NamedTuple):
    stamp: str = ""
    size: int = 0
    skip: Skip | None = None


@dataclass
class Listing:
    starts: list[str]
    """The paths that were looked at. Anything below them that is not listed here is gone."""
    entries: dict[str, Listed] = field(default_factory=dict)
    repos: list[str] = field(default_factory=list)
    """Working trees inside this one. They are sources of their own."""
    left: list[str] = field(default_factory=list)
    """Folders that were in the tree, and no longer are."""


def is_below(path: str, starts: Collection[str]) -> bool:
    """Tell whether a relative path is one of `starts` or lies under one."""
    while path not in starts:
        if not path:
            return False
        path = path.rpartition("/")[0]
    return True


class Tree:
    """`enter` is called before a folder is read, so that a watch on it misses nothing."""

    def __init__(
        self, root: str, rules: Rules, ignore: GitIgnore | None, enter: Callable[[str], None]
    ) -> None:
        self.root, self.rules, self.ignore, self._enter = root, rules, ignore, enter
        self.folders: set[str] = set()

    def scan(self, changed: Iterable[str], stops: Collection[str] = ()) -> Listing:
        """List what is at or below some paths, staying out of the absolute paths in `stops`."""
        wanted = {self._reachable(path) for path in changed}
        starts = {p for p in wanted if not p or not is_below(p.rpartition("/")[0], wanted)}
        before: set[str] = set()
        if not starts.isdisjoint(self.folders):
            before = {folder for folder in self.folders if is_below(folder, starts)}
        self.folders -= before
        listing, level = Listing(sorted(starts)), sorted(starts)
        # Level by level, so that git is asked about many paths at once.
        while level:
            ignored = self.ignore.ignored([path for path in level if path]) if self.ignore else ()
            level = [
                child
                for path in level
                if path not in ignored
                for child in self._visit(path, listing, stops)
            ]
        listing.left = sorted(before - self.folders)
        return listing

    def _reachable(self, path: str) -> str:
        """Return the first step of a path that is not a folder we have entered."""
        while path and (parent := path.rpartition("/")[0]) not in self.folders:
            path = parent
        return path

    def _visit(self, path: str, listing: Listing, stops: Collection[str]) -> list[str]:
        """Record one entry, and return its children."""
        full, name = join(self.root, path), path.rpartition("/")[2]
        try:
            status = os.lstat(full)
            if stat.S_ISDIR(status.st_mode) and not is_link(status):
                return self._visit_folder(path, full, listing, stops)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError:
            listing.entries[path] = Listed(skip=Skip.UNREADABLE)
            return []
        if skip := self.rules.skips_file(name, full):
            listing.entries[path] = Listed(skip=skip)
        else:
            listing.entries[path] = Listed(stamp_of(status), status.st_size)
        return []

    def _visit_folder(
        self, path: str, full: str, listing: Listing, stops: Collection[str]
    ) -> list[str]:
        if path:
            name = path.rpartition("/")[2]
            if skip := self.rules.skips_folder(name, full, in_repo=self.ignore is not None):
                listing.entries[path] = Listed(skip=skip)
                return []
            if is_root(full):
                listing.repos.append(path)
                return []
            if full in stops:
                return []
        self._enter(full)
        self.folders.add(path)
        prefix = f"{path}/" if path else ""
        return [prefix + name for name in os.listdir(full) if name != ".git"]
