"""What git says about who wrote a repo. An email here is in lower case, and after `.mailmap`."""

from dataclasses import dataclass
from typing import NamedTuple

ACTIVE_DAYS = 180
"""Counted back from the repo's own latest commit, so a quiet repo keeps its last maintainers."""

YOU = "you"
"""Stands for the user's email where git has none configured."""


@dataclass(frozen=True, slots=True)
class Author:
    email: str
    name: str
    """As in their latest commit."""
    is_bot: bool
    commits: int
    first: float
    last: float
    is_active: bool
    aliases: tuple[str, ...] = ()
    """The other emails that `.mailmap` turns into this one."""
    other_names: tuple[str, ...] = ()
    """Those in their commits, before `.mailmap`."""


class Commit(NamedTuple):
    id: str
    author: str
    time: float
    subject: str
    paths: tuple[str, ...]


class Span(NamedTuple):
    """Lines in a row that one commit wrote."""

    first: int
    lines: int
    author: str | None
    """None for the lines of a bot or an ignored commit, and where the author cannot be known."""
    commit: str | None
    """None for lines that are not committed."""
    time: float | None


@dataclass(frozen=True, slots=True)
class Coverage:
    done: int
    total: int
    """Files to blame. Both are 0 while the history is being read."""
    is_pending: bool = False
    """More will be known later."""
    problems: tuple[str, ...] = ()
    """Sentences that say why ownership will stay incomplete."""
    left_out: int = 0
    """Generated and vendored files."""
