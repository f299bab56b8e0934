"""Uvicorn, as a daemon and a team's server both run it."""

import asyncio
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FrameType

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from pensieve.core.errors import DaemonError
from pensieve.server.api.errors import error_response
from pensieve.server.protocol import Protocol

_STOPPED = "Pensieve was stopped before it had finished this request."


class Serving(uvicorn.Server):
    def __init__(
        self,
        app: ASGIApp,
        is_wanted: Callable[[], bool],
        on_stopping: Callable[[], None],
        *,
        grace_seconds: int = 3,
        idle_seconds: int = 5,
        proxies: Sequence[str] = (),
    ) -> None:
        self._app, self._is_wanted, self._on_stopping = app, is_wanted, on_stopping
        self._wake: Callable[[], object] = lambda: None
        super().__init__(
            uvicorn.Config(
                self._answer,
                interface="asgi3",
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=bool(proxies),
                forwarded_allow_ips=list(proxies),
                ws="none",
                http=Protocol,
                timeout_graceful_shutdown=grace_seconds,
                timeout_keep_alive=idle_seconds,
            )
        )

    def stop(self) -> None:
        self.should_exit = True
        with suppress(RuntimeError):  # The loop has closed.
            self._wake()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except asyncio.CancelledError:
            if not (self.should_exit and scope["type"] == "http"):
                raise
            # It outlasted the grace period. That is no fault, and needs no traceback in the log.
            stopped = error_response(DaemonError.status, DaemonError.code, _STOPPED)
            with suppress(RuntimeError):  # Its answer has begun.
                await stopped(scope, receive, send)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler raises the signal again afterwards, which would skip our clean-up.
        self.stop()

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second, which is a third of an idle daemon's work."""
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        self._wake = lambda: loop.call_soon_threadsafe(stopped.set)
        # Deleting the data folder is how one starts over, and a daemon must not outlive it.
        while not await self.on_tick(0) and self._is_wanted():
            with suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), 1)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stopping()
        await super().shutdown(sockets)
