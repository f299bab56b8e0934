"""The API as a personal daemon and a team's server both have it."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import anyio
from fastapi import APIRouter, FastAPI
from starlette.routing import Route
from starlette.types import Lifespan

from pensieve.app.commons import Commons
from pensieve.core.build import VERSION
from pensieve.server.api.access import access_routes
from pensieve.server.api.accounts import account_routes
from pensieve.server.api.blobs import blob_routes
from pensieve.server.api.drive import drive_routes
from pensieve.server.api.errors import ERROR_RESPONSES, install_error_handlers
from pensieve.server.api.evidence.deferred import EvidenceApi
from pensieve.server.api.memory import memory_routes
from pensieve.server.api.memory_clients import memory_client_routes
from pensieve.server.api.oauth import oauth_routes
from pensieve.server.api.rpc import rpc_routes, service_routes
from pensieve.server.api.tables import table_routes
from pensieve.server.api.tools import tool_routes
from pensieve.server.conformance import EVIDENCE
from pensieve.server.guard import BEARER

REQUEST_THREADS = 200
"""Requests that wait for a first index each hold one, and must not crowd out the rest."""


def build_api(
    commons: Commons,
    own_routes: Iterable[APIRouter],
    running: Callable[[], AbstractAsyncContextManager[None]],
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = REQUEST_THREADS
        async with running():
            yield

    api, evidence = _new_api(lifespan), EvidenceApi(commons, _new_api)
    for routes in (*own_routes, *_versioned(commons)):
        api.include_router(routes, prefix="/api/v1", responses=ERROR_RESPONSES)
    for routes in _at_the_root(commons):
        api.include_router(routes)
    api.router.routes.append(Route(f"{EVIDENCE}/{{rest:path}}", evidence, include_in_schema=False))
    generate = api.openapi

    def with_security() -> dict[str, Any]:
        evidence.describe_in(document := generate())
        document["components"]["securitySchemes"] = {"token": BEARER}
        return document | {"security": [{"token": []}]}

    api.openapi = with_security  # type: ignore[method-assign]
    return api


def _new_api(lifespan: Lifespan[FastAPI] | None = None) -> FastAPI:
    api = FastAPI(
        title="Pensieve",
        version=VERSION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        # FastAPI would otherwise export requests, queries included, if the environment said so.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    install_error_handlers(api)
    return api


def _versioned(commons: Commons) -> list[APIRouter]:
    return [
        access_routes(commons.accounts),
        account_routes(commons.accounts),
        memory_routes(commons),
        service_routes(commons),
        tool_routes(commons),
        table_routes(commons.tables),
        drive_routes(commons.drive),
    ]


def _at_the_root(commons: Commons) -> list[APIRouter]:
    """Those whose address and errors a protocol or an existing client has fixed."""
    return [
        _health_routes(),
        oauth_routes(commons.accounts),
        memory_client_routes(commons),
        rpc_routes(commons),
        blob_routes(commons.drive),
    ]


def _health_routes() -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.get("/healthz")
    async def health() -> dict[str, bool]:
        """A project's `server` may be a personal daemon. A team's answers ahead of its guard."""
        return {"ok": True}

    return routes
