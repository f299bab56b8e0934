"""Routes about who wrote what."""

from typing import Annotated

from fastapi import APIRouter, Query

from pensieve.app.application import Application
from pensieve.app.views import Caller
from pensieve.people import answers
from pensieve.server.api.search import LONGEST_WAIT, Cwd, ScopeName

Folder = Annotated[str | None, Query(description="Only this absolute folder. It becomes a source.")]
Repo = Annotated[str | None, Query(description="A repo's name or path. Left out, all in scope.")]
Wait = Annotated[
    float | None,
    Query(ge=0, le=LONGEST_WAIT, description="The most seconds to wait for indexing and blame."),
]


def owner_routes(application: Application) -> APIRouter:
    routes, knowledge = APIRouter(tags=["owners"]), application.knowledge

    @routes.get("/who")
    def who(
        q: str = "",
        path: Folder = None,
        repo: Repo = None,
        limit: int = 8,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> answers.Experts:
        """Rank people by the code that they wrote on a topic."""
        return knowledge.experts(q, Caller(scope, cwd, path), repo, limit, wait)

    @routes.get("/owners")
    def owners(
        file: Annotated[str, Query(description="An indexed file or folder, by its absolute path.")],
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> answers.Owned:
        """Count each person's lines in a file or a folder."""
        return knowledge.owners_of(file, Caller(scope, cwd), wait)

    @routes.get("/authors")
    def authors(
        path: Folder = None,
        repo: Repo = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> answers.Members:
        """List the people of one repo, with their lines and areas."""
        return knowledge.people_of(Caller(scope, cwd, path), repo, wait)

    @routes.get("/gaps")
    def gaps(
        path: Folder = None,
        repo: Repo = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> answers.Gaps:
        """List the areas that were mostly written by people who are no longer active."""
        return knowledge.gaps(Caller(scope, cwd, path), repo, wait)

    @routes.get("/unexplored")
    def unexplored(
        path: Folder = None,
        repo: Repo = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> answers.UnexploredAreas:
        """List the areas next to your work that you have not touched."""
        return knowledge.unexplored(Caller(scope, cwd, path), repo, wait)

    return routes
