"""Keep threads' states, the evidence that closed them, and the last tips of their branches."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Index, Integer, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "thread_history",
        Column("id", Integer, primary_key=True),
        Column("thread", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("state", Text, nullable=False),
        Column("set_by", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("activity", Double, nullable=False),
        Column("was_done", Boolean, nullable=False),
        Index("history_of_thread", "thread"),
    )
    op.create_table(
        "thread_closures",
        Column("thread", Text, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "branch_tips",
        Column("clone", Text, primary_key=True),
        Column("branch", Text, primary_key=True),
        Column("sha", Text, nullable=False),
        Column("was_pushed", Boolean, nullable=False),
    )
