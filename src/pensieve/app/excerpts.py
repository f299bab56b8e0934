"""Which of an item's lines `read` gives."""

import re
from dataclasses import dataclass

from pensieve.core.errors import InvalidRequestError

DEFAULT_LINES = 80
MOST_LINES = 2000
_MOST_CHARS = 24_000
_LONGEST_LINE = 4000
_LEAD_IN_LINES = 5
_WITH_LINES = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d{1,9})?")


@dataclass(frozen=True, slots=True)
class Excerpt:
    path: str
    kind: str
    text: str
    """For a folder, the names in it, one a line."""
    first_line: int
    last_line: int
    total_lines: int
    edited: bool
    """The file has changed since this text was indexed."""
    heading: str | None = None
    """For a session, where the quoted text is from."""
    abridged: bool = False
    """This is a turn among its neighbours, and `start` pages through that turn uncut."""


def check_span(start: int | None, lines: int | None) -> None:
    if (start is not None and start < 1) or (lines is not None and not 1 <= lines <= MOST_LINES):
        raise InvalidRequestError(f"start counts from 1, and lines is from 1 to {MOST_LINES}.")


def readings(id: str) -> list[tuple[str, int | None, int | None]]:
    """Return each name that an id may be of, with the first and last line that it then gives."""
    found: list[tuple[str, int | None, int | None]] = [(id, None, None)]
    if match := _WITH_LINES.fullmatch(id):
        found.insert(0, (match[1], int(match[2]), int(match[3]) if match[3] else None))
    return found


def window(
    name: str,
    text: list[str],
    named: tuple[int | None, int | None],
    start: int | None,
    lines: int | None,
) -> tuple[str, int, int, int]:
    """Return the text to show, its first and last line, and the total. `named` is from the id."""
    line, last_line = named
    if start is None and line and last_line:
        start, lines = line, lines or max(last_line - line + 1, 1)
    count, total = min(lines or DEFAULT_LINES, MOST_LINES), len(text)
    first = start or max(min(line or 1, total) - min(_LEAD_IN_LINES, count // 3), 1)
    if first > max(total, 1):
        raise InvalidRequestError(f"{name} has only {total} lines.")
    shown = within_budget(text[first - 1 : first - 1 + count])
    return "\n".join(shown), first, first + len(shown) - 1, total


def within_budget(lines: list[str]) -> list[str]:
    shown: list[str] = []
    budget = _MOST_CHARS
    for line in lines:
        shown.append(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}… (cut)")
        if (budget := budget - len(shown[-1])) <= 0:
            break
    return shown
