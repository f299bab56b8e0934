"""A working tree's uncommitted files, as one look at it found them."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from pensieve.core.paths import ancestors, join, relative
from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.files.reading import read_file
from pensieve.sources.git import patches
from pensieve.sources.git.layout import index_stamp
from pensieve.sources.git.refs import Worktree
from pensieve.sources.git.worktree import status
from pensieve.threads.lines import Lines, Marks, each_mark, marks


class Tree:
    def __init__(self, worktree: Worktree, others: set[str]) -> None:
        """`others` are the clone's worktrees, which may lie within this one."""
        self.worktree, self.root = worktree, worktree.root
        self.stamp = index_stamp(worktree.git_dir)
        found = status(self.root)
        self.changed = frozenset(found.changed)
        self.untracked = frozenset(
            path for path in found.untracked if join(self.root, path.rstrip("/")) not in others
        )
        self._ignored = frozenset(join(self.root, path.rstrip("/")) for path in found.ignored)
        self._added: dict[str, Lines] = {}

    def is_dirty(self, path: str) -> bool:
        return path in self.changed or path in self.untracked

    def ignores(self, absolute: str) -> bool:
        is_gits = (relative(absolute, self.root) or "").partition("/")[0] == ".git"
        return is_gits or bool(self._ignored and not self._ignored.isdisjoint(ancestors(absolute)))

    def files_since(self, moment: float) -> set[str]:
        """Leave out untracked files that were lying there before."""
        files = set(self.changed)
        for path in self.untracked:
            try:
                is_older = os.lstat(join(self.root, path)).st_mtime < moment
            except OSError:
                is_older = False
            if not is_older:
                files.add(path)
        return files

    def added(self, path: str) -> Lines:
        """Return what has happened to a file since HEAD."""
        if path not in self._added:
            self._added[path] = Lines.of(self._new_lines(path), self._old_lines(path))
        return self._added[path]

    def balance(self, path: str) -> Counter[int]:
        """Count each line that the file has gained, and below zero each that it has lost."""
        counts = Counter(each_mark(self._new_lines(path)))
        counts.subtract(each_mark(self._old_lines(path)))
        return counts

    def lines_of(self, path: str) -> Marks:
        return marks(read_file(join(self.root, path)).text.split("\n"))

    def _old_lines(self, path: str) -> Iterable[str]:
        change = self._diff.get(path) if self.worktree.head and path in self.changed else None
        return change.removed_lines() if change else ()

    def _new_lines(self, path: str) -> Iterable[str]:
        if path in self.untracked or (path in self.changed and not self.worktree.head):
            return read_file(join(self.root, path)).text.split("\n")
        change = self._diff.get(path) if path in self.changed else None
        return change.added_lines() if change else ()

    @cached_property
    def _diff(self) -> patches.Changes:
        with suppress(TooMuchOutputError):
            return patches.uncommitted(self.root)
        return {}
