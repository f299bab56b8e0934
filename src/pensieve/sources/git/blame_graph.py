"""Lets blame step over the commits that did not touch a file.

Git blame compares trees at every commit back to a file's first, so its time grows with the repo's
age. A commit graph's filters would spare that, but git does not use them while it follows lines
between files. One pass over the log says which commits matter to each file, and grafts then join
those to each other. At any other commit blame hands every line to the first parent, so the answer
is git's own. That does not hold for lines that came from another file: a sieve in each step
catches those, and they are asked about again with that file's commits too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath

from pensieve.sources.git.commits import Touched

_MOST_EARLIER_NAMES = 3


class Graph:
    def __init__(
        self, head: str, parents: Mapping[str, tuple[str, ...]], touched: Mapping[str, Touched]
    ) -> None:
        """A parent that is not itself in `parents` is where the known history ends."""
        self.head, self.touched, self._parents = head, touched, parents
        self._commits: dict[str, list[str]] = defaultdict(list)
        for commit, changes in touched.items():
            for path in changes.paths:
                self._commits[path].append(commit)
        self.ends = {each for commit in parents.values() for each in commit} - parents.keys()
        self._enter: dict[str, int] = {}
        self._leave: dict[str, int] = {}
        self._root: dict[str, str] = {}
        self._number()

    def commits_to(self, path: str) -> list[str]:
        return self._commits.get(path, [])

    def last_change(self, path: str) -> str:
        """Return the commit that a file's blame at the head rests on, with all its ancestors."""
        at = self._enter[self.head]
        above = (c for c in self.commits_to(path) if self._enter[c] <= at < self._leave[c])
        return max(above, key=self._enter.__getitem__, default=self._root[self.head])

    def with_earlier_names(self, paths: Iterable[str]) -> set[str]:
        """Guess at renames. A wrong guess costs a little time, and a missed one a second blame."""
        names, waiting = set(), list(paths)
        while waiting:
            if (path := waiting.pop()) not in names:
                names.add(path)
                for commit in self.commits_to(path):
                    waiting += _renamed_to(path, self.touched[commit])
        return names

    def steps(self, paths: Collection[str]) -> dict[str, str]:
        """Map the top of each run of commits that leave these files alone to the one below it."""
        steps = {}
        marked = {commit for path in paths for commit in self.commits_to(path)}
        plain = {parent for commit in marked for parent in self._parents[commit]} - marked
        around: list[str] = []
        # In this order, the marked commits on the way down to each are on the stack.
        for commit in sorted(marked | plain, key=self._enter.__getitem__):
            while around and self._leave[around[-1]] <= self._enter[commit]:
                around.pop()
            if commit in marked:
                around.append(commit)
            elif (below := around[-1] if around else self._root[commit]) != commit:
                steps[commit] = below
        return steps

    def _number(self) -> None:
        """Number the tree of first parents, so that a commit's span holds those built on it."""
        children: dict[str | None, list[str]] = defaultdict(list)
        for commit, parents in self._parents.items():
            children[parents[0] if parents else None].append(commit)
        for root in (*children[None], *self.ends):
            waiting = [root]
            while waiting:
                if (commit := waiting[-1]) in self._enter:
                    self._leave[waiting.pop()] = len(self._enter)
                else:
                    self._enter[commit], self._root[commit] = len(self._enter), root
                    waiting += children.get(commit, ())


def _renamed_to(path: str, changes: Touched) -> list[str]:
    if not changes.deleted or path not in changes.added:
        return []
    gone = list(changes.deleted)
    if len(gone) > _MOST_EARLIER_NAMES:
        stem = f"/{PurePosixPath(path).stem}."
        gone = [each for each in gone if stem in f"/{each}."]
    return gone if len(gone) <= _MOST_EARLIER_NAMES else []
