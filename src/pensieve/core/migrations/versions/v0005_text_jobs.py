"""Queue the jobs that a language model answers."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "text_jobs",
        Column("kind", Text, primary_key=True),
        Column("subject", Text, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        Column("version", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("rank", Double, nullable=False),
        Column("due", Double, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("problem", Text, nullable=False),
        Column("answer", Text, nullable=False),
        Column("answer_version", Text, nullable=False),
        Column("author", Text, nullable=False),
    )
    op.create_index("jobs_in_order", "text_jobs", ["state", "rank"])
    op.create_table(
        "engine_runs",
        Column("id", Integer, primary_key=True),
        Column("at", Double, nullable=False),
    )
