"""Serves /mcp. The SDK takes most of a second to import, so that waits for the first request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup, TaskStatus
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from pensieve.app.application import Application
from pensieve.app.commons import Commons
from pensieve.core.sign_in import SignIns

if TYPE_CHECKING:
    from mcp.server import MCPServer


class McpEndpoint:
    def __init__(self, application: Application | Commons, sign_ins: SignIns | None = None) -> None:
        """Given only the commons, it serves a team. Each request must have passed the guard."""
        self._application, self._sign_ins = application, sign_ins
        self._apps: dict[bool, ASGIApp] = {}
        self._starting = anyio.Lock()
        self._tasks: TaskGroup

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        all_tools = QueryParams(scope["query_string"]).get("tools") == "all"
        async with self._starting:
            if all_tools not in self._apps:
                server, app = await anyio.to_thread.run_sync(self._build, all_tools)
                await self._tasks.start(_run_sessions, server)
                self._apps[all_tools] = app
        await self._apps[all_tools](scope, receive, send)

    def _build(self, all_tools: bool) -> tuple["MCPServer", ASGIApp]:
        from mcp.server.transport_security import TransportSecuritySettings

        if isinstance(self._application, Commons):
            from pensieve.server.mcp.team import build_team_server

            server = build_team_server(self._application)
        else:
            from pensieve.server.mcp.server import build_server

            server = build_server(self._application, all_tools=all_tools, sign_ins=self._sign_ins)
        # Our guard has already checked Host and Origin, and more strictly.
        unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        app = server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=unchecked
        )
        return server, app


async def _run_sessions(server: "MCPServer", *, task_status: TaskStatus[None]) -> None:
    async with server.session_manager.run():
        task_status.started()
        await anyio.sleep_forever()
