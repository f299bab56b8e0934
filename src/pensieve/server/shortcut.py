"""Answers a well-formed search or hook without FastAPI.

Its layers take a quarter of a search's time, and its first request longer than a hook may wait.
Whatever this is not sure of goes on to the route, which documents it and says what is wrong.
"""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, TypeVar
from urllib.parse import parse_qsl

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pensieve.app.finder import Finder
from pensieve.app.hooks.answers import Event, Hooks
from pensieve.app.views import Caller
from pensieve.core.access import Principal
from pensieve.core.errors import PensieveError
from pensieve.server.api.errors import error_response, internal_error
from pensieve.server.api.hooks import hook_response
from pensieve.server.api.search import LONGEST_WAIT
from pensieve.server.guard import PRINCIPAL

log = logging.getLogger(__name__)

T = TypeVar("T")

_Wait = Annotated[float, msgspec.Meta(ge=0, le=LONGEST_WAIT)]


class _Search(msgspec.Struct, forbid_unknown_fields=True):
    q: str
    path: str | None = None
    kind: str | None = None
    limit: int = 10
    scope: str | None = None
    cwd: str | None = None
    wait: _Wait | None = None


class _Hook(msgspec.Struct, forbid_unknown_fields=True):
    event: Event
    agent: str = "claude"
    cwd: str | None = None
    until: float | None = None


class Shortcut:
    def __init__(self, app: ASGIApp, finder: Finder, hooks: Hooks, threads: int) -> None:
        self._app, self._finder, self._hooks = app, finder, hooks
        self._threads = ThreadPoolExecutor(threads, "search")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            work = await self._work_for(scope, receive)
        except ClientDisconnect:
            return  # A hook has reached its deadline.
        if not work:
            await self._app(scope, receive, send)
            return
        try:
            response = await asyncio.get_running_loop().run_in_executor(self._threads, work)
        except PensieveError as error:
            response = error_response(error.status, error.code, str(error))
        except Exception as error:
            log.exception("A request for %s failed.", scope["path"])
            response = internal_error(error)
        await response(scope, receive, send)

    async def _work_for(self, scope: Scope, receive: Receive) -> Callable[[], Response] | None:
        match scope.get("method"), scope.get("path", "").split("/"):
            case "GET", ["", "api", "v1", "search"] if search := _parameters(scope, _Search):
                return partial(self._search, search, scope[PRINCIPAL])
            case "POST", ["", "api", "v1", "hooks", event]:
                request = Request(scope, receive)
                # A body of unknown length may pass the limit, which is the route's to report.
                if "content-length" in request.headers and (
                    hook := _parameters(scope, _Hook, event=event)
                ):
                    return partial(self._hook, hook, await request.body())
        return None

    def _search(self, asked: _Search, asker: Principal) -> Response:
        caller = Caller(asked.scope, asked.cwd, asked.path, principal=asker)
        results = self._finder.search(
            asked.q, caller, kind=asked.kind, limit=asked.limit, wait=asked.wait
        )
        return Response(msgspec.json.encode(results), media_type="application/json")

    def _hook(self, asked: _Hook, body: bytes) -> Response:
        reply = self._hooks.answer(asked.event, asked.agent, body, asked.cwd, asked.until)
        return hook_response(reply)


def _parameters(scope: Scope, shape: type[T], **in_path: str) -> T | None:
    given = dict(parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True))
    try:
        return msgspec.convert(given | in_path, shape, strict=False)
    except msgspec.ValidationError:
        return None
