"""Index the log of evidence."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "evidence_tip",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("size", BigInteger, nullable=False),
        Column("tip", LargeBinary, nullable=False),
        Column("is_rebuilding", Boolean, nullable=False),
    )
    op.create_table(
        "evidence_entries",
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
    )
    op.create_index("evidence_entries_by_digest", "evidence_entries", ["digest"])
    op.create_index("evidence_entries_of_run", "evidence_entries", ["run", "attempt", "sequence"])
    op.create_index("evidence_entries_of_kind", "evidence_entries", ["kind", "position"])
    op.create_index("evidence_entries_by_payload", "evidence_entries", ["payload"])
    op.create_index("evidence_entries_by_expiry", "evidence_entries", ["payload_until"])
    op.create_table(
        "evidence_labels",
        Column("label", Text, primary_key=True),
        Column("position", BigInteger, primary_key=True),
    )
    op.create_table(
        "evidence_nodes",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("hash", LargeBinary, nullable=False),
    )
    op.create_table(
        "evidence_runs",
        Column("run", Text, primary_key=True),
        Column("position", BigInteger, nullable=False),
        Column("owner", Text, nullable=False),
        Column("is_held", Boolean, nullable=False),
    )
    op.create_index("evidence_runs_in_order", "evidence_runs", ["position"])
    op.create_table(
        "evidence_attempts",
        Column("run", Text, primary_key=True),
        Column("attempt", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("identity", Text, nullable=False),
        Column("signer", Text, nullable=False),
        Column("repository", Text),
        Column("session", Text),
        Column("started", Double, nullable=False),
        Column("tally", LargeBinary, nullable=False),
    )
    op.create_index("evidence_attempts_of_session", "evidence_attempts", ["session"])
    op.create_table(
        "evidence_commits",
        Column("position", BigInteger, primary_key=True, autoincrement=False),
        Column("sha", Text, nullable=False),
        Column("repository", Text),
        Column("run", Text, nullable=False),
        Column("attempt", Integer, nullable=False),
        Column("is_observed", Boolean, nullable=False),
        Column("status", Text),
        Column("relation", Text),
    )
    op.create_index("evidence_commits_by_sha", "evidence_commits", ["sha"])
    op.create_index("evidence_commits_of_run", "evidence_commits", ["run"])
    op.create_table(
        "evidence_anchors",
        Column("key", Text, primary_key=True),
        Column("version", Text, nullable=False),
        Column("locked_until", Double, nullable=False),
    )
    op.create_index("evidence_anchors_by_expiry", "evidence_anchors", ["locked_until"])
    op.create_table(
        "evidence_erasures",
        Column("payload", Text, primary_key=True),
    )
