"""Keep the workspace's tables."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "workspace_tables",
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
    op.create_table(
        "table_records",
        Column("table_id", Text, primary_key=True),
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("version", BigInteger, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        Column("cells", Text, nullable=False),
    )
    op.create_table(
        "table_blocks",
        Column("table_id", Text, primary_key=True),
        Column("number", BigInteger, primary_key=True, autoincrement=False),
        Column("stamp", Text, nullable=False),
    )
