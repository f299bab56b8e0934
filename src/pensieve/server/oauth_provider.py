"""Hands our accounts to the `mcp` SDK's OAuth handlers. It imports the SDK, so import it late."""

import math
import re

from anyio.to_thread import run_sync
from mcp.server.auth import provider as sdk
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl

from pensieve.app.accounts.accounts import Accounts
from pensieve.app.accounts.oauth.apps import Registration, shown_name
from pensieve.app.accounts.oauth.consents import Asked
from pensieve.app.accounts.oauth.passes import ACCESS_SECONDS, Pass
from pensieve.app.accounts.oauth.redirects import is_registered
from pensieve.app.accounts.rules import in_order
from pensieve.core.errors import InvalidRequestError

_LONGEST_STATE = 4000
_S256 = re.compile(r"[A-Za-z0-9_-]{43}")

Client = OAuthClientInformationFull


class Handlers:
    def __init__(self, accounts: Accounts, issuer: str) -> None:
        provider = _Provider(accounts, issuer)
        clients = ClientAuthenticator(provider)
        self.register = RegistrationHandler(provider, ClientRegistrationOptions(enabled=True))
        self.authorize = AuthorizationHandler(provider)
        self.token = TokenHandler(provider, clients)
        self.revoke = RevocationHandler(provider, clients)


class _KnownClient(Client):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """The person decides, whatever the app registered with."""
        return list(in_order((requested_scope or "").split()))

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        if redirect_uri and is_registered(str(redirect_uri), map(str, self.redirect_uris or ())):
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


class _Provider(
    sdk.OAuthAuthorizationServerProvider[sdk.AuthorizationCode, sdk.RefreshToken, sdk.AccessToken]
):
    def __init__(self, accounts: Accounts, issuer: str) -> None:
        self._apps, self._consents, self._passes = accounts.apps, accounts.consents, accounts.passes
        self._issuer = issuer

    async def register_client(self, client_info: Client) -> None:
        app = Registration(
            shown_name(client_info.client_name),
            [str(each) for each in client_info.redirect_uris or ()],
            client_info.token_endpoint_auth_method or "none",
            "refresh_token" in client_info.grant_types,
        )
        # The handler answers with this object, so the app gets our id and secret.
        try:
            client_info.client_id = await run_sync(self._apps.register, app)
        except InvalidRequestError as error:
            raise sdk.RegistrationError("invalid_redirect_uri", str(error)) from None
        client_info.client_secret = await self._secret(client_info.client_id, app)

    async def get_client(self, client_id: str) -> Client | None:
        if not (app := await run_sync(self._apps.find, client_id)):
            return None
        return _KnownClient.model_validate(
            {
                "client_id": client_id,
                "client_name": app.name,
                "client_secret": await self._secret(client_id, app),
                "redirect_uris": app.redirect_uris,
                "token_endpoint_auth_method": app.auth_method,
            }
        )

    async def authorize(self, client: Client, params: sdk.AuthorizationParams) -> str:
        if not _S256.fullmatch(params.code_challenge):
            raise sdk.AuthorizeError("invalid_request", "code_challenge is not an S256 digest.")
        if len(params.state or "") > _LONGEST_STATE:
            raise sdk.AuthorizeError("invalid_request", "state is too long.")
        ours = rf"{re.escape(self._issuer)}([/?]|$)"
        if params.resource and not re.match(ours, params.resource, re.IGNORECASE):
            raise sdk.AuthorizeError("invalid_target", f"Tokens are only for {self._issuer}.")
        asked = Asked(
            client.client_id,
            client.client_name or "",
            self._issuer,
            params.scopes or [],
            str(params.redirect_uri),
            params.redirect_uri_provided_explicitly,
            params.state,
            params.code_challenge,
        )
        return await run_sync(self._consents.ask, asked)

    async def load_authorization_code(
        self, client: Client, authorization_code: str
    ) -> sdk.AuthorizationCode | None:
        if not (asked := await run_sync(self._passes.asked_for, authorization_code)):
            return None
        return sdk.AuthorizationCode.model_validate(
            {
                "code": authorization_code,
                "scopes": asked.scopes,
                "expires_at": math.inf,  # An expired one is not found.
                "client_id": asked.client,
                "code_challenge": asked.challenge,
                "redirect_uri": asked.redirect_uri,
                "redirect_uri_provided_explicitly": asked.names_redirect,
            }
        )

    async def exchange_authorization_code(
        self, client: Client, authorization_code: sdk.AuthorizationCode
    ) -> OAuthToken:
        return _answer(await run_sync(self._passes.exchange, authorization_code.code))

    async def load_refresh_token(
        self, client: Client, refresh_token: str
    ) -> sdk.RefreshToken | None:
        if not (held := await run_sync(self._passes.holding, refresh_token, "refresh")):
            return None
        return sdk.RefreshToken(token=refresh_token, client_id=held.client, scopes=held.scopes)

    async def exchange_refresh_token(
        self, client: Client, refresh_token: sdk.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return _answer(await run_sync(self._passes.refresh, refresh_token.token))

    async def load_access_token(self, token: str) -> sdk.AccessToken | None:
        if not (held := await run_sync(self._passes.holding, token, "access")):
            return None
        return sdk.AccessToken(token=token, client_id=held.client, scopes=held.scopes)

    async def revoke_token(self, token: sdk.AccessToken | sdk.RefreshToken) -> None:
        await run_sync(self._passes.revoke, token.token)

    async def _secret(self, id: str, app: Registration) -> str | None:
        return None if app.auth_method == "none" else await run_sync(self._apps.secret_of, id)


def _answer(issued: Pass | None) -> OAuthToken:
    if not issued:
        raise sdk.TokenError("invalid_grant", "This grant has been used, or has been revoked.")
    return OAuthToken(
        access_token=issued.access,
        refresh_token=issued.refresh,
        expires_in=ACCESS_SECONDS if issued.refresh else None,
        scope=" ".join(issued.scopes),
    )
