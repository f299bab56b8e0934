"""One level of the treemap of knowledge gaps: a folder's parts, and the parts of those."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pensieve.core.paths import relative
from pensieve.people.answers import Gap

MOST_TILES = 40
"""In one folder. The smallest of any more are drawn as one."""


@dataclass(frozen=True, slots=True)
class Tile:
    name: str
    path: str | None
    """The folder to look into. None for a folder's own files, and for the smallest parts."""
    lines: int
    inactive_share: float
    """Of its lines, those whose authors are inactive."""
    gaps: int
    """How many of its areas are gaps."""
    ask: list[str]
    """The names of who to ask about its biggest gap or, if it has none, about its biggest area."""
    parts: list["Tile"]


def areas_in(areas: Iterable[Gap], folder: str | None) -> list[Gap]:
    """Gaps first, and then the more lines have lost their authors the sooner."""
    inside = (
        each
        for each in areas
        if each.lines and (folder is None or relative(each.path, folder) is not None)
    )
    return sorted(inside, key=lambda e: (not e.is_gap, -e.lines * e.inactive_share, -e.lines))


def tiles(areas: Sequence[Gap], folder: str | None, depth: int = 2) -> list[Tile]:
    """`areas` are from `areas_in`. With no folder, each repo is a tile."""
    groups: dict[str, list[Gap]] = defaultdict(list)
    for area in areas:
        groups[area.repo if folder is None else _child(folder, area.path)].append(area)
    by_size = sorted(groups.items(), key=lambda pair: -sum(area.lines for area in pair[1]))
    shown = by_size if len(by_size) <= MOST_TILES else by_size[: MOST_TILES - 1]
    found = [_part(some, path, folder, depth) for path, some in shown]
    if rest := by_size[len(shown) :]:
        small = areas_in((area for _, some in rest for area in some), None)
        found.append(_tile(f"{len(rest):,} smaller", None, small))
    return found


def _child(folder: str, path: str) -> str:
    name = (relative(path, folder) or "").partition("/")[0]
    return os.path.join(folder, name) if name else folder


def _part(areas: Sequence[Gap], path: str, folder: str | None, depth: int) -> Tile:
    if path == folder:
        return _tile("other files", None, areas)
    if folder is not None:
        # A chain such as src/main/java is one step.
        path = os.path.commonpath([area.path for area in areas])
    name = os.path.basename(path) if folder is None else relative(path, folder)
    tile, is_split = _tile(name or path, path, areas), depth > 1 and len(areas) > 1
    return replace(tile, parts=tiles(areas, path, depth - 1)) if is_split else tile


def _tile(name: str, path: str | None, areas: Sequence[Gap]) -> Tile:
    lines, gaps = sum(area.lines for area in areas), sum(area.is_gap for area in areas)
    inactive = sum(area.lines * area.inactive_share for area in areas)
    chief = areas[0] if gaps else max(areas, key=lambda area: area.lines)
    ask = ["you" if each.is_you else each.name for each in chief.ask]
    return Tile(name, path, lines, round(inactive / lines, 3), gaps, ask, [])
