"""Logs and counts each request. Neither has its query, its body or a page's title."""

import logging
import re
import secrets
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pensieve.core.build import VERSION
from pensieve.server.api.errors import internal_error
from pensieve.server.conformance import EVIDENCE
from pensieve.server.guard import PRINCIPAL
from pensieve.server.team.logs import FACTS

log = logging.getLogger("pensieve.requests")

_REQUEST_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_METHODS = frozenset("GET HEAD POST PUT PATCH DELETE OPTIONS".split())
_CALLER_LEFT = 499


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("pensieve_build", "The release.", registry=registry).info({"version": VERSION})
        labels = ("method", "route")
        self.requests = Counter(
            "pensieve_requests", "Requests answered.", (*labels, "status"), registry=registry
        )
        self.seconds = Histogram(
            "pensieve_request_seconds", "Time to answer.", labels, registry=registry
        )
        self.active = Gauge("pensieve_active_requests", "Requests under way.", registry=registry)


class Watch:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
        began, status = time.perf_counter(), _CALLER_LEFT

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-Id"] = request_id
            await send(message)

        try:
            with self._metrics.active.track_inprogress():
                await self._app(scope, receive, noting)
        except Exception as error:
            log.exception("A request failed.", extra={FACTS: {"request": request_id}})
            # The guard asks the database before any of the API's own handlers is in place.
            if status == _CALLER_LEFT:
                await internal_error(error)(scope, receive, noting)
        finally:
            self._record(scope, request_id, status, time.perf_counter() - began)

    def _record(self, scope: Scope, request_id: str, status: int, seconds: float) -> None:
        # Labels come from fixed sets, or a caller could make series without end.
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = _route_of(scope)
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.seconds.labels(method, route).observe(seconds)
        principal = scope.get(PRINCIPAL)
        facts = {
            "request": request_id,
            "method": method,
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 1),
            "address": (scope.get("client") or ("",))[0],
            "token": principal and principal.id,
            "name": principal and principal.name,
        }
        log.info("%s %s %d", method, route, status, extra={FACTS: facts})


def _route_of(scope: Scope) -> str:
    """The route's pattern. What the guard answers or refuses has none."""
    pattern = getattr(scope.get("route"), "path", None)
    if pattern is None:
        return "other"
    is_under_prefix = scope["path"].startswith("/api/v1/") and not pattern.startswith("/api/")
    prefix = EVIDENCE if scope["path"].startswith(f"{EVIDENCE}/") else "/api/v1"
    return f"{prefix}{pattern}" if is_under_prefix else str(pattern)
