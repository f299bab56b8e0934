"""What custody does to the objects of a run: longer locks, holds, and checks."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Engine, select

from pensieve.core.errors import NotFoundError
from pensieve.core.schema.evidence import evidence_entries as entries
from pensieve.core.schema.evidence import evidence_runs as runs
from pensieve.evidence.format.records import payload_key, record_key
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.queries import in_parts


class Object(NamedTuple):
    key: str
    version: str
    digest: str


class Holding(NamedTuple):
    """A record and, unless it was disposed of, its payload."""

    repository: str | None
    record: Object
    payload: Object | None
    until: float | None
    """The earlier of their deadlines."""


def holdings(database: Engine, *where: ColumnElement[bool]) -> list[Holding]:
    columns = [column for column in entries.c if column is not entries.c.statement]
    with database.connect() as connection:
        rows = connection.execute(select(*columns).where(*where).order_by(entries.c.position))
        found = []
        for row in rows:
            record = Object(record_key(row.digest), row.version, row.digest)
            if row.payload and row.disposed_by is None:
                payload = Object(payload_key(row.payload), row.payload_version, row.payload)
                found.append(Holding(row.repository, record, payload, row.payload_until))
            else:
                found.append(Holding(row.repository, record, None, row.record_until))
    return found


def extend(objects: Objects, held: Sequence[Holding], until: datetime) -> set[str]:
    """Each of these returns the digests of what the store does not have."""
    if all((each.until or 0) >= until.timestamp() for each in held):
        message = "All of this run is kept that long already, and retention can only grow."
        raise RefusedError(message, Reason.BAD_RETENTION)
    return _to_each(objects, held, lambda key, version: objects.store.extend(key, version, until))


def hold(objects: Objects, held: Sequence[Holding], *, on: bool) -> set[str]:
    return _to_each(objects, held, lambda key, version: objects.store.hold(key, version, on=on))


def check(objects: Objects, held: Sequence[Holding]) -> set[str]:
    return _lacking(objects, held, lambda each: objects.read(*each) is not None)


def releasable(database: Engine, run: str, held: Sequence[Holding]) -> list[Holding]:
    """Leave out the payloads that another run's hold covers."""
    others = select(runs.c.run).where(runs.c.is_held, runs.c.run != run)
    shared: set[Object | None] = set()
    for some in in_parts([each.payload.digest for each in held if each.payload]):
        users = holdings(database, entries.c.payload.in_(some), entries.c.run.in_(others))
        shared.update(each.payload for each in users)
    return [each._replace(payload=None) if each.payload in shared else each for each in held]


def _to_each(
    objects: Objects, held: Sequence[Holding], change: Callable[[str, str], None]
) -> set[str]:
    def is_changed(each: Object) -> bool:
        try:
            change(each.key, each.version)
        except NotFoundError:
            return False
        return True

    return _lacking(objects, held, is_changed)


def _lacking(
    objects: Objects, held: Iterable[Holding], is_there: Callable[[Object], bool]
) -> set[str]:
    every = list({each for one in held for each in (one.record, one.payload) if each})
    found = objects.each(is_there, every)
    return {each.digest for each, there in zip(every, found, strict=True) if not there}
