"""Writes what the log says into the database. Nothing gets there by another way."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, Engine, Table, bindparam, delete, insert, select, update

from pensieve.core.database import upsert, writing
from pensieve.core.schema import evidence as schema
from pensieve.evidence.format import bodies
from pensieve.evidence.format.merkle import Node
from pensieve.evidence.format.records import SINK_KINDS, record_key
from pensieve.evidence.format.statements import Stored
from pensieve.evidence.sink.admission import owner_of
from pensieve.evidence.sink.tally import Tally, kind_of_run
from pensieve.evidence.sink.tip import DamagedLogError, Logged, Step, Tip

_TIP, _ENTRIES, _ATTEMPTS = schema.evidence_tip, schema.evidence_entries, schema.evidence_attempts

_READING_TIP = select(_TIP.c.size, _TIP.c.tip)
_MOVING_TIP = update(_TIP).where(_TIP.c.size == bindparam("first"))
_OF_RUNS = select(_ATTEMPTS).where(_ATTEMPTS.c.run.in_(bindparam("runs", expanding=True)))
_CHANGING_ATTEMPT = update(_ATTEMPTS).where(
    _ATTEMPTS.c.run == bindparam("of_run"), _ATTEMPTS.c.attempt == bindparam("of_attempt")
)

_Row = dict[str, Any]


def read_tip(connection: Connection) -> Tip | None:
    row = connection.execute(_READING_TIP).first()
    if not row or not row.size:
        return None
    with suppress(ValueError):
        if (tip := msgspec.msgpack.decode(row.tip, type=Tip)).size == row.size:
            return tip
    raise DamagedLogError.of_index()


def node_id(node: Node) -> int:
    return node.position * 64 + node.level


def clear(database: Engine, *, force: bool) -> None:
    """Empty the index for a rebuild. Unless forced, one that was interrupted goes on instead."""
    with writing(database) as connection:
        if connection.scalar(select(_TIP.c.is_rebuilding).with_for_update()) and not force:
            return
        for table in vars(schema).values():
            if isinstance(table, Table) and table is not _TIP:
                connection.execute(delete(table))
        connection.execute(update(_TIP).values(size=0, tip=b"", is_rebuilding=True))


def end_rebuild(database: Engine) -> None:
    with database.connect() as connection:
        if not connection.scalar(select(_TIP.c.is_rebuilding)):
            return
    with writing(database) as connection:
        connection.execute(update(_TIP).values(is_rebuilding=False))


def add(database: Engine, steps: Sequence[Step]) -> bool:
    """Index consecutive blocks. Return False if the index does not end where they begin."""
    first, tip = steps[0].first, steps[-1].tip
    with writing(database) as connection:
        if not first:
            empty = {"id": 0, "size": 0, "tip": b"", "is_rebuilding": False}
            connection.execute(upsert(connection, _TIP).on_conflict_do_nothing(), empty)
        moved = connection.execute(
            _MOVING_TIP, {"first": first, "size": tip.size, "tip": msgspec.msgpack.encode(tip)}
        )
        if not moved.rowcount:
            return False
        logged = list(enumerate((each for step in steps for each in step.logged), first))
        rows = {
            _ENTRIES: [_entry(*each) for each in logged],
            schema.evidence_labels: [
                {"label": label, "position": position}
                for position, each in logged
                for label in set(each.storage.labels)
            ],
            schema.evidence_nodes: [
                {"id": node_id(node), "hash": hashed}
                for step in steps
                for node, hashed in step.nodes.items()
            ],
            schema.evidence_commits: [row for each in logged if (row := _commit(*each))],
            schema.evidence_anchors: [row for step in steps for row in _anchors(step)],
        }
        for table, some in rows.items():
            if some:
                connection.execute(insert(table), some)
        _add_to_runs(connection, logged)
        for position, each in logged:
            if isinstance(each.body, bodies.Custody):
                _apply_custody(connection, position, each.body)
    return True


def _entry(position: int, logged: Logged) -> _Row:
    storage, record, payload = logged.storage, logged.record, logged.storage.payload
    runs = (label.removeprefix("run:") for label in storage.labels if label.startswith("run:"))
    return {
        "position": position,
        "statement": logged.statement,
        "digest": storage.record.digest,
        "version": storage.record.version,
        "repository": storage.repository,
        "run": next(runs, ""),
        "attempt": record and record.attempt,
        "sequence": record and record.sequence,
        "kind": record and record.kind.value,
        "record_until": record and _later(record.retention.record_until, storage.record),
        "payload": payload and payload.digest,
        "payload_version": payload and payload.version,
        "payload_until": record and payload and _later(record.retention.payload_until, payload),
    }


def _later(asked: datetime, stored: Stored) -> float:
    return max(asked, stored.locked_until or asked).timestamp()


def _commit(position: int, logged: Logged) -> _Row | None:
    record, body = logged.record, logged.body
    if not (record and isinstance(body, bodies.CommitEvidence | bodies.Derivation) and body.commit):
        return None
    return {
        "position": position,
        "sha": body.commit.sha,
        "repository": record.repository,
        "run": record.run,
        "attempt": record.attempt,
        "is_observed": record.observed,
        "status": body.status if isinstance(body, bodies.CommitEvidence) else None,
        "relation": body.relation if isinstance(body, bodies.Derivation) else None,
    }


def _anchors(step: Step) -> Iterator[_Row]:
    if not step.tip.keys:
        return
    own = [e.storage.record for e in step.logged if e.record and e.record.kind in SINK_KINDS]
    anchors = [(record_key(each.digest), each.version, each.locked_until) for each in own]
    for key, version, until in [(*step.tip.block, step.locked_until), *anchors]:
        yield {"key": key, "version": version, "locked_until": until.timestamp() if until else 0}


def _add_to_runs(connection: Connection, logged: Sequence[tuple[int, Logged]]) -> None:
    by_attempt = defaultdict(list)
    for position, each in logged:
        if record := each.record:
            by_attempt[record.run, record.attempt].append((position, record, each.body))
    there = connection.execute(_OF_RUNS, {"runs": list({run for run, _ in by_attempt})})
    stored = {(row.run, row.attempt): row for row in there}
    runs, new, changed = [], [], []
    for (run, attempt), added in by_attempt.items():
        (position, first, _), old = added[0], stored.get((run, attempt))
        tally = msgspec.msgpack.decode(old.tally, type=Tally) if old else Tally.before(first)
        repository = old.repository if old else None
        for _, record, body in added:
            tally.add(record, body)
            repository = repository or record.repository
        row: _Row = {
            "repository": repository,
            "session": tally.start and tally.start.session,
            "started": tally.started.timestamp(),
            "tally": msgspec.msgpack.encode(tally),
        }
        if old:
            changed.append(row | {"of_run": run, "of_attempt": attempt})
            continue
        row |= {"run": run, "attempt": attempt, "kind": kind_of_run(first).value}
        new.append(row | {"identity": first.identity, "signer": first.signer})
        runs.append({"run": run, "position": position, "owner": owner_of(first), "is_held": False})
    if new:
        connection.execute(upsert(connection, schema.evidence_runs).on_conflict_do_nothing(), runs)
        connection.execute(insert(_ATTEMPTS), new)
    if changed:
        connection.execute(_CHANGING_ATTEMPT, changed)


def _apply_custody(connection: Connection, position: int, custody: bodies.Custody) -> None:
    named = update(_ENTRIES).where(_ENTRIES.c.digest.in_(custody.records))
    match custody.operation:
        case "hold" | "release":
            runs = schema.evidence_runs
            is_held = custody.operation == "hold"
            connection.execute(update(runs).where(runs.c.run == custody.run), {"is_held": is_held})
        case "extend" if custody.until:
            until = custody.until.timestamp()
            for column in _ENTRIES.c.record_until, _ENTRIES.c.payload_until:
                connection.execute(named.where(column < until), {column.name: until})
        case "dispose" if custody.payloads:
            connection.execute(named, {"disposed_by": position, "payload_until": None})
            erasing = upsert(connection, schema.evidence_erasures).on_conflict_do_nothing()
            connection.execute(erasing, [{"payload": each} for each in custody.payloads])
