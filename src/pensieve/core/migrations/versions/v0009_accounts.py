"""Keep accounts, agents and tokens."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "accounts",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("name_key", Text, nullable=False, unique=True),
        Column("role", Text, nullable=False),
        Column("password_hash", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("disabled_at", Double),
    )
    op.create_table(
        "account_links",
        Column("id", Text, primary_key=True),
        Column("digest", Text, nullable=False, unique=True),
        Column("kind", Text, nullable=False),
        Column("role", Text),
        Column("note", Text, nullable=False),
        Column("account", Text),
        Column("maker", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table(
        "sign_in_attempts",
        Column("key", Text, primary_key=True),
        Column("count", Integer, nullable=False),
        Column("since", Double, nullable=False, index=True),
    )
    op.create_table(
        "workspace_agents",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("name_key", Text, nullable=False, unique=True),
        Column("owner", Text, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "tokens",
        Column("id", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("owner", Text, nullable=False, index=True),
        Column("agent", Text, index=True),
        Column("client", Text, index=True),
        Column("rights", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("expires_at", Double),
        Column("used_at", Double),
    )
    op.create_table(
        "token_secrets",
        Column("digest", Text, primary_key=True),
        Column("token", Text, nullable=False, index=True),
        Column("use", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("expires_at", Double),
    )
    op.create_table(
        "oauth_clients",
        Column("id", Text, primary_key=True),
        Column("registration", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("allowed_at", Double),
    )
    op.create_table(
        "oauth_requests",
        Column("id", Text, primary_key=True),
        Column("asked", Text, nullable=False),
        Column("expires_at", Double, nullable=False, index=True),
        Column("code_digest", Text, unique=True),
        Column("allowed", Text),
        Column("token", Text),
    )
