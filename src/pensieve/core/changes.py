"""Feeds of what has changed, in the order of commits, for each replica's index to follow.

A sequence would not do: a transaction can take a number, commit late, and be skipped. Here the
feed's row stays locked from taking a position until the commit.

Each head has a random stamp and is kept on a trail. An index whose head is not on the trail has
followed another history: another database, a backup's future, or the time before a purge.
"""

import secrets
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Engine, delete, insert, select

from pensieve.core.database import upsert
from pensieve.core.schema.shared import changes, feeds, trail

_TRAIL_POSITIONS = 200_000
"""An index that is further behind than this may as well start again."""
_LISTENER = "pensieve_on_change"


class Head(NamedTuple):
    position: int = 0
    stamp: str = ""


class Change(NamedTuple):
    key: str
    position: int


def mark_changed(connection: Connection, feed: str, keys: Iterable[str]) -> None:
    """Call this last in the transaction that changes or deletes them, since it blocks the feed."""
    if not (distinct := list(dict.fromkeys(keys))):
        return
    last = _advance(connection, feed, len(distinct))
    adding = upsert(connection, changes)
    connection.execute(
        adding.on_conflict_do_update(
            index_elements=["feed", "key"], set_={"position": adding.excluded.position}
        ),
        [
            {"feed": feed, "key": key, "position": position}
            for position, key in enumerate(distinct, last - len(distinct) + 1)
        ],
    )


def mark_purged(connection: Connection, feed: str, gone: Iterable[str] = ()) -> None:
    """Have every replica delete its index of a feed, in whose files deleted text lingers.

    Call this after `mark_changed`. The keys in `gone` hold nothing now, and are forgotten too.
    """
    last = _advance(connection, feed, 1)
    connection.execute(delete(trail).where(trail.c.feed == feed, trail.c.position < last))
    connection.execute(delete(changes).where(changes.c.feed == feed, changes.c.key.in_(gone)))


def _advance(connection: Connection, feed: str, steps: int) -> int:
    stamp = secrets.token_hex(8)
    last: int = connection.execute(
        upsert(connection, feeds)
        .values(name=feed, position=steps, stamp=stamp)
        .on_conflict_do_update(
            index_elements=["name"], set_={"position": feeds.c.position + steps, "stamp": stamp}
        )
        .returning(feeds.c.position)
    ).scalar_one()
    connection.execute(insert(trail), {"feed": feed, "position": last, "stamp": stamp})
    if (oldest := last - steps - _TRAIL_POSITIONS) > 0:
        connection.execute(delete(trail).where(trail.c.feed == feed, trail.c.position < oldest))
    if listener := connection.get_execution_options().get(_LISTENER):
        listener(feed)
    return last


def listen(database: Engine, listener: Callable[[str], None]) -> None:
    """Hear the name of each feed that this process changes, a moment before the commit."""
    database.update_execution_options(**{_LISTENER: listener})


def heads(connection: Connection) -> dict[str, Head]:
    return {row.name: Head(row.position, row.stamp) for row in connection.execute(select(feeds))}


def is_on_trail(connection: Connection, feed: str, head: Head) -> bool:
    at = select(trail.c.stamp).where(trail.c.feed == feed, trail.c.position == head.position)
    return bool(connection.scalar(at) == head.stamp)


def changed_since(connection: Connection, feed: str, position: int, limit: int) -> list[Change]:
    rows = connection.execute(
        select(changes.c.key, changes.c.position)
        .where(changes.c.feed == feed, changes.c.position > position)
        .order_by(changes.c.position)
        .limit(limit)
    )
    return [Change(*row) for row in rows]
