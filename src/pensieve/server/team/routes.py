"""The routes that only a team's server has, or has in a form of its own."""

from collections.abc import Callable
from dataclasses import dataclass

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import Response

from pensieve.app.team import TeamStatus
from pensieve.core.build import VERSION
from pensieve.core.errors import NotFoundError
from pensieve.server.team.watch import Metrics


@dataclass(frozen=True, slots=True)
class AboutTeam:
    version: str = VERSION
    is_team: bool = True


def team_routes(status_of: Callable[[], TeamStatus], stop_server: Callable[[], None]) -> APIRouter:
    routes = APIRouter(tags=["server"])

    @routes.get("/about")
    def about() -> AboutTeam:
        """Describe this server."""
        return AboutTeam()

    @routes.get("/status")
    def status() -> TeamStatus:
        """Report on this replica."""
        return status_of()

    @routes.post("/stop", status_code=204)
    def stop() -> None:
        """Ask this replica to exit."""
        stop_server()

    return routes


def root_routes(metrics: Metrics) -> APIRouter:
    routes = APIRouter(tags=["server"])

    @routes.get("/metrics", response_class=Response)
    def scrape() -> Response:
        """This replica's figures, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @routes.api_route(
        "/api/v1/{rest:path}",
        methods=["GET", "POST", "PUT", "PATCH", "DELETE"],
        include_in_schema=False,
    )
    def elsewhere() -> None:
        raise NotFoundError(
            "A team's server has no such route. Repos, sessions, threads and settings belong to "
            "a personal daemon, which needs a data folder of its own."
        )

    return routes
