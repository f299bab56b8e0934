"""Count agents' calls by day and tool."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "tool_calls",
        Column("day", Text, primary_key=True),
        Column("tool", Text, primary_key=True),
        Column("calls", BigInteger, nullable=False),
        Column("failures", BigInteger, nullable=False),
        Column("empty", BigInteger, nullable=False),
        Column("seconds", Double, nullable=False),
        Column("reply_bytes", BigInteger, nullable=False),
        Column("file_bytes", BigInteger, nullable=False),
    )
