"""The durable tables as they are now. Only a migration in `migrations/` changes them."""

from sqlalchemy import MetaData, Text

REVISION = "0016"

metadata = MetaData()

IN_BYTE_ORDER = Text().with_variant(Text(collation="C"), "postgresql")
"""So that keys with one prefix are one range of an index, as they are on SQLite."""
