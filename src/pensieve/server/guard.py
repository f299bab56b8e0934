"""Checks every request's Host, Origin, token and size. Loopback alone is no authentication."""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from hmac import compare_digest
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pensieve.app.commons import Commons
from pensieve.core.access import OWNER, Principal
from pensieve.core.errors import first_line
from pensieve.core.sign_in import SignIns
from pensieve.server.api.errors import error_response
from pensieve.server.conformance import EVIDENCE, declaring
from pensieve.server.doors import Door, door_of
from pensieve.server.web.pages import Pages

log = logging.getLogger(__name__)

BEARER = {
    "type": "http",
    "scheme": "bearer",
    "description": "The file `token` in the data folder, or one from `pensieve token create`.",
}
STILL_ADMITTED = "pensieve.still_admitted"
"""In a request's scope, for an answer that may go on after its token was revoked. It may block."""
PRINCIPAL = "pensieve.principal"
ORIGIN = "pensieve.origin"
_FIRST_ORIGIN = "pensieve.first_origin"
_SIGN_IN = "/api/v1/sign-in"
_LOOK_UP_THREADS = 8


def loopback(port: int) -> dict[str, str]:
    return {f"{name}:{port}": f"http://{name}:{port}" for name in ("127.0.0.1", "localhost")}


async def _principal(request: Request) -> Principal:
    principal: Principal = request.scope[PRINCIPAL]
    return principal


async def _origin(request: Request) -> str:
    origin: str = request.scope[ORIGIN]
    return origin


async def _first_origin(request: Request) -> str:
    origin: str = request.scope[_FIRST_ORIGIN]
    return origin


Asker = Annotated[Principal, Depends(_principal)]
Origin = Annotated[str, Depends(_origin)]
"""Where the caller reaches this server, such as `https://memory.example.com`."""
PublicOrigin = Annotated[str, Depends(_first_origin)]
"""Where other people reach it, for a link that is passed on."""


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        commons: Commons,
        token: str,
        origins: Mapping[str, str],
        sign_ins: SignIns | None = None,
    ) -> None:
        """`origins` has the origin of each Host that names this server."""
        self._app, self._token, self._sign_ins = app, token.encode(), sign_ins
        self._commons, self._origins = commons, origins
        self._pages = Pages(is_team=commons.hosting.is_team)
        # Its own, so that slow requests cannot keep a token from being looked up.
        self._threads = ThreadPoolExecutor(_LOOK_UP_THREADS, "guard")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        if scope["path"].startswith(EVIDENCE):
            send = declaring(send, self._commons.evidence)
        is_team = self._commons.hosting.is_team
        door = door_of(scope["path"], scope["method"], scope["query_string"], is_team=is_team)
        if not (answer := self._stranger(headers)):
            scope[ORIGIN] = self._origins[headers["host"].lower()]
            scope[_FIRST_ORIGIN] = next(iter(self._origins.values()))
            if not door.is_open:
                answer = self._pages.answer(scope) or await self._refusal(scope, door, headers)
        if answer := answer or _oversized(door, headers):
            await answer(scope, receive, send)
            return
        await self._app(scope, _limited(receive, door.most_bytes), send)

    def _stranger(self, headers: Headers) -> Response | None:
        # A foreign Host means DNS rebinding; a foreign Origin, a web page trying its luck.
        if headers.get("host", "").lower() not in self._origins:
            message = (
                "This server does not answer to that name. Start it with --url for each address."
                if self._commons.hosting.is_team
                else "The Host header must name this daemon."
            )
            return error_response(403, "bad_host", message)
        if "origin" in headers and headers["origin"].lower() not in self._origins.values():
            return error_response(403, "bad_origin", "Requests from other web pages are refused.")
        return None

    async def _refusal(self, scope: Scope, door: Door, headers: Headers) -> Response | None:
        path, given = scope["path"], bearer(headers)
        try:
            principal = self._local(path, given) or await self._stored(given, door)
        except SQLAlchemyError as error:
            # Not a 401, on which a browser or an app would throw a good token away.
            log.error("A token could not be looked up: %s", first_line(error))
            message = "The server cannot reach its database. Try again shortly."
            return error_response(503, "database_unavailable", message, {"Retry-After": "5"})
        if not principal:
            return self._challenge(scope, given, door)
        scope[PRINCIPAL] = principal
        scope[STILL_ADMITTED] = lambda: bool(
            self._local(path, given) or self._commons.accounts.bearers.identify(given)
        )
        if not door.admits(principal):
            message = f"Token is missing the required scope: {' or '.join(door.needs)}."
            return error_response(403, "missing_scope", message)
        return None

    def _local(self, path: str, given: str) -> Principal | None:
        """Those that need no query: the owner's token, and a personal daemon's browsers."""
        if compare_digest(given.encode(), self._token):
            return OWNER
        if not self._sign_ins:
            return None
        if path == _SIGN_IN:
            return OWNER if self._sign_ins.expects(given) else None
        # A browser's key can neither sign more browsers in nor call tools.
        is_for_browsers = path.startswith("/api/") and not path.startswith(_SIGN_IN)
        return OWNER if is_for_browsers and self._sign_ins.knows(given) else None

    async def _stored(self, given: str, door: Door) -> Principal | None:
        def identify() -> Principal | None:
            workload = door.takes_workloads and self._commons.evidence.workload(given)
            return workload or self._commons.accounts.bearers.identify(given)

        return await asyncio.get_running_loop().run_in_executor(self._threads, identify)

    def _challenge(self, scope: Scope, given: str, door: Door) -> Response:
        """It points to the metadata from which an MCP client learns how to sign in."""
        suffix = "/mcp" * (scope["path"].rstrip("/") == "/mcp")
        metadata = f"{scope[ORIGIN]}/.well-known/oauth-protected-resource{suffix}"
        fields = 'error="invalid_token", ' * bool(given) + f'resource_metadata="{metadata}"'
        message = "The token is unknown, expired or revoked. " * bool(given) + (
            "Send `Authorization: Bearer` with a token from `pensieve evidence token`."
            if door.takes_workloads
            else "Send `Authorization: Bearer` with a token from this server's Account page."
            if self._commons.hosting.is_team
            else "Send `Authorization: Bearer` with the file `token` in the data folder."
        )
        return error_response(
            401, "unauthorized", message, {"WWW-Authenticate": f"Bearer {fields}"}
        )


def bearer(headers: Headers) -> str:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else ""


def _too_large(most: int) -> str:
    size = f"{most // 1_000_000} MB" if most >= 1_000_000 else f"{most // 1000} kB"
    return f"A request's body may be at most {size}"


def _oversized(door: Door, headers: Headers) -> Response | None:
    if door.most_bytes and int(headers.get("content-length", 0)) > door.most_bytes:
        return error_response(413, "too_large", f"{_too_large(door.most_bytes)}.")
    return None


def _limited(receive: Receive, most: int | None) -> Receive:
    """Apply the limit to a body that comes in chunks, with no length ahead of it."""
    if most is None:
        return receive
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise HTTPException(413, _too_large(most))
        return message

    return counting
