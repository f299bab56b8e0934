"""How far sessions are journaled, and the entries that are on their way."""

from sqlalchemy import Boolean, Column, Double, Table, Text

from pensieve.core.schema import metadata

journal_marks = Table(
    "journal_marks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("until", Double, nullable=False),
)
"""Nothing up to `until` is left to journal, of a session (`agent/id`) or of a whole agent."""

journal_parts = Table(
    "journal_parts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("cwd", Text, nullable=False),
    Column("after", Double, nullable=False),
    Column("until", Double, nullable=False),
    Column("page", Text, nullable=False),
    Column("heading", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("is_final", Boolean, nullable=False),
)
"""A row goes once its page has it. Until `is_final`, a model's summary may replace the body."""
