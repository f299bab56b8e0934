"""Checks every request's Host, Origin, token and size. Loopback alone is no authentication."""

from functools import partial
from hmac import compare_digest

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pensieve.core.sign_in import SignIns
from pensieve.server.api.errors import error_response
from pensieve.server.web.pages import Pages

BEARER = {"type": "http", "scheme": "bearer", "description": "The file `token` in the data folder."}
MOST_BODY_BYTES = 1_000_000
STILL_ADMITTED = "pensieve.still_admitted"
"""In a request's scope, for an answer that may go on after its browser was signed out."""
_TOO_LARGE = "A request's body may be at most 1 MB"
_SIGN_IN = "/api/v1/sign-in"


class Guard:
    def __init__(self, app: ASGIApp, token: str, sign_ins: SignIns, port: int) -> None:
        self._app, self._token, self._sign_ins = app, token.encode(), sign_ins
        self._pages = Pages()
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self._origins = {f"http://{host}" for host in self._hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        path, headers = scope["path"], Headers(scope=scope)
        answer = self._stranger(headers) or self._pages.answer(scope)
        if answer := answer or self._refusal(path, headers):
            await answer(scope, receive, send)
        else:
            scope[STILL_ADMITTED] = partial(self._admits, path, headers)
            await self._app(scope, _limited(receive), send)

    def _stranger(self, headers: Headers) -> Response | None:
        # A foreign Host means DNS rebinding; a foreign Origin, a web page trying its luck.
        if headers.get("host", "").lower() not in self._hosts:
            return error_response(403, "bad_host", "The Host header must name this daemon.")
        if "origin" in headers and headers["origin"].lower() not in self._origins:
            return error_response(403, "bad_origin", "Requests from other web pages are refused.")
        return None

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if not self._admits(path, headers):
            message = "Send `Authorization: Bearer` with the file `token` in the data folder."
            return error_response(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
            return error_response(413, "too_large", f"{_TOO_LARGE}.")
        return None

    def _admits(self, path: str, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        given = given.strip() if scheme.lower() == "bearer" else ""
        if compare_digest(given.encode(), self._token):
            return True
        if path == _SIGN_IN:
            return self._sign_ins.expects(given)
        # A browser's key can neither make more keys nor call tools.
        is_for_browsers = path.startswith("/api/") and not path.startswith(_SIGN_IN)
        return is_for_browsers and self._sign_ins.knows(given)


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
