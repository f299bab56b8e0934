"""What is left of each edit once its own session has had its last word on the file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pensieve.threads.claims import Candidate
from pensieve.threads.edits import UNKNOWN
from pensieve.threads.lines import weight_of
from pensieve.threads.lost.hunks import (
    Stretch,
    compared,
    key_of,
    lines_of,
    stream_of_lines,
    stretches_in,
)
from pensieve.threads.replay import changed_by

_PART_WEIGHT = 4
"""Less than this, within a line, may be in any line."""


@dataclass(eq=False)
class Change:
    by: Candidate
    stretch: Stretch
    is_new_file: bool = False
    adds: list[bytes] = field(init=False)
    """The plain lines that it wrote, less those that were taken out again on purpose."""
    drops: list[bytes] = field(init=False)
    """Likewise for those that it took out."""
    links: list["Change"] = field(default_factory=list)
    """The changes that revised it, or that it revised."""

    fellows: Sequence["Change"] = ()
    """Every session's changes to the file."""

    @cached_property
    def foreign(self) -> set[bytes]:
        """The lines that other edits wrote afresh, and so are not its own in another form."""
        earlier = (each for each in self.fellows if each.by.edit.time < self.by.edit.time)
        others = (each for each in earlier if each.by.session != self.by.session)
        foreign = {key_of(line) for each in others for line in each.stretch.gained}
        own = set(map(key_of, self.stretch.gained))
        for each in (each for each in self.fellows if each.by.edit.time > self.by.edit.time):
            if each.by.edit.kind == "write":
                # A whole file that has few of these lines was written without a sight of them.
                whole = stream_of_lines([each.by.edit.new])
                is_heir = 2 * sum(key in whole for key in own) >= len(own)
            else:
                dropped = stream_of_lines(each.stretch.dropped)
                is_heir = bool(dropped) and any(k in dropped or dropped in k for k in own)
            (own if is_heir else foreign).update(map(key_of, each.stretch.gained))
        return foreign - own

    @cached_property
    def is_echoed(self) -> bool:
        """A later edit wrote its longest line too, and so may be why a commit has that."""
        key = max(map(key_of, self.stretch.gained), key=len)
        later = (each for each in self.fellows if each.by.edit.time > self.by.edit.time)
        return any(key in stream_of_lines(each.stretch.gained) for each in later)

    def __post_init__(self) -> None:
        self.adds = [key_of(line) for line in self.stretch.gained if UNKNOWN not in line]
        self.drops = list(map(key_of, self.stretch.dropped))


def changes_of(by: Candidate, earlier: str | None) -> Iterator[Change]:
    """`earlier` is the file in git before a blind write or a `sed`. None is no such file."""
    edit = by.edit
    if edit.kind == "write" and (edit.is_creation or (not edit.diff and earlier is None)):
        yield Change(by, Stretch([f"+{line}" for line in lines_of(edit.new)]), is_new_file=True)
        return
    stretches: Iterable[Stretch]
    if edit.diff:
        stretches = stretches_in(edit.diff)
    elif edit.kind == "write":
        stretches = compared(lines_of(earlier or ""), lines_of(edit.new))
    elif edit.kind == "substitute":
        lines = lines_of(earlier or "")
        changed = dict(changed_by(edit, lines))
        stretches = compared(lines, lines_of("".join(f"{changed.get(s, s)}\n" for s in lines)))
    else:
        whole = compared(lines_of(edit.old), lines_of(edit.new), len(edit.old) + 1)
        stretches = (Stretch(each.rows) for each in whole)
    yield from (Change(by, each, is_new_file=edit.is_creation) for each in stretches)


def net_of(
    edits: Iterable[tuple[Candidate, Sequence[Change]]],
    is_revision: Callable[[Candidate, Candidate], bool],
) -> list[Change]:
    """Take one file's edits in order. `is_revision` says whether a later one may cancel another."""
    standing: list[Change] = []
    holders: dict[bytes, list[Change]] = defaultdict(list)
    for by, changes in edits:
        edit = by.edit
        if edit.is_blind or edit.kind == "delete":
            # A blind write is compared with git, so its changes have all that it kept of these.
            standing = [each for each in standing if not is_revision(each.by, by)]
        more = []
        if edit.kind == "substitute":
            more = _on_own_lines(by, [e for e in standing if is_revision(e.by, by)], changes)
        for change in [*changes, *more]:
            if not edit.is_blind:
                _cancel(change, holders, is_revision)
            if edit.kind == "replace" and not edit.diff:
                _cancel_parts(change, [each for each in standing if is_revision(each.by, by)])
            standing.append(change)
            for key in {*change.adds, *change.drops}:
                holders[key].append(change)
    for change in standing:
        change.fellows = standing
    return standing


def _on_own_lines(by: Candidate, own: Sequence[Change], known: Sequence[Change]) -> list[Change]:
    """Return what a `sed` command did to lines that the session wrote, and git never had."""
    there = {line for each in known for line in each.stretch.dropped}
    lines = (s for each in own for s in each.stretch.gained if key_of(s) in each.adds)
    return [
        Change(by, Stretch([f"-{old}", *(f"+{line}" for line in lines_of(new))]))
        for old, new in changed_by(by.edit, [line for line in lines if line not in there])
    ]


def _cancel(
    later: Change,
    holders: dict[bytes, list[Change]],
    is_revision: Callable[[Candidate, Candidate], bool],
) -> None:
    for own, opposite in ((later.drops, "adds"), (later.adds, "drops")):
        for key in list(own):
            for earlier in reversed(holders.get(key, ())):
                if key in getattr(earlier, opposite) and is_revision(earlier.by, later.by):
                    getattr(earlier, opposite).remove(key)
                    own.remove(key)
                    _link(earlier, later)
                    break


def _cancel_parts(later: Change, standing: Sequence[Change]) -> None:
    """Without a diff, what was replaced may be only part of a line, or more than was written."""
    for part in list(later.drops):
        for earlier in reversed(standing):
            fits = (
                k for k in earlier.adds if part in k or (k in part and weight_of(k) >= _PART_WEIGHT)
            )
            if key := next(fits, None):
                earlier.adds.remove(key)
                later.drops.remove(part)
                _link(earlier, later)
                break


def _link(one: Change, other: Change) -> None:
    if other not in one.links:
        one.links.append(other)
        other.links.append(one)
