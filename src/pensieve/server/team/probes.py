"""Health checks. They come before the guard, since a prober knows no token and no host name."""

from collections.abc import Callable

import anyio
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_PATIENCE_SECONDS = 3


class Probes:
    def __init__(self, app: ASGIApp, failing: Callable[[], list[str]]) -> None:
        self._app, self._failing = app, failing
        # Threads of its own, and few, so that neither it nor the requests can starve the other.
        self._threads = anyio.CapacityLimiter(2)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope.get("path") == "/healthz":
            app = JSONResponse({"ok": True})
        elif scope.get("path") == "/readyz":
            failing = ["timeout"]
            with anyio.move_on_after(_PATIENCE_SECONDS):
                failing = await anyio.to_thread.run_sync(
                    self._failing, abandon_on_cancel=True, limiter=self._threads
                )
            app = JSONResponse({"ok": not failing, "failing": failing}, 503 if failing else 200)
        await app(scope, receive, send)
