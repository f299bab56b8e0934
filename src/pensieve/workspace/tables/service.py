"""Tables as agents see it in their SDK."""

from pensieve.core.access import Right
from pensieve.workspace.services import Call, OwnService
from pensieve.workspace.tables import shapes
from pensieve.workspace.tables.store import Tables

_DESCRIPTION = """\
Typed tables that people browse, sort and export in the Workspace tab. Put a result that someone
will read here rather than in a local file, and tell them the table's name.

Fields are text, number, boolean, date, datetime or select: `NewField.type` describes each, and
`Condition.op` lists the filters that each takes. A call that writes does all of it or nothing."""


def tables_service(tables: Tables) -> OwnService:
    def list_tables(params: shapes.ListTablesParams, call: Call) -> shapes.TablesResult:
        """Return `{tables}`, the most recently changed first, each with its fields."""
        return shapes.TablesResult(tables=tables.catalog.every())

    def get_table(params: shapes.TableParams, call: Call) -> shapes.TableResult:
        """Return `{table}`, with its fields and how many records it has."""
        return shapes.TableResult(table=tables.catalog.get(params.table_id))

    def create_table(params: shapes.CreateTableParams, call: Call) -> shapes.TableResult:
        """Declare a table's fields, and return `{table}`. Pass `table.id` to the other methods.

        Each call makes a new table: to add to an earlier one, find it with `listTables`.
        """
        return shapes.TableResult(table=tables.catalog.create(params, call.principal.name))

    def update_table(params: shapes.UpdateTableParams, call: Call) -> shapes.TableResult:
        """Rename a table or change its description, and return `{table}`."""
        return shapes.TableResult(table=tables.catalog.update(params))

    def delete_table(params: shapes.TableParams, call: Call) -> shapes.DeletedRecords:
        """Delete a table and its records for good. Return `{deleted}`, the number of records."""
        return shapes.DeletedRecords(deleted=tables.catalog.delete(params.table_id))

    def add_field(params: shapes.AddFieldParams, call: Call) -> shapes.TableResult:
        """Add a field, empty in the existing records, and return `{table}`."""
        return shapes.TableResult(table=tables.fields.add(params))

    def update_field(params: shapes.UpdateFieldParams, call: Call) -> shapes.TableResult:
        """Change a field's key, label, type, options or place, and return `{table}`."""
        return shapes.TableResult(table=tables.fields.update(params))

    def remove_field(params: shapes.RemoveFieldParams, call: Call) -> shapes.TableResult:
        """Delete a field and its values for good, and return `{table}`."""
        return shapes.TableResult(table=tables.fields.remove(params))

    def insert_records(params: shapes.InsertRecordsParams, call: Call) -> shapes.RecordsResult:
        """Add records, and return `{records}` as stored, with their ids, in the same order.

        If one is refused, none is added, and the error names the record and the field.
        """
        return shapes.RecordsResult(records=tables.records.insert(params))

    def update_records(params: shapes.UpdateRecordsParams, call: Call) -> shapes.RecordsResult:
        """Change some values of records, by id, and return `{records}` as they now are."""
        return shapes.RecordsResult(records=tables.records.update(params))

    def delete_records(params: shapes.RecordIdsParams, call: Call) -> shapes.DeletedRecords:
        """Delete records by id, and return `{deleted}`. If one does not exist, none is deleted."""
        return shapes.DeletedRecords(deleted=tables.records.delete(params))

    def get_records(params: shapes.RecordIdsParams, call: Call) -> shapes.RecordsResult:
        """Return `{records}` with these ids, in this order. One that does not exist is left out."""
        return shapes.RecordsResult(records=tables.records.get(params))

    def query_records(params: shapes.QueryRecordsParams, call: Call) -> shapes.RecordPage:
        """Return `{records, nextCursor}`: a page of 100 unless `limit` says otherwise.

        A record's cells are in its `values`. While `nextCursor` is not null there are more: pass
        it as `cursor`. Others' inserts and deletes make no page skip or repeat a record.
        """
        return tables.queries.page(params)

    def count_records(params: shapes.CountRecordsParams, call: Call) -> shapes.RecordCount:
        """Return `{count}` of the records that match."""
        return shapes.RecordCount(count=tables.queries.count(params))

    return OwnService(
        "tables",
        _DESCRIPTION,
        Right.TABLES,
        [
            *(list_tables, get_table, create_table, update_table, delete_table),
            *(add_field, update_field, remove_field),
            *(insert_records, update_records, delete_records),
            *(get_records, query_records, count_records),
        ],
    )
