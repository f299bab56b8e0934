"""Finds a log's entries by their labels, in a SQLite file that the verifier itself filled."""

import sqlite3
from collections.abc import Sequence
from heapq import nsmallest

from pensieve.evidence.ports import MOST_AT_ONCE

LABELS = "CREATE TABLE labels (label, position, PRIMARY KEY (label, position)) WITHOUT ROWID"
_QUERY = """SELECT position FROM labels WHERE label = ? AND position >= ? AND position < ?
ORDER BY position LIMIT ?"""


def positions_with(
    index: sqlite3.Connection, labels: Sequence[str], start: int, size: int
) -> list[int]:
    """One page. Each label has its own query, or every page would sort a whole run."""
    found: list[int] = []
    for label in labels:
        stop = found[-1] if len(found) == MOST_AT_ONCE else size
        if rows := index.execute(_QUERY, (label, start, stop, MOST_AT_ONCE)).fetchall():
            found = nsmallest(MOST_AT_ONCE, {*found, *(row[0] for row in rows)})
    return found
