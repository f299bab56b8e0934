"""The workspace's tools, their grants, and the log of calls."""

from __future__ import annotations

from pensieve.client.calls.base import Calls
from pensieve.client.transport import quote, with_query
from pensieve.core.errors import InvalidRequestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from pensieve.client.calls.base import Json


def _step(name: str) -> str:
    if not name.strip(".") or "/" in name:
        raise InvalidRequestError(f"{name[:80]!r} is not the name of a tool or a method.")
    return quote(name)


def _route(tool: str, action: str = "") -> str:
    return f"/workspace/tools/{_step(tool)}{action}"


def _encoded(fields: Json) -> Json:
    """The server works out a file's encoding."""
    if not isinstance(document := fields.get("document"), bytes):
        return fields
    from base64 import b64encode

    return fields | {"document": None, "document_base64": b64encode(document).decode()}


class Tools(Calls):
    def tools(self) -> Json:
        return self._get("/workspace/tools")

    def tool(self, tool: str) -> Json:
        """Show one, by its id or name, with its methods and grants."""
        return self._get(_route(tool))

    def tool_method(self, tool: str, method: str) -> Json:
        return self._get(_route(tool, f"/methods/{_step(method)}"))

    def add_tool(self, name: str | None = None, **fields: Any) -> Json:
        """`document` is text, a file's bytes or a dict. docs/routes.md has the other fields."""
        return self._call("POST", "/workspace/tools", _encoded({"name": name, **fields}))

    def change_tool(self, tool: str, **fields: Any) -> Json:
        return self._call("PATCH", _route(tool), _encoded(fields))

    def refresh_tool(self, tool: str) -> Json:
        return self._call("POST", _route(tool, "/refresh"))

    def remove_tool(self, tool: str) -> Json:
        return self._call("DELETE", _route(tool))

    def grant_tool(
        self, tool: str, agent: str, methods: Iterable[str] | None = None, *, only: bool = False
    ) -> Json:
        """With no methods named, the agent gets the whole tool."""
        named = None if methods is None else list(methods)
        asked = {"agent": agent, "methods": named, "only": only}
        return self._call("POST", _route(tool, "/grants"), asked)

    def revoke_tool(self, tool: str, agent: str, methods: Iterable[str] = ()) -> Json:
        query = with_query("/grants", {"agent": agent}) + "".join(
            f"&method={quote(m)}" for m in methods
        )
        return self._call("DELETE", _route(tool, query))

    def tool_calls(
        self,
        *,
        agent: str | None = None,
        tool: str | None = None,
        method: str | None = None,
        outcome: str | None = None,
        before: str | None = None,
        limit: int | None = None,
    ) -> Json:
        """Give a page of the log, newest first. Its `next` is the `before` of the page after it."""
        filters = {"agent": agent, "tool": tool, "method": method, "outcome": outcome}
        return self._get("/workspace/calls", before=before, limit=limit, **filters)
