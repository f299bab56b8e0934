"""Routes for the people around the user."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel

from pensieve.app.application import Application
from pensieve.app.people.pictures import type_of
from pensieve.app.views import Caller
from pensieve.people.profiles import Edited, Network, Profile
from pensieve.server.api.search import Cwd, ScopeName, Wait

Who = Annotated[str, Path(description="A person's id, name, address or GitHub login, or `you`.")]


class _AboutAPerson(BaseModel):
    person: str
    scope: str | None = None
    cwd: str | None = None


class MergeRequest(_AboutAPerson):
    other: str


class SplitRequest(_AboutAPerson):
    identities: list[str]


class UndoRequest(BaseModel):
    edit: str


def people_routes(application: Application) -> APIRouter:
    routes, roster = APIRouter(tags=["people"]), application.people

    @routes.get("/people")
    def people(
        q: Annotated[str, Query(description="Words in a name, address, role or repo.")] = "",
        limit: int = 100,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> Network:
        """List the people that you work with, the closest first."""
        return roster.network(Caller(scope, cwd), q, limit, wait)

    @routes.get("/people/{person}")
    def person(person: Who, scope: ScopeName = None, cwd: Cwd = None, wait: Wait = None) -> Profile:
        """Describe one person."""
        return roster.profile(person, Caller(scope, cwd), wait)

    @routes.get("/people/{person}/picture", response_class=Response)
    def picture(person: str, scope: ScopeName = None, cwd: Cwd = None) -> Response:
        """Return the copy of a person's picture, by their id."""
        content = roster.picture(person, Caller(scope, cwd))
        return Response(content, 200, {"X-Content-Type-Options": "nosniff"}, type_of(content))

    @routes.post("/people/merge")
    def merge(asked: MergeRequest) -> Edited:
        """Make two people one."""
        return roster.merge(asked.person, asked.other, Caller(asked.scope, asked.cwd))

    @routes.post("/people/split")
    def split(asked: SplitRequest) -> Edited:
        """Make some of a person's identities a person of their own."""
        return roster.split(asked.person, asked.identities, Caller(asked.scope, asked.cwd))

    @routes.post("/people/undo", status_code=204)
    def undo(asked: UndoRequest) -> None:
        """Take back a merge or a split."""
        roster.undo(asked.edit)

    return routes
