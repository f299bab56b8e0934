"""The durable tables as they are now. Only a migration in `migrations/` changes them."""

from sqlalchemy import Column, DateTime, MetaData, Table, Text

REVISION = "0001"

metadata = MetaData()

source_choices = Table(
    "source_choices",
    metadata,
    Column("path", Text, primary_key=True),
    Column("choice", Text, nullable=False),
    Column("first_chosen_at", DateTime(timezone=True), nullable=False),
)
"""What the user decided about a folder or repo: `on`, `skipped` or `removed`."""
