"""Copies of people's pictures, fetched in the background from the service that named them."""

import hashlib
import logging
import re
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from pensieve.core.paths import replace_file
from pensieve.people.identity import GITHUB, SLACK, Identity

log = logging.getLogger(__name__)

HOSTS = {
    SLACK: ("avatars.slack-edge.com", "ca.slack-edge.com"),
    GITHUB: ("avatars.githubusercontent.com",),
}
"""In the order of preference."""
LARGEST_BYTES = 1_000_000
_TIMEOUT_SECONDS, _RETRY_SECONDS, _FRESH_SECONDS = 10, 3600, 30 * 86_400
_TYPES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


def type_of(content: bytes) -> str | None:
    """Go by the bytes, whatever the server called them. SVG can hold scripts, so is not one."""
    return next((name for name, start in _TYPES.items() if start.match(content)), None)


def is_allowed(service: str, url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_plain = url.isascii() and url.isprintable()
    return is_plain and parts.scheme == "https" and parts.netloc in HOSTS.get(service, ())


def download(url: str) -> bytes | None:
    """No credential is sent, and no redirect is followed."""
    import httpx2

    content, deadline = b"", time.monotonic() + _TIMEOUT_SECONDS
    headers = {"Accept-Encoding": "identity"}
    try:
        with (
            httpx2.Client(timeout=_TIMEOUT_SECONDS) as client,
            client.stream("GET", url, headers=headers) as response,
        ):
            if response.status_code != 200:
                return None
            for piece in response.iter_raw():
                content += piece
                if len(content) > LARGEST_BYTES or time.monotonic() > deadline:
                    return None
    except (httpx2.HTTPError, httpx2.InvalidURL):
        return None
    return content if type_of(content) else None


class Pictures:
    def __init__(
        self,
        folder: Path,
        is_on: Callable[[str], bool],
        fetch: Callable[[str], bytes | None] = download,
    ) -> None:
        """`is_on` tells whether a connection to a service is switched on."""
        self._folder, self._is_on, self._fetch = folder, is_on, fetch
        self._lock = threading.Lock()
        self._tried: dict[str, float] = {}
        self._wanted: dict[str, str] = {}
        self.is_busy = False

    def version(self, identities: Sequence[Identity]) -> str:
        """Name the best copy that there is, and have a better or a newer one fetched."""
        for service, url in _offered(identities):
            try:
                copied = self._file(url).stat().st_mtime
            except OSError:
                copied = 0
            if time.time() - copied > _FRESH_SECONDS:
                self._want(service, url)
            if copied:
                return f"{self._file(url).name[:8]}{int(copied):x}"
        return ""

    def read(self, identities: Sequence[Identity]) -> bytes | None:
        files = (self._file(url) for _, url in _offered(identities))
        return next((file.read_bytes() for file in files if file.is_file()), None)

    def keep_only(self, identities: Callable[[], Iterable[Identity]]) -> None:
        files = list(self._folder.glob("*.picture"))
        kept = {self._file(url).name for _, url in _offered(list(identities()))} if files else ()
        for file in files:
            if file.name not in kept:
                file.unlink(missing_ok=True)
                self._tried.clear()

    def _file(self, url: str) -> Path:
        return self._folder / f"{hashlib.sha256(url.encode()).hexdigest()[:24]}.picture"

    def _want(self, service: str, url: str) -> None:
        if time.time() - self._tried.get(url, 0) < _RETRY_SECONDS or not self._is_on(service):
            return
        with self._lock:
            self._tried[url], self._wanted[url] = time.time(), service
            if not self.is_busy:
                self.is_busy = True
                threading.Thread(target=self._work, name="pictures", daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._wanted:
                    self.is_busy = False
                    return
                service = self._wanted.pop(url := next(iter(self._wanted)))
            try:
                if not self._is_on(service):
                    self._tried.pop(url, None)
                elif content := self._fetch(url):
                    self._keep(url, content)
            except Exception:
                log.exception("A picture could not be copied.")

    def _keep(self, url: str, content: bytes) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        (draft := self._folder / "draft").write_bytes(content)
        replace_file(draft, self._file(url))


def _offered(identities: Sequence[Identity]) -> list[tuple[str, str]]:
    return [
        (service, each.picture)
        for service in HOSTS
        for each in sorted(identities, key=lambda identity: identity.picture)
        if each.service == service and is_allowed(service, each.picture)
    ]
