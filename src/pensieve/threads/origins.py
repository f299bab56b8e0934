"""Follows lines back to the commit that first had them, past those that moved or reformatted them.

Git's own `-M` and `-C` also follow copies, and would give an old commit for a line newly written.
Here a line goes further back only if the commit took it from where it was.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pensieve.sources.git.provenance import (
    Blamed,
    Source,
    Swap,
    blame_lines,
    reverted_by,
    swaps_in,
    uncommitted_swaps,
)
from pensieve.threads.alignment import Text, carried

_MOST_HOPS = 12
_WALL = "\0"
"""Stands between the lines removed in different places."""

_Spot = tuple[str, int]
"""A path and a line."""


class Origin(NamedTuple):
    commit: Blamed | None = None
    """None for a line that is in no commit."""
    paths: tuple[str, ...] = ()
    """The files that it has been in, the earliest last."""
    replaced: Sequence[str] = ()
    """The lines that it, and those added with it, took the place of."""
    through: tuple[Blamed, ...] = ()
    """The later commits that only moved, reformatted or restored it, the latest first."""

    @property
    def time(self) -> float:
        """Whoever wrote it had done so by then."""
        return self.commit.time if self.commit else math.inf


AS_IT_WAS = Origin(Blamed("", "", "", "", 0, 0))
"""For a line that is older than any edit."""


def origins_of(
    root: str, path: str, lines: Sequence[str], numbers: Iterable[int], revision: str = ""
) -> dict[int, Origin]:
    """`lines` are the file's at a revision, or in the working tree. Numbers count from 1."""
    found = dict.fromkeys(numbers, Origin())
    asked = {(revision, path): {number: number for number in found}} if found else {}
    for _ in range(_MOST_HOPS):
        sources: defaultdict[str, dict[int, Source]] = defaultdict(dict)
        for (at, name), places in asked.items():
            blamed = blame_lines(root, at, name, set(places.values()))
            for number, line in places.items():
                commit = blamed[line].commit
                sources[commit.sha if commit else ""][number] = blamed[line]
        paths = {
            p for by in sources.values() for s in by.values() for p in (s.path, s.previous_path)
        }
        swaps = swaps_in(root, list(filter(None, sources)), paths)
        if "" in sources:
            swaps[""] = uncommitted_swaps(root, path)
            if not any(each.path == path for each in swaps[""]):
                swaps[""].append(Swap(path, 0, [], path, 1, list(lines)))
        asked = {}
        for sha, by_number in sources.items():
            spots = {(each.path, each.line) for each in by_number.values()}
            earlier, replaced = _before(swaps.get(sha, []), spots)
            parent, maker = f"{sha}^" if sha else "HEAD", next(iter(by_number.values())).commit
            if maker and (undone := reverted_by(root, maker)):
                removals = swaps_in(root, [undone], paths).get(undone, [])
                parent, earlier = f"{undone}^", _restored(swaps.get(sha, []), removals)
            # A line may have been written before its file got the name that it was committed under.
            former = {s.path: s.old_path for s in swaps.get(sha, []) if s.old_path != "/dev/null"}
            for number, (commit, name, line, _) in by_number.items():
                known = found[number]
                through = (*known.through, *filter(None, [known.commit]))
                gone = replaced.get((name, line), ())
                names = dict.fromkeys((*known.paths, name, former.get(name, name)))
                found[number] = Origin(commit, tuple(names), gone, through)
                if was := earlier.get((name, line)):
                    asked.setdefault((parent, was[0]), {})[number] = was[1]
        if not asked:
            break
    return found


def _before(
    swaps: Sequence[Swap], spots: Collection[_Spot]
) -> tuple[dict[_Spot, _Spot], dict[_Spot, Sequence[str]]]:
    """Return where the lines were that a commit only carried, and what each one replaced."""
    earlier: dict[_Spot, _Spot] = {}
    replaced: dict[_Spot, Sequence[str]] = {}
    paths, touched = {path for path, _ in spots}, []
    for swap in swaps:
        own = [(swap.path, swap.line + at) for at in range(len(swap.added) * (swap.path in paths))]
        if own:
            for at, was in carried(swap.added, Text(swap.removed), is_in_place=True).items():
                earlier[own[at]] = (swap.old_path, swap.old_line + was)
            replaced |= dict.fromkeys(own, swap.removed)
            if any(spot in spots and spot not in earlier for spot in own):
                touched.append((swap, own))
    if touched:
        removed = _removed(swaps, set(earlier.values()))
        text = Text([line for _, line in removed])
        for swap, own in touched:
            for at, was in carried(swap.added, text, is_in_place=False).items():
                earlier.setdefault(own[at], removed[was][0])
    return earlier, replaced


def _restored(swaps: Sequence[Swap], undone: Sequence[Swap]) -> dict[_Spot, _Spot]:
    """Return where the lines that a revert brought back were, before they were taken out."""
    earlier = {}
    for path in {each.path for each in swaps}:
        removed = _removed([each for each in undone if each.old_path == path], ())
        text = Text([line for _, line in removed])
        for swap in (each for each in swaps if each.path == path):
            for at, was in carried(swap.added, text, is_in_place=True).items():
                earlier[path, swap.line + at] = removed[was][0]
    return earlier


def _removed(swaps: Sequence[Swap], stayed: Collection[_Spot]) -> list[tuple[_Spot, str]]:
    found = []
    for swap in swaps:
        for at, line in enumerate((*swap.removed, _WALL)):
            spot = (swap.old_path, swap.old_line + at)
            found.append((spot, _WALL if spot in stayed else line))
    return found
