"""What the Tables service takes and returns. These docstrings are the SDK's documentation."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Discriminator, Field, SkipValidation, Tag

from pensieve.workspace.services import Wire

MOST_FIELDS = 200
MOST_OPTIONS = 500
MOST_IN_BATCH = 10_000
MOST_IN_PAGE = 1_000
MOST_ORDERS = 5

FieldType = Literal["text", "number", "boolean", "date", "datetime", "select"]
Op = Literal[
    "eq",
    "ne",
    "lt",
    "lte",
    "gt",
    "gte",
    "in",
    "notIn",
    "contains",
    "notContains",
    "startsWith",
    "endsWith",
    "isEmpty",
    "isNotEmpty",
]
Value = str | float | bool | None
# The field's own type checks these, and can name the record and say what would have worked.
Given = SkipValidation[Value]
RecordId = Annotated[int, Field(strict=True, ge=1, le=2**53)]


class _Shape(Wire):
    # A daemon whose user has no tables does not build their validators.
    model_config = ConfigDict(defer_build=True)


class NewField(_Shape):
    """A column."""

    key: str
    """Its name in records and filters, such as `requested_by`."""
    label: str | None = None
    """Its heading in the grid, such as `Requested by`. Set it, or people see the key."""
    type: FieldType
    """
    - `text`: a string of up to 100,000 characters. An empty one is stored as null.
    - `number`: a finite number. Keep ids of more than 15 digits as text.
    - `boolean`: true or false.
    - `date`: a day, as `2026-08-26`.
    - `datetime`: an ISO-8601 instant with `Z` or an offset, as `2026-08-26T09:00:00+02:00`. One
      with no offset is refused. It is returned in UTC.
    - `select`: one of `options`.
    """
    required: bool = False
    """Every record must have a value."""
    options: Annotated[list[str], Field(max_length=MOST_OPTIONS)] | None = None
    """A select's values. It sorts and compares in this order: list the lowest first."""


class TableField(_Shape):
    key: str
    label: str
    type: FieldType
    required: bool
    options: list[str] | None


class Table(_Shape):
    id: str
    name: str
    """People find the table by this, in the Workspace tab. It has no link to give them."""
    description: str
    fields: list[TableField]
    record_count: int
    unsearched_count: int
    """The records that Pensieve's search leaves out: it has about the first 10,000."""
    revision: int
    """Grows with every change to the table or its records."""
    created_by: str
    created_at: str
    updated_at: str


class TableRecord(_Shape):
    id: int
    """Unique in its table, and never used again."""
    version: int
    """Starts at 1, and grows by one with each update."""
    values: dict[str, Any]
    """Every field's value, by key. An empty one is null."""
    created_at: str
    updated_at: str


class Condition(_Shape):
    """A test of one field."""

    field: str
    """A field's key."""
    op: Op
    """
    - Every type takes `eq`, `ne`, `in`, `notIn`, `isEmpty` and `isNotEmpty`.
    - `number`, `date`, `datetime` and `select` also take `lt`, `lte`, `gt` and `gte`.
    - `text` also takes `contains`, `notContains`, `startsWith` and `endsWith`, which ignore
      letter case. Its `eq` and `in` are exact.

    An empty cell matches only `isEmpty`, `eq` null, and `ne`, `notIn` and `notContains`.
    """
    value: SkipValidation[Value | list[Value]] = None
    """Of the field's type. A list for `in` and `notIn`; left out for `isEmpty` and `isNotEmpty`."""


class AllOf(_Shape):
    """Matches when every one of these does."""

    and_: list["Filter"] = Field(alias="and")


class AnyOf(_Shape):
    """Matches when at least one of these does."""

    or_: list["Filter"] = Field(alias="or")


class NoneOf(_Shape):
    """Matches exactly the records that this does not."""

    not_: "Filter" = Field(alias="not")


def _kind_of_filter(given: object) -> str:
    keys = given if isinstance(given, dict) else getattr(type(given), "model_fields", ())
    kinds = (each for each in ("and", "or", "not") if each in keys or f"{each}_" in keys)
    # In an error's path, a tag must not pass for a key.
    return f"<{next(kinds, 'if')}>"


Filter = Annotated[
    Annotated[Condition, Tag("<if>")]
    | Annotated[AllOf, Tag("<and>")]
    | Annotated[AnyOf, Tag("<or>")]
    | Annotated[NoneOf, Tag("<not>")],
    Discriminator(_kind_of_filter),
]


class Order(_Shape):
    """Empty cells come last in both directions, and ties go by id. Text ignores letter case."""

    field: str
    direction: Literal["asc", "desc"] = "asc"


class ListTablesParams(_Shape):
    pass


class TableParams(_Shape):
    table_id: str
    """The table's id, or its name if no other table has that name."""


class CreateTableParams(_Shape):
    name: str
    description: str = ""
    fields: Annotated[list[NewField], Field(min_length=1, max_length=MOST_FIELDS)]


class UpdateTableParams(TableParams):
    name: str | None = None
    description: str | None = None


class AddFieldParams(TableParams):
    field: NewField


class RemoveFieldParams(TableParams):
    key: str


class UpdateFieldParams(TableParams):
    """What is left out stays as it is."""

    key: str
    new_key: str | None = None
    label: str | None = None
    type: FieldType | None = None
    """Every value is converted. If one cannot be, nothing changes and the error names it. A
    field that becomes a select with no `options` given gets its values as options."""
    required: bool | None = None
    options: Annotated[list[str], Field(max_length=MOST_OPTIONS)] | None = None
    """All of a select's options, in their new order. One that a record holds cannot be dropped."""
    rename_options: dict[str, str] | None = None
    """Old option to new. The records that hold it follow."""
    position: Annotated[int, Field(ge=0)] | None = None
    """Where it stands among the fields, from 0."""


class InsertRecordsParams(TableParams):
    records: Annotated[list[dict[str, Given]], Field(max_length=MOST_IN_BATCH)]
    """Up to 10,000 objects of values by field key. A field that is left out is empty."""


class RecordUpdate(_Shape):
    id: RecordId
    values: dict[str, Given]
    """Only these fields change. Null empties one."""
    version: int | None = None
    """The version that you read. If the record has changed since, the call fails as a conflict."""


class UpdateRecordsParams(TableParams):
    records: Annotated[list[RecordUpdate], Field(max_length=MOST_IN_BATCH)]


class RecordIdsParams(TableParams):
    ids: Annotated[list[RecordId], Field(max_length=MOST_IN_BATCH)]


class CountRecordsParams(TableParams):
    where: Filter | None = None
    """A condition, or `and`, `or` and `not` of them: up to 100 conditions, nested 16 deep."""


class Selection(CountRecordsParams):
    order_by: Order | Annotated[list[Order], Field(max_length=MOST_ORDERS)] | None = None
    """One order, or up to five. Without it, records come as they were inserted."""


class QueryRecordsParams(Selection):
    limit: Annotated[int, Field(ge=1, le=MOST_IN_PAGE)] = 100
    """From 1 to 1,000. A page of very long records holds fewer."""
    cursor: str | None = None
    """The `nextCursor` of the page before, with the same `where` and `orderBy`."""
    offset: Annotated[int, Field(ge=0, le=2**31)] = 0
    """Records to skip. Unlike a cursor, it shifts when others insert or delete."""


class TableResult(_Shape):
    table: Table


class TablesResult(_Shape):
    tables: list[Table]


class RecordsResult(_Shape):
    records: list[TableRecord]


class RecordPage(_Shape):
    records: list[TableRecord]
    next_cursor: str | None
    """Null on the last page."""


class RecordCount(_Shape):
    count: int


class DeletedRecords(_Shape):
    deleted: int
    """How many records went."""
