"""An MCP server behind an authorization server, on loopback.

Both are the MCP SDK's own, which check PKCE, clients and redirect URLs. Ours is the consent page,
and the rule of strict providers: a refresh token works once, and using it twice ends the grant.
"""

import json
import secrets
import socket
import threading
import time
from html import escape

import anyio
import httpx2
import uvicorn
from mcp.server import MCPServer
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.routing import Route

from support import eventually

API_KEY = "a-static-api-key"


class Served:
    """An ASGI app on a free loopback port."""

    def __init__(self):
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.base = f"http://127.0.0.1:{self._socket.getsockname()[1]}"

    def serve(self, app):
        config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0.1, ws="none")
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],))
        self._thread.start()
        eventually(lambda: self._server.started)
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()


class Service(Served):
    def __init__(self, *, registers=True, issuer=None):
        super().__init__()
        self.url = f"{self.base}/mcp"
        self.clients, self.asked, self._codes = {}, {}, {}
        self.access, self._refresh, self._spent = {}, {}, set()
        self.refreshes, self.refresh_seconds, self.searches = 0, 0, 0
        settings = AuthSettings(
            issuer_url=self.base,
            resource_server_url=self.url,
            validate_token_resource=False,
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        server = MCPServer("tracker", auth_server_provider=self, auth=settings, log_level="ERROR")
        server.custom_route("/consent", ["GET", "POST"])(self._consent)

        @server.tool(structured_output=False)
        def list_issues(assignee: str = "", updatedAt: str = "", limit: int = 50, cursor: str = ""):
            """List issues, as Linear's server is reported to."""
            self.searches += 1
            issue = {"id": "ENG-1", "title": "Mend the kiln", "status": "Todo", "assignee": "Ada"}
            issue |= {"statusType": "unstarted", "updatedAt": "2026-01-01T00:00:00Z"}
            self.issue = issue
            return json.dumps({"issues": [issue], "hasNextPage": False})

        @server.tool(structured_output=False)
        def get_issue(id: str):
            """Read one issue."""
            return json.dumps(self.issue | {"description": "It smokes."})

        @server.tool(structured_output=False)
        def list_comments(issueId: str):
            """Read an issue's comments."""
            return json.dumps({"comments": [], "hasNextPage": False})

        @server.tool()
        def save_issue(title: str):
            """Create or change an issue."""
            raise AssertionError

        app = server.streamable_http_app(stateless_http=True)
        if issuer:
            # As Atlassian's is reported to: no resource metadata, and an alias for the issuer.
            endpoints = {"authorization": "authorize", "token": "token", "registration": "register"}
            metadata = {f"{kind}_endpoint": f"{self.base}/{at}" for kind, at in endpoints.items()}
            metadata |= {"issuer": issuer, "code_challenge_methods_supported": ["S256"]}
            app.routes[:] = [
                Route("/.well-known/oauth-authorization-server", JSONResponse(metadata)),
                *(each for each in app.routes if ".well-known" not in each.path),
            ]
        self.serve(app)

    def register_app(self, client_id, secret, redirect_uri):
        self.clients[client_id] = OAuthClientInformationFull(
            client_id=client_id,
            client_secret=secret,
            redirect_uris=[redirect_uri],
            token_endpoint_auth_method="client_secret_post",
        )

    def end_the_grant(self):
        self.access.clear()
        self._refresh.clear()

    async def _consent(self, request):
        client, params = self.asked[request.query_params["id"]]
        if request.method == "GET":
            buttons = "".join(f"<button name=a value={a}>{a}</button>" for a in ("Allow", "Deny"))
            name = escape(client.client_name or client.client_id)
            return HTMLResponse(f"<h1>{name} asks for access</h1><form method=post>{buttons}")
        answer = {"error": "access_denied"}
        if await request.body() == b"a=Allow":
            answer = {"code": (code := secrets.token_hex(16))}
            self._codes[code] = AuthorizationCode(
                **params.model_dump(exclude={"state", "scopes"}),
                code=code,
                scopes=params.scopes or [],
                client_id=client.client_id,
                expires_at=time.time() + 300,
            )
        back = construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)
        return RedirectResponse(back, 303)

    def _issue(self, client, scopes):
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access[access] = AccessToken(token=access, client_id=client.client_id, scopes=scopes)
        self._refresh[refresh] = RefreshToken(
            token=refresh, client_id=client.client_id, scopes=scopes
        )
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        self.asked[id := secrets.token_hex(8)] = client, params
        return f"{self.base}/consent?id={id}"

    async def load_authorization_code(self, client, authorization_code):
        return self._codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(client, self._codes.pop(authorization_code.code).scopes)

    async def load_refresh_token(self, client, refresh_token):
        if refresh_token in self._spent:
            self.end_the_grant()
        self._spent.add(refresh_token)
        return self._refresh.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshes += 1
        issued = self._issue(client, scopes)
        await anyio.sleep(self.refresh_seconds)
        return issued

    async def load_access_token(self, token):
        if token == API_KEY:
            return AccessToken(token=token, client_id="key", scopes=[])
        return self.access.get(token)

    async def revoke_token(self, token):
        self.end_the_grant()


def answer(link, button="Allow"):
    """Do what a browser and its user would."""
    with httpx2.Client(follow_redirects=True) as browser:
        consent = browser.get(link).raise_for_status()
        browser.post(consent.url, data={"a": button}).raise_for_status()
