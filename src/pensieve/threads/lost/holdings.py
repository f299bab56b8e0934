"""Reads what the clones of one repo hold, as far as some changes make it necessary."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from pensieve.core.paths import join
from pensieve.sources.files.reading import read_file
from pensieve.sources.git import deltas
from pensieve.sources.git.command import git
from pensieve.sources.git.deltas import FileDiff, Revision
from pensieve.sources.git.layout import git_dirs, reflog
from pensieve.sources.git.refs import Worktree, read_refs
from pensieve.sources.git.worktree import Status, status
from pensieve.threads.lines import plain
from pensieve.threads.lost.changes import Change
from pensieve.threads.lost.hunks import lines_of
from pensieve.threads.lost.verdict import NEXT_COMMITS, Delta

_SKEW_SECONDS = 86_400
_COMMITS_SEARCHED = 200
"""So many commits after an edit are read whole, for its lines in another file."""
_MOST_UNTRACKED, _SOUGHT_LENGTH = 2000, 8


class Holdings:
    def __init__(self, roots: Sequence[str], since: float, commits: Collection[str]) -> None:
        """The first root is the clone that the edits were made in. Sessions made `commits`."""
        self._roots, self._since, self._commits = roots, since - _SKEW_SECONDS, commits
        self._deltas: dict[str, dict[str, Delta]] = defaultdict(dict)
        """By path, and then holder."""
        self._given: dict[bytes, list[Delta]] = defaultdict(list)
        self._renames: dict[str, set[str]] = defaultdict(set)
        self._deleting: dict[str, set[str]] = defaultdict(set)
        self.problems: list[str] = []

    @cached_property
    def _clones(self) -> list[tuple[str, Sequence[Worktree], list[Revision]]]:
        return [
            (root, refs.worktrees, deltas.revisions_since(root, refs, self._since, self._commits))
            for root in self._roots
            if (refs := read_refs(root))
        ]

    @cached_property
    def _trees(self) -> list[tuple[Worktree, Status]]:
        return [(t, status(t.root)) for _, trees, _ in self._clones for t in trees if t.exists]

    @cached_property
    def _uncommitted(self) -> list[tuple[Revision, list[FileDiff]]]:
        found = (each for tree in self._trees for each in _waiting(*tree))
        return [(Revision(math.inf, name, "", True), files) for name, files in found]

    def read_files(self, paths: Collection[str]) -> None:
        """Read what happened to some files, under later names too."""
        read: set[str] = set()
        while unread := {name for path in paths for name in self.names_of(path)} - read:
            read |= unread
            for root, _, revisions in self._clones:
                self._take(deltas.diffs_of(root, revisions, unread), unread, set())
                # A diff of a few files takes a rename for a deletion.
                deleting = {sha for path in unread for sha in self._deleting[path]}
                whole = [each for each in revisions if each.sha in deleting]
                self._take(deltas.diffs_of(root, whole), unread, set())
            self._take([*self._uncommitted, *self._unseen(unread)], unread, set())

    def _unseen(self, paths: Collection[str]) -> Iterator[tuple[Revision, list[FileDiff]]]:
        """Git shows no change to a file that it ignores, so all its lines count as new."""
        for tree, found in self._trees:
            hidden = {each.rstrip("/") for each in (*found.ignored, *found.untracked)}
            own = (p for p in paths if not hidden.isdisjoint(_with_folders(p)))
            files = [_whole(tree, path) for path in own]
            yield Revision(math.inf, f"ignored in {tree.root}", "", True), files

    def read_around(self, changes: Collection[Change]) -> None:
        """Look for some changes' lines in every other file."""
        sought = {key for each in changes for key in each.adds if len(key) >= _SOUGHT_LENGTH}
        for root, _, revisions in self._clones if sought else ():
            times = [each.time for each in revisions]
            starts = {bisect_left(times, each.by.edit.time) for each in changes}
            near = {at for start in starts for at in range(start - 10, start + _COMMITS_SEARCHED)}
            chosen = [each for at, each in enumerate(revisions) if at in near]
            self._take(deltas.diffs_of(root, chosen), (), sought)
        self._take(self._uncommitted, (), sought)

    def _take(
        self,
        read: Iterable[tuple[Revision, list[FileDiff] | None]],
        paths: Collection[str],
        sought: set[bytes],
    ) -> None:
        for revision, files in read:
            if files is None:
                self.problems.append(f"The commit {revision.sha[:12]} is too large to search.")
            for file in files or ():
                facts = (file.hunks, revision.sha, revision.is_held, file.is_opaque)
                delta = Delta(revision.time, file.path, *facts)
                if file.old_path != file.path:
                    self._renames[file.old_path].add(file.path)
                if file.is_deletion:
                    self._deleting[file.path].add(revision.sha)
                for name in {file.old_path, file.path}:
                    if file.old_path != file.path:
                        self._deltas[name][revision.sha] = delta
                    elif name in paths:
                        self._deltas[name].setdefault(revision.sha, delta)
                for key in sought.intersection(_added(file.hunks)) if sought else ():
                    self._given[key].append(delta)

    def names_of(self, path: str) -> list[str]:
        names = [path]
        for name in names:
            names += sorted(self._renames.get(name, set()).difference(names))
        return names

    def of_file(self, path: str) -> list[Delta]:
        """Oldest first, under any later name too."""
        found = {k: d for n in reversed(self.names_of(path)) for k, d in self._deltas[n].items()}
        return sorted(found.values(), key=lambda each: each.time)

    def elsewhere(self, change: Change) -> Iterator[list[Delta]]:
        """Yield, for each commit or tree, its files that were given one of a change's lines."""
        found: dict[str, dict[str, Delta]] = defaultdict(dict)
        for delta in (delta for key in change.adds for delta in self._given.get(key, ())):
            found[delta.holder][delta.path] = delta
        return ([*each.values()] for each in found.values())

    def soon_after(self, time: float) -> float:
        """Return the time of the last of the next few commits. Infinity takes in the trees."""
        at = bisect_left(self._times, time) + NEXT_COMMITS - 1
        return self._times[at] if at < len(self._times) else math.inf

    @cached_property
    def _times(self) -> list[float]:
        return sorted({r.time for _, _, revisions in self._clones for r in revisions if r.is_held})

    def earlier(self, asked: Sequence[tuple[str, str, float]]) -> list[str | None]:
        """Return each file as its checkout's HEAD had it at some time."""
        if not asked:
            return []
        root, logs = self._roots[0], {c: reflog(git_dirs(c)[0], "HEAD") for c, _, _ in asked}
        names = []
        for checkout, path, time in asked:
            moves = [m.new for m in logs[checkout] if m.time + 1 <= time] or self._line_at(time)
            names.append((moves[-1] if moves else "0" * 40, path))
        found = deltas.texts_of(root, names)
        return [None if each is None else each.decode(errors="replace") for each in found]

    def _line_at(self, time: float) -> list[str]:
        return [sha for when, sha in self._line if when + 1 <= time]

    @cached_property
    def _line(self) -> list[tuple[float, str]]:
        """HEAD's first parents, oldest first, back to one that is older than any edit."""
        asked = ("rev-list", "--timestamp", "--first-parent", "--ignore-missing", "HEAD")
        bounds = (["-1", f"--min-age={int(self._since)}"], [f"--max-age={int(self._since)}"])
        rows = (row for b in bounds for row in git(self._roots[0], *asked, *b).splitlines()[::-1])
        return [(float(time), sha) for time, sha in map(str.split, rows)]


def _added(hunks: str) -> Iterator[bytes]:
    return (row[1:] for row in plain(hunks).split(b"\n") if row[:1] == b"+")


def _with_folders(path: str) -> list[str]:
    return [path, *(path[:at] for at, char in enumerate(path) if char == "/")]


def _whole(tree: Worktree, path: str) -> FileDiff:
    lines = lines_of(read_file(join(tree.root, path), long_lines=True).text)
    return FileDiff(path, path, "".join(f"+{line}\n" for line in lines))


def _waiting(tree: Worktree, found: Status) -> Iterator[tuple[str, list[FileDiff]]]:
    new = sorted([*found.untracked, *(() if tree.head else found.changed)], key=len)
    files = [_whole(tree, path) for path in new[:_MOST_UNTRACKED]]
    if tree.head and found.changed:
        files += deltas.uncommitted_diffs(tree.root, is_staged=False)
        yield f"index of {tree.root}", deltas.uncommitted_diffs(tree.root, is_staged=True)
    yield tree.root, files
