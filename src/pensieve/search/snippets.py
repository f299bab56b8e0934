"""Picks the line that best shows why a passage matched, and marks the matching words in it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from pensieve.search.items import Passage
from pensieve.search.phrases import find_whole
from pensieve.search.terms import WORD, terms, word_marks

SNIPPET_CHARS = 160
_LEAD_IN_CHARS = 30
_UNPRINTABLE = dict.fromkeys(
    [
        *range(0x20),
        *range(0x7F, 0xA0),
        0x2028,
        0x2029,
        *range(0x202A, 0x202F),
        *range(0x2066, 0x206A),
    ],
    " ",
)


@dataclass(frozen=True, slots=True)
class Snippet:
    line: int
    text: str
    highlights: tuple[tuple[int, int], ...]


def printable(line: str) -> str:
    """Return a line with single spaces, and nothing that could steer a terminal."""
    return " ".join((line if line.isprintable() else line.translate(_UNPRINTABLE)).split())


def best_line(passage: Passage, weights: Mapping[str, float], exact: str = "") -> int:
    """Return the index of the line that says most of the query, preferring definitions."""
    text = passage.text
    if (found := find_whole(exact, text)) >= 0:
        return text.count("\n", 0, found)
    defining = {text.count("\n", 0, definition.offset) for definition in passage.definitions}
    starts = {term[:3] for term in weights}
    first_with_text = text.removesuffix(text.lstrip()).count("\n") if text.strip() else 0
    best = (0.0, -first_with_text)
    for index, line in enumerate(text.split("\n")):
        # Most lines have no word that starts like a term, and that is far quicker to rule out.
        if not line.isascii() or any(map(line.lower().__contains__, starts)):
            mass = sum(weights[term] for term in weights.keys() & terms(line).split())
            best = max(best, (mass * (1.3 if index in defining else 1.0), -index))
    return -best[1]


def snippet(passage: Passage, index: int, weights: Mapping[str, float]) -> Snippet:
    """Return one line, safe to print, shortened around its first match."""
    text = printable(passage.text.split("\n")[index])
    return Snippet(passage.line + index, *shortened(text, _marks(text, weights)))


def shortened(
    text: str, matches: Iterable[tuple[int, int]]
) -> tuple[str, tuple[tuple[int, int], ...]]:
    marks = _merged(matches)
    if len(text) > SNIPPET_CHARS:
        first = marks[0][0] if marks else 0
        start = 0 if first < SNIPPET_CHARS // 2 else first - _LEAD_IN_CHARS
        end = start + SNIPPET_CHARS
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
        shift = start - (start > 0)
        marks = [(a - shift, min(b, end) - shift) for a, b in marks if start <= a < end]
    return text, tuple(marks)


def _marks(text: str, weights: Mapping[str, float]) -> Iterator[tuple[int, int]]:
    for word in WORD.finditer(text):
        for first, last, term in word_marks(word[0]):
            if term in weights:
                yield word.start() + first, word.start() + last


def _merged(marks: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in marks:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
