"""Requests to a sink. No redirect is followed, and whatever is not an answer is an outage."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import httpx2
import msgspec

from pensieve.core.errors import (
    InvalidRequestError,
    PensieveError,
    UnreachableError,
    error_from_code,
    first_line,
)
from pensieve.core.web import seconds_from
from pensieve.evidence.format.refusals import DisposedError, Reason, RefusedError

ANSWER_SECONDS = 120
_CONNECT_SECONDS = 5
_MOST_ANSWER_BYTES = 256 * 1024 * 1024
_MOST_WAIT_SECONDS = 15

Local = Callable[[], tuple[str, str]]
"""Gives the origin and the token of the data folder's daemon, starting it if need be."""


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class _Error(msgspec.Struct):
    code: str
    message: str


class _Failure(msgspec.Struct):
    error: _Error


class Line:
    """Safe to share between threads."""

    def __init__(self, seconds: float = ANSWER_SECONDS) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._clients: dict[bool, httpx2.Client] = {}

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def send(
        self, method: str, url: str, body: bytes = b"", headers: Mapping[str, str] | None = None
    ) -> Answer:
        """Waits out one rate limit. Raises `UnreachableError` for no answer, or a redirect."""
        answer = self._once(method, url, body, headers)
        if answer.status == 429:
            wait = seconds_from(answer.headers.get("retry-after", "1")) or 1
            if wait <= min(_MOST_WAIT_SECONDS, self._seconds):
                time.sleep(wait)
                answer = self._once(method, url, body, headers)
        if 300 <= answer.status < 400:
            raise UnreachableError(
                f"{_origin(url)} redirects to {answer.headers.get('location', 'nowhere')[:200]}, "
                "and no token is sent after a redirect. Name the address that answers."
            )
        return answer

    def _once(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str] | None
    ) -> Answer:
        token = (headers or {}).get("Authorization", "")
        if not (token.isascii() and token.isprintable()):
            # The library's own complaint would quote it.
            raise InvalidRequestError("The token has a line break or another stray character.")
        chunks, size, deadline = [], 0, time.monotonic() + self._seconds
        try:
            with self._client(url).stream(method, url, content=body, headers=headers) as response:
                for chunk in response.iter_bytes():
                    chunks.append(chunk)
                    size += len(chunk)
                    if size > _MOST_ANSWER_BYTES or time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("Its answer did not end")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            raise UnreachableError(f"Cannot reach {_origin(url)}: {first_line(error)}") from None
        return Answer(response.status_code, response.headers, b"".join(chunks))

    def _client(self, url: str) -> httpx2.Client:
        is_secure = url.startswith("https:")
        with self._lock:
            if is_secure not in self._clients:
                # A proxy only tunnels TLS, but it would read a request to loopback.
                self._clients[is_secure] = httpx2.Client(
                    trust_env=is_secure,
                    verify=is_secure,
                    timeout=httpx2.Timeout(
                        self._seconds, connect=min(self._seconds, _CONNECT_SECONDS)
                    ),
                    # Sooner than the server closes them.
                    limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
                )
            return self._clients[is_secure]


def failure_of(answer: Answer, origin: str) -> PensieveError:
    """The sink's own error, with its code. Only a `RefusedError` is about a record, and final."""
    try:
        error = msgspec.json.decode(answer.content, type=_Failure).error
    except (ValueError, RecursionError):
        return not_a_sink(answer, origin)
    message = error.message[:2000]
    if answer.status >= 500 or answer.status == 429:
        return UnreachableError(f"{origin}: {message}")
    if error.code in tuple(Reason):
        return RefusedError(message, Reason(error.code))
    if error.code == DisposedError.code:
        return DisposedError(message)
    return error_from_code(error.code, message)


def not_a_sink(answer: Answer, origin: str) -> UnreachableError:
    return UnreachableError(
        f"{origin} answered with HTTP {answer.status}, and not as a sink of this version does."
    )


def _origin(url: str) -> str:
    return "/".join(url.partition("?")[0].split("/", 3)[:3])
