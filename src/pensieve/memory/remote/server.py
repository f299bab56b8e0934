"""Requests to a team's server, with its refusals as our own errors."""

import json
from functools import cache
from typing import Any, TypeVar

import httpx2
from pydantic import TypeAdapter

from pensieve.core.errors import (
    ForbiddenError,
    InvalidRequestError,
    PensieveError,
    UnreachableError,
    error_from_code,
    first_line,
)
from pensieve.memory.errors import StaleRevisionError

T = TypeVar("T")

_CONNECT_SECONDS, _ANSWER_SECONDS = 3, 30


class TeamServer:
    """It follows no redirect, so the token goes nowhere else."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = url, token
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            verify=httpx2.create_ssl_context(),
            # Sooner than the server closes them, or a write could go down one that is closing.
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
        )

    def close(self) -> None:
        self._http.close()

    def ask(
        self,
        shape: type[T],
        method: str,
        path: str,
        query: dict[str, Any] | None = None,
        body: object = None,
        *,
        author: str | None = None,
        seconds: float = _ANSWER_SECONDS,
    ) -> T:
        headers = {b"Content-Type": b"application/json"}
        headers |= {b"X-Pensieve-Agent": author.encode()} if author else {}
        try:
            response = self._http.request(
                method,
                f"{self.url}/api/v1{path}",
                params={name: each for name, each in (query or {}).items() if each is not None},
                content=None if body is None else json.dumps(body),
                headers=headers,
                timeout=httpx2.Timeout(seconds, connect=_CONNECT_SECONDS),
            )
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise InvalidRequestError(f"That cannot be sent: {first_line(error)}") from None
        except httpx2.HTTPError as error:
            is_unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            doubt = "" if is_unsent or not author else " The change may have been made: look first."
            raise UnreachableError(
                f"The memory server {self.url} does not answer: {first_line(error)}{doubt}"
            ) from None
        try:
            if response.is_success:
                return _adapter(shape).validate_json(response.content)  # type: ignore[no-any-return,arg-type]
            raise self._refusal(response)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise UnreachableError(
                f"{self.url} answered with HTTP {response.status_code}, and not as a Pensieve "
                "server of this version does."
            ) from None

    def _refusal(self, response: httpx2.Response) -> PensieveError:
        if 300 <= response.status_code < 400:
            return UnreachableError(
                f"{self.url} redirects to {response.headers.get('location', 'nowhere')[:200]}, and "
                "no token is sent after a redirect. Connect to the address that answers."
            )
        if response.status_code == 401:
            # Not 401 in turn: our own caller would take its token for the bad one.
            return ForbiddenError(
                f"The memory server {self.url} refuses the token. Make another there, and give it "
                "to `pensieve memory connect`."
            )
        failure = response.json()
        code, message = failure["error"]["code"], str(failure["error"]["message"])[:5000]
        if "rev" in failure:
            return StaleRevisionError(message, int(failure["rev"]))
        is_about_us = response.status_code in (403, 429) or response.status_code >= 500
        return error_from_code(code, f"{self.url}: {message}" if is_about_us else message)


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
