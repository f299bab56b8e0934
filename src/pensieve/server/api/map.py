"""Routes for topics and the Map."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from pensieve.app.application import Application
from pensieve.app.map.authorship import Blame, RepoPeople
from pensieve.app.map.chart import TopicList
from pensieve.app.map.records import MapStatus
from pensieve.app.views import Caller
from pensieve.core.settings import Settings
from pensieve.server.api.search import LONGEST_WAIT, Cwd, ScopeName

Patience = Annotated[float, Query(ge=0, le=LONGEST_WAIT, description="The most seconds to wait.")]


class MapSwitch(BaseModel):
    source: str | None = None
    extension: str | None = None
    on: bool


class SourcesOff(BaseModel):
    off: list[str]


def map_routes(application: Application) -> APIRouter:
    routes = APIRouter(tags=["map"])

    @routes.get("/topics")
    def topics(
        repo: Annotated[str | None, Query(description="The path of a repo or a folder.")] = None,
        wait: Patience = 60,
        scope: ScopeName = None,
        cwd: Cwd = None,
    ) -> TopicList:
        """List the topics, the largest first, each with its key words and members."""
        return application.map.topics(Caller(scope, cwd), repo, wait)

    @routes.get("/map")
    def status(wait: Patience = 0) -> MapStatus:
        """Have new items placed on the Map, and say how far that has got."""
        return application.map.update(wait)

    @routes.post("/map/layout")
    def lay_out(wait: Patience = 0) -> MapStatus:
        """Group and place everything again."""
        return application.map.update(wait, afresh=True)

    @routes.get("/map/points", response_class=Response)
    def points(
        history: Annotated[bool, Query(description="With authors and commit times.")] = False,
        scope: ScopeName = None,
    ) -> Response:
        """Return the points as they stand, in the app's own binary form."""
        content = application.map.points(Caller(scope), with_history=history)
        return Response(content, media_type="application/octet-stream")

    @routes.get("/map/people")
    def people(repo: str, scope: ScopeName = None) -> RepoPeople:
        """Give a repo's owners, who shares your files, and its gaps, as far as blame has got."""
        return application.authorship.people(repo, Caller(scope))

    @routes.get("/map/blame")
    def blame(path: str, scope: ScopeName = None) -> Blame:
        """Say who wrote each line of a file."""
        return application.authorship.blame(path, Caller(scope))

    @routes.get("/map/switch")
    def sources_off() -> SourcesOff:
        """List the ids of the sources that `off_map` stands for."""
        return SourcesOff(off=application.map_switches.sources_off())

    @routes.post("/map/switch")
    def switch(request: MapSwitch) -> Settings:
        """Put a source or a type of file on the Map, or take it off."""
        return application.map_switches.set(request.source, request.extension, on=request.on)

    return routes
