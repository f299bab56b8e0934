"""Keep the wiki."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text, text

revision = "0010"
down_revision = "0009"

_NUMBER = BigInteger().with_variant(Integer, "sqlite")
_IN_BYTE_ORDER = Text().with_variant(Text(collation="C"), "postgresql")
_LIVING: dict[str, Any] = {"sqlite_where": text("grave = 0"), "postgresql_where": text("grave = 0")}
_RENAMES: dict[str, Any] = dict.fromkeys(_LIVING, text("old_key IS NOT NULL"))


def upgrade() -> None:
    op.create_table(
        "wiki_pages",
        Column("id", _NUMBER, primary_key=True),
        Column("key", _IN_BYTE_ORDER, nullable=False),
        Column("grave", BigInteger, nullable=False),
        Column("title", Text, nullable=False),
        Column("phrase", _IN_BYTE_ORDER, nullable=False),
        Column("kind", Text),
        Column("rev", Integer, nullable=False),
        Column("size", Integer, nullable=False),
        Column("inbound", Integer, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("updated_at", Double, nullable=False),
        Column("updated_by", Text, nullable=False),
        Column("visited_at", Double),
        Column("path", Text),
        Column("encoding", Text),
        sqlite_autoincrement=True,
    )
    op.create_index("wiki_pages_by_key", "wiki_pages", ["key", "grave"], unique=True)
    op.create_index("wiki_pages_by_phrase", "wiki_pages", ["phrase"])
    op.create_index("wiki_pages_by_time", "wiki_pages", ["updated_at"], **_LIVING)
    op.create_index("wiki_pages_by_kind", "wiki_pages", ["kind", "updated_at"], **_LIVING)
    op.create_index("wiki_pages_by_inbound", "wiki_pages", ["inbound"], **_LIVING)
    op.create_table(
        "wiki_texts",
        Column("page", _NUMBER, primary_key=True, autoincrement=False),
        Column("content", Text, nullable=False),
    )
    op.create_table(
        "wiki_revisions",
        Column("id", _NUMBER, primary_key=True),
        Column("page", BigInteger, nullable=False),
        Column("rev", Integer, nullable=False),
        Column("action", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("author", Text, nullable=False),
        Column("via", Text, nullable=False),
        Column("summary", Text, nullable=False),
        Column("size", Integer, nullable=False),
        Column("digest", Text, nullable=False),
        Column("request", Text),
        Column("old_key", Text),
        Column("undo_head", Integer, nullable=False),
        Column("undo_tail", Integer, nullable=False),
        Column("undo_middle", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("wiki_revisions_by_page", "wiki_revisions", ["page", "rev"], unique=True)
    op.create_index("wiki_revisions_by_old_key", "wiki_revisions", ["old_key"], **_RENAMES)
    op.create_table(
        "wiki_links",
        Column("page", BigInteger, primary_key=True, autoincrement=False),
        Column("target", _IN_BYTE_ORDER, primary_key=True),
        Column("title", Text, nullable=False),
    )
    op.create_index("wiki_links_by_target", "wiki_links", ["target", "page"])
    op.create_table(
        "wiki_counts",
        Column("kind", Text, primary_key=True),
        Column("pages", BigInteger, nullable=False),
    )
