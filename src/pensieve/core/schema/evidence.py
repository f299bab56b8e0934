"""The index of evidence. Every row comes from the log in the write-once store, and can again."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from pensieve.core.schema import metadata

evidence_tip = Table(
    "evidence_tip",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("size", BigInteger, nullable=False),
    Column("tip", LargeBinary, nullable=False),
    Column("is_rebuilding", Boolean, nullable=False),
)
"""One row: how far the index has followed the log."""

evidence_entries = Table(
    "evidence_entries",
    metadata,
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("statement", LargeBinary, nullable=False),
    Column("digest", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("repository", Text),
    Column("run", Text, nullable=False),
    Column("attempt", Integer),
    Column("sequence", Integer),
    Column("kind", Text),
    Column("record_until", Double),
    Column("payload", Text),
    Column("payload_version", Text),
    Column("payload_until", Double),
    Column("disposed_by", BigInteger),
    Index("evidence_entries_by_digest", "digest"),
    Index("evidence_entries_of_run", "run", "attempt", "sequence"),
    Index("evidence_entries_of_kind", "kind", "position"),
    Index("evidence_entries_by_payload", "payload"),
    Index("evidence_entries_by_expiry", "payload_until"),
)
"""What only its record says is null if the store has lost it. Disposal clears `payload_until`."""

evidence_labels = Table(
    "evidence_labels",
    metadata,
    Column("label", Text, primary_key=True),
    Column("position", BigInteger, primary_key=True),
)

evidence_nodes = Table(
    "evidence_nodes",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("hash", LargeBinary, nullable=False),
)
"""The full subtrees of the Merkle tree."""

evidence_runs = Table(
    "evidence_runs",
    metadata,
    Column("run", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("owner", Text, nullable=False),
    Column("is_held", Boolean, nullable=False),
    Index("evidence_runs_in_order", "position"),
)

evidence_attempts = Table(
    "evidence_attempts",
    metadata,
    Column("run", Text, primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("identity", Text, nullable=False),
    Column("signer", Text, nullable=False),
    Column("repository", Text),
    Column("session", Text),
    Column("started", Double, nullable=False),
    Column("tally", LargeBinary, nullable=False),
    Index("evidence_attempts_of_session", "session"),
)

evidence_commits = Table(
    "evidence_commits",
    metadata,
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("sha", Text, nullable=False),
    Column("repository", Text),
    Column("run", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("is_observed", Boolean, nullable=False),
    Column("status", Text),
    Column("relation", Text),
    Index("evidence_commits_by_sha", "sha"),
    Index("evidence_commits_of_run", "run"),
)
"""A sealed segment has a status, and a derivation a relation."""

evidence_anchors = Table(
    "evidence_anchors",
    metadata,
    Column("key", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("locked_until", Double, nullable=False),
    Index("evidence_anchors_by_expiry", "locked_until"),
)
"""The blocks and the sink's own records, on which the proof of later records rests."""

evidence_erasures = Table(
    "evidence_erasures",
    metadata,
    Column("payload", Text, primary_key=True),
)
"""Payloads whose disposal is in the log, and whose bytes may not be gone yet."""
