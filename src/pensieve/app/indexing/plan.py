"""Decides what to do about a listing, given what the ledger holds."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from pensieve.app.indexing.tasks import Task
from pensieve.sources.files.ledger import Row, State
from pensieve.sources.files.rules import Skip
from pensieve.sources.files.tree import Listing

_BATCH_BYTES = 1_000_000
_BYTES_PER_FILE = 4000
"""What opening and recording a file costs, in terms of text."""


@dataclass
class Plan:
    settled: dict[str, Row | None] = field(default_factory=dict)
    """New rows that take no reading; None for a file that is gone."""
    tasks: list[Task] = field(default_factory=list)


def drop_unchanged(
    listing: Listing, rows: Iterable[tuple[str, Row]], touched: Collection[str]
) -> dict[str, Row]:
    """Take the files that need nothing out of a listing, and return the other rows.

    So a sweep never holds all of the ledger. It is not for a worktree, which follows its base too.
    """
    others = {}
    for path, row in rows:
        listed = listing.entries.get(path)
        is_same = listed and not listed.skip and listed.stamp == row.stamp and path not in touched
        if is_same and row.state not in (Skip.WAITING, State.SAME):
            del listing.entries[path]
        else:
            others[path] = row
    return others


def make_plan(
    listing: Listing, known: Mapping[str, Row], base: Mapping[str, Row], touched: Collection[str]
) -> Plan:
    """Files in `touched` are read whatever their stamp, since two quick writes can share one."""
    plan = Plan(dict.fromkeys(known.keys() - listing.entries.keys()))
    plan.settled |= dict.fromkeys(listing.repos, Row(State.REPO))
    for path, listed in listing.entries.items():
        row, theirs = known.get(path), base.get(path)
        if listed.skip:
            plan.settled[path] = Row(listed.skip)
            continue
        base_digest = theirs.digest if theirs and theirs.has_item else ""
        shared = bool(row and base_digest and row.digest == base_digest)
        if (
            not row
            or row.stamp != listed.stamp
            or path in touched
            or row.state == Skip.WAITING
            or shared != (row.state == State.SAME)
        ):
            plan.tasks.append(Task(path, listed.size, row, base_digest))
    plan.settled = {path: row for path, row in plan.settled.items() if row != known.get(path)}
    return plan


def cost(task: Task) -> int:
    return task.size + _BYTES_PER_FILE


def batched(tasks: list[Task]) -> Iterator[list[Task]]:
    """Group tasks by their size, which bounds the memory that a batch takes."""
    batch, total = [], 0
    for task in tasks:
        batch.append(task)
        total += cost(task)
        if total >= _BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
