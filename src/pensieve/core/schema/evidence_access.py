"""Who may get a workload token. Unlike the index of evidence, no store can give these back."""

from sqlalchemy import Column, Double, Table, Text

from pensieve.core.schema import metadata

enrolments = Table(
    "evidence_enrolments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("identity", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("repositories", Text),
    Column("created_by", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    Column("used_at", Double),
)
"""`repositories` has one a line, and null is all of them."""

trust_rules = Table(
    "evidence_trust_rules",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("issuer", Text, nullable=False),
    Column("rule", Text, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)
"""`rule` is JSON. A rule that is made again has a new `id`, which ends the old one's tokens."""
