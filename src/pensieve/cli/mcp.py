"""`pensieve mcp`: carries JSON-RPC between stdio and the daemon's /mcp.

Each agent session has one of these, so it stays small: the MCP SDK alone would add 60 MB and most
of a second. It reads and writes bytes, so the locale has no say in the encoding.
"""

from __future__ import annotations

import json
import os
import sys
import threading
import time
from argparse import Namespace

from pensieve.client.connection import Connection
from pensieve.client.transport import with_query
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder, chosen_port, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_LINE_BYTES = 1_000_000
_MOST_AT_ONCE = 32
_LAST_ANSWERS_SECONDS = 15
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_PARSE_ERROR, _INVALID_REQUEST, _INTERNAL_ERROR = -32700, -32600, -32603


class Bridge:
    def __init__(self, connection: Connection, target: str) -> None:
        self._connection, self._target = connection, target
        self._writing = threading.Lock()
        self._slots = threading.Semaphore(_MOST_AT_ONCE)
        self._version: str | None = None
        self._agent: object = None

    def run(self) -> None:
        """Relay until input closes. Each request has a thread, so a slow one holds up no other."""
        threads: list[threading.Thread] = []
        while line := sys.stdin.buffer.readline(_MOST_LINE_BYTES):
            if len(line) == _MOST_LINE_BYTES and not line.endswith(b"\n"):
                while (rest := sys.stdin.buffer.readline(_MOST_LINE_BYTES)) and not rest.endswith(
                    b"\n"
                ):
                    pass
                self._fail(None, _INVALID_REQUEST, "A message may be at most 1 MB.")
            elif line.strip():
                self._slots.acquire()
                threads = [each for each in threads if each.is_alive()]
                threads.append(threading.Thread(target=self._handle, args=(line,), daemon=True))
                threads[-1].start()
        deadline = time.monotonic() + _LAST_ANSWERS_SECONDS
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _handle(self, line: bytes) -> None:
        try:
            message = json.loads(line.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            self._fail(None, _PARSE_ERROR, "This is not JSON.")
        else:
            if not isinstance(message, dict):
                self._fail(None, _INVALID_REQUEST, "A message must be one JSON object.")
            # The server keeps no session and asks nothing, so only requests mean anything to it.
            elif "id" in message and not ("result" in message or "error" in message):
                self._relay(message)
        finally:
            self._slots.release()

    def _relay(self, request: dict[str, Any]) -> None:
        # Half a surrogate pair is valid JSON that the server would refuse.
        body = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        try:
            status, content = self._connection.send(
                "POST", self._target, body, self._headers(request)
            )
        except (PensieveError, OSError) as error:
            self._fail(request["id"], _INTERNAL_ERROR, str(error))
            return
        try:
            reply = json.loads(content)
            if "jsonrpc" not in reply:
                raise ValueError(reply["error"]["message"])
        except (ValueError, KeyError, TypeError) as error:
            self._fail(request["id"], _INTERNAL_ERROR, f"The daemon answered {status}: {error}")
            return
        if request.get("method") == "initialize":
            self._version = reply.get("result", {}).get("protocolVersion")
            if "result" in reply:
                self._agent = request["params"]["clientInfo"]["name"]
        self._write({**reply, "id": request["id"]})

    def _headers(self, request: dict[str, Any]) -> dict[str, str]:
        """Over HTTP the version, the method and the tool are repeated in headers."""
        params = request["params"] if isinstance(request.get("params"), dict) else {}
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        headers = {
            "Accept": "application/json",
            "MCP-Protocol-Version": meta.get(_VERSION_KEY, self._version),
            # The daemon keeps no session, so only this tells it who wrote a page.
            "X-Pensieve-Agent": self._agent,
            # A request is sent again if the daemon dies, and must not append twice.
            "X-Pensieve-Request": os.urandom(12).hex(),
            "Mcp-Method": request.get("method"),
            "Mcp-Name": params.get("name", params.get("uri")),
        }
        return {
            k: v
            for k, v in headers.items()
            if isinstance(v, str) and v.isascii() and v.isprintable()
        }

    def _fail(self, request_id: object, code: int, message: str) -> None:
        self._write(
            {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}
        )

    def _write(self, reply: dict[str, Any]) -> None:
        with self._writing:
            try:
                sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
                sys.stdout.buffer.flush()
            except OSError:
                os._exit(0)  # The agent has gone.


def serve(arguments: Namespace) -> None:
    repos = [real(repo) for repo in arguments.repos]
    connection = Connection(DataFolder(arguments.data), chosen_port(arguments.port), repos)
    parameters = {
        "scope": arguments.scope,
        "cwd": os.getcwd(),
        "tools": "all" if arguments.all_tools else None,
    }
    Bridge(connection, with_query("/mcp", parameters)).run()
