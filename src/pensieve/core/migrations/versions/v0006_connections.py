"""Keep what connections collect, its changes, and how far each has been read."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "collected_items",
        Column("connection", Text, primary_key=True),
        Column("digest", Text, primary_key=True),
        Column("record", Text, nullable=False),
        Column("first_seen", Double, nullable=False),
    )
    op.create_table(
        "collected_changes",
        Column("id", Integer, primary_key=True),
        Column("connection", Text, nullable=False),
        Column("digest", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("field", Text, nullable=False),
        Column("before", Text, nullable=False),
        Column("after", Text, nullable=False),
    )
    op.create_index("changes_of_item", "collected_changes", ["connection", "digest"])
    op.create_table(
        "collections",
        Column("connection", Text, primary_key=True),
        Column("record", Text, nullable=False),
    )
