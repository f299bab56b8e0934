"""Finds the code whose authors are no longer active, and who to ask about it now."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from pensieve.people.areas import Part, divide, folder_of, summed
from pensieve.people.ownership import UNKNOWN, Tally

_KNOWING_SHARE, _KNOWING_LINES = 0.05, 50
"""With either, someone knows an area. Less is a fix in passing."""
_NOTABLE_LINES = 100
_MOST_TO_ASK = 3


@dataclass(frozen=True, slots=True)
class Risk:
    part: Part
    inactive_lines: int
    knowing: list[str]
    ask: list[str]

    @property
    def is_gap(self) -> bool:
        return self.inactive_lines * 2 > self.part.lines


def risks(
    files: Mapping[str, Tally],
    top: str,
    is_active: Callable[[str], bool],
    committers: Callable[[Iterable[str]], Counter[str]],
    me: str,
) -> list[Risk]:
    """Return every area, the worst first. `committers` counts recent commits to some files.

    You are the one to ask only where nobody else has worked.
    """

    def inactive(part: Part) -> int:
        return sum(n for who, n in part.tally.items() if who != UNKNOWN and not is_active(who))

    def hides_a_gap(outer: Part, inner: list[Part]) -> bool:
        found = (inactive(p) * 2 > p.lines >= _NOTABLE_LINES for p in inner)
        return inactive(outer) * 2 <= outer.lines and any(found)

    def active(tally: Counter[str]) -> list[str]:
        ranked = sorted(tally, key=lambda who: (-tally[who], who))
        return [who for who in ranked if who != UNKNOWN and is_active(who)]

    def others(people: list[str]) -> list[str]:
        return [who for who in people if who != me]

    parts = divide(files, top, hides_a_gap)
    around: dict[str, Counter[str]] = {}
    whole = summed(each.tally for each in parts)

    def nearby(folder: str) -> list[str]:
        while folder != top:
            folder = folder_of(folder)
            if folder not in around:
                inside = (p for p in parts if not folder or f"{p.folder}/".startswith(f"{folder}/"))
                around[folder] = summed(each.tally for each in inside)
            if found := others(active(around[folder])):
                return found
        return others(active(whole))

    def risk(part: Part) -> Risk:
        holders = active(part.tally)
        enough = min(part.lines * _KNOWING_SHARE, _KNOWING_LINES)
        ask = list(dict.fromkeys([*holders, *active(committers(part.paths))]))
        knowing = [who for who in holders if part.tally[who] >= enough]
        ask = others(ask) or ask or nearby(part.folder)[:1]
        return Risk(part, inactive(part), knowing, ask[:_MOST_TO_ASK])

    return sorted(
        map(risk, parts),
        key=lambda each: (not each.is_gap, -each.inactive_lines / (1 + len(each.knowing))),
    )
