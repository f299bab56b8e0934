"""Knows which working trees have changed since git was last asked about them."""

import os
import threading
from collections.abc import Iterable, Iterator

from pensieve.core.paths import join
from pensieve.sources.files.watching import Watcher, start_watcher
from pensieve.sources.git.checkout import is_root
from pensieve.sources.git.layout import index_stamp
from pensieve.sources.git.refs import Worktree
from pensieve.sources.git.worktree import folders
from pensieve.threads.trees import Tree

MOST_WATCHES = 20_000
_MOST_EVENTS = 1000


class TreeWatch:
    """Only folders that hold files of git's are watched. Any thread may call this."""

    def __init__(self) -> None:
        self.limit = MOST_WATCHES
        self._watcher: Watcher | None = None
        self._lock = threading.Lock()
        self._root_of: dict[str, str] = {}
        self._events: dict[str, set[str]] = {}
        self._unwatched: set[str] = set()

    def look(self, worktree: Worktree, others: set[str], earlier: Tree | None) -> Tree:
        """Watch a tree and then ask git about it, so that no change falls between the two."""
        root = worktree.root
        with self._lock:
            events, self._events[root] = self._events.get(root, set()), set()
        is_known = earlier is not None and earlier.stamp == index_stamp(worktree.git_dir)
        if is_known and not any(os.path.isdir(p) or p.endswith(".gitignore") for p in events):
            return Tree(worktree, others)
        tracked, untracked = folders(root)
        self._add(root, (join(root, each) for each in _with_parents(tracked)))
        tree = Tree(worktree, others)
        # Only now is it known which folders within the untracked ones are ignored.
        new = [f for f in _walk(tree, untracked) if f not in self._root_of or f in events]
        self._add(root, new)
        return Tree(worktree, others) if new and self.is_watched(root) else tree

    def flush(self) -> None:
        if self._watcher:
            self._watcher.flush()

    def has_changed(self, tree: Tree) -> bool:
        with self._lock:
            if events := self._events.get(tree.root):
                events -= {path for path in events if tree.ignores(path)}
            return bool(events)

    def is_exact(self, root: str) -> bool:
        return bool(self._watcher and self._watcher.is_exact) and root not in self._unwatched

    def is_watched(self, root: str) -> bool:
        return root not in self._unwatched

    def release(self, root: str) -> None:
        with self._lock:
            owned = [folder for folder, owner in self._root_of.items() if owner == root]
            for folder in owned:
                del self._root_of[folder]
            self._events.pop(root, None)
            self._unwatched.discard(root)
        if self._watcher:
            for folder in owned:
                self._watcher.remove(folder)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def _add(self, root: str, paths: Iterable[str]) -> None:
        with self._lock:
            watcher = self._watcher = self._watcher or start_watcher(self._note)
        watcher.limit = self.limit
        for folder in sorted(paths, key=len):
            with self._lock:
                self._root_of.setdefault(folder, root)
            if not watcher.add(folder):
                self._unwatched.add(root)
                return

    def _note(self, paths: set[str] | None) -> None:
        with self._lock:
            if paths is None:
                for each, events in self._events.items():
                    events.add(each)
            for path in paths or ():
                root = self._root_of.get(path) or self._root_of.get(os.path.dirname(path))
                if root in self._events:
                    events = self._events[root]
                    events.add(path if len(events) < _MOST_EVENTS else root)


def _walk(tree: Tree, untracked: list[str]) -> Iterator[str]:
    for outermost in untracked:
        for folder, inner, _ in os.walk(join(tree.root, outermost)):
            if is_root(folder) or tree.ignores(folder):
                inner.clear()
            else:
                yield folder


def _with_parents(paths: Iterable[str]) -> set[str]:
    found = {""}
    for folder in paths:
        while folder not in found:
            found.add(folder)
            folder = folder.rpartition("/")[0]
    return found
