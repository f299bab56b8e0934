"""The workspace as a transfer sees it: calls and signed URLs, retried, and so many at a time."""

import random
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from threading import Event, Semaphore
from typing import Annotated, Any, TypeVar

import httpx2
import msgspec

from pensieve.client.transfer.tally import Tally
from pensieve.client.workspace.failures import MissingError, RpcError, UnavailableError
from pensieve.client.workspace.rpc import Rpc, http_client
from pensieve.core.errors import PensieveError, first_line
from pensieve.core.web import seconds_from

ATTEMPTS = 9
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 4
_LONGEST_ASKED_PAUSE_SECONDS = 300
_COST_OF_A_429 = 0.25
"""In attempts. Several transfers may be taking turns under one rate limit."""
_SILENT_SECONDS = 60
_URL_SECONDS = 3600
_PASSING = ("unreachable", "database_unavailable", "internal")
"""Codes of RPC errors that are no fault of the request."""

T = TypeVar("T")


class RemoteFile(msgspec.Struct, rename="camel", gc=False):
    path: str
    size: Annotated[int, msgspec.Meta(ge=0)]
    checksum: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    version_id: str


class _Page(msgspec.Struct, rename="camel"):
    entries: list[RemoteFile]
    next_cursor: str | None = None


class StoppedError(Exception):
    pass


class StaleUrlError(PensieveError):
    """A signed URL did not work, and a new one may."""


class Remote:
    def __init__(self, rpc: Rpc, concurrency: int, tally: Tally) -> None:
        self.concurrency, self.tally, self.stopping = concurrency, tally, Event()
        self._rpc, self._slots = rpc, Semaphore(concurrency)
        self._http = http_client(_SILENT_SECONDS)
        self._via_server = False

    def close(self) -> None:
        self._http.close()

    @property
    def url_terms(self) -> dict[str, object]:
        return {"expiresIn": _URL_SECONDS, "viaServer": self._via_server}

    def call(self, method: str, params: object, shape: type[T], attempts: int = ATTEMPTS) -> T:
        try:
            answer = self.retrying(lambda: self._invoke(method, params), attempts)
            return msgspec.convert(answer, shape)
        except msgspec.ValidationError as error:
            raise PensieveError(f"The answer to {method} makes no sense: {error}.") from None

    def stat(self, path: str) -> RemoteFile | None:
        try:
            return self.call("stat", {"path": path}, RemoteFile)
        except MissingError:
            return None

    def files_under(self, folder: str) -> Iterator[RemoteFile]:
        cursor = ""
        while True:
            page = self.call("list", {"path": folder, "recursive": True, "cursor": cursor}, _Page)
            yield from page.entries
            if not page.next_cursor:
                return
            if page.next_cursor <= cursor:
                raise PensieveError(f"The listing of {folder or '/'} goes round in a circle.")
            cursor = page.next_cursor

    def retrying(self, request: Callable[[], T], attempts: int = ATTEMPTS) -> T:
        spent = 0.0
        while True:
            try:
                with self._slots:
                    self.check_running()
                    return request()
            except UnavailableError as error:
                pause = min(_FIRST_PAUSE_SECONDS * 2**spent, _LONGEST_PAUSE_SECONDS)
                spent += 1 if error.retry_after is None else _COST_OF_A_429
                asked = error.retry_after or 0
                if spent >= attempts or asked > _LONGEST_ASKED_PAUSE_SECONDS:
                    raise
            self.tally.count_retry()
            self.stopping.wait(asked + pause * random.uniform(0.5, 1))

    def check_running(self) -> None:
        if self.stopping.is_set():
            raise StoppedError

    @contextmanager
    def signed(self, method: str, url: str, **request: Any) -> Iterator[httpx2.Response]:
        """Make one request to a signed URL, with no token. Errors do not repeat the signature."""
        origin = "/".join(url.split("/", 3)[:3])
        try:
            sent = self._http.build_request(method, url, **request)
            with closing(self._http.send(sent, stream=True)) as response:
                _check_status(response, origin)
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            message = f"Cannot reach {origin}: {first_line(error)}"
            is_shut = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            if is_shut and not url.startswith(f"{self._rpc.origin}/blobs/"):
                # The store may be on a network that only the server is on.
                self._via_server = True
                raise StaleUrlError(message) from None
            raise UnavailableError(message) from None

    def _invoke(self, method: str, params: object) -> Any:
        try:
            return self._rpc.invoke("files", method, params)
        except RpcError as error:
            if isinstance(error.data, dict) and error.data.get("code") in _PASSING:
                raise UnavailableError(str(error)) from None
            raise


def _check_status(response: httpx2.Response, origin: str) -> None:
    status, wait = response.status_code, response.headers.get("retry-after", "")
    message = f"{origin} answered HTTP {status}."
    if status in (408, 429) or status >= 500:
        raise UnavailableError(message, seconds_from(wait))
    if not response.is_success:
        raise StaleUrlError(message)
