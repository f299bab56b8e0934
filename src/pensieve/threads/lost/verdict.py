"""Decides whether a change is anywhere, by what commits and working trees have gained since."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pensieve.threads.lines import MOVED_WEIGHT, is_import, plain, weight_of
from pensieve.threads.lost.changes import Change
from pensieve.threads.lost.hunks import Stretch, key_of, stream_of_lines, stretches_in
from pensieve.threads.lost.likeness import is_alone, likeness
from pensieve.threads.replay import changed_by

_TICK_SECONDS = 2
_TELLING_WEIGHT = 10
_LONG_WEIGHT = 3 * MOVED_WEIGHT
_NEARLY_ALL, _MOST, _SOME = 0.85, 0.7, 0.5
NEXT_COMMITS, _MOST_COPIES = 3, 2
_GROUP = re.compile(r"\\(?:\d|g<\w+>)")


@dataclass(frozen=True, eq=False)
class Delta:
    """What a commit, a stash or a working tree did to one file."""

    time: float
    path: str
    hunks: str
    holder: str
    is_held: bool = True
    """Otherwise it is a commit that nothing leads to."""
    is_opaque: bool = False

    @cached_property
    def stretches(self) -> list[Stretch]:
        return list(stretches_in(self.hunks))

    @cached_property
    def _streams(self) -> tuple[bytes, bytes]:
        rows = self.hunks.split("\n")
        added, removed = (stream_of_lines([r[1:] for r in rows if r[:1] == sign]) for sign in "+-")
        return added, removed

    def gain(self, key: bytes) -> int:
        if not key:
            return 0
        added, removed = self._streams
        if not (gain := added.count(key) - removed.count(key)) and key in added:
            # It may be the start of the line that it replaced.
            signs = (row[0] for row in self.hunks.split("\n") if row and plain(row[1:]) == key)
            return sum({"+": 1, "-": -1}.get(sign, 0) for sign in signs)
        return gain


def is_in_place(change: Change, today: bytes) -> bool:
    """`today` is the file's stream. This spares most edits any question to git."""
    old, new = (stream_of_lines(change.stretch.side(signs)) for signs in (" -", " +"))
    if change.is_new_file and today and change.adds:
        return sum(key in today for key in change.adds) >= _NEARLY_ALL * len(change.adds)
    if not (new and (copies := today.count(new))):
        return _stands_whole(change, today)
    if not old:
        return weight_of(new) >= _LONG_WEIGHT
    # Where the old text is still there by itself, the new may be a copy that was there before.
    return today.count(old) <= copies * new.count(old)


def _stands_whole(change: Change, today: bytes) -> bool:
    """Something was put beside it since, but it is all there, and no one else's by chance."""
    rows = [row for row in change.stretch.rows if row[0] != "-" and plain(row[1:])]
    added = [at for at, row in enumerate(rows) if row[0] == "+"]
    if not (added and _is_telling(change.adds)) or any(key in today for key in change.drops):
        return False
    first, stop = added[0], added[-1] + 1
    runs = [rows[first - 1 : stop]] * bool(first) + [rows[first : stop + 1]] * (stop < len(rows))
    if len(runs) < 2:
        # The edit gave too few neighbours to ask for one.
        runs.append(rows[first:stop])
    streams = (stream_of_lines([row[1:] for row in run]) for run in runs)
    return any(weight_of(each) >= 2 * MOVED_WEIGHT and each in today for each in streams)


def is_held(
    change: Change, own: Sequence[Delta], others: Iterable[Sequence[Delta]], soon: float
) -> bool:
    """`own` are the deltas of its file, and `others` those of a commit or a tree, in any file.

    `soon` is the time of the last commit that followed closely on the edit.
    """
    after = _after(change, own)
    held = [each for each in after if each.is_held]
    if any(d.is_opaque or _has(d, change, is_next=at < NEXT_COMMITS) for at, d in enumerate(held)):
        return True
    # A commit that had it was revised on a branch, which may since have been squashed.
    revised = (_share(change.adds, [each], -1) for each in after if not each.is_held)
    if abandoned_in(change, own) and any(share >= _SOME for share in revised):
        return True
    return _was_moved(change, [deltas for deltas in others if deltas[0].is_held], soon)


def _was_moved(change: Change, others: Sequence[Sequence[Delta]], soon: float) -> bool:
    files = {d.path for deltas in others for d in deltas if _share(change.adds, [d]) >= _MOST}
    # A few common lines turn up in some file sooner or later, and a licence in many.
    is_long = sum(map(weight_of, change.adds)) >= _LONG_WEIGHT
    for deltas in others if len(files) <= _MOST_COPIES else ():
        if (share := _share(change.adds, deltas)) < _MOST:
            continue
        if not _after(change, deltas):
            # Git's clock may be behind the agent's.
            is_found = change.is_new_file and is_long and share == 1
        elif deltas[0].time > soon:
            is_found = is_long and share >= _NEARLY_ALL and len(files) < 2
        else:
            theirs = (each for delta in deltas for each in delta.stretches)
            is_found = is_long or any(
                is_alone(change.stretch, each) or likeness(change, each) >= _MOST for each in theirs
            )
        if is_found:
            return True
    return False


def abandoned_in(change: Change, own: Sequence[Delta]) -> str | None:
    """Return the last commit that has a change, of those that nothing leads to."""
    abandoned = (each for each in reversed(_after(change, own)) if not each.is_held)
    return next((each.holder for each in abandoned if _has(each, change, is_next=False)), None)


def lost_of(
    changes: Sequence[Change], today: bytes, is_kept: Callable[[Change], bool]
) -> list[Change]:
    """Return, of one session's changes to a file, those to make again, in order."""
    missing = [each for each in changes if not is_kept(each)]
    is_partly_kept = len(missing) < len(changes)
    unsure, chosen = set(missing), set()
    for each in missing:
        is_last = all(other.by.edit.time < each.by.edit.time for other in each.links)
        if is_last and not each.stretch.gained and unsure.isdisjoint(each.links):
            # It took out lines of its own, and they are still there.
            each.drops = [key for key in map(key_of, each.stretch.dropped) if key in today]
    lost = {each for each in missing if _is_missed(each, today, is_partly_kept=is_partly_kept)}
    # A change that says too little by itself, such as an import, goes with those around it.
    turns = {each.by.edit.turn for each in lost}
    waiting = [*lost, *(e for e in missing if e.by.edit.turn in turns and not e.links)]
    while waiting:
        if (each := waiting.pop()) not in chosen:
            chosen.add(each)
            # Where lines never came back, a later removal of them looks as if it were in place.
            waiting += [
                other
                for other in each.links
                if other in unsure or (not other.adds and other.by.edit.time > each.by.edit.time)
            ]
    return [each for each in changes if each in chosen]


def _is_missed(change: Change, today: bytes, *, is_partly_kept: bool) -> bool:
    stretch, keys = change.stretch, change.adds or change.drops
    if change.is_new_file and not today:
        return bool(keys)
    if change.by.edit.kind == "substitute" and not all(key in today for key in change.drops):
        return False  # The line may have been another by the time that the command ran.
    if _is_telling(change.adds):
        return True
    if _is_telling(change.drops):
        return all(key in today for key in change.drops) and _is_still_there(stretch, today)
    # Linters take out imports that are not used.
    if (
        not keys
        or change.links
        or (is_partly_kept and not change.drops and any(map(is_import, keys)))
    ):
        return False
    return bool(today) and stream_of_lines(stretch.side(" -")) in today


def _is_telling(keys: Iterable[bytes]) -> bool:
    return sum(weight_of(key) for key in keys if not is_import(key)) >= _TELLING_WEIGHT


def _is_still_there(stretch: Stretch, today: bytes) -> bool:
    """Tell whether what a change took out stands beside a neighbour that it had."""
    old = [row for row in stretch.rows if row[0] != "+" and plain(row[1:])]
    first, *_, last = [at for at, row in enumerate(old) if row[0] == "-"] * 2
    runs = (old[max(first - 1, 0) : last + 1], old[first : last + 2])
    sought = {
        stream_of_lines([row[1:] for row in run]) for run in runs if len(run) == max(map(len, runs))
    }
    return any(each in today for each in sought)


def _after(change: Change, deltas: Sequence[Delta]) -> list[Delta]:
    return [each for each in deltas if each.time > change.by.edit.time - _TICK_SECONDS]


def _share(keys: Sequence[bytes], deltas: Sequence[Delta], sign: int = 1) -> float:
    """Return how much of some lines the deltas add, or with -1 take out."""
    found = [key for key in keys if any(each.gain(key) * sign > 0 for each in deltas)]
    part, whole = (sum(weight_of(key) + 1 for key in some) for some in (found, keys))
    return part / max(whole, 1)


def _has(delta: Delta, change: Change, *, is_next: bool) -> bool:
    """What someone did to uncommitted lines is in the next commits to their file, or nowhere."""
    edit, stretch = change.by.edit, change.stretch
    if edit.kind == "substitute" and _shows_substitution(delta, change, is_next=is_next):
        return True
    if not stretch.gained:
        return _share(list(map(key_of, stretch.dropped)), [delta], -1) >= _MOST
    if not change.adds and _share(change.drops, [delta], -1) >= _SOME:
        return True
    written = list(map(key_of, stretch.gained))
    share = max(_share(keys, [delta]) for keys in (change.adds, written))
    is_long = sum(map(weight_of, written)) >= _LONG_WEIGHT
    if share >= (_MOST if is_next else _NEARLY_ALL) and is_long:
        return True
    is_near = share >= _MOST and is_next
    if is_near and (not change.is_echoed or any(is_alone(stretch, e) for e in delta.stretches)):
        return True
    # Someone may have gone over it.
    least = _MOST if is_next else _NEARLY_ALL
    return any(likeness(change, each) >= least for each in delta.stretches)


def _shows_substitution(delta: Delta, change: Change, *, is_next: bool) -> bool:
    """A `sed` that is seen to have changed some lines may have been told to spare others."""
    edit = change.by.edit
    dropped = (line for each in delta.stretches for line in each.dropped)
    if any(delta.gain(key_of(new)) > 0 for _, new in changed_by(edit, dropped)):
        return True
    literal = max(map(key_of, _GROUP.split(edit.new)), key=len)
    return is_next and weight_of(literal) >= _TELLING_WEIGHT and delta.gain(literal) > 0
