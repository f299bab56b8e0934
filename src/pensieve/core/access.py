"""Who is asking, and what their token lets them do."""

from dataclasses import dataclass
from enum import StrEnum

from pensieve.core.errors import MissingScopeError


class Right(StrEnum):
    """A token's scopes. The code says rights, since a scope is also a set of sources."""

    FIND = "find"
    """Search and read a personal daemon's code, documents, sessions and threads."""
    MEMORY_READ = "memory:read"
    MEMORY_WRITE = "memory:write"
    TOOLS = "tools"
    """Call the workspace's tools that were granted to this agent."""
    TABLES = "tables"
    FILES = "files"
    EVIDENCE = "evidence"
    """Read evidence, of every repository. No token of a person's or an agent's writes any."""
    METRICS = "metrics"
    """Read the `/metrics` of a team's server, and nothing else."""
    MANAGE = "manage"
    """What a person does: make agents and tokens, register tools, and grant them."""
    ADMIN = "admin"
    """Accounts, everyone's tokens and tools, purges, and a personal daemon's settings."""


@dataclass(frozen=True, slots=True)
class Principal:
    id: str
    """The same for every request with one token. It is safe to log."""
    name: str
    rights: frozenset[Right]
    account: str | None = None
    """The id of the person whose token or agent this is. None is the data folder's owner."""
    agent: str | None = None
    """The id of the workspace agent that the token acts as."""

    def may(self, right: Right) -> bool:
        return right in self.rights

    def require(self, right: Right) -> None:
        if right not in self.rights:
            raise MissingScopeError(f"Token is missing the required scope: {right}.")


OWNER = Principal("owner", "owner", frozenset(Right))
"""Whoever has the file `token` in the data folder."""
