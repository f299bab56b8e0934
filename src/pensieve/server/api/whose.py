"""The route that says which session made each uncommitted change."""

from typing import Annotated

from fastapi import APIRouter, Query

from pensieve.app.application import Application
from pensieve.app.threads.whose import Changes
from pensieve.app.views import Caller
from pensieve.server.api.search import Cwd, ScopeName, Wait

Place = Annotated[str | None, Query(description="A file or a folder. By default, `cwd`'s repo.")]
Thread = Annotated[str | None, Query(description="In place of a path: the files of this thread.")]


def whose_routes(application: Application) -> APIRouter:
    routes = APIRouter(tags=["threads"])

    @routes.get("/whose")
    def whose(
        path: Place = None,
        thread: Thread = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> Changes:
        """Give each uncommitted hunk with the session that made it."""
        return application.whose.changes(Caller(scope, cwd), path, thread, wait)

    return routes
