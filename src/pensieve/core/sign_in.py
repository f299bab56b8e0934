"""Lets a browser in: a link's code works once, and buys a key of that browser's own.

The page keeps its key and sends it as a bearer token. A cookie would go to every other port of
127.0.0.1 too, and so to whatever else listens there.
"""

import hmac
import math
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from pensieve.core.errors import SignInError
from pensieve.core.paths import DataFolder, write_private
from pensieve.core.peers import is_another_user

LINK_SECONDS = 15 * 60
IDLE_SECONDS = 30 * 86_400
_RENEWAL_SECONDS = 86_400
_MOST_KEPT = 200


class SignIns:
    def __init__(
        self, data: DataFolder, token: str, clock: Callable[[], float] = time.time
    ) -> None:
        self._file, self._token, self._clock = data.browsers, token.encode(), clock
        self._lock = threading.Lock()
        self._codes: dict[str, float] = {}
        self._used: dict[str, float] = {}
        """When each key was last used, by its digest."""
        with suppress(OSError, msgspec.DecodeError):
            self._used = msgspec.json.decode(Path(self._file).read_bytes(), type=dict[str, float])

    def link(self, address: str) -> str:
        """The code is in the fragment, which no server, proxy or link preview is sent."""
        code = secrets.token_urlsafe(24)
        with self._lock:
            self._codes = _newest(self._codes | {self._digest(code): self._clock()})
        return f"{address}/#code={code}"

    def expects(self, code: str) -> bool:
        return self._clock() - self._codes.get(self._digest(code), -math.inf) <= LINK_SECONDS

    def redeem(self, code: str, ports: tuple[int, int] | None = None) -> str:
        """`ports` are the caller's and ours. Any user can see a link in a browser's arguments."""
        if ports and is_another_user(*ports):
            raise SignInError("This link is for the user who runs Pensieve, and this is another.")
        with self._lock:
            if not self.expects(code):
                raise SignInError("This link has been used, or has expired.")
            del self._codes[self._digest(code)]
            key = secrets.token_urlsafe(32)
            self._keep(self._used | {self._digest(key): self._clock()})
        return key

    def knows(self, key: str) -> bool:
        digest, now = self._digest(key), self._clock()
        used = self._used.get(digest)
        if used is None or now - used > IDLE_SECONDS:
            return False
        if now - used > _RENEWAL_SECONDS:
            with self._lock, suppress(OSError):
                if digest in self._used:
                    self._keep(self._used | {digest: now})
        return True

    def sign_out_everywhere(self) -> None:
        with self._lock:
            self._codes = {}
            self._keep({})

    def _digest(self, secret: str) -> str:
        # Keyed, so that replacing the token signs every browser out.
        return hmac.digest(self._token, secret.encode(errors="replace"), "sha256").hex()

    def _keep(self, used: dict[str, float]) -> None:
        self._used = _newest(used)
        write_private(self._file, msgspec.json.encode(self._used).decode())


def _newest(times: dict[str, float]) -> dict[str, float]:
    return dict(sorted(times.items(), key=lambda each: each[1])[-_MOST_KEPT:])
