"""Identifiers and plain text, made of whatever a tool calls things."""

import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_MOST_CHARS = 80


def words(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return _WORD.findall(plain[:_MOST_CHARS])


def pascal(text: str, fallback: str) -> str:
    name = "".join(word[0].upper() + word[1:] for word in words(text))
    return name if name[:1].isalpha() else fallback + name


def camel(text: str, fallback: str) -> str:
    first, *rest = _starting_with_a_letter(text, fallback)
    return first.lower() + "".join(word[0].upper() + word[1:] for word in rest)


def snake(text: str, fallback: str) -> str:
    return "_".join(_starting_with_a_letter(text, fallback)).lower()


def _starting_with_a_letter(text: str, fallback: str) -> list[str]:
    found = words(text)
    return found if found and found[0][0].isalpha() else [fallback, *found]


class Scope:
    """Hands out each name once."""

    def __init__(self, reserved: Iterable[str], suffix: str) -> None:
        """A reserved name gets the suffix, and a repeated one a number."""
        self._reserved, self._suffix = frozenset(reserved), suffix
        self._counts: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = base = wanted + self._suffix * (wanted in self._reserved)
        while name in self._counts:
            self._counts[base] += 1
            name = f"{base}{self._counts[base]}"
        self._counts[name] = 1
        return name


def lines_of(text: str) -> list[str]:
    """Split at every kind of line end, and drop what cannot be seen, such as bidi marks."""
    lines = (line.expandtabs(4) for line in text.strip().splitlines())
    return [(each if each.isprintable() else _visible(each)).rstrip() for each in lines]


def _visible(line: str) -> str:
    return "".join(c if c.isprintable() else " " * c.isspace() for c in line)
