"""Keep tools, grants and calls."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0012"
down_revision = "0011"


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "workspace_tools",
        Column("id", Text, primary_key=True),
        Column("name_key", Text, nullable=False, unique=True),
        *_texts("name", "owner", "description", "access", "outline"),
        Column("own_description", Text),
        Column("edition", Integer, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("refreshed_at", Double),
    )
    op.create_table(
        "tool_offers",
        Column("tool", Text, primary_key=True),
        Column("skipped_count", Integer, nullable=False),
        *_texts("skipped", "shared"),
    )
    op.create_table(
        "tool_methods",
        Column("tool", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("position", Integer, nullable=False),
        Column("own_description", Text),
        *_texts("name", "alias", "operation", "description", "details"),
    )
    op.create_index("tool_methods_by_name", "tool_methods", ["tool", "name"], unique=True)
    op.create_table(
        "tool_grants",
        Column("agent", Text, primary_key=True),
        Column("tool", Text, primary_key=True, index=True),
        Column("method", Text, primary_key=True),
    )
    op.create_table(
        "tool_sign_ins",
        Column("key", Text, primary_key=True),
        *_texts("tool", "value"),
        Column("expires_at", Double),
    )
    op.create_table(
        "workspace_calls",
        Column("id", Text, primary_key=True),
        Column("agent", Text),
        Column("tool_owner", Text),
        Column("seconds", Double),
        *_texts("caller", "caller_owner", "tool", "tool_name", "method", "outcome"),
        *_texts("error", "arguments"),
    )
    op.create_index("workspace_calls_by_agent", "workspace_calls", ["agent", "id"])
    op.create_index("workspace_calls_by_tool", "workspace_calls", ["tool", "id"])
