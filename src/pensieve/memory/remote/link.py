"""Which team's server memory is on, if any, and the token for it."""

import json
import re
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from sqlalchemy import Engine, delete, select

from pensieve.core.access import Right
from pensieve.core.database import upsert, writing
from pensieve.core.errors import InvalidRequestError, MissingScopeError, SettingsError
from pensieve.core.origins import is_web_url
from pensieve.core.schema.shared import server_facts
from pensieve.core.settings_file import SettingsFile
from pensieve.core.vault import Vault

if TYPE_CHECKING:
    from pensieve.memory.remote.server import TeamServer

_FACT = "memory_server_token"
_TOKEN = re.compile(r"[!-~]{1,4096}")


@dataclass(frozen=True, slots=True)
class Connected:
    url: str
    name: str
    """Whom the server takes the token for."""
    may_write: bool
    pages: int
    local_pages: int = 0
    """Those of this machine, which stay as they are and out of sight."""


class Link:
    def __init__(self, database: Engine, vault: Vault, settings: SettingsFile) -> None:
        self._database, self._vault, self._settings = database, vault, settings
        self._lock = threading.Lock()
        self._server: TeamServer | None = None

    @property
    def url(self) -> str:
        return self._settings.current().memory_server

    def server(self) -> "TeamServer | None":
        with self._lock:
            if not (url := self.url):
                return None
            if not self._server or self._server.url != url:
                self._server = _open(url, self._token_for(url))
            return self._server

    def connect(self, url: str, token: str) -> Connected:
        """Nothing is kept unless the server answers, and takes the token."""
        if not _TOKEN.fullmatch(token := token.strip()):
            raise InvalidRequestError("That is no token. `pensieve token create` there makes one.")
        server = _open(_checked_url(url), token)
        try:
            connected = _greet(server)
            sealed = self._vault.seal(json.dumps([server.url, token]).encode())
            with self._lock, writing(self._database) as connection:
                kept = upsert(connection, server_facts).values(name=_FACT, value=sealed)
                connection.execute(
                    kept.on_conflict_do_update(index_elements=["name"], set_={"value": sealed})
                )
                self._settings.update(lambda _: {"memory_server": server.url})
                self._server = None
        finally:
            server.close()
        return connected

    def disconnect(self) -> None:
        with self._lock, writing(self._database) as connection:
            self._settings.update(lambda _: {"memory_server": None})
            connection.execute(delete(server_facts).where(server_facts.c.name == _FACT))
            self._server = None

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _token_for(self, url: str) -> str:
        """It is sealed with its address, so that changing the setting cannot send it elsewhere."""
        with self._database.connect() as connection:
            sealed = connection.scalar(select(server_facts.c.value).filter_by(name=_FACT))
        given_for, token = json.loads(self._vault.unseal(sealed)) if sealed else ("", "")
        if given_for != url:
            raise SettingsError(
                f"There is no token for the memory server {url}. "
                "Run `pensieve memory connect` with it, or `pensieve memory disconnect`."
            )
        return str(token)


def _open(url: str, token: str) -> "TeamServer":
    from pensieve.memory.remote.server import TeamServer

    return TeamServer(url, token)


def _greet(server: "TeamServer") -> Connected:
    # A team's server never passes memory on, so no request can go round in a circle.
    if not server.ask(dict[str, Any], "GET", "/about").get("is_team"):
        raise InvalidRequestError(f"{server.url} is not a team's server: `pensieve serve` is.")
    me = server.ask(dict[str, Any], "GET", "/access/me")
    if Right.MEMORY_READ not in (scopes := me.get("scopes") or ()):
        raise MissingScopeError(f"That token lacks the scope {Right.MEMORY_READ}.")
    pages = server.ask(dict[str, Any], "GET", "/memory/overview")["pages"]
    return Connected(server.url, str(me.get("name")), Right.MEMORY_WRITE in scopes, pages)


def _checked_url(url: str) -> str:
    """The address that an MCP client has for the server will do."""
    if not is_web_url(url := url.strip()) or "@" in (parts := urlsplit(url)).netloc or parts.query:
        raise InvalidRequestError(
            "Give the server's address like https://memory.example.com, with no password or query."
        )
    path = parts.path.rstrip("/").removesuffix("/mcp")
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"
