"""Feeds of what has changed, in the order of commits, for each replica's index to follow.

A sequence would not do: a transaction can take a number, commit late, and be skipped. Here the
feed's row stays locked from taking a position until the commit.
"""

import secrets
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select

from pensieve.core.database import upsert
from pensieve.core.schema.shared import changes, feeds


class Head(NamedTuple):
    position: int = 0
    stamp: str = ""
    """Random for each new feed, so that an index notices another database behind it."""


class Change(NamedTuple):
    key: str
    position: int


def mark_changed(connection: Connection, feed: str, keys: Iterable[str]) -> None:
    """Call this last in the transaction that changes or deletes them, since it blocks the feed."""
    if not (distinct := list(dict.fromkeys(keys))):
        return
    last = connection.execute(
        upsert(connection, feeds)
        .values(name=feed, position=len(distinct), stamp=secrets.token_hex(8))
        .on_conflict_do_update(
            index_elements=["name"], set_={"position": feeds.c.position + len(distinct)}
        )
        .returning(feeds.c.position)
    ).scalar_one()
    insert = upsert(connection, changes)
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=["feed", "key"], set_={"position": insert.excluded.position}
        ),
        [
            {"feed": feed, "key": key, "position": position}
            for position, key in enumerate(distinct, last - len(distinct) + 1)
        ],
    )


def heads(connection: Connection) -> dict[str, Head]:
    return {row.name: Head(row.position, row.stamp) for row in connection.execute(select(feeds))}


def changed_since(connection: Connection, feed: str, position: int, limit: int) -> list[Change]:
    rows = connection.execute(
        select(changes.c.key, changes.c.position)
        .where(changes.c.feed == feed, changes.c.position > position)
        .order_by(changes.c.position)
        .limit(limit)
    )
    return [Change(*row) for row in rows]
