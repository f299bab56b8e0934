"""Routes for agents' sessions, for setup and for forgetting."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, model_validator

from pensieve.app.application import Application
from pensieve.app.forgetting import Forgotten
from pensieve.app.scan import Candidate
from pensieve.app.sessions.activity import ProjectList, TokenUse
from pensieve.app.sessions.browser import Detail, Listing, Matches, Outline, TextPage, TurnPage
from pensieve.app.setup import Chosen, Findings, Mode
from pensieve.app.views import Caller
from pensieve.server.api.search import Cwd, ScopeName, Wait

Repo = Annotated[str | None, Query(description="An absolute path in a repo, or a plain folder.")]
Time = Annotated[str | None, Query(description="A date, `today`, `yesterday`, or such as `3d`.")]
Start = Annotated[int, Query(ge=1, le=10**9, description="The `next` of the page before.")]


class SetupRequest(BaseModel):
    mode: Mode
    sources: list[str] = []
    off: list[str] = []


class ForgetRequest(BaseModel):
    session: str | None = None
    text: str | None = None
    dry_run: bool = False

    @model_validator(mode="after")
    def _one_thing(self) -> "ForgetRequest":
        if (self.session is None) == (self.text is None):
            raise ValueError("give either session or text")
        return self


def session_routes(application: Application) -> APIRouter:
    routes, browser = APIRouter(tags=["sessions"]), application.sessions

    @routes.get("/sessions")
    def sessions(
        repo: Repo = None,
        project: str | None = None,
        agent: str | None = None,
        since: Time = None,
        until: Time = None,
        limit: int | None = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> Listing:
        """List sessions, the most recently active first."""
        return browser.sessions(
            Caller(scope, cwd),
            repo=repo,
            project=project,
            agent=agent,
            since=since,
            until=until,
            limit=limit,
            wait=wait,
        )

    @routes.get("/sessions/{id}")
    def session(id: str, scope: ScopeName = None, cwd: Cwd = None, wait: Wait = None) -> Detail:
        """Return what a session did. The start of its id is enough."""
        return browser.detail(id, Caller(scope, cwd), wait)

    @routes.get("/sessions/{id}/outline")
    def outline(id: str, scope: ScopeName = None, cwd: Cwd = None, wait: Wait = None) -> Outline:
        """Return what is known of a session without reading its turns."""
        return browser.outline(id, Caller(scope, cwd), wait)

    @routes.get("/sessions/{id}/turns")
    def turns(
        id: str,
        start: Start = 1,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
        scope: ScopeName = None,
        cwd: Cwd = None,
    ) -> TurnPage:
        """Return a page of turns, each with its events."""
        return browser.turns(id, Caller(scope, cwd), start, limit)

    @routes.get("/sessions/{id}/find")
    def find(id: str, text: str, scope: ScopeName = None, cwd: Cwd = None) -> Matches:
        """Return the numbers of the turns that have a text, in any letter case."""
        return browser.find(id, text, Caller(scope, cwd))

    @routes.get("/sessions/{id}/markdown")
    def markdown(id: str, start: Start = 1, scope: ScopeName = None, cwd: Cwd = None) -> TextPage:
        """Return a page of the session as Markdown."""
        return browser.markdown(id, Caller(scope, cwd), start)

    @routes.get("/sessions/{id}/raw")
    def raw(
        id: str, start: Start = 1, replaced: bool = False, scope: ScopeName = None, cwd: Cwd = None
    ) -> TextPage:
        """Return a page of the agent's own records, as they were archived."""
        return browser.raw(id, Caller(scope, cwd), start, replaced=replaced)

    @routes.get("/projects")
    def projects(scope: ScopeName = None, cwd: Cwd = None, wait: Wait = None) -> ProjectList:
        """List the projects that agents have worked in."""
        return application.activity.projects(Caller(scope, cwd), wait)

    @routes.get("/usage")
    def usage(
        repo: Repo = None,
        project: str | None = None,
        since: Time = None,
        until: Time = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> TokenUse:
        """Sum agents' tokens by day and project."""
        return application.activity.tokens(
            Caller(scope, cwd), repo=repo, project=project, since=since, until=until, wait=wait
        )

    @routes.get("/setup")
    def scan() -> Findings:
        """Look for sessions, repos and folders, and give their sizes. Nothing is changed."""
        return application.setup.scan()

    @routes.get("/setup/candidate")
    def candidate(path: str) -> Candidate:
        """Do the same for one repo or folder."""
        return application.setup.candidate(path)

    @routes.post("/setup")
    def set_up(request: SetupRequest) -> Chosen:
        """Choose a mode and its sources. Reading goes on in the background."""
        return application.setup.start(request.mode, request.sources, request.off)

    @routes.post("/forget")
    def forget(request: ForgetRequest) -> Forgotten:
        """Remove a session, or a piece of text, from every store for good."""
        if request.text is not None:
            return application.forgetting.text(request.text, dry_run=request.dry_run)
        return application.forgetting.session(request.session or "", dry_run=request.dry_run)

    return routes
