"""The tables through which replicas agree."""

from sqlalchemy import BigInteger, Column, Index, Table, Text

from pensieve.core.schema import metadata

feeds = Table(
    "feeds",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("stamp", Text, nullable=False),
)
"""The last change of each feed. `core.changes` explains the columns."""

changes = Table(
    "changes",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Index("changes_in_order", "feed", "position"),
)
"""When each thing last changed or went."""

trail = Table(
    "trail",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("stamp", Text, nullable=False),
)
"""The latest heads that each feed has had."""

server_facts = Table(
    "server_facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
"""Single values that every replica must share, such as a check of the secret key."""
