"""Setup, sources, scopes, settings and the daemon."""

from __future__ import annotations

import os

from pensieve.client import launcher
from pensieve.client.calls.base import Calls, resolved
from pensieve.client.transport import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from pensieve.client.calls.base import Json, StrPath


class Managing(Calls):
    def scan(self) -> Json:
        """List the sessions, repos and folders that setup could switch on."""
        return self._get("/setup")

    def setup(self, mode: str, sources: Iterable[StrPath] = ()) -> Json:
        """Start `threads` or `developer` mode, with `recommended`, sources' ids or paths."""
        named = [os.fspath(each) for each in sources]
        return self._call("POST", "/setup", {"mode": mode, "sources": named})

    def status(self) -> Json:
        return self._get("/status")

    def sync(self, *, vectors: bool = False) -> Json:
        """Read every source that is on, and return the status once all are current.

        `vectors` switches search by meaning on, and waits for that too.
        """
        return self._call("POST", "/sync?vectors=true" if vectors else "/sync")

    def check_index(self) -> Json:
        return self._get("/index/check")

    def source(self, path: StrPath) -> Json:
        """Say whether a folder is indexed, and what was skipped."""
        return self._get("/source", path=resolved(path))

    def index(self, path: StrPath, *, wait: float | None = None) -> Json:
        """Index a repo or folder and keep it current. This waits for it, or for `wait` seconds."""
        return self._call(
            "POST", "/source", {"path": resolved(path), "action": "index", "wait": wait}
        )

    def skip(self, path: StrPath) -> Json:
        """Stop syncing a source. What is indexed stays searchable."""
        return self._call("POST", "/source", {"path": resolved(path), "action": "skip"})

    def remove(self, path: StrPath) -> Json:
        """Drop a source from the index. It stays on disk."""
        return self._call("POST", "/source", {"path": resolved(path), "action": "remove"})

    def scopes(self) -> Json:
        return self._get("/scopes")

    def save_scope(self, name: str, sources: Iterable[StrPath]) -> Json:
        """Each source is a source's id, such as `repos/~/code/app`, or an absolute path."""
        return self._call(
            "PUT", f"/scopes/{quote(name)}", {"sources": [os.fspath(each) for each in sources]}
        )

    def delete_scope(self, name: str) -> Json:
        return self._call("DELETE", f"/scopes/{quote(name)}")

    def settings(self) -> Json:
        return self._get("/settings")

    def update_settings(self, changes: Mapping[str, object]) -> Json:
        """Change some settings. None restores a default."""
        return self._call("PATCH", "/settings", dict(changes))

    def sign_in_link(self) -> Json:
        """Return the app's `url`, and a `link` that signs one browser in."""
        return self._call("POST", "/sign-in/link")

    def stop(self) -> bool:
        """Stop the daemon, and return when its processes have gone. False if none was running."""
        return launcher.stop(self._connection.data)
