"""Stands in for the routes until someone asks for one."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from fastapi import Depends, FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from pensieve.app.commons import Commons
from pensieve.server.api.errors import ERROR_RESPONSES
from pensieve.server.conformance import EVIDENCE


class EvidenceApi:
    def __init__(self, commons: Commons, new_api: Callable[[], FastAPI]) -> None:
        self._commons, self._new_api = commons, new_api
        self._api: FastAPI | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # In a thread, since the imports would hold up every other request.
        await (self._api or await run_in_threadpool(self.build))(scope, receive, send)

    def build(self) -> FastAPI:
        from pensieve.server.api.evidence.keeping import keeping_routes
        from pensieve.server.api.evidence.reading import reading_routes
        from pensieve.server.api.evidence.workloads import workload_routes

        async def noting() -> AsyncIterator[None]:
            with self._commons.evidence.noting_failure():
                yield

        api = self._new_api()
        api.router.dependencies.append(Depends(noting, scope="function"))
        for routes in (workload_routes, reading_routes, keeping_routes):
            api.include_router(routes(self._commons), prefix=EVIDENCE, responses=ERROR_RESPONSES)
        self._api = api
        return api

    def describe_in(self, document: dict[str, Any]) -> None:
        """Add the routes to an OpenAPI document."""
        from pensieve.server.api.evidence.coding import with_shapes

        own = with_shapes(self._api or self.build())
        document["paths"] |= own["paths"]
        document["components"]["schemas"] |= own["components"]["schemas"]
