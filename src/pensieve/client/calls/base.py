"""What every call shares."""

from __future__ import annotations

import json
import os

from pensieve.client.connection import Connection, decode
from pensieve.client.transport import with_query
from pensieve.core.paths import real

TYPE_CHECKING = False  # Importing typing would slow every command down.
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]
    StrPath = str | os.PathLike[str]


def resolved(path: StrPath) -> str:
    return real(os.fspath(path))


class Calls:
    _connection: Connection

    @staticmethod
    def _where(scope: str | None, cwd: StrPath | None) -> Json:
        return {"scope": scope, "cwd": None if cwd is None else resolved(cwd)}

    def _get(self, route: str, **parameters: object) -> Json:
        return self._call("GET", with_query(route, parameters))

    def _call(self, method: str, route: str, payload: Json | None = None) -> Json:
        body = b"" if payload is None else json.dumps(payload).encode()
        return decode(*self._connection.send(method, f"/api/v1{route}", body))
