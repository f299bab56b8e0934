"""`pensieve.Client`."""

from __future__ import annotations

import json
import os

from pensieve.client import launcher
from pensieve.client.connection import Connection, decode
from pensieve.client.transport import quote, with_query
from pensieve.core.paths import DataFolder, chosen_port, real

TYPE_CHECKING = False  # Importing typing would slow every command down.
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    Json = dict[str, Any]
    StrPath = str | os.PathLike[str]


def _folder(path: StrPath) -> str:
    return real(os.fspath(path))


class Client:
    """Calls the daemon of one data folder, and starts it when it is not running.

    Methods return the API's JSON and raise `PensieveError`. A client is safe to share between
    threads. `data` and `port` default to PENSIEVE_HOME and PENSIEVE_PORT; a daemon that is already
    running keeps its port. `repos` are indexed until the daemon exits.
    """

    def __init__(
        self, data: StrPath | None = None, port: int | None = None, repos: Iterable[StrPath] = ()
    ) -> None:
        self._connection = Connection(
            DataFolder(data), chosen_port(port), [_folder(each) for each in repos]
        )

    def search(
        self,
        query: str,
        path: StrPath | None = None,
        *,
        kind: str | None = None,
        limit: int = 10,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Return `{"hits": […], "notes": […], …}`. A `path` is indexed first, if it is not yet."""
        where = self._where(scope, cwd)
        folder = None if path is None else _folder(path)
        return self._get(
            "/search", q=query, path=folder, kind=kind, limit=limit, wait=wait, **where
        )

    def read(
        self,
        id: str,
        *,
        start: int | None = None,
        lines: int | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
    ) -> Json:
        """Return the lines around a hit."""
        return self._get("/read", id=id, start=start, lines=lines, **self._where(scope, cwd))

    def open(self, id: str, *, scope: str | None = None, cwd: StrPath | None = None) -> Json:
        """Open a hit in the user's editor."""
        return self._call("POST", "/open", {"id": id, **self._where(scope, cwd)})

    def overview(
        self, repo: str | None = None, *, scope: str | None = None, cwd: StrPath | None = None
    ) -> Json:
        """Describe a repo, given by its name or absolute path."""
        return self._get("/overview", repo=repo, **self._where(scope, cwd))

    def status(self) -> Json:
        return self._get("/status")

    def sync(self) -> Json:
        """Read every source that is on, and return the status once all are current."""
        return self._call("POST", "/sync")

    def check_index(self) -> Json:
        return self._get("/index/check")

    def source(self, path: StrPath) -> Json:
        """Say whether a folder is indexed, and what was skipped."""
        return self._get("/source", path=_folder(path))

    def index(self, path: StrPath, *, wait: float | None = None) -> Json:
        """Index a repo or folder and keep it current. This waits for it, or for `wait` seconds."""
        return self._call(
            "POST", "/source", {"path": _folder(path), "action": "index", "wait": wait}
        )

    def skip(self, path: StrPath) -> Json:
        """Stop syncing a source. What is indexed stays searchable."""
        return self._call("POST", "/source", {"path": _folder(path), "action": "skip"})

    def remove(self, path: StrPath) -> Json:
        """Drop a source from the index. It stays on disk."""
        return self._call("POST", "/source", {"path": _folder(path), "action": "remove"})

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

    def stop(self) -> bool:
        """Stop the daemon, and return when its processes have gone. False if none was running."""
        return launcher.stop(self._connection.data)

    @staticmethod
    def _where(scope: str | None, cwd: StrPath | None) -> Json:
        return {"scope": scope, "cwd": None if cwd is None else _folder(cwd)}

    def _get(self, route: str, **parameters: object) -> Json:
        return self._call("GET", with_query(route, parameters))

    def _call(self, method: str, route: str, payload: Json | None = None) -> Json:
        body = b"" if payload is None else json.dumps(payload).encode()
        return decode(*self._connection.send(method, f"/api/v1{route}", body))
