"""People, agents, tokens and sign-ins. Times are Unix seconds, and no secret is kept as it is."""

from sqlalchemy import Column, Double, Integer, Table, Text

from pensieve.core.schema import metadata

accounts = Table(
    "accounts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("disabled_at", Double),
)

account_links = Table(
    "account_links",
    metadata,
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
"""Links to `/join` that have not been used. `account` is whose password one resets."""

sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("count", Integer, nullable=False),
    Column("since", Double, nullable=False, index=True),
)

workspace_agents = Table(
    "workspace_agents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("owner", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)
"""`owner` is an account's id, or `owner`. It also starts `name_key`."""

tokens = Table(
    "tokens",
    metadata,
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
"""A browser's session, a token made by hand, or what an app was granted."""

token_secrets = Table(
    "token_secrets",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("token", Text, nullable=False, index=True),
    Column("use", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
)
"""`use` is `access` or `refresh`. Only an app's token has more than one."""

oauth_clients = Table(
    "oauth_clients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("registration", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("allowed_at", Double),
)

oauth_requests = Table(
    "oauth_requests",
    metadata,
    Column("id", Text, primary_key=True),
    Column("asked", Text, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
    Column("code_digest", Text, unique=True),
    Column("allowed", Text),
    Column("token", Text),
)
"""An app's sign-in: asked for, then allowed (with a code), then exchanged (for `token`)."""
