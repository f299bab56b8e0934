"""Finds the payloads that no record needs any longer, and erases them once the log says so."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Engine, case, delete, func, select

from pensieve.core.database import writing
from pensieve.core.schema.evidence import evidence_entries as entries
from pensieve.core.schema.evidence import evidence_erasures as erasures
from pensieve.core.schema.evidence import evidence_runs as runs
from pensieve.evidence.format.records import payload_key
from pensieve.evidence.sink.holdings import Holding, holdings
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.queries import in_parts

MOST_PAYLOADS = 1000
"""Nothing is ingested during a disposal."""

_IS_KEPT = entries.c.disposed_by.is_(None)


class Disposable(NamedTuple):
    users: list[Holding]
    """Every record that has one of the payloads."""
    retained: int
    has_more: bool


def disposable(objects: Objects, database: Engine, run: str | None, now: datetime) -> Disposable:
    """Of a run's payloads, or of all that have expired for some record."""
    has_expired = entries.c.payload_until <= now.timestamp()
    named = select(entries.c.payload).where(_IS_KEPT, entries.c.run == run if run else has_expired)
    is_free = has_expired & entries.c.run.not_in(select(runs.c.run).where(runs.c.is_held))
    query = select(entries.c.payload, func.min(case((is_free, 1), else_=0)).label("is_free"))
    query = query.where(_IS_KEPT, entries.c.payload.in_(named)).group_by(entries.c.payload)
    with database.connect() as connection:
        rows = connection.execute(query).all()
    free = [row.payload for row in rows if row.is_free]
    retained = len(rows) - len(free)
    for number, some in enumerate(in_parts(free, MOST_PAYLOADS), 1):
        users = holdings(database, _IS_KEPT, entries.c.payload.in_(some))
        stored = list({each.payload for each in users if each.payload})
        locks = objects.each(lambda each: _is_locked(objects, each.key, each.version, now), stored)
        locked = {each.digest for each, is_locked in zip(stored, locks, strict=True) if is_locked}
        retained += len(locked)
        if users := [each for each in users if each.payload and each.payload.digest not in locked]:
            return Disposable(users, retained, has_more=number * MOST_PAYLOADS < len(free))
    return Disposable([], retained, has_more=False)


def erase(objects: Objects, database: Engine, users: Sequence[Holding], now: datetime) -> bool:
    """Also finish some disposals that were killed. Return whether another call may do more."""
    versions = entries.c.payload, entries.c.payload_version
    due = {each.payload.digest for each in users if each.payload}
    with database.connect() as connection:
        older = select(erasures.c.payload).where(erasures.c.payload.not_in(due))
        leftovers = set(connection.scalars(older.limit(MOST_PAYLOADS)))
        due |= leftovers
        # A later record may have brought the same bytes again.
        unused = select(*versions).where(entries.c.payload.in_(due)).group_by(*versions)
        unused = unused.having(func.count() == func.count(entries.c.disposed_by))
        rows = connection.execute(unused).all()
    gone = objects.each(lambda row: _erased(objects, payload_key(row[0]), row[1], now), rows)
    left = {row.payload for row, is_gone in zip(rows, gone, strict=True) if not is_gone}
    with writing(database) as connection:
        connection.execute(delete(erasures).where(erasures.c.payload.in_(due - left)))
    return len(leftovers) == MOST_PAYLOADS and not leftovers <= left


def _erased(objects: Objects, key: str, version: str, now: datetime) -> bool:
    if _is_locked(objects, key, version, now):
        return False
    objects.store.dispose(key, version)
    return True


def _is_locked(objects: Objects, key: str, version: str, now: datetime) -> bool:
    """The store may have a longer lock, or a hold, that the log knows nothing of."""
    lock = objects.store.head(key, version)
    return bool(lock and (lock.is_held or (lock.until and lock.until >= now)))
