"""Routes that read: search, similar, read, overview, scope and open."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from pensieve.app.application import Application
from pensieve.app.commons import Commons
from pensieve.app.finder import Results
from pensieve.app.management import ScopeStatus
from pensieve.app.overview import Overview
from pensieve.app.people.orientation import orientation
from pensieve.app.reader import Excerpt
from pensieve.app.views import Caller
from pensieve.server.guard import Asker

ScopeName = Annotated[
    str | None,
    Query(description="`all`, `auto` or a saved scope. Left out, it is `default_scope`."),
]
Cwd = Annotated[str | None, Query(description="The caller's folder, which `auto` goes by.")]
LONGEST_WAIT = 86_400
Wait = Annotated[
    float | None, Query(ge=0, le=LONGEST_WAIT, description="The most seconds to wait for indexing.")
]


class OpenRequest(BaseModel):
    id: str
    scope: str | None = None
    cwd: str | None = None


class Opened(BaseModel):
    command: list[str]


def search_routes(application: Application) -> APIRouter:
    routes = APIRouter(tags=["search"])

    @routes.get("/search")
    def search(
        asker: Asker,
        q: str = "",
        path: Annotated[
            str | None, Query(description="Only this absolute folder. It becomes a source.")
        ] = None,
        kind: str | None = None,
        limit: int = 10,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
        typing: Annotated[bool, Query(description="The last word may be unfinished.")] = False,
    ) -> Results:
        """Find items, best first. With `path` and no `wait`, the folder is indexed first."""
        return application.finder.search(
            q,
            Caller(scope, cwd, path, principal=asker),
            kind=kind,
            limit=limit,
            wait=wait,
            is_typing=typing,
        )

    @routes.get("/similar")
    def similar(
        asker: Asker,
        id: Annotated[str | None, Query(description="A hit's id, a path or `path:line`.")] = None,
        text: Annotated[str | None, Query(description="Code or prose, in place of an id.")] = None,
        filters: Annotated[str, Query(description="Such as `ext:py in:src`.")] = "",
        kind: str | None = None,
        limit: int = 10,
        scope: ScopeName = None,
        cwd: Cwd = None,
    ) -> Results:
        """Find the items nearest in meaning to an item, or to a text."""
        caller = Caller(scope, cwd, principal=asker)
        return application.similar.find(id, text, caller, query=filters, kind=kind, limit=limit)

    @routes.get("/read")
    def read(
        asker: Asker,
        id: Annotated[str, Query(description="A hit's id, a path or `path:first-last`.")],
        start: int | None = None,
        lines: int | None = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
    ) -> Excerpt:
        """Return lines of an indexed item."""
        return application.reader.read(id, Caller(scope, cwd, principal=asker), start, lines)

    @routes.get("/overview")
    def repo_overview(
        repo: str | None = None, scope: ScopeName = None, cwd: Cwd = None
    ) -> Overview:
        """Describe a repo, given by its name or path."""
        parts = (application.finder, application.topics, application.knowledge)
        return orientation(*parts, Caller(scope, cwd), repo)

    @routes.get("/scope")
    def current_scope(scope: ScopeName = None, cwd: Cwd = None) -> ScopeStatus:
        """Say what a scope comes to."""
        return application.management.scope(Caller(scope, cwd))

    @routes.post("/open")
    def open_item(request: OpenRequest) -> Opened:
        """Open an indexed item in the user's editor."""
        return Opened(
            command=application.opener.open(request.id, Caller(request.scope, request.cwd))
        )

    return routes


def team_search_routes(commons: Commons) -> APIRouter:
    routes = APIRouter(tags=["search"])

    @routes.get("/search")
    def search(
        asker: Asker,
        q: str = "",
        kind: str | None = None,
        limit: int = 10,
        typing: Annotated[bool, Query(description="The last word may be unfinished.")] = False,
    ) -> Results:
        """Find pages, workspace files and tables, best first."""
        return commons.shared.search(q, asker, kind=kind, limit=limit, is_typing=typing)

    @routes.get("/read")
    def read(asker: Asker, id: str, start: int | None = None, lines: int | None = None) -> Excerpt:
        """Return lines of a page, a workspace file or a table."""
        return commons.shared.read(id, asker, start, lines)

    return routes
