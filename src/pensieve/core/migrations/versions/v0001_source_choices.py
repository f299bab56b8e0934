"""Keep what the user decided about each source."""

from alembic import op
from sqlalchemy import Column, DateTime, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "source_choices",
        Column("path", Text, primary_key=True),
        Column("choice", Text, nullable=False),
        Column("first_chosen_at", DateTime(timezone=True), nullable=False),
    )
