"""Recognises a written line again, in a commit or a file, after a formatter has been over it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

Marks = frozenset[int]

NONE: Marks = frozenset()

MOVED_WEIGHT = 20
"""Text that weighs this much is not written twice by chance."""

_LAYOUT = b" \t\r\f\v,;'\"`"
_CALL = b"\x01"
"""Formatters add and drop parentheses, but an empty pair has a meaning."""
_BRACKETS = b"[]{}<>/*#-=:." + _CALL
_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_KEYWORDS = re.compile(
    rb"^(?:return|else|elif|except|finally|continue|break|pass|const|catch|default|if)+"
    rb"|self|this|None|null|nil|[Tt]rue|[Ff]alse|Exception|undefined"
)
_IMPORT = re.compile(rb"import|from.+import|#include|using[A-Z]|use\w+::|require|package[\w.]+$")
_IMPORT_WEIGHT = 6
_FLIPPED = bytes(code ^ 0x80 for code in range(256))
_MOST_TEXT = 4000
_SAMPLED_LENGTH, _ONE_IN = 16, 4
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
    letters = plain(line)
    return letters if letters.strip(_BRACKETS) else b""


def plain(text: str) -> bytes:
    """Take out all that a formatter may change, but for the ends of lines."""
    letters = text.encode(errors="replace")
    if b"\\" in letters:
        letters = re.sub(rb"""\\(?=['"]|\r?$)""", b"", letters, flags=re.MULTILINE)
    return letters.replace(b"()", _CALL).translate(None, _LAYOUT + b"()")


def stream_of(text: str) -> bytes:
    return plain(text).replace(b"\n", b"")


def plain_lines(lines: Sequence[str]) -> list[bytes]:
    return plain("\n".join(lines)).split(b"\n") if lines else []


def weight_of(key: bytes) -> int:
    """Count the letters of a plain line that another author would not have written too."""
    weight = len(_KEYWORDS.sub(b"", key).translate(None, _PUNCTUATION))
    return min(weight, _IMPORT_WEIGHT) if is_import(key) else weight


def is_import(key: bytes) -> bool:
    return _IMPORT.match(key) is not None


def negated(text: bytes) -> bytes:
    """Stand for the removal of some text. A part of it still comes out as a part."""
    return text.translate(_FLIPPED)


def mark_of(key: bytes) -> int:
    """0 is for a plain line that has no mark."""
    return crc32(key) if key.strip(_BRACKETS) else 0


def each_mark(lines: Iterable[str]) -> Iterator[int]:
    return filter(None, map(mark_of, plain_lines(list(lines))))


def marks(lines: Iterable[str]) -> Marks:
    return frozenset(each_mark(lines))


def samples(text: str) -> set[int]:
    """Return a few marks by which some text can be looked up, once it is in another file."""
    keys = [key for key in plain(text).split(b"\n") if len(key) >= _SAMPLED_LENGTH]
    chosen = {mark for mark in map(crc32, keys) if mark % _ONE_IN == 0}
    return chosen.union(map(crc32, sorted(keys, key=len)[-2:]))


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
