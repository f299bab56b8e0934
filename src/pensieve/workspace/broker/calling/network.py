"""The broker's only way out. It uses no proxy, cookie or credential of the machine's."""

import socket
import ssl
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, aclosing
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
import httpcore2
import httpx2
from anyio.from_thread import start_blocking_portal

from pensieve.core.build import VERSION
from pensieve.core.errors import ForbiddenError, TooLargeError, first_line
from pensieve.core.origins import origin_of
from pensieve.workspace.broker.addresses import PRIVATE, is_public
from pensieve.workspace.broker.errors import ToolFailedError

Result = TypeVar("Result")

MOST_REPLY_BYTES = 16_000_000
_MOST_REDIRECTS, _CONNECT_SECONDS = 5, 10
_KEPT_SECONDS = 4
"""Under the five after which common servers drop an idle connection, so a call never meets that."""


class _PublicOnly(httpcore2.AnyIOBackend):
    """Connects to the very address that it checked, so a name cannot change its answer between."""

    async def connect_tcp(self, host: str, port: int, *rest: Any, **options: Any) -> Any:
        try:
            found = await anyio.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise httpcore2.ConnectError(str(error)) from None
        *others, last = dict.fromkeys(each[4][0] for each in found)
        if not all(map(is_public, (*others, last))):
            raise ForbiddenError(PRIVATE.format(host=host))
        for address in others:
            try:
                return await super().connect_tcp(address, port, *rest, **options)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return await super().connect_tcp(last, port, *rest, **options)


class Fence(httpx2.AsyncHTTPTransport):
    def __init__(self, tls: ssl.SSLContext, *, is_public_only: bool, origin: str = "") -> None:
        super().__init__(tls)
        self._origin = origin
        # httpx2 has no option for a network backend.
        self._pool = httpcore2.AsyncConnectionPool(
            tls,
            max_connections=None,
            max_keepalive_connections=32,
            keepalive_expiry=_KEPT_SECONDS,
            network_backend=_PublicOnly() if is_public_only else None,
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if self._origin and _origin(request.url) != self._origin:
            raise ForbiddenError(f"The server pointed to {_origin(request.url)}, another origin.")
        return await super().handle_async_request(request)


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: httpx2.Headers
    content: bytes
    charset: str | None


class Network:
    """Requests run on a loop in a thread of its own, where a deadline can end one at any point."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal(name="broker"))
        self._tls = httpx2.create_ssl_context()
        self._shared = {only: self.fence(is_public_only=only) for only in (True, False)}

    def close(self) -> None:
        for each in self._shared.values():
            self._portal.call(each.aclose)
        self._portal.call(self._portal.stop, True)
        self._stack.close()

    def fence(self, *, is_public_only: bool, origin: str = "") -> Fence:
        return Fence(self._tls, is_public_only=is_public_only, origin=origin)

    def run(self, work: Callable[[], Awaitable[Result]], seconds: float) -> Result:
        async def timed() -> Result:
            with anyio.fail_after(seconds):
                return await work()

        try:
            return self._portal.call(timed)
        except TimeoutError:
            raise ToolFailedError(
                f"The service did not answer within {seconds:g} seconds."
            ) from None
        except CancelledError:
            raise ToolFailedError("Pensieve stopped before the service answered.") from None

    def send(
        self,
        request: httpx2.Request,
        seconds: float,
        *,
        is_public_only: bool,
        sign: Callable[[httpx2.Request], None] = lambda _: None,
        most_bytes: int = MOST_REPLY_BYTES,
    ) -> Answer:
        """`sign` adds the credential, to the request and to each redirect within its origin."""
        fence, origin = self._shared[is_public_only], _origin(request.url)
        try:
            return self.run(lambda: _follow(fence, request, sign, most_bytes), seconds)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise ToolFailedError(f"{origin} could not be reached: {first_line(error)}") from None
        except (httpx2.RequestError, httpx2.InvalidURL, ssl.SSLError, UnicodeError) as error:
            # Not what the error says, which may quote a part of the request or the reply.
            name = type(error).__name__
            raise ToolFailedError(f"{origin} gave no complete answer ({name}).") from None


def _origin(url: httpx2.URL) -> str:
    return origin_of(f"{url.scheme}://{url.netloc.decode()}")


async def _follow(
    fence: Fence, request: httpx2.Request, sign: Callable[[httpx2.Request], None], most_bytes: int
) -> Answer:
    method, url, headers, content = (
        request.method,
        request.url,
        request.headers.copy(),
        request.content,
    )
    headers.update({"User-Agent": f"pensieve/{VERSION}", "Accept-Encoding": "gzip"})
    for _ in range(_MOST_REDIRECTS + 1):
        timeout = {"timeout": {"connect": _CONNECT_SECONDS}}
        sign(
            sent := httpx2.Request(
                method, url, headers=headers, content=content, extensions=timeout
            )
        )
        async with aclosing(await fence.handle_async_request(sent)) as response:
            response.request = sent
            if not response.has_redirect_location:
                return await _read(response, most_bytes)
        status, target = response.status_code, url.join(response.headers["location"])
        if _origin(target) != _origin(url) or target.userinfo:
            raise ToolFailedError(
                f"The service redirected to {_origin(target) or 'another place'}, which is not "
                f"{_origin(url)}, so that was not followed.",
                status=status,
            )
        if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
            method, content = "GET", b""
            for name in ("content-length", "content-type"):
                headers.pop(name, None)
        url = target
    raise ToolFailedError(f"The service redirected more than {_MOST_REDIRECTS} times.")


async def _read(response: httpx2.Response, most_bytes: int) -> Answer:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > most_bytes:
            raise TooLargeError(f"The service's reply is over {most_bytes // 10**6} MB.")
    return Answer(response.status_code, response.headers, bytes(content), response.encoding)
