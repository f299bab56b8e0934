"""Paths in a query, as in a stack trace, and the indexed files that they stand for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pensieve.search.terms import terms

_MOST_PLACES = 24
_PLACE = re.compile(
    r"(?<![\w./\\@+~-])"
    r"([\w./\\@+~-]{0,400}\w\.[A-Za-z]\w{0,9}|[\w.@+~-]{0,200}+[/\\][\w./\\@+~-]{1,400}+)"
    r"(?![\w/\\])(?:(?::|\(|#L|\", line | on line |:line )(\d{1,9}))?"
)
_NAME_WITH_SPACES = re.compile(r"[^\n:\"]{1,400}\.[A-Za-z]\w{0,9}")
_TICKET_KEY = re.compile(r"[A-Za-z]\w{0,19}-\d{1,12}")
_LIBRARY_FOLDER = re.compile(r"(?:site|dist)-packages|node_modules|python\d[\d.]*|gems|\.cargo|mod")
_IN_A_SENTENCE = 0.2
"""A path with no line number, among other words, is as likely a value as the thing sought."""


@dataclass(frozen=True, slots=True)
class Place:
    parts: tuple[str, ...]
    line: int | None
    weight: float

    @property
    def folder_terms(self) -> list[str]:
        return terms(" ".join(self.parts[-4:-1])).split()

    def likeness(self, path: str) -> float:
        """Tell how surely this is a given file. Another machine's folders may differ from ours."""
        parts, shared = path.casefold().split("/"), 0
        for ours, theirs in zip(reversed(parts), reversed(self.parts), strict=False):
            if ours != theirs:
                break
            shared += 1
        # A library's app.py is not the project's.
        is_library = any(map(_LIBRARY_FOLDER.fullmatch, self.parts[:-shared]))
        if not shared or (is_library and shared == 1):
            return 0.0
        fullness = shared / min(len(parts), len(self.parts))
        return 0.3 + 0.5 * fullness + 0.2 * shared / len(parts)


def find_places(text: str) -> tuple[Place, ...]:
    """Return the paths in a query, the failing frame of a trace first."""
    found = [
        (match[1], match[2], 1.0 if match[2] or match[1] == text else _IN_A_SENTENCE)
        for match in _PLACE.finditer(text)
    ]
    # Python prints the failing frame last; other languages print it first.
    if '", line ' in text:
        found.reverse()
    if " " in text and _NAME_WITH_SPACES.fullmatch(text):
        found.insert(0, (text, None, 1.0))
    # A collected ticket's file is named after its key.
    if _TICKET_KEY.fullmatch(text):
        found.append((f"{text}.md", None, 1.0))
    places = []
    for path, line, weight in found[:_MOST_PLACES]:
        if parts := tuple(part for part in re.split(r"[/\\]", path.casefold()) if part.strip(".")):
            places.append(Place(parts, int(line) if line else None, weight))
    return tuple(places)


def resolve(places: Iterable[Place], paths: list[str]) -> dict[str, tuple[float, int | None]]:
    """Return a strength and a line for each path that is named. Later frames count for less."""
    named: dict[str, tuple[float, int | None]] = {}
    worth = 1.0
    for place in places:
        matching = {path: likeness for path in paths if (likeness := place.likeness(path))}
        for path, likeness in matching.items():
            if (strength := likeness * place.weight * worth) > named.get(path, (0.0, None))[0]:
                named[path] = (strength, place.line)
        if matching and place.line:
            worth = max(worth * 0.5, 0.2)
    return named
