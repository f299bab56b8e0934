"""Whether what a commit put somewhere is an agent's text, perhaps retouched, or only like it."""

import re
from collections.abc import Iterable, Sequence

from pensieve.threads.lines import weight_of
from pensieve.threads.lost.changes import Change
from pensieve.threads.lost.hunks import Stretch, key_of, stream_of_lines

_WORD = re.compile(r"\w+")
_NEIGHBOUR_WEIGHT, _NEAR_LINES, _MOST_PAIRS = 4, 30, 20_000
_SAME_LINE, _SURE_PLACE = 0.5, 0.2
"""How alike two versions of a line are at least, and what it adds if nothing else can be meant."""


def is_alone(ours: Stretch, theirs: Stretch) -> bool:
    """Tell whether some lines came with little else, as they do when they are moved."""
    own, added = stream_of_lines(ours.gained), stream_of_lines(theirs.gained)
    return len(added) <= 2 * len(own) and any(key_of(line) in added for line in ours.gained)


def likeness(change: Change, theirs: Stretch) -> float:
    """Return how many of our words they have in the very place where we wrote them."""
    if not (window := _window(ours := change.stretch, theirs)):
        return 0
    # Nor are the lines that were there before ours, which a file's first commit adds too.
    others = change.foreign.union(map(key_of, ours.side(" -"))) - set(map(key_of, ours.gained))
    gained = {line for line in theirs.gained if key_of(line) not in others}
    if not (new := [line for line in window if line in gained]):
        return 0
    # Beside a line that it did add, a diff may show a copy of another as if it had been there.
    has_longest = key_of(max(ours.gained, key=len)) in stream_of_lines(new)
    lines = [s for s in window if key_of(s) not in change.foreign] if has_longest else new
    if len(ours.gained) * len(lines) > _MOST_PAIRS:
        stream = stream_of_lines(lines)
        return sum(key_of(line) in stream for line in ours.gained) / len(ours.gained)
    is_sure = len(ours.gained) == len(new) == 1 or _replace_the_same(ours, theirs)
    return _shared_words(ours.gained, lines) + _SURE_PLACE * is_sure


def _replace_the_same(ours: Stretch, theirs: Stretch) -> bool:
    dropped = stream_of_lines(theirs.dropped)
    return any(key_of(line) in dropped for line in ours.dropped[:10])


def _shared_words(ours: Sequence[str], theirs: Sequence[str]) -> float:
    others, stream = [set(_WORD.findall(line)) for line in theirs], stream_of_lines(theirs)
    part = whole = 0.0
    for line in ours:
        words = set(_WORD.findall(line))
        alike = (2 * len(words & each) / (len(words) + len(each) or 1) for each in others)
        best = 1 if key_of(line) in stream else max(alike)
        part, whole = part + len(words) * best * (best >= _SAME_LINE), whole + len(words)
    return part / max(whole, 1)


def _window(ours: Stretch, theirs: Stretch) -> list[str]:
    """Return their lines that stand where ours would, between our nearest neighbours."""
    lines = [line for line in theirs.side(" +") if key_of(line)]
    changed = [at for at, row in enumerate(ours.rows) if row[0] != " "]
    above, below = ours.rows[: changed[0]][::-1], ours.rows[changed[-1] + 1 :]
    middle = ours.rows[changed[0] : changed[-1] + 1]
    size = sum(row[0] != "-" and bool(key_of(row[1:])) for row in middle)
    size += size // 2
    neighbours = [
        (side, *found) for side, rows in ((1, above), (-1, below)) if (found := _nearest(rows))
    ]
    if _replace_the_same(ours, theirs) or not (neighbours or (ours.line and theirs.line)):
        return lines
    if not neighbours:
        return lines * (-_NEAR_LINES <= ours.line - theirs.line <= len(theirs.rows) + _NEAR_LINES)
    near: set[int] = set()
    for at, key in enumerate(map(key_of, lines)):
        for side, neighbour, gap in neighbours:
            # A formatter may have split the neighbour, or joined it to another line.
            if neighbour in key or (key in neighbour and weight_of(key) >= 2 * _NEIGHBOUR_WEIGHT):
                near.update(at + side * step for step in range(1, gap + size + 1))
    return [line for at, line in enumerate(lines) if at in near]


def _nearest(rows: Iterable[str]) -> tuple[bytes, int] | None:
    """Return the first line that says something, and how many lesser ones come before it."""
    keys = filter(None, (key_of(row[1:]) for row in rows))
    found = ((key, gap) for gap, key in enumerate(keys) if weight_of(key) >= _NEIGHBOUR_WEIGHT)
    return next(found, None)
