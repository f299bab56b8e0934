"""The OAuth server, by which an MCP client with only the URL signs in."""

from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse, RedirectResponse

from pensieve.app.accounts.accounts import Accounts
from pensieve.app.accounts.oauth.redirects import is_loopback
from pensieve.app.accounts.rules import FOR_MCP, in_order
from pensieve.server.guard import Origin

if TYPE_CHECKING:
    from pensieve.server.oauth_provider import Handlers

_AUTH_METHODS = ("client_secret_post", "client_secret_basic", "none")


def oauth_routes(accounts: Accounts) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    # Clients ask for every scope that is listed, so the others are accepted but not listed.
    scopes = in_order(FOR_MCP & accounts.rights)

    def handlers(origin: str) -> "Handlers":
        from pensieve.server.oauth_provider import Handlers

        return Handlers(accounts, origin)

    @routes.get("/.well-known/oauth-protected-resource")
    @routes.get("/.well-known/oauth-protected-resource/mcp")
    async def resource(request: Request, origin: Origin) -> dict[str, object]:
        return {
            "resource": origin + "/mcp" * request.url.path.endswith("/mcp"),
            "resource_name": "Pensieve",
            "authorization_servers": [origin],
            "scopes_supported": scopes,
            "bearer_methods_supported": ["header"],
        }

    @routes.get("/.well-known/oauth-authorization-server")
    @routes.get("/.well-known/oauth-authorization-server/mcp")
    async def server(origin: Origin) -> dict[str, object]:
        return {
            "issuer": origin,
            "authorization_endpoint": f"{origin}/authorize",
            "token_endpoint": f"{origin}/token",
            "registration_endpoint": f"{origin}/register",
            "revocation_endpoint": f"{origin}/revoke",
            "scopes_supported": scopes,
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": _AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": _AUTH_METHODS,
        }

    @routes.post("/register")
    async def register(request: Request, origin: Origin) -> Response:
        return await (await run_sync(handlers, origin)).register.handle(request)

    @routes.get("/authorize")
    async def authorize(request: Request, origin: Origin) -> Response:
        answer = await (await run_sync(handlers, origin)).authorize.handle(request)
        target = answer.headers.get("location", "")
        if target.startswith(f"{origin}/consent?") or is_loopback(target):
            return answer
        # Anyone can register, so sending errors to other sites would make us an open redirector.
        if request.headers.get("sec-fetch-mode") == "navigate":
            return RedirectResponse(f"{origin}/consent", 302)
        fields = {name: values[-1] for name, values in parse_qs(urlsplit(target).query).items()}
        return JSONResponse(fields, 400) if target else answer

    @routes.post("/token")
    async def token(request: Request, origin: Origin) -> Response:
        answer: Response = await (await run_sync(handlers, origin)).token.handle(request)
        return answer

    @routes.post("/revoke")
    async def revoke(request: Request, origin: Origin) -> Response:
        return await (await run_sync(handlers, origin)).revoke.handle(request)

    return routes
