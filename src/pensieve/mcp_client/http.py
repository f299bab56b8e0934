"""A server at a URL: streamable HTTP, or the SSE transport that came before it."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from pensieve.core.build import VERSION
from pensieve.core.web import is_loopback
from pensieve.mcp_client.records import Server
from pensieve.mcp_client.watch import Watch

NewTransport = Callable[[], httpx2.AsyncBaseTransport]

_TIMEOUT = httpx2.Timeout(None, connect=15)
"""The session has the deadlines for replies."""


def may_use_a_proxy(server: Server) -> bool:
    """A proxy could not reach this machine's loopback, and would be sent the credentials."""
    return not is_loopback(server.url)


@asynccontextmanager
async def http(
    server: Server, auth: httpx2.Auth | None, watch: Watch, transport: NewTransport | None = None
) -> AsyncIterator[tuple[Any, Any]]:
    async def observe(response: httpx2.Response) -> None:
        # With streamable HTTP a GET is for notifications, and many servers refuse it.
        if response.request.method == "POST" or server.is_sse:
            watch.status = response.status_code
            watch.retry_after = response.headers.get("retry-after", "")
        _limit(response, watch)

    def new_client(*_: object, **__: object) -> httpx2.AsyncClient:
        headers = httpx2.Headers({"User-Agent": f"pensieve/{VERSION}"})
        headers.update(server.headers)
        return httpx2.AsyncClient(
            headers=headers,
            auth=auth,
            timeout=_TIMEOUT,
            transport=transport() if transport else None,
            trust_env=not transport and may_use_a_proxy(server),
            event_hooks={"response": [observe]},
        )

    if server.is_sse:
        async with sse_client(
            server.url, httpx_client_factory=new_client, max_sse_event_size=None
        ) as streams:
            yield streams
    else:
        async with (
            new_client() as client,
            streamable_http_client(
                server.url, http_client=client, max_sse_event_size=None
            ) as streams,
        ):
            yield streams


def _limit(response: httpx2.Response, watch: Watch) -> None:
    """Here and not on its stream, so that what counts is the size after decompression."""
    chunks = response.aiter_bytes
    has_events = "text/event-stream" in response.headers.get("content-type", "")

    async def limited(chunk_size: int | None = None) -> AsyncIterator[bytes]:
        async for chunk in chunks(chunk_size):
            if not watch.has_room_for(len(chunk), chunk.count(b"\ndata:") * has_events):
                raise httpx2.ReadError("The reply is too large.")
            yield chunk

    response.aiter_bytes = limited  # type: ignore[method-assign, assignment]
