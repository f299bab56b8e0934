"""Keep people's ids steady, and the merges and splits that the user made."""

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "identities",
        Column("id", Text, primary_key=True),
        Column("serial", Integer, nullable=False),
    )
    op.create_table(
        "people_decisions",
        Column("serial", Integer, primary_key=True),
        Column("id", Text, nullable=False),
        Column("record", Text, nullable=False),
    )
