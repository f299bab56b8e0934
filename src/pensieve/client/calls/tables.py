"""The workspace's tables, as their owner."""

from __future__ import annotations

import os

from pensieve.client.calls.base import Calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pensieve.client.calls.base import Json, StrPath
    from pensieve.client.table_link import TableLink


class Tables(Calls):
    def tables(self) -> Json:
        return self._table_link().call("listTables", {})

    def query_table(
        self,
        table: str,
        where: Json | None = None,
        order_by: Json | list[Json] | None = None,
        *,
        limit: int = 100,
        cursor: str | None = None,
    ) -> Json:
        """Return a page of records. `table` is an id or a name."""
        query = {"tableId": table, "where": where, "orderBy": order_by}
        return self._table_link().call("queryRecords", query | {"limit": limit, "cursor": cursor})

    def import_table(self, path: StrPath, **options: Any) -> Json:
        """Import a CSV file or a workbook. `options` are the command's, such as `date_order`."""
        name = os.path.splitext(os.path.basename(path))[0]
        with open(path, "rb") as file:
            return self._table_link().import_file(file, {"name": name} | options)

    def export_table(
        self,
        table: str,
        path: StrPath,
        where: Json | None = None,
        order_by: Json | list[Json] | None = None,
    ) -> Json:
        """Write a workbook if the path ends in `.xlsx`, and otherwise CSV."""
        from pathlib import Path

        query = {"tableId": table, "where": where, "orderBy": order_by}
        return {"recordCount": self._table_link().export_to(query, Path(path))}

    def _table_link(self) -> TableLink:
        from pensieve.client.table_link import TableLink

        return TableLink(*self._connection.address())
