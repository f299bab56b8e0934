"""The route that lists lost edits."""

from fastapi import APIRouter

from pensieve.app.application import Application
from pensieve.app.threads.lost import LostReport
from pensieve.app.views import Caller
from pensieve.server.api.search import Cwd, ScopeName, Wait


def lost_routes(application: Application) -> APIRouter:
    routes = APIRouter(tags=["threads"])

    @routes.get("/lost")
    def lost(
        repo: str | None = None,
        session: str | None = None,
        since: str | None = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> LostReport:
        """List agents' edits that are in no commit, stash or working tree, each as a patch."""
        chosen = {"repo": repo, "session": session, "since": since}
        return application.lost.find(Caller(scope, cwd), **chosen, wait=wait)

    return routes
