"""The ways to a profile's two sinks. Each is opened when it is first used."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pensieve.core.errors import SettingsError
from pensieve.evidence.collect.profile import Destination, Profile
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.format.chain import Submission
from pensieve.evidence.ports import Caller, Receipt, Role
from pensieve.evidence.remote.finding import Place, find_place, local_store

if TYPE_CHECKING:
    from pensieve.evidence.remote.sink import RemoteSink

_ANSWER_SECONDS = 30
_LOCAL_IDENTITY = "agent:local"
"""One for every collector here, since a run belongs to the identity that began it."""


class Route(Protocol):
    def identity(self) -> str:
        """The one that records must declare."""

    def submit(self, identity: str, submissions: Sequence[Submission]) -> Receipt: ...


class Daemon(NamedTuple):
    is_running: Callable[[], bool]
    address: Callable[[], tuple[str, str]]
    """Its origin and token. This starts it."""


class Routes:
    def __init__(self, spool: Spool, daemon: Daemon | None = None) -> None:
        self._spool, self._daemon = spool, daemon
        self._stack = ExitStack()
        self._open: dict[object, Route] = {}

    def close(self) -> None:
        self._stack.close()

    def primary(self, profile: Profile) -> Route:
        spool, named = self._spool, profile.primary
        place = primary_place(spool, profile)
        if place.url:
            return self._server(place, profile.identity, spool.environ)
        if named.folder:
            return self._folder(named.folder, None, profile.identity)
        store = local_store(spool.data, spool.environ)
        # Only the daemon has the key that signs for a locked store, and knows a replica's.
        needs_daemon = "://" in store or os.path.exists(spool.data.team_settings)
        if self._daemon and (needs_daemon or self._daemon.is_running()):
            return self._server(place, profile.identity, {})
        return self._folder(store, spool.data.database, profile.identity)

    def emergency(self, profile: Profile) -> Route:
        named = profile.emergency
        if not named.url:
            return self._folder(emergency_folder(self._spool, named), None, "collector:emergency")
        place = find_place(Place(named.url, token_file=named.token_file), {})
        if place.url == primary_place(self._spool, profile).url:
            raise SettingsError("The emergency sink is the primary one, so it is not independent.")
        return self._server(place, None, {})

    def _folder(self, folder: str, database: str | None, identity: str | None) -> Route:
        if (key := (folder, identity)) not in self._open:
            self._open[key] = _Folder(self._stack, Path(folder), database, identity)
        return self._open[key]

    def _server(self, place: Place, identity: str | None, environ: dict[str, str]) -> Route:
        if (key := (place, identity)) not in self._open:
            self._open[key] = _Server(self._stack, place, self._daemon, identity, environ)
        return self._open[key]


def primary_place(spool: Spool, profile: Profile) -> Place:
    named = Place(profile.primary.url, token_file=profile.primary.token_file)
    # A collector checks no signature, so it has no use for keys.
    environ = {name: value for name, value in spool.environ.items() if not name.endswith("_KEY")}
    place = find_place(Place(spool.named_sink), environ, named)
    if profile.regions is not None and place.url != find_place(named, {}).url:
        raise SettingsError(
            "The capture profile limits where evidence may be kept, so it goes only to its sink."
        )
    return place


def emergency_folder(spool: Spool, named: Destination) -> str:
    return named.folder or os.path.join(spool.data.path, "evidence", "emergency")


class _Folder:
    def __init__(
        self, stack: ExitStack, folder: Path, database: str | None, identity: str | None
    ) -> None:
        from pensieve.evidence.sink.opening import open_folder_sink

        self._sink, self._identity = (
            stack.enter_context(open_folder_sink(folder, database)),
            identity,
        )

    def identity(self) -> str:
        return self._identity or _LOCAL_IDENTITY

    def submit(self, identity: str, submissions: Sequence[Submission]) -> Receipt:
        return self._sink.submit(Caller(identity, Role.COLLECTOR, None, "local"), submissions)


class _Server:
    """A place with no URL is the daemon, which grants whichever identity is asked for."""

    def __init__(
        self,
        stack: ExitStack,
        place: Place,
        daemon: Daemon | None,
        identity: str | None,
        environ: dict[str, str],
    ) -> None:
        self._stack, self._place, self._identity, self._environ = stack, place, identity, environ
        self._local = daemon.address if daemon else None
        self._sinks: dict[str | None, RemoteSink] = {}

    def identity(self) -> str:
        if self._place.url:
            return self._sink(self._identity).token().identity
        return self._identity or _LOCAL_IDENTITY

    def submit(self, identity: str, submissions: Sequence[Submission]) -> Receipt:
        return self._sink(self._identity if self._place.url else identity).submit(submissions)

    def _sink(self, identity: str | None) -> "RemoteSink":
        from pensieve.evidence.remote.sink import RemoteSink

        if identity not in self._sinks:
            sink = RemoteSink(
                self._place,
                Role.COLLECTOR,
                self._local,
                identity=identity,
                environment=self._environ,
                seconds=_ANSWER_SECONDS,
            )
            self._sinks[identity] = self._stack.enter_context(sink)
        return self._sinks[identity]
