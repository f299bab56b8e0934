"""Every connection there is, and the one way to open one. Nothing that is off is started."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pensieve.agents.hosts import HOSTS, Machine
from pensieve.agents.mcp_servers import Config, read_config
from pensieve.app.connections.servers.catalog import CONNECTORS
from pensieve.app.connections.servers.choices import Choice, RegistryFile, stamp
from pensieve.app.connections.servers.merging import Connection, connections, place_of
from pensieve.app.work.engines.variables import plain
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.mcp_client.records import Limits, OAuth, Server, ServerError, Session

__all__ = ["Connection", "Registry"]

_LOOK_SECONDS = 5
"""Claude Code rewrites its file, of megabytes, many times a minute."""


def _as_sources(name: str) -> set[str]:
    return {"connections", f"connections/{name}"}


class Registry:
    def __init__(
        self,
        data: DataFolder,
        settings: SettingsFile,
        machine: Machine | None = None,
        *,
        is_sample: bool = False,
        limits: Limits | None = None,
    ) -> None:
        self._data, self._machine = data, machine or Machine(os.environ, sys.platform)
        self._file, self._is_sample, self._limits = RegistryFile(data.servers), is_sample, limits
        self._settings, self._lock = settings, threading.RLock()
        self._configs: dict[Path, tuple[object, Config]] = {}
        self._looked_at = float("-inf")
        self._inputs: object = None
        self._all: list[Connection] = []
        self._open: dict[Future[Exception], str] = {}
        self._is_stopped = False

    def all(self, *, fresh: bool = False) -> list[Connection]:
        """Unless `fresh`, agents' configs are read only now and then, while one's server is on."""
        with self._lock:
            choices = {} if self._is_sample else self._choices()
            is_followed = any(each.on and each.places for each in choices.values())
            if fresh or (is_followed and time.monotonic() - self._looked_at > _LOOK_SECONDS):
                self._look()
            configs = [config for _, config in self._configs.values()]
            if (inputs := (choices, configs, self._file.problem)) != self._inputs:
                entries = (entry for config in configs for entry in config.entries)
                self._inputs, self._all = inputs, connections(choices, entries)
            return self._all

    def get(self, name: str, *, fresh: bool = False) -> Connection:
        for each in self.all(fresh=fresh):
            if each.name == name.lower():
                return each
        hint = "`pensieve connections list` shows them."
        if name.lower() in CONNECTORS:
            hint = f"Add it with `pensieve connections add {name.lower()}`."
        raise NotFoundError(f"There is no connection {name[:70]!r}. {hint}")

    def problems(self) -> list[str]:
        found = (self._file.problem, *(config.problem for _, config in self._configs.values()))
        return list(filter(None, found))

    def choice(self, name: str) -> Choice:
        return self._file.current().get(name, Choice())

    def oauth(self, connection: Connection) -> OAuth:
        oauth = OAuth(self._data.oauth, connection.name, app=self.choice(connection.name).app)
        if known := CONNECTORS.get(connection.connector):
            return replace(oauth, scopes=known.scopes, misnames_issuer=known.misnames_issuer)
        return oauth

    @contextmanager
    def open(self, name: str, *, even_if_off: bool = False) -> Iterator[Session]:
        """`even_if_off` is for a user who asks about this server by name."""
        # Here, so that a daemon with no connection never loads the SDK's client.
        from pensieve.mcp_client.client import connect

        interrupt: Future[Exception] = Future()
        with self._lock:
            connection = self.get(name, fresh=True)
            if connection.problem or not connection.server:
                raise ServerError("misfit", connection.problem or f"{name} is not an MCP server.")
            if self._is_stopped or not (connection.is_on or even_if_off):
                raise ServerError("unreachable", f"{name} is switched off.")
            self._open[interrupt] = connection.name
        try:
            with connect(
                connection.server,
                oauth=self.oauth(connection),
                inherited=plain(self._machine.environ),
                limits=self._limits,
                interrupt=interrupt,
            ) as session:
                yield session
        finally:
            with self._lock:
                self._open.pop(interrupt, None)

    def add(self, name: str, server: Server) -> Connection:
        """It takes the place of whatever had the name, and is on."""
        with self._changing() as choices:
            self._enable(name)
            before = choices.get(name, Choice())
            choices[name] = choice = Choice(on=True, server=server)
            if before.server and before.server.url == server.url:
                choice.app, choice.signed_in = before.app, before.signed_in
            self._interrupt(name, "It was replaced.")
        return self.get(name)

    def switch(self, name: str, *, on: bool) -> Connection:
        with self._changing() as choices:
            connection = self.get(name, fresh=True)
            if on and connection.problem:
                raise InvalidRequestError(f"{name} cannot be switched on. {connection.problem}")
            if on:
                self._enable(connection.name)
            if on or connection.name in choices:
                choice = choices.setdefault(connection.name, Choice())
                choice.on = on
                if on and connection.origin == "agent":
                    choice.signed_in &= choice.approved == connection.identity
                    choice.approved = connection.identity
                    choice.places = list(map(place_of, connection.entries))
            if not on:
                self._interrupt(connection.name, "It was switched off.")
        return self.get(name)

    def note_sign_in(self, name: str, oauth: OAuth) -> None:
        with self._changing() as choices:
            if choice := choices.get(name):
                choice.app, choice.signed_in = oauth.app, True

    def remove(self, name: str) -> None:
        """An agent's server, or a built-in one, is then as if it had never been switched on."""
        with self._changing() as choices:
            choices.pop(name, None)
            self._interrupt(name, "It was removed.")

    def refuse_in_a_sample(self) -> None:
        if self._is_sample:
            raise InvalidRequestError("The demo connects to nothing.")

    def stop(self) -> None:
        """Make every call that is waiting for a server fail now."""
        with self._lock:
            self._is_stopped = True
            for name in set(self._open.values()):
                self._interrupt(name, "Pensieve was stopped.")

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Choice]]:
        self.refuse_in_a_sample()
        with self._lock:
            with self._file.changing() as choices:
                yield choices
            self.all()

    def _choices(self) -> dict[str, Choice]:
        """`disabled` turns the switch itself off, since an agent can take a name out of it."""
        disabled = self._settings.current().disabled
        for name, choice in self._file.current().items():
            if choice.on and not _as_sources(name).isdisjoint(disabled):
                with self._file.changing() as choices:
                    choices.get(name, choice).on = False
                self._interrupt(name, "It was switched off.")
        return self._file.current()

    def _enable(self, name: str) -> None:
        if not (sources := _as_sources(name)).isdisjoint(self._settings.current().disabled):
            self._settings.update(
                lambda now: {"disabled": [each for each in now.disabled if each not in sources]}
            )

    def _interrupt(self, name: str, why: str) -> None:
        for interrupt in [each for each, its in self._open.items() if its == name]:
            del self._open[interrupt]
            interrupt.set_result(ServerError("unreachable", why))

    def _look(self) -> None:
        configs = {}
        for host in () if self._is_sample else HOSTS.values():
            for path in host.places(self._machine).servers:
                known, now = self._configs.get(path), stamp(path)
                is_same = known and known[0] == now
                configs[path] = (
                    known if known and is_same else (now, read_config(host, path, self._machine))
                )
        self._configs, self._looked_at = configs, time.monotonic()
