"""Calls Tables over HTTP, and streams files to and from it. Nothing is sent twice."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import httpx2
from pydantic.alias_generators import to_camel

from pensieve.client.connection import decode
from pensieve.client.workspace.rpc import http_client
from pensieve.core.errors import UnreachableError, error_from_code, first_line
from pensieve.core.paths import replace_file

Json = dict[str, Any]
Report = Callable[[Json], None]

_ANSWER_SECONDS = 3600


class TableLink:
    def __init__(self, origin: str, token: str) -> None:
        self._origin, self._token = origin, token

    def call(self, method: str, params: Json) -> Json:
        with self._post(f"services/tables/{method}", content=json.dumps(params)) as response:
            return decode(response.status_code, response.read())

    def import_file(self, file: BinaryIO, options: Json, report: Report | None = None) -> Json:
        query = {to_camel(name): value for name, value in options.items() if value is not None}
        query["progress"] = True
        # A refusal that came while the file was still being sent would be lost.
        if table := query.get("table"):
            self.call("getTable", {"tableId": table})
        chunks = iter(lambda: file.read(1 << 20), b"")
        with self._post("imports", params=query, content=chunks) as response:
            for answer in map(json.loads, response.iter_lines()):
                match answer:
                    case {"result": dict() as result}:
                        return result
                    case {"error": error}:
                        raise error_from_code(error["code"], error["message"])
                    case {"progress": progress} if report:
                        report(progress)
        raise UnreachableError("The server stopped. It stored all of the file or none of it.")

    def export(self, params: Json, file: BinaryIO) -> int:
        """Return how many records there were."""
        with self._post("exports", content=json.dumps(params)) as response:
            file.writelines(response.iter_bytes())
            return int(response.headers["pensieve-record-count"])

    def export_to(self, params: Json, path: Path) -> int:
        """The file is replaced only once the export is whole."""
        kind = "xlsx" if path.suffix.lower() == ".xlsx" else "csv"
        params = params | {"format": params.get("format") or kind}
        if path.exists() and not path.is_file():
            with path.open("wb") as device:
                return self.export(params, device)
        partial = (path := path.resolve()).with_name(f".pensieve-{secrets.token_hex(4)}")
        try:
            with partial.open("xb") as file:
                count = self.export(params, file)
            replace_file(partial, path)
        finally:
            partial.unlink(missing_ok=True)
        return count

    @contextmanager
    def _post(self, route: str, **request: Any) -> Iterator[httpx2.Response]:
        kind = "application/octet-stream" if route == "imports" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        url = f"{self._origin}/api/v1/workspace/{route}"
        try:
            with (
                http_client(_ANSWER_SECONDS) as http,
                http.stream("POST", url, headers=headers, **request) as response,
            ):
                if not response.is_success:
                    decode(max(response.status_code, 400), response.read())
                yield response
        except httpx2.HTTPError as error:
            raise UnreachableError(f"Cannot reach {self._origin}: {first_line(error)}") from None
