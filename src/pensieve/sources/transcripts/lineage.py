"""Decides which session a turn belongs to, when several transcripts hold copies of it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pensieve.sources.transcripts.turns import Head, Turn


class Member(NamedTuple):
    """One of the transcripts that start with the same turn."""

    number: int
    head: Head
    turns: Sequence[Turn]
    is_archived: bool = False


class Descent(NamedTuple):
    shared: int
    """How many of its first turns are another transcript's."""
    parent: str
    """The session that they are from, unless that is this same session in another file."""


def descents(family: Iterable[Member]) -> dict[int, Descent]:
    """A transcript that names its parent is the younger. Else the one that went on first is older.

    Of two files of one session, the longer owns the turns, and then the one that is still on disk.
    """
    members = sorted(family, key=lambda each: (-len(each.turns), each.is_archived, each.number))
    first_file = {member.head.id: member for member in reversed(members)}
    members.sort(
        key=lambda each: (
            first_file[each.head.id] is not each,
            each.head.marked,
            bool(each.head.parent),
            [turn.time for turn in each.turns],
        )
    )
    owners: dict[int, Member] = {}
    found = {}
    for member in members:
        others = [owners[turn.key] for turn in member.turns if turn.key in owners]
        parent = next((o.head.id for o in reversed(others) if o.head.id != member.head.id), "")
        found[member.number] = Descent(len(others), parent)
        owners |= {turn.key: member for turn in member.turns[len(others) :]}
    return found
