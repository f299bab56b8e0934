"""Tells a commit that took a session's lines back from one that only went on from them.

A line is taken back when what it replaced returns. One that replaced nothing can only be deleted,
which code that lives on is too, so that counts only in a commit that shows itself to be a revert.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from pensieve.threads.arrivals import Line, Step
from pensieve.threads.lines import NONE, Marks, mostly_in

_SAYS_SO = re.compile(
    r"(?:\[[^\]]*\] *|[\w()/.!-]+: *)*(?:revert|undo|back(?:ed|ing)? ?out|roll(?:ed|ing)? ?back)",
    re.IGNORECASE,
)
_SOON_SECONDS = 30 * 86_400
"""Later than this, code that is deleted without a word has had its life."""
_MOST_UNEXPLAINED, _LEAST_PART = 0.25, 0.2


class Undoing(NamedTuple):
    by: dict[Line, Step]
    """The lines that are taken back as things stand, each with the commit that did so."""
    moved_to: set[str]
    """Other files that were given the lines, and whose history is needed too."""


def undoing(
    lines: Sequence[Line],
    paths: Sequence[str],
    steps: Sequence[Step],
    whole: Callable[[str], Step],
) -> Undoing:
    """`steps` are oldest first, and may lack other files. `whole` gives a commit with them all."""
    walk, waiting = _Walk(paths, whole), defaultdict(list)
    for line in lines:
        waiting[line.commit].append(line)
    for step in steps:
        walk.take(step)
        walk.lines += waiting.pop(step.commit.sha, ())
    return Undoing(walk.undone, walk.moved_to)


class _Walk:
    def __init__(self, paths: Sequence[str], whole: Callable[[str], Step]) -> None:
        self._paths, self._whole = paths, whole
        self.lines: list[Line] = []
        self.undone: dict[Line, Step] = {}
        self.moved_to: set[str] = set()
        self._gone: set[Line] = set()

    def take(self, step: Step) -> None:
        if not self.lines or step.commit.changes.keys().isdisjoint(self._paths):
            return
        balance = step.balance(self._paths)
        for line in list(self._gone):
            by = self.undone.get(line)
            if balance[line.mark] * line.sign > 0:
                self._gone.remove(line)
                self.undone.pop(line, None)
            elif by and _names(step, by.commit.sha):
                del self.undone[line]
        lost = [e for e in self.lines if balance[e.mark] * e.sign < 0 and e not in self._gone]
        self._gone.update(lost)
        # Others may have changed some lines in between, and those go with the rest.
        named = [line for line in self._gone if _names(step, line.commit)]
        undone = self._taken_back(step, balance, lost) if lost else []
        self.undone |= dict.fromkeys((*named, *undone), step)

    def _taken_back(self, step: Step, balance: Counter[int], lost: list[Line]) -> list[Line]:
        says_so = step.reverts or _SAYS_SO.match(step.commit.subject)
        landings = {line.commit for line in lost}
        share = len(lost) / sum(line.commit in landings for line in self.lines)
        if not (says_so or share >= _LEAST_PART):
            return []
        gained = frozenset(mark for mark, count in balance.items() if count > 0)
        places = {each for line in lost for each in (line.replaced, line.original)}
        back = {each for each in places if mostly_in(each, gained)}
        restored = [e for e in lost if e.sign < 0 or e.replaced in back or e.original in back]
        fresh = gained.difference(*places, (line.mark for line in restored))
        deleted = self._deleted(step, fresh)
        new = [e for e in lost if e.sign > 0 and not e.original and e.mark in deleted]
        if not deleted.isdisjoint(line.mark for line in lost) and self._has_moved(step, lost):
            return restored
        # What stood in for the new code is back, which no mere clearing up would do.
        needed = {line.original for line in self.lines if line.commit in landings} - {NONE}
        is_way_back = 2 * len(needed & back) > len(needed)
        is_sure = says_so or is_way_back or (new and self._is_inverse(step, landings))
        return restored + new if is_sure else restored

    def _deleted(self, step: Step, fresh: Marks) -> set[int]:
        """Return the lines that a commit removed, with hardly anything new in their place."""
        runs = (run for path in self._paths for run in step.runs(path))
        plain = (r for r in runs if 4 * len(fresh.intersection(r.added)) < len(r.removed))
        return {mark for run in plain for mark in run.removed}

    def _has_moved(self, step: Step, lost: Collection[Line]) -> bool:
        whole, marks = self._whole(step.commit.sha), {e.mark for e in lost if e.sign > 0}
        others = whole.commit.changes.keys() - self._paths
        taken = {path: marks & set(+whole.balance([path])) for path in others}
        if 2 * len(NONE.union(*taken.values())) < len(marks):
            return False
        self.moved_to.update(path for path, there in taken.items() if there)
        return True

    def _is_inverse(self, step: Step, landings: Collection[str]) -> bool:
        """Tell whether a commit does little else than undo some others, and came soon after."""
        commits = list(map(self._whole, landings))
        if step.commit.time > max(each.commit.time for each in commits) + _SOON_SECONDS:
            return False
        done: Counter[int] = Counter()
        for each in commits:
            done.update(each.whole_balance)
        changed = {m: n for m, n in self._whole(step.commit.sha).whole_balance.items() if n}
        unexplained = sum(done[mark] * count >= 0 for mark, count in changed.items())
        return unexplained <= _MOST_UNEXPLAINED * len(changed)


def _names(step: Step, sha: str) -> bool:
    return any(map(sha.startswith, step.reverts))
