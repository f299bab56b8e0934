"""One change that a session made to a file, by a tool or by a shell command."""

from typing import Literal, NamedTuple

from msgspec import Struct

UNKNOWN = "\0"
"""Stands in a shell command's text for what only running it would give."""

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
            return _hunks(self.diff)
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


def _hunks(diff: str) -> list[Hunk]:
    hunks = []
    for body in f"\n{diff}".split("\n@@"):
        removed: list[str] = []
        after: list[str] = []
        context = set()
        for line in body.split("\n")[1:]:
            if line[:1] == "-":
                removed.append(line[1:])
            elif line[:1] in ("+", " "):
                if line[0] == " ":
                    context.add(len(after))
                after.append(line[1:])
        if removed or after:
            hunks.append(Hunk(removed, after, frozenset(context)))
    return hunks
