"""How far each connection has been read, and when it is due. Both outlive the daemon."""

import math
import threading
from collections.abc import Callable

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Engine, delete, insert, select

from pensieve.core.schema.personal import collections
from pensieve.mcp_client.records import Tool, Trouble

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 60, 6 * 3600
LONGEST_BAN_SECONDS = 86_400


class Standing(Struct, frozen=True, omit_defaults=True):
    server: str = ""
    """The identity of the server that the rest is true of."""
    position: float | None = None
    """When the last complete collection began."""
    since: float | None = None
    """How far back it has been read."""
    began: float = 0.0
    ended: float = 0.0
    """Before `began`, if the last collection was cut off."""
    succeeded: float = 0.0
    failures: int = 0
    trouble: Trouble | None = None
    error: str = ""
    not_before: float = 0.0
    """What the server asked for. Even a request waits for it."""
    skipped: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    """Keys that it was asked for and did not have."""
    tools: tuple[Tool, ...] = ()
    """Those that a plan may call, for a server with no recipe."""
    needs_plan: bool = False
    transcripts: dict[int, tuple[int, int, int]] = {}
    """For the sessions connection: each one's generation, length and last turn, as last read."""


def failed(
    last: Standing, now: float, trouble: Trouble | None, error: str, retry_after: float | None
) -> Standing:
    ban = min(retry_after, LONGEST_BAN_SECONDS) if retry_after and retry_after > 0 else 0
    facts = {"trouble": trouble, "error": error, "not_before": now + ban if ban else 0.0}
    return replace(last, ended=now, failures=last.failures + 1, needs_plan=False, **facts)


def recovered(last: Standing, now: float) -> Standing:
    return replace(last, ended=now, failures=0, trouble=None, error="", not_before=0.0)


def allowed_at(last: Standing, now: float) -> float:
    """A time that a wrong clock left far ahead must not stop it for good."""
    return last.not_before if last.not_before <= now + LONGEST_BAN_SECONDS else 0.0


def due_at(last: Standing, every_hours: float, now: float) -> float:
    if not last.began:
        return 0.0
    if not every_hours:
        return math.inf
    if not last.began <= last.ended <= now:
        return allowed_at(last, now)
    if last.failures:
        backoff = FIRST_RETRY_SECONDS * 2.0 ** min(last.failures - 1, 20)
        return max(last.ended + min(backoff, LONGEST_RETRY_SECONDS), allowed_at(last, now))
    return last.ended + every_hours * 3600


class Standings:
    """Held in memory, and written through."""

    def __init__(self, database: Engine) -> None:
        self._database, self._lock = database, threading.Lock()
        self.revision = 0
        with database.connect() as connection:
            self._all = {
                name: msgspec.json.decode(record, type=Standing)
                for name, record in connection.execute(select(collections))
            }

    def of(self, name: str) -> Standing:
        return self._all.get(name) or Standing()

    def set(self, name: str, standing: Standing | None) -> None:
        with self._lock:
            # Memory first: with a full disk the backoff must still hold.
            self._all = {n: each for n, each in {**self._all, name: standing}.items() if each}
            self.revision += 1
            with self._database.begin() as connection:
                connection.execute(delete(collections).where(collections.c.connection == name))
                if standing:
                    row = {"connection": name, "record": msgspec.json.encode(standing).decode()}
                    connection.execute(insert(collections), [row])

    def erase(self, mask: Callable[[str], str]) -> None:
        """Whatever holds a forgotten text goes. The next collection finds it out again."""
        for name, each in self._all.items():
            if mask(said := msgspec.json.encode(each).decode()) != said:
                self.set(
                    name, replace(each, error=mask(each.error), skipped=(), asked=(), tools=())
                )
