"""One change that a session made to a file, by a tool or by a shell command."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

UNKNOWN = "\0"
"""Stands in a shell command's text for what only running it would give."""

_HEADER = re.compile(r"^@@(?: -(\d{1,9}))?.*\n?", re.MULTILINE)

Kind = Literal["write", "append", "replace", "patch", "substitute", "delete", "undo"]


class Edit(Struct, array_like=True, frozen=True, gc=False):
    """Only what was really done, and not in a turn that the session inherited."""

    path: str
    """For `substitute` it may be a pattern, with a `*`."""
    kind: Kind
    """`write` gives the whole file. `substitute` is a regular expression, as `sed -i` takes.
    `undo` is a command that removed or restored a file, or a folder.
    """
    new: str = ""
    """The text written. For `substitute` it is a template, in which `\\1` is a group."""
    old: str = ""
    """The text replaced, or the pattern in RE2's syntax."""
    diff: str = ""
    """Hunks, where the transcript has them. They may cover more than `old` and `new` do."""
    moved_to: str = ""
    is_everywhere: bool = False
    """Every `old` was replaced, and not just the first."""
    is_creation: bool = False
    """The tool said that the file was not there before."""
    by_shell: bool = False
    time: float = 0.0
    """When it was asked for, which is before any commit that has it."""
    turn: int = 0
    call: str = ""
    cwd: str = ""
    branch: str = ""

    @property
    def target(self) -> str:
        return self.moved_to or self.path

    @property
    def is_blind(self) -> bool:
        """The transcript does not say which of its lines were there already."""
        return self.kind == "write" and not self.diff

    @property
    def may_carry(self) -> bool:
        """It took the place of text that the transcript does not give."""
        return self.kind in ("write", "patch") and not (self.diff or self.old or self.is_creation)

    def hunks(self) -> list["Hunk"]:
        if self.diff:
            return [_hunk(each.rows) for each in passages_in(self.diff)]
        if self.kind in ("substitute", "delete", "undo"):
            return []
        after = self.new.split("\n")
        return [Hunk(self.old.split("\n") if self.old else [], after, frozenset())]


class Hunk(NamedTuple):
    removed: list[str]
    after: list[str]
    """The lines as the edit left them."""
    context: frozenset[int]
    """Which of those the diff marks as unchanged."""

    @property
    def added(self) -> list[str]:
        return [line for at, line in enumerate(self.after) if at not in self.context]


class Passage(NamedTuple):
    """A hunk as an agent's diff has it, which need not be a diff that git would take."""

    rows: list[str]
    """Each starts with a space, a minus or a plus."""
    line: int
    """Where it began in the old file, from 1, or 0 if it does not say."""
    ends_bare: bool | None
    """Whether it leaves the file without a final newline, if it says."""


def passages_in(diff: str) -> Iterator[Passage]:
    pieces = _HEADER.split(diff if diff.startswith("@@") else f"@@\n{diff}")
    for start, body in zip(pieces[1::2], pieces[2::2], strict=True):
        rows: list[str] = []
        ends_bare = None
        for row in body.removesuffix("\n").split("\n") if body else ():
            if row[:1] == "\\" and rows:
                ends_bare = rows[-1][0] != "-"
            elif row in ("", "\r"):
                rows.append(f" {row}")
            elif row[0] in " +-":
                rows.append(row)
        if rows:
            yield Passage(rows, int(start or 0), ends_bare)


def _hunk(rows: list[str]) -> Hunk:
    kept = [row for row in rows if row[0] != "-"]
    context = frozenset(at for at, row in enumerate(kept) if row[0] == " ")
    return Hunk([row[1:] for row in rows if row[0] == "-"], [row[1:] for row in kept], context)
