"""Where your own work lies among the others'."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pensieve.people.areas import Part, steps_between
from pensieve.people.ownership import UNKNOWN, Tally

SWEEPING_FILES = 50
_NEAR_STEPS = 2


class Neighbour(NamedTuple):
    part: Part
    next_to: str
    shared_commits: int


def is_sweeping(paths: Sequence[str], files: int) -> bool:
    """Such a commit says nothing of what its author knows, or of what belongs together."""
    return len(paths) > min(SWEEPING_FILES, max(files // 2, 3))


def unexplored(
    parts: Sequence[Part], me: str, commits: Iterable[tuple[str, Sequence[str]]]
) -> list[Neighbour]:
    """Return the areas beside yours, or that change with yours, in which you have done nothing.

    `commits` gives each one's author and paths.
    """
    area = {path: part.folder for part in parts for path in part.paths}
    changes = [
        (who, {area[path] for path in paths if path in area})
        for who, paths in commits
        if not is_sweeping(paths, len(area))
    ]
    mine = Counter({part.folder: part.tally[me] for part in parts if part.tally[me]})
    touched = mine.keys() | {folder for who, folders in changes if who == me for folder in folders}
    together: dict[str, Counter[str]] = defaultdict(Counter)
    shared: Counter[str] = Counter()
    for _, folders in changes:
        if ours := folders & touched:
            for folder in folders - touched:
                together[folder].update(ours)
                shared[folder] += 1

    found = []
    for part in parts if touched else ():
        if part.folder not in touched:
            _, steps, _, next_to = min(
                (-together[part.folder][each], steps_between(part.folder, each), -mine[each], each)
                # The files at the top are beside everything, which says little.
                for each in touched - {""} or touched
            )
            if shared[part.folder] or (part.folder and steps <= _NEAR_STEPS):
                # Two folders at the top are neighbours only because the repo holds both.
                is_inside = "/" in part.folder and steps <= _NEAR_STEPS
                nearness = shared[part.folder] + 2 * is_inside
                order = (-nearness, -part.lines)
                found.append((order, Neighbour(part, next_to, shared[part.folder])))
    return [neighbour for _, neighbour in sorted(found, key=lambda pair: pair[0])]


def overlaps(files: Mapping[str, Tally], me: str) -> dict[str, Counter[str]]:
    """Return each other person's lines in the files that have some of yours."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for path, tally in files.items():
        if tally.get(me):
            for who in tally.keys() - {me, UNKNOWN}:
                found[who][path] = tally[who]
    return found
