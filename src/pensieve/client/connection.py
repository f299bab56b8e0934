"""Requests to a daemon that may have to be started first, or again."""

from __future__ import annotations

import json
import time

from pensieve.client import launcher
from pensieve.core.errors import DaemonError, InvalidRequestError, error_from_code
from pensieve.core.paths import HOST, DataFolder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_TARGET_CHARS = 250_000
_ATTEMPTS = 3


class Connection:
    def __init__(self, data: DataFolder, port: int, repos: list[str]) -> None:
        self.data, self._port, self._repos = data, port, repos
        self._has_connected = False

    def address(self) -> tuple[str, str]:
        """Return the origin and the token, for a request that streams or must not be repeated."""
        self.send("GET", "/healthz", b"")
        daemon = launcher.ensure(self.data, self._port, self._repos, replace_outdated=False)
        return f"http://{HOST}:{daemon.port}", daemon.token

    def send(
        self, method: str, target: str, body: bytes, headers: dict[str, str] | None = None
    ) -> tuple[int, bytes]:
        """Make a request. Every route may be repeated, so a daemon that dies is restarted."""
        if len(target) > _MOST_TARGET_CHARS:
            raise InvalidRequestError(
                "The request is too long: a query may have at most 20,000 characters."
            )
        failure: object = None
        for attempt in range(_ATTEMPTS):
            time.sleep(0.2 * attempt)
            # Only once, or a long-lived client would keep replacing a newer daemon.
            is_first = not self._has_connected
            daemon = launcher.ensure(self.data, self._port, self._repos, replace_outdated=is_first)
            try:
                if is_first and self._repos:
                    decode(
                        *daemon.send(
                            "POST", "/api/v1/run-repos", json.dumps({"paths": self._repos}).encode()
                        )
                    )
                self._has_connected = True
                status, content = daemon.send(method, target, body, headers)
            except TimeoutError:
                raise DaemonError(
                    f"The daemon (pid {daemon.pid}) does not answer. Run `pensieve stop`."
                ) from None
            except OSError as error:
                failure = error
                continue
            if status != 401:
                return status, content
            # The token file was changed or deleted, and a new daemon takes that in.
            failure = "it refuses the token"
            launcher.stop(self.data)
        raise DaemonError(f"The daemon does not answer ({failure}). See {self.data.log}.")


def decode(status: int, content: bytes) -> dict[str, Any]:
    try:
        value: dict[str, Any] = json.loads(content or b"{}")
        if status < 400:
            return value
        error = error_from_code(value["error"]["code"], value["error"]["message"])
    except (ValueError, KeyError, TypeError):
        raise DaemonError(
            f"The daemon's reply was cut short or not understood (status {status})."
        ) from None
    raise error
