"""Parts a file's uncommitted changes by the session that made them.

Added lines come credited. What that leaves open, lines taken out or only moved, is decided here by
the text of the edits made since the file's last commit.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from pensieve.sources.git.provenance import Swap
from pensieve.threads.claims import Candidate
from pensieve.threads.credit import Credit
from pensieve.threads.lines import MOVED_WEIGHT, bare, marks, weight_of


class Part(NamedTuple):
    line: int
    """The first added line, or the one that now follows those removed."""
    removed: Sequence[str]
    added: Sequence[str]
    by: Credit | None


def parts_of(
    swaps: Sequence[Swap], credits: Mapping[int, Credit], edits: Sequence[Candidate]
) -> Iterator[Part]:
    """`edits` were made to this very file, and are oldest first."""
    removers, movers = _removers(edits), _movers(edits)
    for swap in swaps:
        parts = [
            each._replace(by=each.by or _mover(each, movers)) for each in _added(swap, credits)
        ]
        if swap.removed:
            found = [removers.get(mark) for mark in marks(swap.removed)]
            is_one = all(found) and len({each.session for each in found if each}) == 1
            remover = found[0] if is_one else None
            if parts and _replaces(parts[0].by, remover):
                parts[0] = parts[0]._replace(removed=swap.removed)
            else:
                parts.insert(0, Part(swap.line + (not swap.added), swap.removed, (), remover))
        yield from parts


def _added(swap: Swap, credits: Mapping[int, Credit]) -> Iterator[Part]:
    """A blank line or a bracket goes with the line above, or at the top with the first below."""
    numbered = list(enumerate(swap.added, swap.line))
    by = next((credits.get(at) for at, line in numbered if at in credits or bare(line)), None)
    owned = []
    for at, line in numbered:
        by = credits.get(at) if at in credits or bare(line) else by
        owned.append((at, line, by))
    for _, group in groupby(owned, lambda each: each[2] and each[2].session):
        numbers, lines, found = zip(*group, strict=True)
        surest = max(filter(None, found), key=_sureness, default=None)
        yield Part(numbers[0], (), lines, surest)


def _sureness(credit: Credit) -> tuple[bool, float]:
    return credit.confidence == "certain", credit.edit.time


def _replaces(adder: Credit | None, remover: Credit | None) -> bool:
    if remover:
        return adder is not None and adder.session == remover.session
    # An edit may give only part of a line, or none of the text that it wrote over.
    edit = adder.edit if adder else None
    return not edit or edit.may_carry or bool(edit.old) or any(h.removed for h in edit.hunks())


def _removers(edits: Sequence[Candidate]) -> dict[int, Credit]:
    """By a line's mark, the last edit that took it out, unless one put it back."""
    found: dict[int, Credit] = {}
    for session, edit, *_ in edits:
        hunks = edit.hunks()
        added = marks(line for hunk in hunks for line in hunk.added)
        removed = marks(line for hunk in hunks for line in hunk.removed) - added
        credit = Credit(session, edit, "certain", "The session's edit took these lines out.")
        found |= dict.fromkeys(removed, credit)
        for mark in added & found.keys():
            del found[mark]
    return found


def _movers(edits: Sequence[Candidate]) -> list[tuple[set[str], Credit]]:
    """Each edit's new lines, letter for letter, the latest first."""
    basis = "The session's edit moved these lines here, or changed their layout."
    return [
        (
            {line for hunk in edit.hunks() for line in set(hunk.added) - set(hunk.removed)},
            Credit(session, edit, "likely", basis),
        )
        for session, edit, *_ in reversed(edits)
        if not edit.may_carry
    ]


def _mover(part: Part, movers: Sequence[tuple[set[str], Credit]]) -> Credit | None:
    lines = {line for line in part.added if bare(line)}
    if sum(weight_of(bare(line)) for line in lines) < MOVED_WEIGHT:
        return None
    return next((credit for written, credit in movers if lines <= written), None)
