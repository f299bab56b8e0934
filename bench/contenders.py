"""Pensieve and agentsview behind one interface, each with a data folder outside the home."""

import http.client
import json
import os
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from daemon import COMMAND

LIMIT = 10


class Contender(ABC):
    name: str

    def __init__(self, program: str, home: Path, data: Path, **environment: str) -> None:
        self.data = data
        self._program, self._home = program, home
        self.environment = {"HOME": str(home), "PATH": os.environ["PATH"], **environment}
        self._port = 0
        self._headers: dict[str, str] = {}

    @abstractmethod
    def first_sync(self) -> None:
        """Start the daemon, read everything, and note where it listens."""

    @abstractmethod
    def session_count(self) -> int: ...

    @abstractmethod
    def search(self, query: str) -> list[str]:
        """Return the session of each hit, by the id that its agent gave it."""

    @abstractmethod
    def stop(self) -> None: ...

    def sync(self) -> None:
        self.run("sync")

    def run(self, *arguments: str) -> str:
        done = subprocess.run(
            [self._program, *arguments],
            env=self.environment,
            cwd=self._home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"{self.name} {' '.join(arguments)} failed: {done.stderr[-2000:]}")
        return done.stdout

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._port}"

    def get(self, route: str, **parameters: object) -> Any:
        """Make one request on a new connection, as a script would."""
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        target = f"/api/v1/{route}?{urlencode(parameters)}"
        connection.request("GET", target, headers=self._headers)
        reply = connection.getresponse()
        content = reply.read()
        connection.close()
        if reply.status != 200:
            raise SystemExit(f"{self.name}: {target} gave {reply.status}: {content[:500]!r}")
        return json.loads(content)


class Pensieve(Contender):
    name = "Pensieve"

    def __init__(self, home: Path, data: Path) -> None:
        super().__init__(COMMAND, home, data, PENSIEVE_HOME=str(data), PENSIEVE_PORT="0")

    def first_sync(self) -> None:
        self.run("setup", "threads")
        self.sync()
        self._port = json.loads((self.data / "daemon.json").read_bytes())["port"]
        self._headers = {"Authorization": f"Bearer {(self.data / 'token').read_text()}"}

    def sign_in_link(self) -> str:
        return json.loads(self.run("--no-open", "--json"))["link"]

    def session_count(self) -> int:
        return len(json.loads(self.run("sessions", "--json"))["sessions"])

    def search(self, query: str) -> list[str]:
        hits = self.get("search", q=query, limit=LIMIT)["hits"]
        return [hit.get("session") or "" for hit in hits]

    def stop(self) -> None:
        self.run("stop")


class Agentsview(Contender):
    name = "agentsview"

    def __init__(self, program: Path, home: Path, data: Path) -> None:
        # The command that pip installs is a Python launcher, whose start-up is not the tool's.
        packaged = program.resolve().parents[1].glob("lib/*/site-packages/agentsview/bin/*")
        super().__init__(
            str(next(packaged, program.resolve())),
            home,
            data,
            AGENTSVIEW_DATA_DIR=str(data),
            AGENTSVIEW_TELEMETRY_ENABLED="0",
            AGENTSVIEW_DISABLE_UPDATE_CHECK="1",
        )

    def first_sync(self) -> None:
        self.sync()
        (card,) = self.data.glob("daemon.*.json")
        self._port = int(json.loads(card.read_bytes())["metadata"]["port"])

    def session_count(self) -> int:
        hidden = ("include_one_shot", "include_automated", "include_children")
        return self.get("sessions", limit=1, **dict.fromkeys(hidden, "true"))["total"]

    def search(self, query: str) -> list[str]:
        """This is the route of its own search box in full-text mode."""
        hits = self.get("search", q=query, limit=LIMIT)["results"] or []
        return [hit["session_id"].rpartition(":")[2].removeprefix("agent-") for hit in hits]

    def stop(self) -> None:
        self.run("daemon", "stop")
