"""A stretch of a file before and after a change, whether an agent, git or a comparison gave it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from pensieve.threads.alignment import Text, carried
from pensieve.threads.edits import passages_in
from pensieve.threads.lines import bare, stream_of

MASK = re.compile(r"\[REDACTED:[\w-]+\]")
_MOST_COMPARED = 3000
"""Beyond so many lines, a comparison that looks at every line takes too long."""


def stream_of_lines(lines: Sequence[str]) -> bytes:
    return stream_of("\n".join(lines))


def key_of(line: str) -> bytes:
    """Of a line with a secret in it, the most that the file is sure to have too."""
    return max(map(bare, MASK.split(line)), key=len) if "[REDACTED:" in line else bare(line)


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


@dataclass(frozen=True, eq=False)
class Stretch:
    rows: Sequence[str]
    """Each starts with a space, a minus or a plus."""
    line: int = 0
    """Where it began in the old file, from 1, if that is known."""
    ends_bare: bool | None = None
    """Whether it leaves the file without a final newline, if it says."""

    def side(self, signs: str) -> list[str]:
        return [row[1:] for row in self.rows if row[0] in signs]

    @cached_property
    def gained(self) -> list[str]:
        """The lines that it adds, and did not only lay out anew."""
        return _beyond(self.side("+"), self.side("-"))

    @cached_property
    def dropped(self) -> list[str]:
        return _beyond(self.side("-"), self.side("+"))


def _beyond(lines: list[str], others: list[str]) -> list[str]:
    same = carried(lines, Text(others), is_in_place=True)
    return [line for at, line in enumerate(lines) if at not in same and key_of(line)]


def stretches_in(diff: str) -> Iterator[Stretch]:
    for rows, line, ends_bare in passages_in(diff):
        yield Stretch([row.removesuffix("\r") for row in rows], line, ends_bare)


def matcher(old: Sequence[object], new: Sequence[object]) -> SequenceMatcher[object]:
    return SequenceMatcher(None, old, new, autojunk=min(len(old), len(new)) > _MOST_COMPARED)


def compared(old: Sequence[str], new: Sequence[str], context: int = 3) -> Iterator[Stretch]:
    for group in matcher(old, new).get_grouped_opcodes(context):
        rows = []
        for kind, a, b, c, d in group:
            rows += [f"{' ' if kind == 'equal' else '-'}{line}" for line in old[a:b]]
            rows += [f"+{line}" for line in new[c:d] if kind != "equal"]
        yield Stretch(rows, group[0][1] + 1)
