"""Signs in to an MCP server with OAuth. The tokens are in the database, for every replica."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import httpx2
from anyio import to_thread
from mcp.client.oauth import (
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    ServerSettings,
    StoreKey,
    UserAuth,
)
from sqlalchemy import Connection, Engine, delete, select, update

from pensieve.core.database import upsert, writing
from pensieve.core.errors import InvalidRequestError
from pensieve.core.schema.broker import tool_sign_ins as stored
from pensieve.core.vault import Vault
from pensieve.mcp_client.failures import failure, keep_out_of_the_log
from pensieve.mcp_client.records import Limits
from pensieve.mcp_client.watch import Watch
from pensieve.workspace.broker.access import Access
from pensieve.workspace.broker.calling.network import Network
from pensieve.workspace.broker.errors import ToolFailedError

Result = TypeVar("Result")

_SECONDS = 90


class _Store:
    """The SDK's `OAuthStore`. Its compare-and-set lets one replica at a time refresh a token."""

    def __init__(self, database: Engine, vault: Vault, tool: str) -> None:
        self._database, self._vault, self._tool = database, vault, tool

    async def get(self, key: StoreKey, /) -> str | None:
        def read() -> str | None:
            with self._database.connect() as connection:
                return self._value(connection, str(key))[0]

        return await to_thread.run_sync(read)

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return await to_thread.run_sync(self._swap, str(key), expected, value, ttl)

    def _value(self, connection: Connection, key: str) -> tuple[str | None, str | None]:
        mine = select(stored).where(stored.c.key == key, stored.c.tool == self._tool)
        row = connection.execute(mine).first()
        if not row or (row.expires_at and row.expires_at <= time.time()):
            return None, None
        return self._vault.unseal(row.value).decode(), row.value

    def _swap(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        row = {
            "value": self._vault.seal((value or "").encode()),
            "expires_at": ttl and time.time() + ttl,
        }
        with writing(self._database) as connection:
            connection.execute(delete(stored).where(stored.c.expires_at <= time.time()))
            current, sealed = self._value(connection, key)
            if current != expected:
                return False
            if sealed is None:
                new = upsert(connection, stored).values(key=key, tool=self._tool, **row)
                done = connection.execute(new.on_conflict_do_nothing().returning(stored.c.key))
                return done.first() is not None
            change = delete(stored) if value is None else update(stored).values(row)
            unchanged = change.where(stored.c.key == key, stored.c.value == sealed)
            return connection.execute(unchanged).rowcount == 1


class SignIn:
    """One tool's sign-in. `person` is who began it, and nobody else can finish it."""

    def __init__(
        self,
        database: Engine,
        vault: Vault,
        network: Network,
        tool: str,
        access: Access,
        *,
        is_public_only: bool,
    ) -> None:
        keep_out_of_the_log()
        self._network, self._tool, self._access = network, tool, access
        settings = ServerSettings(scopes=access.credential.scopes.split() or None)
        self._app = OAuthApp(
            "Pensieve",
            store=_Store(database, vault, tool),
            server_settings={access.url: settings},
            http_client_factory=lambda: httpx2.AsyncClient(
                transport=network.fence(is_public_only=is_public_only), trust_env=False
            ),
        )

    @property
    def _auth(self) -> UserAuth:
        return self._app.auth(self._access.url, user_id=self._tool)

    def start(self, person: str, origin: str) -> str:
        """Return the link to follow. It leads back to a page of the app, which calls `finish`."""
        back = f"{origin}/workspace/tools/{self._tool}/signed-in/{{issuer_hash}}"
        start = self._auth.start_authorization
        return self._run(lambda: start(session_id=person, redirect_uri=back)).url

    def finish(self, person: str, url: str) -> None:
        finish = self._app.finish_authorization
        self._run(lambda: finish(url, user_id=self._tool, session_id=person))

    def token(self, rejected: str) -> str:
        return self._run(lambda: self._auth.get_access_token(rejected_token=rejected or None))

    def _run(self, work: Callable[[], Awaitable[Result]]) -> Result:
        try:
            return self._network.run(work, _SECONDS)
        except OAuthError as error:
            raise ToolFailedError(_said(error, self._access)) from None
        except (ValueError, httpx2.InvalidURL):
            raise InvalidRequestError("That address cannot be used for a sign-in.") from None


def _said(error: OAuthError, access: Access) -> str:
    if isinstance(error, PreRegistrationRequiredError):
        return "This service signs in only apps that are registered with it. Use a token instead."
    return str(failure(error, access.server(), Watch(Limits())))
