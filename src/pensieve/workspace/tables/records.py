"""Inserts, updates, deletes and fetches records. A batch is one transaction."""

from collections import Counter
from collections.abc import Container, Sequence

from sqlalchemy import Connection, Engine

from pensieve.core.errors import ConflictError, InvalidRequestError, NotFoundError, TooLargeError
from pensieve.workspace.tables import rows, shapes
from pensieve.workspace.tables.editing import editing
from pensieve.workspace.tables.stored import Record, Stored, packed, unpacked

MOST_ANSWER_CHARACTERS = 64_000_000


class Records:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def insert(self, params: shapes.InsertRecordsParams) -> list[shapes.TableRecord]:
        with editing(self._database, params.table_id) as edit:
            places = (f"records[{at}]" for at in range(len(params.records)))
            ids = edit.append(
                packed(edit.table.merged({}, given, where), where)
                for given, where in zip(params.records, places, strict=True)
            )
            return _records(edit.connection, edit.table, ids)

    def update(self, params: shapes.UpdateRecordsParams) -> list[shapes.TableRecord]:
        ids = [each.id for each in params.records]
        if twice := [id for id, count in Counter(ids).items() if count > 1]:
            raise InvalidRequestError(f"Record {twice[0]} is in this batch more than once.")
        with editing(self._database, params.table_id) as edit:
            table = edit.table
            found = {row.id: row for row in _bounded(edit.connection, table, ids)}
            _require(ids, found)
            changed = {}
            for at, given in enumerate(params.records):
                row, where = found[given.id], f"records[{at}] (id {given.id})"
                if given.version not in (None, row.version):
                    raise ConflictError(
                        f"Record {row.id} has changed since version {given.version}, and is now "
                        f"at version {row.version}. Nothing was changed: read it again."
                    )
                cells = table.merged(unpacked(row.cells), given.values, where)
                changed[row.id] = packed(cells, where)
            edit.overwrite(changed)
            return _records(edit.connection, table, ids)

    def delete(self, params: shapes.RecordIdsParams) -> int:
        with editing(self._database, params.table_id) as edit:
            gone = set(edit.remove(params.ids))
            _require(params.ids, gone)
        return len(gone)

    def get(self, params: shapes.RecordIdsParams) -> list[shapes.TableRecord]:
        with rows.snapshot(self._database) as connection:
            return _records(connection, rows.find(connection, params.table_id), params.ids)


def _require(ids: Sequence[int], found: Container[int]) -> None:
    if missing := [each for each in ids if each not in found]:
        raise NotFoundError(f"There is no record {missing[0]} in this table. Nothing was changed.")


def _bounded(connection: Connection, table: Stored, ids: Sequence[int]) -> list[Record]:
    found, size = [], 0
    for row in rows.with_ids(connection, table.id, ids):
        found.append(row)
        if (size := size + len(row.cells)) > MOST_ANSWER_CHARACTERS:
            raise TooLargeError("These records hold over 64 MB together. Take fewer at a time.")
    return found


def _records(connection: Connection, table: Stored, ids: Sequence[int]) -> list[shapes.TableRecord]:
    return [table.record(row) for row in _bounded(connection, table, ids)]
