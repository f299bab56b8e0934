"""Connections to MCP servers."""

from __future__ import annotations

from pensieve.client.calls.base import Calls, resolved
from pensieve.client.transport import quote
from pensieve.core.errors import InvalidRequestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from pensieve.client.calls.base import Json, StrPath


def _connection_route(name: str, action: str = "") -> str:
    if not name.strip(".") or "/" in name:
        raise InvalidRequestError("A connection's name is up to 64 letters, digits, - and _.")
    return f"/connections/{quote(name)}{action}"


class Connections(Calls):
    def connections(self) -> Json:
        """List the connections with their states, and the connectors. This contacts none."""
        return self._get("/connections")

    def add_connection(
        self,
        name: str,
        *,
        url: str = "",
        headers: Mapping[str, str] | None = None,
        command: Iterable[str] | str = (),
        environment: Mapping[str, str] | None = None,
        cwd: StrPath | None = None,
        token: str = "",
    ) -> Json:
        """Add or replace a server, and switch it on. A connector needs only its name."""
        words = command if isinstance(command, str) else list(command)
        server = {"url": url, "command": words, "cwd": cwd and resolved(cwd), "token": token}
        secrets = {"headers": dict(headers or {}), "environment": dict(environment or {})}
        return self._call("PUT", _connection_route(name), {**server, **secrets})

    def switch_connection(self, name: str, *, on: bool) -> Json:
        return self._call("POST", _connection_route(name, "/switch"), {"on": on})

    def remove_connection(self, name: str, *, delete_items: bool = False) -> Json:
        return self._call("DELETE", _connection_route(name, "?delete_items=true" * delete_items))

    def connection_tools(self, name: str) -> Json:
        """Start or contact a server, even if it is off, and say which of its tools only read."""
        return self._call("POST", _connection_route(name, "/tools"))

    def collect(self, name: str | None = None, *, wait: float | None = None) -> Json:
        """Collect one connection, or all that are on. This waits for it, or for `wait` seconds."""
        patience = {} if wait is None else {"wait": wait}
        return self._call("POST", "/connections/collect", {"name": name, **patience})

    def start_login(
        self, name: str, client_id: str = "", client_secret: str = "", redirect_uri: str = ""
    ) -> Json:
        """Begin a sign-in to a connection, and return the `link` to open."""
        app = {"client_id": client_id, "client_secret": client_secret, "redirect_uri": redirect_uri}
        return self._call("POST", _connection_route(name, "/login"), app)

    def login_state(self, name: str, *, wait: float = 0) -> Json:
        return self._get(_connection_route(name, "/login"), wait=wait)

    def cancel_login(self, name: str) -> Json:
        return self._call("DELETE", _connection_route(name, "/login"))
