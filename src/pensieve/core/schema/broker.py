"""Registered tools, their grants, and the log of calls. Times are Unix seconds."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text

from pensieve.core.schema import metadata

tools = Table(
    "workspace_tools",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("owner", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("own_description", Text),
    Column("access", Text, nullable=False),
    Column("outline", Text, nullable=False),
    Column("edition", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("refreshed_at", Double),
)
"""`access` is sealed: where the tool is, and its credential. `outline` is what may be shown of it.

`edition` rises with every change. A description is the service's, unless a person gave their own.
"""

tool_offers = Table(
    "tool_offers",
    metadata,
    Column("tool", Text, primary_key=True),
    Column("shared", Text, nullable=False),
    Column("skipped", Text, nullable=False),
    Column("skipped_count", Integer, nullable=False),
)
"""The types and routes that a tool's methods share, which can run to megabytes."""

tool_methods = Table(
    "tool_methods",
    metadata,
    Column("tool", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("alias", Text, nullable=False),
    Column("operation", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("description", Text, nullable=False),
    Column("own_description", Text),
    Column("details", Text, nullable=False),
    Index("tool_methods_by_name", "tool", "name", unique=True),
)
"""`key` is a digest of what the method does, which is a verb and a path or an MCP tool's name."""

tool_grants = Table(
    "tool_grants",
    metadata,
    Column("agent", Text, primary_key=True),
    Column("tool", Text, primary_key=True, index=True),
    Column("method", Text, primary_key=True),
)
"""`method` is a method's key, or `*`."""

tool_sign_ins = Table(
    "tool_sign_ins",
    metadata,
    Column("key", Text, primary_key=True),
    Column("tool", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("expires_at", Double),
)
"""The MCP SDK's OAuth store, sealed."""

workspace_calls = Table(
    "workspace_calls",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", Text),
    Column("caller", Text, nullable=False),
    Column("caller_owner", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("tool_name", Text, nullable=False),
    Column("tool_owner", Text),
    Column("method", Text, nullable=False),
    Column("arguments", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("error", Text, nullable=False),
    Column("seconds", Double),
    Index("workspace_calls_by_agent", "agent", "id"),
    Index("workspace_calls_by_tool", "tool", "id"),
)
"""An id is all digits and starts with the time, so it sorts by that in any collation."""
