"""Keep the workspace's files."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    path = Text().with_variant(Text(collation="C"), "postgresql")
    op.create_table(
        "drive_files",
        Column("path", path, primary_key=True),
        Column("version", Integer, nullable=False),
    )
    op.create_table(
        "drive_versions",
        Column("id", Text, primary_key=True),
        Column("path", path, nullable=False),
        Column("version", Integer, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("checksum", Text, nullable=False),
        Column("content_type", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("time", Double, nullable=False),
        Column("unsearched", Text),
    )
    op.create_index("drive_versions_of_path", "drive_versions", ["path", "version"], unique=True)
    op.create_table(
        "drive_drafts",
        Column("id", Text, primary_key=True),
        Column("path", path, nullable=False),
        Column("expires", Double, nullable=False),
        Column("handle", Text),
        Column("uploader", Text),
        Column("size", BigInteger),
        Column("part_size", BigInteger),
        Column("checksum", Text),
        Column("content_type", Text),
    )
    op.create_index("drive_drafts_of_path", "drive_drafts", ["path"])
