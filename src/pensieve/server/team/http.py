"""Puts a team's API behind its probes, its log, the guard and the rate limit."""

from collections.abc import Callable
from functools import partial

from fastapi import FastAPI
from starlette.routing import Route

from pensieve.app.team import Team
from pensieve.server.api.search import team_search_routes
from pensieve.server.common_routes import build_api
from pensieve.server.guard import Guard, loopback
from pensieve.server.mcp.endpoint import McpEndpoint
from pensieve.server.serving import Serving
from pensieve.server.team.options import Options, origins_of
from pensieve.server.team.probes import Probes
from pensieve.server.team.routes import root_routes, team_routes
from pensieve.server.team.throttle import Throttle
from pensieve.server.team.watch import Metrics, Watch

_GRACE_SECONDS = 10
_IDLE_SECONDS = 75
"""Longer than a load balancer keeps a connection, or it would send into one that is closing."""


class TeamServer(Serving):
    def __init__(
        self, team: Team, options: Options, token: str, is_wanted: Callable[[], bool]
    ) -> None:
        origins = origins_of(options.urls)
        origins |= {
            host: each for host, each in loopback(options.port).items() if host not in origins
        }
        self.url, metrics = next(iter(origins.values())), Metrics()
        self.api = self._build_api(team, options.port, metrics)
        guard = Guard(Throttle(self.api, options.rate), team.commons, token, origins)
        super().__init__(
            Probes(Watch(guard, metrics), team.failing),
            is_wanted,
            team.commons.stop,
            grace_seconds=_GRACE_SECONDS,
            idle_seconds=_IDLE_SECONDS,
            proxies=options.proxies,
        )

    def _build_api(self, team: Team, port: int, metrics: Metrics) -> FastAPI:
        own = [team_routes(partial(team.status, port, self.url), self.stop)]
        mcp = McpEndpoint(team.commons)
        api = build_api(team.commons, [*own, team_search_routes(team.commons)], mcp.running)
        api.router.routes.append(Route("/mcp", mcp, include_in_schema=False))
        api.include_router(root_routes(metrics))
        return api
