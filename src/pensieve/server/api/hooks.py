"""The route behind `pensieve hook`, which passes on an agent's bytes unread."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from pensieve.app.application import Application
from pensieve.app.hooks.answers import Event

_Agent = Annotated[str, Query(description="Whose formats the body and the reply are in.")]
_Cwd = Annotated[str | None, Query(description="The agent's folder, if the body names none.")]
_Until = Annotated[float | None, Query(description="When the caller gives up, in Unix seconds.")]


def hook_routes(application: Application) -> APIRouter:
    router = APIRouter(tags=["hooks"])

    @router.post("/hooks/{event}", responses={204: {"description": "There is nothing to add."}})
    async def hook(
        request: Request,
        event: Event,
        agent: _Agent = "claude",
        cwd: _Cwd = None,
        until: _Until = None,
    ) -> Response:
        """Take the JSON that an agent gives its hook, and return what the hook should print."""
        body = await request.body()
        reply = await run_in_threadpool(application.hooks.answer, event, agent, body, cwd, until)
        return hook_response(reply)

    return router


def hook_response(reply: bytes) -> Response:
    return Response(reply, media_type="application/json") if reply else Response(None, 204)
