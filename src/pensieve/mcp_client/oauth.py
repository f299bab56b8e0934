"""Signs in to a server, and keeps the grant. The SDK's store lets one process at a time refresh."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp.client.oauth import (
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
)

from pensieve.mcp_client.failures import failure, keep_out_of_the_log
from pensieve.mcp_client.http import may_use_a_proxy
from pensieve.mcp_client.records import App, Limits, OAuth, Server
from pensieve.mcp_client.watch import Watch


def auth_for(server: Server, oauth: OAuth) -> UserAuth:
    """It has no handler, so it can refresh but never opens a browser."""
    settings = ServerSettings(
        scopes=oauth.scopes, skip_issuer_metadata_validation=oauth.misnames_issuer
    )
    if (app := oauth.app) and app.issuer:
        client = RegisteredClient(
            issuer=app.issuer, client_id=app.client_id, client_secret=app.client_secret or None
        )
        settings = replace(
            settings, client=client, redirect_uri=app.redirect_uri, allow_fixed_redirect_uri=True
        )
    os.makedirs(oauth.folder, mode=0o700, exist_ok=True)
    store = FileOAuthStore(oauth.folder, encryption_key=None)
    ours = OAuthApp(
        "Pensieve",
        store=store,
        server_settings={server.url: settings},
        http_client_factory=partial(httpx2.AsyncClient, trust_env=may_use_a_proxy(server)),
    )
    return ours.auth(server.url, user_id="local", account=oauth.account)


def sign_in(
    server: Server,
    oauth: OAuth,
    show: Callable[[str], object],
    seconds: float,
    cancel: Future[None] | None = None,
) -> App | None:
    """Give `show` a link, and return once the user has followed it through.

    The callback comes to a loopback port of its own, and counts only with this sign-in's `state`.
    The result is the registered app, if there is one, with its issuer.
    """
    with start_blocking_portal(name="mcp-sign-in") as portal:
        task = portal.start_task_soon(_sign_in, server, oauth, show, seconds)
        if cancel:
            cancel.add_done_callback(lambda _: task.cancel())
        return task.result()


async def _sign_in(
    server: Server, oauth: OAuth, show: Callable[[str], object], seconds: float
) -> App | None:
    async def open_url(link: str) -> None:
        show(link)

    keep_out_of_the_log()
    try:
        if oauth.app and not oauth.app.issuer:
            issuer = (await auth_for(server, oauth).discover()).authorization_server.issuer
            oauth = replace(oauth, app=replace(oauth.app, issuer=issuer))
        auth = auth_for(server, oauth)
        await authorize_in_browser(auth, open_url=open_url, timeout=seconds)
    except (OAuthError, httpx2.InvalidURL, ValueError, ExceptionGroup) as error:
        raise failure(error, server, Watch(Limits())) from None
    return oauth.app


def sign_out(server: Server, oauth: OAuth) -> None:
    """Delete the tokens, and ask the service to revoke them."""
    keep_out_of_the_log()
    with suppress(OAuthError, ValueError):
        anyio.run(auth_for(server, oauth).delete_tokens)
