"""Let replicas follow each other's changes."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "feeds",
        Column("name", Text, primary_key=True),
        Column("position", BigInteger, nullable=False),
        Column("stamp", Text, nullable=False),
    )
    op.create_table(
        "changes",
        Column("feed", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("position", BigInteger, nullable=False),
    )
    op.create_index("changes_in_order", "changes", ["feed", "position"])
    op.create_table(
        "trail",
        Column("feed", Text, primary_key=True),
        Column("position", BigInteger, primary_key=True),
        Column("stamp", Text, nullable=False),
    )
    op.create_table(
        "server_facts",
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
