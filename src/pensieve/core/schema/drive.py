"""The workspace's files. Their bytes are in the store, under each version's id."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, Table, Text

from pensieve.core.schema import IN_BYTE_ORDER, metadata

drive_files = Table(
    "drive_files",
    metadata,
    Column("path", IN_BYTE_ORDER, primary_key=True),
    Column("version", Integer, nullable=False),
)
"""The number of each file's newest version."""

drive_versions = Table(
    "drive_versions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("path", IN_BYTE_ORDER, nullable=False),
    Column("version", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("checksum", Text, nullable=False),
    Column("content_type", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("unsearched", Text),
    Index("drive_versions_of_path", "path", "version", unique=True),
)

drive_drafts = Table(
    "drive_drafts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("path", IN_BYTE_ORDER, nullable=False),
    Column("expires", Double, nullable=False),
    Column("handle", Text),
    Column("uploader", Text),
    Column("size", BigInteger),
    Column("part_size", BigInteger),
    Column("checksum", Text),
    Column("content_type", Text),
    Index("drive_drafts_of_path", "path"),
)
"""Every blob that is not a version: not yet, or no longer. It is erased once it expires."""
