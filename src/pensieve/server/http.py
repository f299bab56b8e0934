"""Puts the API, the web app and the MCP endpoint behind the guard, and serves them."""

from collections.abc import Callable

from fastapi import FastAPI
from starlette.routing import Route

from pensieve.app.application import Application
from pensieve.core.paths import HOST
from pensieve.core.sign_in import SignIns
from pensieve.server.api.agents import agent_routes
from pensieve.server.api.connections import connection_routes
from pensieve.server.api.hooks import hook_routes
from pensieve.server.api.insights import insight_routes
from pensieve.server.api.journal import journal_routes
from pensieve.server.api.lost import lost_routes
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
from pensieve.server.api.whose import whose_routes
from pensieve.server.api.why import why_routes
from pensieve.server.api.work import work_routes
from pensieve.server.common_routes import REQUEST_THREADS, build_api
from pensieve.server.guard import Guard, loopback
from pensieve.server.mcp.endpoint import McpEndpoint
from pensieve.server.serving import Serving
from pensieve.server.shortcut import Shortcut


class Server(Serving):
    def __init__(
        self,
        application: Application,
        token: str,
        sign_ins: SignIns,
        port: int,
        is_wanted: Callable[[], bool],
    ) -> None:
        self._sign_ins, self._address = sign_ins, f"http://{HOST}:{port}"
        self._application = application
        api = Shortcut(self._build_api(), application.finder, application.hooks, REQUEST_THREADS)
        guard = Guard(api, application.commons, token, loopback(port), sign_ins)
        super().__init__(guard, is_wanted, application.stop)

    def _build_api(self) -> FastAPI:
        mcp = McpEndpoint(self._application, self._sign_ins)
        routes = (
            search_routes(self._application),
            owner_routes(self._application),
            model_routes(self._application),
            session_routes(self._application),
            thread_routes(self._application),
            why_routes(self._application),
            whose_routes(self._application),
            lost_routes(self._application),
            people_routes(self._application),
            agent_routes(self._application),
            hook_routes(self._application),
            insight_routes(self._application),
            work_routes(self._application),
            journal_routes(self._application),
            connection_routes(self._application),
            manage_routes(self._application, self.stop),
            map_routes(self._application),
            screen_routes(self._application),
            sign_in_routes(self._sign_ins, self._address),
        )
        api = build_api(self._application.commons, routes, mcp.running)
        api.router.routes.append(Route("/mcp", mcp, include_in_schema=False))
        return api
