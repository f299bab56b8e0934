"""Uvicorn, as a daemon and a team's server both run it."""

import socket
from collections.abc import Callable, Sequence
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from pensieve.server.protocol import Protocol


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
        self._is_wanted, self._on_stopping = is_wanted, on_stopping
        super().__init__(
            uvicorn.Config(
                app,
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

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler raises the signal again afterwards, which would skip our clean-up.
        self.stop()

    async def on_tick(self, counter: int) -> bool:
        # Deleting the data folder is how one starts over, and a daemon must not outlive it.
        if counter % 10 == 0 and not self._is_wanted():
            self.stop()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stopping()
        await super().shutdown(sockets)
