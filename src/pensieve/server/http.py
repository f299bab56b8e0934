"""Puts the API, the web app and the MCP endpoint behind the guard, and serves them."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from types import FrameType
from typing import Any

import anyio
import uvicorn
from fastapi import FastAPI
from starlette.routing import Route

from pensieve.app.application import Application
from pensieve.core.build import VERSION
from pensieve.core.paths import HOST
from pensieve.core.sign_in import SignIns
from pensieve.server.api.agents import agent_routes
from pensieve.server.api.connections import connection_routes
from pensieve.server.api.errors import ERROR_RESPONSES, install_error_handlers
from pensieve.server.api.hooks import hook_routes
from pensieve.server.api.insights import insight_routes
from pensieve.server.api.manage import manage_routes
from pensieve.server.api.map import map_routes
from pensieve.server.api.models import model_routes
from pensieve.server.api.owners import owner_routes
from pensieve.server.api.people import people_routes
from pensieve.server.api.screens import screen_routes
from pensieve.server.api.search import search_routes
from pensieve.server.api.sessions import session_routes
from pensieve.server.api.sign_in import sign_in_routes
from pensieve.server.api.threads import thread_routes
from pensieve.server.api.work import work_routes
from pensieve.server.guard import BEARER, Guard
from pensieve.server.mcp.endpoint import McpEndpoint
from pensieve.server.protocol import Protocol
from pensieve.server.shortcut import Shortcut

_REQUEST_THREADS = 200
"""Requests that wait for a first index each hold one, and must not crowd out the rest."""


class Server(uvicorn.Server):
    def __init__(
        self,
        application: Application,
        token: str,
        sign_ins: SignIns,
        port: int,
        is_wanted: Callable[[], bool],
    ) -> None:
        self._sign_ins, self._address = sign_ins, f"http://{HOST}:{port}"
        self._application, self._is_wanted = application, is_wanted
        api = Shortcut(self._build_api(), application.finder, application.hooks, _REQUEST_THREADS)
        super().__init__(
            uvicorn.Config(
                Guard(api, token, sign_ins, port),
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=False,
                ws="none",
                http=Protocol,
                timeout_graceful_shutdown=3,
            )
        )

    def _build_api(self) -> FastAPI:
        mcp = McpEndpoint(self._application, self._sign_ins)

        @asynccontextmanager
        async def lifespan(_: FastAPI) -> AsyncIterator[None]:
            anyio.to_thread.current_default_thread_limiter().total_tokens = _REQUEST_THREADS
            async with mcp.running():
                yield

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
        for routes in (
            search_routes(self._application),
            owner_routes(self._application),
            model_routes(self._application),
            session_routes(self._application),
            thread_routes(self._application),
            people_routes(self._application),
            agent_routes(self._application),
            hook_routes(self._application),
            insight_routes(self._application),
            work_routes(self._application),
            connection_routes(self._application),
            manage_routes(self._application, self.stop),
            map_routes(self._application),
            screen_routes(self._application),
            sign_in_routes(self._sign_ins, self._address),
        ):
            api.include_router(routes, prefix="/api/v1", responses=ERROR_RESPONSES)
        api.router.routes.append(Route("/mcp", mcp, include_in_schema=False))

        generate = api.openapi

        def with_security() -> dict[str, Any]:
            document = generate()
            document["components"]["securitySchemes"] = {"token": BEARER}
            return document | {"security": [{"token": []}]}

        api.openapi = with_security  # type: ignore[method-assign]
        return api

    def stop(self) -> None:
        self.should_exit = True

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler raises the signal again afterwards, which would skip our clean-up.
        self.stop()

    async def on_tick(self, counter: int) -> bool:
        # Deleting the data folder is how one starts over, and a daemon must not outlive it.
        if counter % 10 == 0 and not self._is_wanted():
            self.stop()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._application.stop()
        await super().shutdown(sockets)
