"""Checks every request's Host, Origin, token and size. Loopback alone is no authentication."""

from hmac import compare_digest

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pensieve.server.api.errors import error_response

BEARER = {"type": "http", "scheme": "bearer", "description": "The file `token` in the data folder."}
MOST_BODY_BYTES = 1_000_000
_TOO_LARGE = "A request's body may be at most 1 MB"


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self._origins = {f"http://{host}" for host in self._hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif refusal := self._refusal(Headers(scope=scope)):
            await refusal(scope, receive, send)
        else:
            await self._app(scope, _limited(receive), send)

    def _refusal(self, headers: Headers) -> Response | None:
        # A foreign Host means DNS rebinding; a foreign Origin, a web page trying its luck.
        if headers.get("host", "").lower() not in self._hosts:
            return error_response(403, "bad_host", "The Host header must name this daemon.")
        if "origin" in headers and headers["origin"].lower() not in self._origins:
            return error_response(403, "bad_origin", "Requests from other web pages are refused.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not compare_digest(given.strip().encode(), self._token):
            message = "Send `Authorization: Bearer` with the file `token` in the data folder."
            return error_response(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
            return error_response(413, "too_large", f"{_TOO_LARGE}.")
        return None


def _limited(receive: Receive) -> Receive:
    """Apply the limit to a body that comes in chunks, with no length ahead of it."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MOST_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting
