"""Cuts a text into passages: before a definition where it can, else at a blank line."""

from bisect import bisect_left
from collections.abc import Iterator

from pensieve.search.items import Definition, Passage

CODE_PASSAGE_CHARS = 2400
OVERLAP_CHARS = 200
"""A passage cut in mid-paragraph runs on this far, so that a phrase across the cut is found."""


def passages(text: str, definitions: list[Definition], most_chars: int) -> Iterator[Passage]:
    offsets = [definition.offset for definition in definitions]
    start, line = 0, 1
    while start < len(text):
        end = _cut(text, start, offsets, most_chars)
        inside = definitions[bisect_left(offsets, start) : bisect_left(offsets, end)]
        own = tuple(Definition(name, offset - start, standing) for name, offset, standing in inside)
        yield Passage(start, line, end - start, text[start : _overlap(text, end)], own)
        line += text.count("\n", start, end)
        start = end


def _cut(text: str, start: int, offsets: list[int], most_chars: int) -> int:
    earliest, latest = start + most_chars // 4, start + most_chars
    for offset in offsets[bisect_left(offsets, earliest) : bisect_left(offsets, latest)]:
        # The comment and decorators above a definition belong with it.
        if (blank := text.rfind("\n\n", earliest, offset)) >= 0:
            return blank + 2
    if latest >= len(text):
        return len(text)
    for separator in ("\n\n", "\n", " "):
        if (found := text.rfind(separator, earliest, latest)) >= 0:
            return found + len(separator)
    return latest


def _overlap(text: str, end: int) -> int:
    if text.endswith("\n\n", 0, end):
        return end
    reach = end + OVERLAP_CHARS
    for separator in ("\n", " "):
        if (found := text.find(separator, reach, reach + OVERLAP_CHARS)) >= 0:
            return found
    return reach
