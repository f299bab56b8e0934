"""Lists, creates, renames and deletes tables."""

import secrets
from dataclasses import replace

from sqlalchemy import Engine, delete, select

from pensieve.core.changes import mark_changed
from pensieve.core.database import writing
from pensieve.core.schema.tables import table_blocks, table_records, workspace_tables
from pensieve.workspace.tables import feed, rows, shapes
from pensieve.workspace.tables.editing import editing, now
from pensieve.workspace.tables.fields import with_field
from pensieve.workspace.tables.stored import Stored
from pensieve.workspace.tables.values import checked_name, checked_text

MOST_DESCRIPTION = 5000


def declared(params: shapes.CreateTableParams, author: str) -> Stored:
    """A new table that is not in the database yet."""
    table = Stored(
        id=f"tbl_{secrets.token_hex(6)}",
        name=checked_name("A table's name", params.name).strip(),
        description=checked_text(params.description, MOST_DESCRIPTION),
        fields=(),
        created_by=author,
        created_at=now(),
        updated_at=now(),
    )
    for field in params.fields:
        table = with_field(table, field)
    return table


class Catalog:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def every(self) -> list[shapes.Table]:
        query = select(workspace_tables).order_by(workspace_tables.c.updated_at.desc())
        with self._database.connect() as connection:
            return [Stored.from_row(row).public() for row in connection.execute(query)]

    def get(self, id_or_name: str) -> shapes.Table:
        with self._database.connect() as connection:
            return rows.find(connection, id_or_name).public()

    def create(self, params: shapes.CreateTableParams, author: str) -> shapes.Table:
        with editing(self._database, declared(params, author)) as edit:
            pass
        return edit.table.public()

    def update(self, params: shapes.UpdateTableParams) -> shapes.Table:
        with editing(self._database, params.table_id) as edit:
            if params.name is not None:
                name = checked_name("A table's name", params.name).strip()
                edit.table = replace(edit.table, name=name)
            if params.description is not None:
                description = checked_text(params.description, MOST_DESCRIPTION)
                edit.table = replace(edit.table, description=description)
        return edit.table.public()

    def delete(self, id_or_name: str) -> int:
        with writing(self._database) as connection:
            table = rows.find(connection, id_or_name, lock=True)
            keys = feed.all_keys(connection, table)
            for each in (table_records, table_blocks):
                connection.execute(delete(each).where(each.c.table_id == table.id))
            connection.execute(delete(workspace_tables).where(workspace_tables.c.id == table.id))
            mark_changed(connection, feed.NAME, keys)
        return table.record_count
