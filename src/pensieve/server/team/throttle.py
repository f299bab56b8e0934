"""Refuses a token, or an address that has none, that sends more than its share."""

import math
import time

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.types import ASGIApp, Receive, Scope, Send

from pensieve.core.errors import TooManyRequestsError
from pensieve.server.api.errors import error_response
from pensieve.server.guard import PRINCIPAL

_WINDOW_SECONDS = 10


class Throttle:
    def __init__(self, app: ASGIApp, rate: int) -> None:
        """`rate` is in requests a second, for this replica; 0 is no limit."""
        self._app, self._rate = app, rate
        self._limit = RateLimitItemPerSecond(rate * _WINDOW_SECONDS, _WINDOW_SECONDS)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and self._rate:
            principal = scope.get(PRINCIPAL)
            caller = principal.id if principal else (scope.get("client") or ("",))[0]
            if not self._limiter.hit(self._limit, caller):
                app = self._refusal(caller)
        await app(scope, receive, send)

    def _refusal(self, caller: str) -> ASGIApp:
        reset = self._limiter.get_window_stats(self._limit, caller).reset_time
        wait = max(1, math.ceil(reset - time.time()))
        message = f"The limit is {self._rate} requests a second. Try again in {wait} s."
        error = TooManyRequestsError
        return error_response(error.status, error.code, message, {"Retry-After": str(wait)})
