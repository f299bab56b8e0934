"""Lists runs, their records and their commits, and reads payloads, within one caller's reach."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, and_, func, or_, select, tuple_

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.schema.evidence import evidence_attempts as attempts
from pensieve.core.schema.evidence import evidence_commits as commits
from pensieve.core.schema.evidence import evidence_entries as entries
from pensieve.core.schema.evidence import evidence_runs as runs
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.records import Kind, payload_key, record_key
from pensieve.evidence.format.refusals import DisposedError
from pensieve.evidence.format.statements import open_statement
from pensieve.evidence.ports import MOST_AT_ONCE, Caller
from pensieve.evidence.sink.follower import Follower
from pensieve.evidence.sink.listings import Commit, Content, Event, Filter, Page, Run
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.queries import check_reader, in_parts, is_one_of, within
from pensieve.evidence.sink.tally import Tally
from pensieve.evidence.sink.tip import DamagedStoreError

_SHA_START = re.compile("[0-9a-fA-F]{7,64}")
_LAST = 2**31 - 1

_T = TypeVar("_T")
_Rows = Sequence[Row[Any]]


class Catalog:
    """Each answer follows the log first. What the caller may not see was never written."""

    def __init__(self, objects: Objects, follower: Follower, caller: Caller) -> None:
        check_reader(caller)
        self._objects, self._follower, self._caller = objects, follower, caller

    def runs(self, only: Filter, cursor: str | None = None, limit: int = 50) -> Page[Run]:
        """Those with an attempt that matches, the last to arrive first."""
        matching = [attempts.c.run == runs.c.run, within(self._caller, attempts.c.repository)]
        if only.identity is not None:
            workload = func.substr(attempts.c.identity, 1, len(only.identity) + 1)
            matching.append(is_one_of(workload, [only.identity, f"{only.identity}#"]))
        if only.repository is not None:
            matching.append(is_one_of(attempts.c.repository, [only.repository]))
        if only.kind:
            matching.append(attempts.c.kind == only.kind.value)
        if only.since:
            matching.append(attempts.c.started >= only.since.timestamp())
        if only.until:
            matching.append(attempts.c.started < only.until.timestamp())
        query = select(runs).where(select(attempts).where(*matching).exists())
        if cursor:
            query = query.where(runs.c.position < _opened(cursor, 1)[0])
        with self._follower.reading() as (connection, _):
            newest = query.order_by(runs.c.position.desc()).limit(_checked(limit) + 1)
            rows = connection.execute(newest).all()
            return _page(self._described(connection, rows[:limit]), rows, limit, "position")

    def run(self, name: str) -> Run:
        with self._follower.reading() as (connection, _):
            rows = connection.execute(select(runs).where(is_one_of(runs.c.run, [name]))).all()
            if not (found := self._described(connection, rows)):
                raise NotFoundError(f"There is no evidence of a run named {name!r}.")
        return found[0]

    def timeline(
        self, run: str, attempt: int | None = None, cursor: str | None = None, limit: int = 100
    ) -> Page[Event]:
        """A run's records as they were made, whatever order they arrived in."""
        order = (entries.c.attempt, entries.c.sequence)
        where = [is_one_of(entries.c.run, [run]), entries.c.attempt.is_not(None)]
        if attempt is not None:
            where.append(entries.c.attempt == (attempt if 0 < attempt <= _LAST else 0))
        if cursor:
            where.append(tuple_(*order) > tuple(min(n, _LAST) for n in _opened(cursor, 2)))
        if not (rows := self._entries(where, order, _checked(limit) + 1)):
            self.run(run)
        return _page(self._events(rows[:limit]), rows, limit, "attempt", "sequence")

    def records(
        self, kind: Kind, cursor: str | None = None, limit: int = 50, repository: str | None = None
    ) -> Page[Event]:
        """Those of one kind, the last to arrive first."""
        where = [entries.c.kind == kind.value]
        if repository is not None:
            where.append(is_one_of(entries.c.repository, [repository]))
        if cursor:
            where.append(entries.c.position < _opened(cursor, 1)[0])
        rows = self._entries(where, [entries.c.position.desc()], _checked(limit) + 1)
        return _page(self._events(rows[:limit]), rows, limit, "position")

    def record(self, digest: str) -> Event:
        if not (rows := self._entries([is_one_of(entries.c.digest, [digest])], [], 1)):
            raise NotFoundError("No record with this digest was ever written.")
        return self._events(rows)[0]

    def payload(self, digest: str) -> Content:
        """Raises `DisposedError` for one that was there, and `NotFoundError` if it never was."""
        order = [entries.c.disposed_by.is_not(None), entries.c.position.desc()]
        if not (rows := self._entries([is_one_of(entries.c.payload, [digest])], order, 1)):
            raise NotFoundError("No payload with this digest was ever written.")
        if rows[0].disposed_by is not None:
            raise DisposedError(
                "This payload expired and was disposed of. Its record stays, and entry "
                f"{rows[0].disposed_by} of the log says who did it."
            )
        [event], key, version = self._events(rows), payload_key(digest), rows[0].payload_version
        found = self._objects.get(key, version)
        if not found or digest_of(found.content) != digest:
            fault = "has other bytes under" if found else "has lost"
            raise DamagedStoreError(f"The store {fault} {key}.")
        if not event.record:
            raise DamagedStoreError(f"The store has lost or changed the record {event.digest}.")
        return Content(
            content=found.content,
            digest=digest,
            media_type=event.record["payload"]["media_type"],
            locator=key,
            version=version,
            locked_until=found.lock.until,
            is_held=found.lock.is_held,
            statement=event.statement,
        )

    def commits(self, *, shas: Sequence[str] = (), sessions: Sequence[str] = ()) -> list[Commit]:
        """Those whose SHA starts with any of these, and those made in these agents' sessions."""
        sha = commits.c.sha
        starts = [each.lower() for each in shas if _SHA_START.fullmatch(each)]
        wanted = [or_(*(sha.between(e, f"{e}g") for e in some)) for some in in_parts(starts, 200)]
        wanted += [is_one_of(attempts.c.session, some) for some in in_parts(sessions)]
        with self._follower.reading() as (connection, _):
            found = [each for where in wanted for each in self._commits(connection, where)]
        return list(dict.fromkeys(found))

    def _commits(self, connection: Connection, where: ColumnElement[bool]) -> list[Commit]:
        own = and_(attempts.c.run == commits.c.run, attempts.c.attempt == commits.c.attempt)
        query = select(commits, attempts.c.session, commits.c.is_observed.label("observed"))
        query = query.join(attempts, own).where(where, within(self._caller, commits.c.repository))
        rows = connection.execute(query.order_by(commits.c.position))
        return [msgspec.convert(row, Commit, from_attributes=True) for row in rows]

    def _described(self, connection: Connection, rows: _Rows) -> list[Run]:
        names, made, tried = [row.run for row in rows], defaultdict(list), defaultdict(list)
        for commit in self._commits(connection, commits.c.run.in_(names)):
            made[commit.run, commit.attempt].append(commit)
        seen = attempts.c.run.in_(names), within(self._caller, attempts.c.repository)
        for row in connection.execute(select(attempts).where(*seen).order_by(attempts.c.attempt)):
            tally = msgspec.msgpack.decode(row.tally, type=Tally)
            tried[row.run].append(tally.listed(row, made[row.run, row.attempt]))
        visible = (row for row in rows if tried[row.run])
        return [Run(run=row.run, is_held=row.is_held, attempts=tried[row.run]) for row in visible]

    def _entries(
        self, where: Sequence[ColumnElement[bool]], order: Sequence[ColumnElement[Any]], most: int
    ) -> _Rows:
        query = select(entries).where(*where, within(self._caller, entries.c.repository))
        with self._follower.reading() as (connection, _):
            return connection.execute(query.order_by(*order).limit(most)).all()

    def _events(self, rows: _Rows) -> list[Event]:
        return self._objects.each(self._event, rows)

    def _event(self, row: Row[Any]) -> Event:
        _, storage = open_statement(row.statement)
        content = self._objects.read(record_key(row.digest), row.version, row.digest)
        return Event(
            position=row.position,
            digest=row.digest,
            record=msgspec.json.decode(content) if content else None,
            storage=storage,
            statement=row.statement.decode(),
            is_disposed=row.disposed_by is not None,
        )


def _checked(limit: int) -> int:
    if not 1 <= limit <= MOST_AT_ONCE:
        raise InvalidRequestError(f"A page has from 1 to {MOST_AT_ONCE} items.")
    return limit


def _page(items: list[_T], rows: _Rows, limit: int, *columns: str) -> Page[_T]:
    if len(rows) <= limit:
        return Page(items, None)
    last = b"".join(getattr(rows[limit - 1], name).to_bytes(6) for name in columns)
    return Page(items, urlsafe_b64encode(last).decode())


def _opened(cursor: str, count: int) -> tuple[int, ...]:
    try:
        packed = urlsafe_b64decode(cursor)
    except ValueError:
        packed = b""
    if len(packed) != 6 * count:
        raise InvalidRequestError("This cursor is not one that this listing gave.")
    return tuple(int.from_bytes(packed[start : start + 6]) for start in range(0, len(packed), 6))
