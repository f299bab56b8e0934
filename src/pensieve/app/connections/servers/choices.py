"""`servers.json`: the user's own servers with their secrets, and what is switched on.

It is not part of the settings, so nothing that can change those can start a program here.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from pensieve.core.errors import SettingsError
from pensieve.core.paths import write_private
from pensieve.mcp_client.records import App, Server


class Choice(Struct, omit_defaults=True):
    """What the user has said about one name."""

    on: bool = False
    server: Server | None = None
    """Their own."""
    places: list[str] = []
    """For an agent's server: its entries."""
    approved: str = ""
    """For an agent's server: its identity when it was last switched on."""
    app: App | None = None
    signed_in: bool = False


def stamp(path: str | Path) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class RegistryFile:
    """While the file is damaged nothing is on, and it is never written over."""

    def __init__(self, path: str) -> None:
        self._path, self._lock = path, threading.RLock()
        self._seen: object = None
        self._choices: dict[str, Choice] = {}
        self.problem = ""

    def current(self) -> dict[str, Choice]:
        """The same object until the file changes."""
        with self._lock:
            if (now := stamp(self._path)) != self._seen:
                self._seen, self._choices = now, self._read()
            return self._choices

    @contextmanager
    def changing(self) -> Iterator[dict[str, Choice]]:
        with self._lock:
            choices = self._read()
            if self.problem:
                raise SettingsError(f"{self.problem} Mend or delete it: it was left as it is.")
            yield choices
            write_private(self._path, msgspec.json.format(msgspec.json.encode(choices)).decode())

    def _read(self) -> dict[str, Choice]:
        self.problem = ""
        try:
            return msgspec.json.decode(Path(self._path).read_bytes(), type=dict[str, Choice])
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, msgspec.MsgspecError) as error:
            self.problem = f"{self._path} cannot be read ({error}), so every connection is off."
            return {}
