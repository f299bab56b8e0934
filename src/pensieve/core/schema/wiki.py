"""The wiki: its pages, their revisions, and the links between them."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, Table, Text, text

from pensieve.core.schema import IN_BYTE_ORDER, metadata

_NUMBER = BigInteger().with_variant(Integer, "sqlite")
_LIVING = text("grave = 0")
"""Migrations give PostgreSQL these conditions too. Naming it here would import its dialect."""

pages = Table(
    "wiki_pages",
    metadata,
    Column("id", _NUMBER, primary_key=True),
    Column("key", IN_BYTE_ORDER, nullable=False),
    Column("grave", BigInteger, nullable=False),
    Column("title", Text, nullable=False),
    Column("phrase", IN_BYTE_ORDER, nullable=False),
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
    Index("wiki_pages_by_key", "key", "grave", unique=True),
    Index("wiki_pages_by_phrase", "phrase"),
    Index("wiki_pages_by_time", "updated_at", sqlite_where=_LIVING),
    Index("wiki_pages_by_kind", "kind", "updated_at", sqlite_where=_LIVING),
    Index("wiki_pages_by_inbound", "inbound", sqlite_where=_LIVING),
    sqlite_autoincrement=True,
)
"""`grave` is 0 while a page lives and its id once deleted, so that it frees its title.

`phrase` is how prose would mention it, `inbound` counts the pages that link to it, and `path`
and `encoding` are those of the file that it was imported from.
"""

texts = Table(
    "wiki_texts",
    metadata,
    Column("page", _NUMBER, primary_key=True, autoincrement=False),
    Column("content", Text, nullable=False),
)
"""The current text, kept apart so that a list or a visit need not touch it."""

revisions = Table(
    "wiki_revisions",
    metadata,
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
    Index("wiki_revisions_by_page", "page", "rev", unique=True),
    Index("wiki_revisions_by_old_key", "old_key", sqlite_where=text("old_key IS NOT NULL")),
    sqlite_autoincrement=True,
)
"""`memory.text.undo` explains how the last three columns give the text of the revision before.

`request` is a digest of the id by which a caller may safely repeat an edit, and `old_key` is
the title that a rename left, so that importing an old folder does not bring it back.
"""

links = Table(
    "wiki_links",
    metadata,
    Column("page", BigInteger, primary_key=True, autoincrement=False),
    Column("target", IN_BYTE_ORDER, primary_key=True),
    Column("title", Text, nullable=False),
    Index("wiki_links_by_target", "target", "page"),
)
"""Those of living pages. `target` is a key, which no page need have yet."""

counts = Table(
    "wiki_counts",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("pages", BigInteger, nullable=False),
)
"""Living pages by type, since every MCP client asks as it connects. No type is the empty one."""
