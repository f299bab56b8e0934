"""Recognises a written line again, in a commit or a file, after a formatter has been over it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

Marks = frozenset[int]
MarksByFile = Mapping[str, Marks]

NONE: Marks = frozenset()

_LAYOUT = b" \t\r\f\v,;'\"`"
_BRACKETS = b"()[]{}<>/*#-=:."
_FLIPPED = bytes(code ^ 0x80 for code in range(256))
_MOST_TEXT = 4000
_TELLING_LENGTHS = range(5, 200)


class Lines(NamedTuple):
    """What a change did to one file. Taking a line out has a mark, as writing it has."""

    marks: Marks = NONE
    text: bytes = b""
    """The start of them, bare, in which to look for an edit that gave only part of a line."""

    @classmethod
    def of(cls, added: Iterable[str], removed: Iterable[str] = ()) -> "Lines":
        kept = [*filter(None, map(bare, added)), *map(negated, filter(None, map(bare, removed)))]
        return cls(frozenset(map(crc32, kept)), b"\n".join(kept)[:_MOST_TEXT])


def bare(line: str) -> bytes:
    """Empty for a line, such as a lone bracket, that says nothing about who wrote it."""
    letters = line.encode(errors="replace").translate(None, _LAYOUT)
    return letters if letters.strip(_BRACKETS) else b""


def negated(text: bytes) -> bytes:
    """Stand for the removal of some text. A part of it still comes out as a part."""
    return text.translate(_FLIPPED)


def each_mark(lines: Iterable[str]) -> Iterator[int]:
    return map(crc32, filter(None, map(bare, lines)))


def marks(lines: Iterable[str]) -> Marks:
    return frozenset(each_mark(lines))


def ends_of(text: str) -> tuple[bytes, ...]:
    """Return the lines of a replacement that may be only parts of lines, if they are telling."""
    ends = {bare(text.partition("\n")[0]), bare(text.rpartition("\n")[2])}
    return tuple(sorted(each for each in ends if len(each) in _TELLING_LENGTHS))


def found_in(written: Marks, pieces: Sequence[bytes], places: Iterable[Lines]) -> Marks:
    """Return which of the written lines are in some places. `pieces` may be within a line."""
    found: set[int] = set()
    for place in places:
        found |= written & place.marks
        found.update(crc32(piece) for piece in pieces if piece in place.text)
    return written & found


def mostly_in(written: Marks, found: Marks) -> bool:
    return bool(written) and 2 * len(written & found) >= len(written)


def shares(
    surviving: Mapping[str, Sequence[int]], claims: Iterable[tuple[str, MarksByFile]]
) -> dict[str, float]:
    """Return the part of some lines that each author wrote. The first claim to a line wins."""
    total = sum(map(len, surviving.values()))
    left = {path: list(found) for path, found in surviving.items()}
    counts: dict[str, int] = {}
    for author, written in claims:
        counts.setdefault(author, 0)
        for path in written.keys() & left.keys():
            rest = [each for each in left[path] if each not in written[path]]
            counts[author] += len(left[path]) - len(rest)
            left[path] = rest
    return {author: count / total if total else 0.0 for author, count in counts.items()}
