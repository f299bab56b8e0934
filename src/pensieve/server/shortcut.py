"""Answers a well-formed search without FastAPI, whose layers take a quarter of a search's time.

Whatever this is not sure of goes on to the route, which documents it and says what is wrong.
"""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated
from urllib.parse import parse_qsl

import msgspec
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pensieve.app.finder import Finder
from pensieve.app.views import Caller
from pensieve.core.errors import PensieveError
from pensieve.server.api.errors import error_response, internal_error
from pensieve.server.api.search import LONGEST_WAIT

log = logging.getLogger(__name__)

_Wait = Annotated[float, msgspec.Meta(ge=0, le=LONGEST_WAIT)]


class _Parameters(msgspec.Struct, forbid_unknown_fields=True):
    q: str
    path: str | None = None
    kind: str | None = None
    limit: int = 10
    scope: str | None = None
    cwd: str | None = None
    wait: _Wait | None = None


class SearchShortcut:
    def __init__(self, app: ASGIApp, finder: Finder, threads: int) -> None:
        self._app, self._finder = app, finder
        self._threads = ThreadPoolExecutor(threads, "search")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (asked := _parameters(scope)):
            await self._app(scope, receive, send)
            return
        caller = Caller(asked.scope, asked.cwd, asked.path)
        find = partial(
            self._finder.search,
            asked.q,
            caller,
            kind=asked.kind,
            limit=asked.limit,
            wait=asked.wait,
        )
        try:
            results = await asyncio.get_running_loop().run_in_executor(self._threads, find)
            response = Response(msgspec.json.encode(results), media_type="application/json")
        except PensieveError as error:
            response = error_response(error.status, error.code, str(error))
        except Exception as error:
            log.exception("A search failed.")
            response = internal_error(error)
        await response(scope, receive, send)


def _parameters(scope: Scope) -> _Parameters | None:
    if scope.get("path") != "/api/v1/search" or scope.get("method") != "GET":
        return None
    given = dict(parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True))
    try:
        return msgspec.convert(given, _Parameters, strict=False)
    except msgspec.ValidationError:
        return None
