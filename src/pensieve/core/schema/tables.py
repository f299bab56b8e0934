"""The workspace's tables. A user's fields are data here, so that no call changes the schema."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text

from pensieve.core.schema import metadata

workspace_tables = Table(
    "workspace_tables",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("fields", Text, nullable=False),
    Column("last_field", Integer, nullable=False),
    Column("last_record", BigInteger, nullable=False),
    Column("record_count", BigInteger, nullable=False),
    Column("searched_below", BigInteger, nullable=False),
    Column("searched_count", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
)
"""`fields` is JSON, and times are in milliseconds. Every write locks its table's row here."""

table_records = Table(
    "table_records",
    metadata,
    Column("table_id", Text, primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("version", BigInteger, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("cells", Text, nullable=False),
)
"""`cells` is a JSON object of the values that are not empty, by their fields' numbers."""

table_blocks = Table(
    "table_blocks",
    metadata,
    Column("table_id", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("stamp", Text, nullable=False),
)
"""A random stamp for each run of record ids, renewed whenever one of those records changes."""
