# Generated from the service's schemas. Do not edit it.
# ruff: noqa
# fmt: off
# mypy: no-warn-return-any
"""Typed tables that people browse, sort and export in the Workspace tab. Put a result that someone
will read here rather than in a local file, and tell them the table's name.

Fields are text, number, boolean, date, datetime or select: `NewField.type` describes each, and
`Condition.op` lists the filters that each takes. A call that writes does all of it or nothing.
"""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Never, NotRequired, TypeAlias, TypedDict, Union

from pensieve.sdk import calling as _calling

TOOL_ID = 'tables'


class Client(_calling.BaseClient):
    """What `Connector.create(Tables)` returns."""

    def list_tables(
        self,
    ) -> TablesResult:
        """Return `{tables}`, the most recently changed first, each with its fields."""
        return self._call('listTables', {})

    def get_table(
        self,
        *,
        table_id: str,
    ) -> TableResult:
        """Return `{table}`, with its fields and how many records it has.

        table_id: The table's id, or its name if no other table has that name.
        """
        return self._call('getTable', {'tableId': table_id})

    def create_table(
        self,
        *,
        name: str,
        description: str = _calling.ABSENT,
        fields: Sequence[NewField],
    ) -> TableResult:
        """Declare a table's fields, and return `{table}`. Pass `table.id` to the other methods.

        Each call makes a new table: to add to an earlier one, find it with `listTables`.

        description: (default: "")
        fields: (maxItems: 200)
        """
        return self._call('createTable', {'name': name, 'description': description, 'fields': fields})

    def update_table(
        self,
        *,
        table_id: str,
        name: str | None = _calling.ABSENT,
        description: str | None = _calling.ABSENT,
    ) -> TableResult:
        """Rename a table or change its description, and return `{table}`.

        table_id: The table's id, or its name if no other table has that name.
        """
        return self._call('updateTable', {'tableId': table_id, 'name': name, 'description': description})

    def delete_table(
        self,
        *,
        table_id: str,
    ) -> DeletedRecords:
        """Delete a table and its records for good. Return `{deleted}`, the number of records.

        table_id: The table's id, or its name if no other table has that name.
        """
        return self._call('deleteTable', {'tableId': table_id})

    def add_field(
        self,
        *,
        table_id: str,
        field: NewField,
    ) -> TableResult:
        """Add a field, empty in the existing records, and return `{table}`.

        table_id: The table's id, or its name if no other table has that name.
        """
        return self._call('addField', {'tableId': table_id, 'field': field})

    def update_field(
        self,
        *,
        table_id: str,
        key: str,
        new_key: str | None = _calling.ABSENT,
        label: str | None = _calling.ABSENT,
        type: Literal['text', 'number', 'boolean', 'date', 'datetime', 'select'] | None = _calling.ABSENT,
        required: bool | None = _calling.ABSENT,
        options: list[str] | None = _calling.ABSENT,
        rename_options: Mapping[str, str] | None = _calling.ABSENT,
        position: int | None = _calling.ABSENT,
    ) -> TableResult:
        """Change a field's key, label, type, options or place, and return `{table}`.

        table_id: The table's id, or its name if no other table has that name.
        type: Every value is converted. If one cannot be, nothing changes and the error names it. A
            field that becomes a select with no `options` given gets its values as options.
        options: All of a select's options, in their new order. One that a record holds cannot be dropped.
            (maxItems: 500)
        rename_options: Old option to new. The records that hold it follow.
        position: Where it stands among the fields, from 0.
            (minimum: 0)
        """
        return self._call('updateField', {'tableId': table_id, 'key': key, 'newKey': new_key, 'label': label, 'type': type, 'required': required, 'options': options, 'renameOptions': rename_options, 'position': position})

    def remove_field(
        self,
        *,
        table_id: str,
        key: str,
    ) -> TableResult:
        """Delete a field and its values for good, and return `{table}`.

        table_id: The table's id, or its name if no other table has that name.
        """
        return self._call('removeField', {'tableId': table_id, 'key': key})

    def insert_records(
        self,
        *,
        table_id: str,
        records: Sequence[Mapping[str, str | float | bool | None]],
    ) -> RecordsResult:
        """Add records, and return `{records}` as stored, with their ids, in the same order.

        If one is refused, none is added, and the error names the record and the field.

        table_id: The table's id, or its name if no other table has that name.
        records: Up to 10,000 objects of values by field key. A field that is left out is empty.
            (maxItems: 10000)
        """
        return self._call('insertRecords', {'tableId': table_id, 'records': records})

    def update_records(
        self,
        *,
        table_id: str,
        records: Sequence[RecordUpdate],
    ) -> RecordsResult:
        """Change some values of records, by id, and return `{records}` as they now are.

        table_id: The table's id, or its name if no other table has that name.
        records: (maxItems: 10000)
        """
        return self._call('updateRecords', {'tableId': table_id, 'records': records})

    def delete_records(
        self,
        *,
        table_id: str,
        ids: Sequence[int],
    ) -> DeletedRecords:
        """Delete records by id, and return `{deleted}`. If one does not exist, none is deleted.

        table_id: The table's id, or its name if no other table has that name.
        ids: (maxItems: 10000)
        """
        return self._call('deleteRecords', {'tableId': table_id, 'ids': ids})

    def get_records(
        self,
        *,
        table_id: str,
        ids: Sequence[int],
    ) -> RecordsResult:
        """Return `{records}` with these ids, in this order. One that does not exist is left out.

        table_id: The table's id, or its name if no other table has that name.
        ids: (maxItems: 10000)
        """
        return self._call('getRecords', {'tableId': table_id, 'ids': ids})

    def query_records(
        self,
        *,
        table_id: str,
        where: Condition | AllOf | AnyOf | NoneOf | None = _calling.ABSENT,
        order_by: Order | Sequence[Order] | None = _calling.ABSENT,
        limit: int = _calling.ABSENT,
        cursor: str | None = _calling.ABSENT,
        offset: int = _calling.ABSENT,
    ) -> RecordPage:
        """Return `{records, nextCursor}`: a page of 100 unless `limit` says otherwise.

        A record's cells are in its `values`. While `nextCursor` is not null there are more: pass
        it as `cursor`. Others' inserts and deletes make no page skip or repeat a record.

        table_id: The table's id, or its name if no other table has that name.
        where: A condition, or `and`, `or` and `not` of them: up to 100 conditions, nested 16 deep.
        order_by: One order, or up to five. Without it, records come as they were inserted.
        limit: From 1 to 1,000. A page of very long records holds fewer.
            (default: 100, minimum: 1, maximum: 1000)
        cursor: The `nextCursor` of the page before, with the same `where` and `orderBy`.
        offset: Records to skip. Unlike a cursor, it shifts when others insert or delete.
            (default: 0, minimum: 0, maximum: 2147483648)
        """
        return self._call('queryRecords', {'tableId': table_id, 'where': where, 'orderBy': order_by, 'limit': limit, 'cursor': cursor, 'offset': offset})

    def count_records(
        self,
        *,
        table_id: str,
        where: Condition | AllOf | AnyOf | NoneOf | None = _calling.ABSENT,
    ) -> RecordCount:
        """Return `{count}` of the records that match.

        table_id: The table's id, or its name if no other table has that name.
        where: A condition, or `and`, `or` and `not` of them: up to 100 conditions, nested 16 deep.
        """
        return self._call('countRecords', {'tableId': table_id, 'where': where})


class AddFieldParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""
    field: NewField


AllOf = TypedDict("AllOf", {
    'and': list[Union["Condition", "AllOf", "AnyOf", "NoneOf"]],
})
"""Matches when every one of these does."""


AnyOf = TypedDict("AnyOf", {
    'or': list[Union["Condition", "AllOf", "AnyOf", "NoneOf"]],
})
"""Matches when at least one of these does."""


class Condition(TypedDict):
    """A test of one field."""
    field: str
    """A field's key."""
    op: Literal['eq', 'ne', 'lt', 'lte', 'gt', 'gte', 'in', 'notIn', 'contains', 'notContains', 'startsWith', 'endsWith', 'isEmpty', 'isNotEmpty']
    """- Every type takes `eq`, `ne`, `in`, `notIn`, `isEmpty` and `isNotEmpty`.
    - `number`, `date`, `datetime` and `select` also take `lt`, `lte`, `gt` and `gte`.
    - `text` also takes `contains`, `notContains`, `startsWith` and `endsWith`, which ignore
      letter case. Its `eq` and `in` are exact.

    An empty cell matches only `isEmpty`, `eq` null, and `ne`, `notIn` and `notContains`.
    """
    value: NotRequired[str | float | bool | list[str | float | bool | None] | None]
    """Of the field's type. A list for `in` and `notIn`; left out for `isEmpty` and `isNotEmpty`."""


class CountRecordsParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""
    where: NotRequired[Condition | AllOf | AnyOf | NoneOf | None]
    """A condition, or `and`, `or` and `not` of them: up to 100 conditions, nested 16 deep."""


class CreateTableParams(TypedDict):
    name: str
    description: NotRequired[str]
    """(default: "")"""
    fields: list[NewField]
    """(maxItems: 200)"""


class DeletedRecords(TypedDict):
    deleted: int
    """How many records went."""


class InsertRecordsParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""
    records: list[dict[str, str | float | bool | None]]
    """Up to 10,000 objects of values by field key. A field that is left out is empty.
    (maxItems: 10000)
    """


class ListTablesParams(TypedDict):
    pass


class NewField(TypedDict):
    """A column."""
    key: str
    """Its name in records and filters, such as `requested_by`."""
    label: NotRequired[str | None]
    """Its heading in the grid, such as `Requested by`. Set it, or people see the key."""
    type: Literal['text', 'number', 'boolean', 'date', 'datetime', 'select']
    """- `text`: a string of up to 100,000 characters. An empty one is stored as null.
    - `number`: a finite number. Keep ids of more than 15 digits as text.
    - `boolean`: true or false.
    - `date`: a day, as `2026-08-26`.
    - `datetime`: an ISO-8601 instant with `Z` or an offset, as `2026-08-26T09:00:00+02:00`. One
      with no offset is refused. It is returned in UTC.
    - `select`: one of `options`.
    """
    required: NotRequired[bool]
    """Every record must have a value.
    (default: false)
    """
    options: NotRequired[list[str] | None]
    """A select's values. It sorts and compares in this order: list the lowest first.
    (maxItems: 500)
    """


NoneOf = TypedDict("NoneOf", {
    'not': Union["Condition", "AllOf", "AnyOf", "NoneOf"],
})
"""Matches exactly the records that this does not."""


class Order(TypedDict):
    """Empty cells come last in both directions, and ties go by id. Text ignores letter case."""
    field: str
    direction: NotRequired[Literal['asc', 'desc']]
    """(default: "asc")"""


class QueryRecordsParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""
    where: NotRequired[Condition | AllOf | AnyOf | NoneOf | None]
    """A condition, or `and`, `or` and `not` of them: up to 100 conditions, nested 16 deep."""
    orderBy: NotRequired[Order | list[Order] | None]
    """One order, or up to five. Without it, records come as they were inserted."""
    limit: NotRequired[int]
    """From 1 to 1,000. A page of very long records holds fewer.
    (default: 100, minimum: 1, maximum: 1000)
    """
    cursor: NotRequired[str | None]
    """The `nextCursor` of the page before, with the same `where` and `orderBy`."""
    offset: NotRequired[int]
    """Records to skip. Unlike a cursor, it shifts when others insert or delete.
    (default: 0, minimum: 0, maximum: 2147483648)
    """


class RecordCount(TypedDict):
    count: int


class RecordIdsParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""
    ids: list[int]
    """(maxItems: 10000)"""


class RecordPage(TypedDict):
    records: list[TableRecord]
    nextCursor: str | None
    """Null on the last page."""


class RecordUpdate(TypedDict):
    id: int
    """(minimum: 1, maximum: 9007199254740992)"""
    values: dict[str, str | float | bool | None]
    """Only these fields change. Null empties one."""
    version: NotRequired[int | None]
    """The version that you read. If the record has changed since, the call fails as a conflict."""


class RecordsResult(TypedDict):
    records: list[TableRecord]


class RemoveFieldParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""
    key: str


class Table(TypedDict):
    id: str
    name: str
    """People find the table by this, in the Workspace tab. It has no link to give them."""
    description: str
    fields: list[TableField]
    recordCount: int
    unsearchedCount: int
    """The records that Pensieve's search leaves out: it has about the first 10,000."""
    revision: int
    """Grows with every change to the table or its records."""
    createdBy: str
    createdAt: str
    updatedAt: str


class TableField(TypedDict):
    key: str
    label: str
    type: Literal['text', 'number', 'boolean', 'date', 'datetime', 'select']
    required: bool
    options: list[str] | None


class TableParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""


class TableRecord(TypedDict):
    id: int
    """Unique in its table, and never used again."""
    version: int
    """Starts at 1, and grows by one with each update."""
    values: dict[str, Any]
    """Every field's value, by key. An empty one is null."""
    createdAt: str
    updatedAt: str


class TableResult(TypedDict):
    table: Table


class TablesResult(TypedDict):
    tables: list[Table]


class UpdateFieldParams(TypedDict):
    """What is left out stays as it is."""
    tableId: str
    """The table's id, or its name if no other table has that name."""
    key: str
    newKey: NotRequired[str | None]
    label: NotRequired[str | None]
    type: NotRequired[Literal['text', 'number', 'boolean', 'date', 'datetime', 'select'] | None]
    """Every value is converted. If one cannot be, nothing changes and the error names it. A
    field that becomes a select with no `options` given gets its values as options.
    """
    required: NotRequired[bool | None]
    options: NotRequired[list[str] | None]
    """All of a select's options, in their new order. One that a record holds cannot be dropped.
    (maxItems: 500)
    """
    renameOptions: NotRequired[dict[str, str] | None]
    """Old option to new. The records that hold it follow."""
    position: NotRequired[int | None]
    """Where it stands among the fields, from 0.
    (minimum: 0)
    """


class UpdateRecordsParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""
    records: list[RecordUpdate]
    """(maxItems: 10000)"""


class UpdateTableParams(TypedDict):
    tableId: str
    """The table's id, or its name if no other table has that name."""
    name: NotRequired[str | None]
    description: NotRequired[str | None]


def bind(invoke: _calling.Invoke) -> Client:
    return Client(invoke, TOOL_ID)
