"""Archive agents' transcripts, and remember what was forgotten."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "transcripts",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("agent", Text, nullable=False),
        Column("path", Text, nullable=False),
        Column("stamp", Text, nullable=False),
        Column("modified", Double, nullable=False),
        Column("generation", Integer, nullable=False),
        Column("length", BigInteger, nullable=False),
        Column("context", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("problem", Text, nullable=False),
        Column("masks", Integer, nullable=False),
    )
    op.create_table(
        "transcript_pieces",
        Column("id", Integer, primary_key=True),
        Column("transcript", Integer, nullable=False),
        Column("is_replaced", Boolean, nullable=False),
        Column("position", BigInteger, nullable=False),
        Column("length", Integer, nullable=False),
        Column("source_end", BigInteger, nullable=False),
        Column("checksum", BigInteger, nullable=False),
        Column("data", LargeBinary, nullable=False),
        Index("pieces_in_order", "transcript", "is_replaced", "position"),
    )
    op.create_table(
        "session_folders",
        Column("cwd", Text, primary_key=True),
        Column("root", Text, nullable=False),
        Column("repo", Text, nullable=False),
    )
    op.create_table(
        "forgotten",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("mark", Text, nullable=False),
        Column("is_erased", Boolean, nullable=False),
    )
