"""Fits quoted text into a number of tokens, and into one argument of a command."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import encodable
from pensieve.search.quoting import quoted, unmentioned

USUAL_TOKENS, FEWEST_TOKENS = 2000, 300
MOST_TOKENS = 8000
"""Quoted, this many still fit Windows' command line (32,767) and an argument on Linux (131,072)."""
SIZE_OF_A_TOKEN = 2.5
"""Prose has about four bytes to a token. A brief, with its paths and ids, has three or fewer."""

_DOUBLED = "'\"\\"
_SHARES = (0.25, 1, 2, 4, 8, 16, 64)
_LONGEST_LINE = 100_000


class Entry(NamedTuple):
    text: str
    """Stored text, which is always quoted."""
    lead: str = ""
    """Our own words on where it is from."""


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    entries: Sequence[Entry]
    rank: int = 0
    """The lowest is served first."""
    count: int = 2
    chars: int = 200
    """Its fair share: so many entries, of so many characters each."""
    keeps_last: bool = False


class Fitted(NamedTuple):
    lines: list[str]
    left_out: int
    shortened: int


def size_of(text: str) -> int:
    """Its bytes, and once more those that a command line has to escape."""
    return len(text.encode(errors="replace")) + sum(map(text.count, _DOUBLED))


def tokens_in(text: str) -> int:
    return math.ceil(size_of(text) / SIZE_OF_A_TOKEN)


def room_for(tokens: int) -> int:
    if not FEWEST_TOKENS <= tokens <= MOST_TOKENS:
        raise InvalidRequestError(
            f"The budget must be from {FEWEST_TOKENS} to {MOST_TOKENS:,} tokens."
        )
    return int(tokens * SIZE_OF_A_TOKEN)


def fit(sections: Sequence[Section], room: int) -> Fitted:
    """Each section gets a little before any gets much. Each line counts with its line break."""
    drafts = list(map(_Draft, sections))
    for share in _SHARES:
        for draft in sorted(drafts, key=lambda each: each.section.rank):
            room = draft.grow(share, room)
    return Fitted(
        [line for draft in drafts for line in draft.lines()],
        sum(len(draft.entries) - len(draft.shown) for draft in drafts),
        sum(not each.is_whole for draft in drafts for each in draft.shown),
    )


class _Shown(NamedTuple):
    lines: list[str]
    is_whole: bool


class _Draft:
    def __init__(self, section: Section) -> None:
        self.section, self._order = section, -1 if section.keeps_last else 1
        self.entries = section.entries[:: self._order]
        self.shown: list[_Shown] = []

    def grow(self, share: float, room: int) -> int:
        """Take up to a multiple of the fair share, and return the room that is left."""
        chars, shown = int(self.section.chars * share), self.shown
        for at, entry in enumerate(self.entries[: math.ceil(self.section.count * share)]):
            is_new = at == len(shown)
            if not is_new and shown[at].is_whole:
                continue
            more = _Shown(_quote(entry, chars), len(entry.text) <= chars)
            old = self._heading(at) if is_new else shown[at].lines
            cost = _size(more.lines) + is_new * _size(self._heading(at + 1)) - _size(old)
            if cost <= room:
                shown[at : at + 1], room = [more], room - cost
            elif is_new:
                break
        return room

    def lines(self) -> list[str]:
        quotations = (line for each in self.shown[:: self._order] for line in each.lines)
        return [*self._heading(len(self.shown)), *quotations]

    def _heading(self, count: int) -> list[str]:
        cut = f" ({count} of {len(self.entries)})" * (count < len(self.entries))
        return ["", f"{self.section.heading}{cut}:"] if count else []


def _size(lines: list[str]) -> int:
    return sum(size_of(line) + 1 for line in lines)


def clipped(text: str, chars: int) -> str:
    """The middle goes, since a request opens with its point and an error ends with it."""
    half = chars // 2
    return text if len(text) <= chars else f"{text[:half]} […] {text[len(text) - half :]}"


def _quote(entry: Entry, chars: int) -> list[str]:
    text = encodable(clipped(entry.text, chars))
    lines = (line for line in quoted(text, width=_LONGEST_LINE) if line != ">")
    return [*filter(None, [entry.lead]), *map(unmentioned, lines)]
