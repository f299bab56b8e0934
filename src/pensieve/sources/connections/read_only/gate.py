"""The one way in which collecting calls a tool."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from pensieve.mcp_client.records import Reply, ServerError, Session, Tool
from pensieve.sources.connections.read_only.rule import is_read_only


class Gate:
    """A session that has only the tools which read."""

    def __init__(self, session: Session, named_reads: Collection[str] = ()) -> None:
        self._session, self._named_reads = session, named_reads

    @cached_property
    def _listed(self) -> Sequence[Tool]:
        return self._session.tools()

    @cached_property
    def refused(self) -> frozenset[str]:
        # By name, since a server could list one name twice with different hints.
        return frozenset(
            tool.name for tool in self._listed if not is_read_only(tool, self._named_reads)
        )

    def tools(self) -> Sequence[Tool]:
        return [tool for tool in self._listed if tool.name not in self.refused]

    def call(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        if name in self.refused:
            raise ServerError("misfit", f"The tool {name} may write, so it was not called.")
        if all(tool.name != name for tool in self._listed):
            raise ServerError("misfit", f"The server has no tool {name}.")
        return self._session.call(name, arguments)
