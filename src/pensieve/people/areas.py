"""Divides a repo into areas: folders that are small enough for someone to be said to know one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from pensieve.core.sequences import shared_start
from pensieve.people.ownership import Tally

_LARGEST_SHARE = 1 / 40
"""A folder with more of the lines than this is divided."""


@dataclass(frozen=True, slots=True)
class Part:
    folder: str
    paths: tuple[str, ...]
    tally: Counter[str]

    @property
    def lines(self) -> int:
        return self.tally.total()


def summed(tallies: Iterable[Tally]) -> Counter[str]:
    total: Counter[str] = Counter()
    for tally in tallies:
        total.update(tally)
    return total


def divide(
    files: Mapping[str, Tally],
    top: str = "",
    is_mixed: Callable[[Part, list[Part]], bool] = lambda whole, inner: False,
) -> list[Part]:
    """Every file with lines is in one part. `is_mixed` may have a small folder divided too."""

    def part(folder: str, paths: Iterable[str]) -> Part:
        listed = tuple(paths)
        return Part(folder, listed, summed(files[path] for path in listed))

    whole = part(top, sorted(path for path, tally in files.items() if tally))
    parts, waiting = [], [whole] if whole.paths else []
    while waiting:
        outer = waiting.pop()
        start = len(outer.folder) + bool(outer.folder)
        groups: dict[str, list[str]] = defaultdict(list)
        for path in outer.paths:
            end = path.find("/", start)
            groups[path[:end] if end >= 0 else outer.folder].append(path)
        loose = groups.pop(outer.folder, None)
        inner = [part(folder, paths) for folder, paths in groups.items()]
        if inner and (outer.lines > whole.lines * _LARGEST_SHARE or is_mixed(outer, inner)):
            waiting += inner
            parts += [part(outer.folder, loose)] if loose else []
        else:
            parts.append(outer)
    return sorted(parts, key=lambda each: each.folder)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def steps_between(one: str, other: str) -> int:
    """Count the folders up from one and down to the other."""
    ours, theirs = (each.split("/") if each else [] for each in (one, other))
    return len(ours) + len(theirs) - 2 * shared_start(ours, theirs)


def main_areas(parts: Iterable[Part], person: str, most: int = 3) -> list[Part]:
    theirs = (each for each in parts if each.tally[person])
    return sorted(theirs, key=lambda each: -each.tally[person])[:most]
