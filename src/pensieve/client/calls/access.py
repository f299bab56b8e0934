"""Tokens, and a team's accounts."""

from __future__ import annotations

from pensieve.client.calls.base import Calls
from pensieve.client.transport import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pensieve.client.calls.base import Json


class Access(Calls):
    def create_token(
        self, name: str, *, scopes: Iterable[str] | str | None = None, expires: str | None = None
    ) -> Json:
        """Return a new `token` for the workspace agent `name`, which is made if need be."""
        named = None if scopes is None else [scopes] if isinstance(scopes, str) else list(scopes)
        asked = {"name": name, "scopes": named, "expires": expires}
        return self._call("POST", "/access/tokens", asked)

    def access_tokens(self) -> Json:
        """List the tokens and the apps that have signed in, without their secrets."""
        return self._get("/access/tokens")

    def revoke_token(self, id: str) -> Json:
        return self._call("DELETE", f"/access/tokens/{quote(id)}")

    def accounts(self) -> Json:
        """List the people on a team's server, and the invitations that are open."""
        return self._get("/access/accounts")

    def invite(self, note: str = "", *, role: str = "member", expires: str = "7d") -> Json:
        """Return a `link` with which one person can make an account."""
        asked = {"note": note, "role": role, "expires": expires}
        return self._call("POST", "/access/invitations", asked)

    def reset_password(self, account: str) -> Json:
        """Return a `link` with which the person of that name or id sets a new password."""
        return self._call("POST", "/access/accounts/reset", {"account": account})

    def change_account(
        self, account: str, *, role: str | None = None, disabled: bool | None = None
    ) -> Json:
        asked = {"account": account, "role": role, "disabled": disabled}
        return self._call("PATCH", "/access/accounts", asked)
