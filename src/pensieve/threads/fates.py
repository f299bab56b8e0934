"""Reads what a clone's history did with some sessions' work, many sessions to one call of git."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from msgspec import Struct

from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.git import patches
from pensieve.sources.git.history import full_ids, reverts_named
from pensieve.threads.arrivals import Arrivals, Line, Step, arrivals
from pensieve.threads.lines import NONE, Lines, Marks, marks, mostly_in
from pensieve.threads.reverts import undoing
from pensieve.threads.whereabouts import SLACK_SECONDS
from pensieve.threads.work import Edited, Work

_TICK_SECONDS = 2
_MOST_RENAMES, _NEXT_COMMITS, _MOST_COMMITS, _MOST_FILES = 3, 3, 50, 500


class Fate(Struct, frozen=True, array_like=True):
    """What became of one session's lines in one clone."""

    written: int = 0
    found: int = 0
    """In the default branch, if only for a while."""
    committed: int = 0
    undone: int = 0
    """These two count the lines of the commits, on its own branch if they got no further."""
    undone_by_itself: int = 0
    is_a_commit_undone: bool = False
    revert: str = ""
    """The commit that took most of them back."""
    revert_time: float = 0.0


class Asked(NamedTuple):
    work: Work
    tips: tuple[str, ...]
    """Other branches that may have it."""


class Answer(NamedTuple):
    fate: Fate
    paths: tuple[str, ...]
    marks: Marks
    """A later commit matters only if it adds or removes one of these lines, in these files."""


class _Log(NamedTuple):
    tips: Sequence[str]
    not_in: Sequence[str] = ()


class Fates:
    """`trunk` has the default branch's tips, here and on the remote."""

    def __init__(self, root: str, trunk: Sequence[str], since: float) -> None:
        self._root, self._trunk, self._since = root, trunk, since - SLACK_SECONDS
        self._whole = lru_cache(maxsize=32)(self._read_commit)

    def of(self, asked: Mapping[str, Asked]) -> Iterator[tuple[str, Answer]]:
        """One whose files' history is too large to read gets no answer."""
        written = {id: _written(each.work) for id, each in asked.items()}
        paths = {path for each in written.values() for path in each}
        try:
            steps = self._steps(_Log(self._trunk), paths)
        except TooMuchOutputError:
            ids = list(asked)
            for half in (ids[::2], ids[1::2]) if len(ids) > 1 else ():
                yield from self.of({id: asked[id] for id in half})
            return
        present = self._present({p for w in written.values() for p in w if w[p].is_whole_file})
        for id, each in asked.items():
            with suppress(TooMuchOutputError):
                yield id, self._answer(each, written[id], steps, present)

    def _answer(
        self,
        asked: Asked,
        written: dict[str, Edited],
        steps: list[Step],
        present: Mapping[str, Marks],
    ) -> Answer:
        work, log = asked.work, _Log(self._trunk)
        steps = _since(steps, work)
        in_trunk = arrivals(written, steps, present)
        if not in_trunk.found:
            other = self._renamed(written, work) if in_trunk.written else self._committed(work)
            if other:
                written = other
                steps = _since(self._steps(log, written), work)
                in_trunk = arrivals(written, steps, present)
        arrived = in_trunk
        if not in_trunk.lines and (tips := full_ids(self._root, list(asked.tips))):
            log = _Log(list(tips.values()), self._trunk)
            steps = _since(self._steps(log, written), work)
            arrived = arrivals(written, steps, present)
        paths = list(written)
        for _ in range(_MOST_RENAMES):
            undone, moved_to = undoing(arrived.lines, paths, steps, self._whole)
            if not moved_to:
                break
            paths += sorted(moved_to)
            steps = _since(self._steps(log, paths), work)
        watched = {line.mark for line in arrived.lines}.union(*(e.lines for e in written.values()))
        return Answer(_fate(in_trunk, arrived, undone, work), tuple(paths), frozenset(watched))

    def _committed(self, work: Work) -> dict[str, Edited]:
        """Where the transcript gives no text, the session's commits say what it wrote."""
        commits = [self._whole(sha).commit for sha in self._own_commits(work)]
        # One that reverts another of them would make the old lines the session's.
        reverting = {f'Revert "{each.subject}"' for each in commits}
        written: dict[str, Edited] = {}
        for commit in (each for each in commits if each.subject not in reverting):
            for path, change in list(commit.changes.items())[:_MOST_FILES]:
                edited = written.setdefault(path, Edited(commit.time, ""))
                for hunk in change.hunks:
                    edited.lines |= marks(hunk.added) or Lines.of((), hunk.removed).marks
        return written

    def _renamed(self, written: Mapping[str, Edited], work: Work) -> dict[str, Edited]:
        """Return its files by their new names, if some were moved before they were committed."""
        ended = max(each.time for each in written.values()) - _TICK_SECONDS
        following = [sha for sha, time in self._times if time >= ended][:_NEXT_COMMITS]
        telling = {path: each for path, each in written.items() if len(each.lines) > 1}
        names: dict[str, str] = {}
        for sha in (*self._own_commits(work)[-_NEXT_COMMITS:], *following) if telling else ():
            step = self._whole(sha)
            for new in sorted(step.commit.changes.keys() - written.keys())[:_MOST_FILES]:
                gained = frozenset(+step.balance([new]))
                old = (path for path, each in telling.items() if mostly_in(each.lines, gained))
                names = dict.fromkeys(old, new) | names
        return {names.get(path, path): each for path, each in written.items()} if names else {}

    def _own_commits(self, work: Work) -> list[str]:
        names = [each.name for each in work.commits[-_MOST_COMMITS:] if each.name]
        return list(full_ids(self._root, names).values()) if names else []

    @cached_property
    def _times(self) -> list[tuple[str, float]]:
        commits = patches.log(self._root, self._trunk, since=self._since, with_changes=False)
        return [(each.sha, each.time) for each in reversed(commits)]

    def _steps(self, log: _Log, paths: Collection[str]) -> list[Step]:
        commits = patches.log(self._root, *log, paths=paths, since=self._since) if paths else []
        named = reverts_named(self._root, *log, self._since) if len(commits) > 1 else {}
        return [Step(each, named.get(each.sha, ())) for each in reversed(commits)]

    def _present(self, paths: Collection[str]) -> dict[str, Marks]:
        with suppress(TooMuchOutputError):
            for tip in self._trunk[:1] if paths else ():
                texts = patches.files_at(self._root, tip, paths)
                return {path: marks(text.split("\n")) for path, text in texts}
        return {}

    def _read_commit(self, sha: str) -> Step:
        return Step(patches.log(self._root, [sha], [f"{sha}^@"])[0])


def changed_between(root: str, old: Sequence[str], new: Sequence[str]) -> dict[str, Marks] | None:
    """Return the lines that a trunk's new commits added or removed. None if it lost commits."""
    if len(full_ids(root, list(old))) < len(old) or patches.log(root, old, new, with_changes=False):
        return None
    changed: dict[str, set[int]] = {}
    try:
        commits = patches.log(root, new, old)
    except TooMuchOutputError:
        return None
    for path, change in (each for commit in commits for each in commit.changes.items()):
        for hunk in change.hunks:
            lines = marks((*hunk.added, *hunk.removed)) | Lines.of((), hunk.removed).marks
            changed.setdefault(path, set()).update(lines)
    return {path: frozenset(lines) for path, lines in changed.items()}


def _written(work: Work) -> dict[str, Edited]:
    """A file that it edited in two worktrees is one file in history."""
    written: dict[str, Edited] = {}
    for (_, path), edited in list(work.edits.items())[:_MOST_FILES]:
        if edited.lines:
            lines = written[path].lines if path in written else NONE
            written[path] = replace(edited, lines=lines | edited.lines)
    return written


def _since(steps: Sequence[Step], work: Work) -> list[Step]:
    """Git's clock may be another machine's, so the session's own commits are always kept."""
    start = work.started - _TICK_SECONDS
    return [each for each in steps if each.commit.time >= start or _is_own(each, work)]


def _is_own(step: Step, work: Work) -> bool:
    return any(each.name and step.commit.sha.startswith(each.name) for each in work.commits)


def _fate(in_trunk: Arrivals, arrived: Arrivals, undone: Mapping[Line, Step], work: Work) -> Fate:
    counts = (in_trunk.written, in_trunk.found, len(arrived.lines), len(undone))
    if not undone:
        return Fate(*counts)
    brought, taken = (Counter(line.commit for line in each) for each in (arrived.lines, undone))
    reverts = {step.commit.sha: step for step in undone.values()}
    shares = Counter(step.commit.sha for step in undone.values())
    main = reverts[shares.most_common(1)[0][0]].commit
    return Fate(
        *counts,
        undone_by_itself=sum(n for sha, n in shares.items() if _is_own(reverts[sha], work)),
        is_a_commit_undone=any(2 * count > brought[sha] for sha, count in taken.items()),
        revert=main.sha,
        revert_time=main.time,
    )
