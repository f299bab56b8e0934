"""Tables as search sees them: an item for each table, and one for each run of its first records."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection, Engine, func, select

from pensieve.core.schema.tables import table_records as records
from pensieve.core.schema.tables import workspace_tables as tables
from pensieve.search.feeds import Entry
from pensieve.search.items import Item
from pensieve.workspace.tables import rows
from pensieve.workspace.tables.stored import Stored, unpacked
from pensieve.workspace.tables.values import as_text

NAME = "tables"
PART = 50
"""Record ids to an item, which is what one edit has indexed again."""
SEARCHED_RECORDS = 10_000
SEARCHED_CHARACTERS = 10_000
"""Of each record."""


def with_reach(connection: Connection, table: Stored) -> Stored:
    """Search has whole parts, up to the one that holds the last record that it must have."""
    ids = select(records.c.id).where(records.c.table_id == table.id).order_by(records.c.id)
    last = table.last_record
    if is_cut := table.record_count > SEARCHED_RECORDS:
        last = connection.execute(ids.offset(SEARCHED_RECORDS - 1).limit(1)).scalar_one()
    below, count = (last // PART + 1) * PART, table.record_count
    if is_cut:
        rest = select(func.count()).where(rows.within(table.id, last + 1, below))
        count = SEARCHED_RECORDS + connection.execute(rest).scalar_one()
    return replace(table, searched_below=below, searched_count=count)


def changed_keys(
    connection: Connection, before: Stored, after: Stored, touched: Iterable[int]
) -> list[str]:
    start, stop = sorted((before.searched_below, after.searched_below))
    if (before.name, before.fields) != (after.name, after.fields):
        start = 0
    parts = {each for each in touched if each * PART < stop}
    return _keys(after, parts | _parts_within(connection, after, start, stop))


def all_keys(connection: Connection, table: Stored) -> list[str]:
    return _keys(table, _parts_within(connection, table, 0, table.searched_below))


def _parts_within(connection: Connection, table: Stored, start: int, stop: int) -> set[int]:
    ids = connection.scalars(select(records.c.id).where(rows.within(table.id, start, stop)))
    return {each // PART for each in ids}


def _keys(table: Stored, parts: set[int]) -> list[str]:
    return [table.id, *(f"{table.id}/{each}" for each in sorted(parts))]


class TablesFeed:
    name = NAME

    def __init__(self, database: Engine) -> None:
        self._database = database

    def load(self, keys: Sequence[str]) -> Mapping[str, Entry]:
        entries = {}
        with rows.snapshot(self._database) as connection:
            wanted = select(tables).where(tables.c.id.in_({key.split("/")[0] for key in keys}))
            known = {row.id: Stored.from_row(row) for row in connection.execute(wanted)}
            for key in keys:
                table_id, slash, part = key.partition("/")
                if not (table := known.get(table_id)):
                    continue
                if not slash:
                    entries[key] = _overview(table)
                elif part.isdecimal() and (entry := _part(connection, table, int(part))):
                    entries[key] = entry
        return entries


def _item(table: Stored, key: str, title: str, milliseconds: int) -> Item:
    return Item(f"table:{key}", "table", "workspace", table.name, title, milliseconds / 1000)


def _overview(table: Stored) -> Entry:
    size = f"Table {table.id}, with {table.record_count:,} records."
    if left_out := table.record_count - table.searched_count:
        size += f" Search leaves out the last {left_out:,}: query the table for those."
    fields = (f"{each.label} ({each.key}): {each.type}" for each in table.fields)
    text = "\n".join(filter(None, [table.name, table.description, size, *fields]))
    return Entry(_item(table, table.id, table.name, table.updated_at), text)


def _part(connection: Connection, table: Stored, number: int) -> Entry | None:
    if (start := number * PART) >= table.searched_below:
        return None
    query = select(records).where(rows.within(table.id, start, start + PART))
    if not (found := connection.execute(query.order_by(records.c.id)).all()):
        return None
    title = f"{table.name}, records {found[0].id} to {found[-1].id}"
    item = _item(table, f"{table.id}/{number}", title, max(row.updated_at for row in found))
    marks = tuple((line, f"record {row.id}") for line, row in enumerate(found, 1))
    return Entry(replace(item, marks=marks), "\n".join(_line(table, row.cells) for row in found))


def _line(table: Stored, packed: str) -> str:
    cells = unpacked(packed)
    pairs = (f"{f.label}: {as_text(cells[f.slot])}" for f in table.fields if f.slot in cells)
    line = " ".join(" | ".join(pairs).split())
    if (over := len(line) - SEARCHED_CHARACTERS) > 0:
        return f"{line[:SEARCHED_CHARACTERS]} [{over:,} more characters are not searched]"
    return line
