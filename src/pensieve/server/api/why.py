"""The route that says why some lines are in a file."""

from typing import Annotated

from fastapi import APIRouter, Query

from pensieve.app.application import Application
from pensieve.app.threads.why import Explanation
from pensieve.app.views import Caller
from pensieve.server.api.search import Cwd, ScopeName, Wait

Place = Annotated[str, Query(description="`FILE`, `FILE:LINE` or `FILE:FIRST-LAST`.")]


def why_routes(application: Application) -> APIRouter:
    routes = APIRouter(tags=["threads"])

    @routes.get("/why")
    def why(
        place: Place, scope: ScopeName = None, cwd: Cwd = None, wait: Wait = None
    ) -> Explanation:
        """Give the session, request, reason, commit, pull request and tickets behind some lines."""
        return application.why.explain(place, Caller(scope, cwd), wait)

    return routes
