"""Routes for threads. Their ids hold slashes, so they are given as parameters."""

from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from pensieve.app.application import Application
from pensieve.app.threads.brief import cluster_text
from pensieve.app.threads.browser import SHOWN_STATES
from pensieve.app.threads.starter import Action
from pensieve.app.views import Caller
from pensieve.server.api.search import Cwd, ScopeName, Wait
from pensieve.server.api.sessions import Repo, Time
from pensieve.threads.card import json_schema
from pensieve.threads.handoff.budget import USUAL_TOKENS

Id = Annotated[str, Query(description="A thread's id, a session's, a ticket's key or a branch.")]
States = Annotated[str, Query(description="States with commas between them, or `all`.")]
Form = Literal["json", "html", "agent"]
_SHOWN = ",".join(SHOWN_STATES)


class _InScope(BaseModel):
    id: str
    scope: str | None = None
    cwd: str | None = None

    @property
    def caller(self) -> Caller:
        return Caller(self.scope, self.cwd)


class StateRequest(_InScope):
    state: str
    reason: str = ""


class LaunchRequest(_InScope):
    action: Action
    agent: str | None = None
    open: bool = False


class HandoffRequest(_InScope):
    to: str | None = None
    budget: int = USUAL_TOKENS
    open: bool = False


class StartRequest(_InScope):
    repo: str | None = None
    agent: str | None = None
    open: bool = False


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


def thread_routes(application: Application) -> APIRouter:
    routes, browser = APIRouter(tags=["threads"]), application.threads

    @routes.get("/threads")
    def threads(
        state: States = _SHOWN,
        repo: Repo = None,
        project: str | None = None,
        since: Time = None,
        limit: int | None = None,
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> Response:
        """List threads, the closest to done first. `/threads/schema` describes each."""
        caller = Caller(scope, cwd)
        listing = browser.threads(
            caller, states=[state], repo=repo, project=project, since=since, limit=limit, wait=wait
        )
        return Response(listing.json(), media_type="application/json")

    @routes.get("/threads/schema")
    def schema() -> dict[str, Any]:
        """Return the JSON Schema of a thread."""
        return json_schema()

    @routes.get("/thread")
    def thread(
        id: Id,
        form: Form = "json",
        shared: bool = False,
        ask: str = "",
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> Response:
        """Return one thread, or `{"text": …}` with its page or its brief for an agent."""
        text = browser.export(id, Caller(scope, cwd), form, is_shared=shared, ask=ask, wait=wait)
        return _json(msgspec.Raw(text) if form == "json" else {"text": text})

    @routes.get("/cluster")
    def cluster(
        id: Id,
        form: Literal["json", "agent"] = "json",
        scope: ScopeName = None,
        cwd: Cwd = None,
        wait: Wait = None,
    ) -> Response:
        """Return the threads of one branch, with the plans that ship and discard it."""
        found = browser.cluster(id, Caller(scope, cwd), wait)
        return _json(found if form == "json" else {"text": cluster_text(found)})

    @routes.post("/thread/state")
    def set_state(request: StateRequest) -> Response:
        """Set a state by hand, until the thread has new activity. `auto` takes it back."""
        asked = (request.id, request.state, request.caller)
        return _json(browser.set_state(*asked, "user", request.reason))

    @routes.post("/thread/launch")
    def launch(request: LaunchRequest) -> Response:
        """Return the command that starts an agent on a thread. `open` runs it in a terminal."""
        asked = (request.id, request.action, request.caller, request.agent)
        return _json(application.starter.launch(*asked, opens=request.open))

    @routes.post("/thread/handoff")
    def handoff(request: HandoffRequest) -> Response:
        """Return a thread's brief as `prompt`, and go on as `/thread/launch`."""
        asked = (request.id, request.caller, request.to, request.budget)
        return _json(application.starter.hand_off(*asked, opens=request.open))

    @routes.post("/thread/start")
    def start(request: StartRequest) -> Response:
        """Make a to-do's worktree, and go on as `/thread/launch`. It may ask for a repo first."""
        asked = (request.id, request.caller, request.repo, request.agent)
        return _json(application.starter.start_todo(*asked, opens=request.open))

    @routes.get("/stale")
    def stale(
        repo: Repo = None, scope: ScopeName = None, cwd: Cwd = None, wait: Wait = None
    ) -> Response:
        """List the worktrees, branches and indexed repos that look abandoned."""
        return _json(application.tidy.stale(Caller(scope, cwd), repo, wait))

    return routes
