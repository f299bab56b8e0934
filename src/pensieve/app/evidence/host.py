"""`commons.evidence`. Every server makes one at its start, so it imports the sink on first use."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import Engine

from pensieve.core.access import Principal, Right
from pensieve.core.errors import PensieveError
from pensieve.core.vault import Vault

if TYPE_CHECKING:
    from pensieve.evidence.access.exchange import Exchange
    from pensieve.evidence.access.grants import Grant
    from pensieve.evidence.sink.sink import Sink

_FAILURE_KEPT_SECONDS = 2
"""Or the requests that queued behind a store that is down would each wait for it in turn."""
_JWT = "eyJ"


@dataclass(frozen=True, slots=True, kw_only=True)
class Workload(Principal):
    grant: Grant


class EvidenceHost:
    def __init__(
        self, database: Engine, vault: Vault, place: Callable[[], str], seeds: str | None
    ) -> None:
        self._database, self._vault, self._place, self._seeds = database, vault, place, seeds
        self._sink: Sink | None = None
        self._opened: str | None = None
        self._exchange: Exchange | None = None
        self._failure: tuple[PensieveError, float] | None = None
        self._sink_lock, self._exchange_lock = threading.Lock(), threading.Lock()

    @property
    def place(self) -> str:
        """A changed setting counts from the next start."""
        return self._opened or self._place()

    def sink(self) -> Sink:
        with self._sink_lock:
            if self._sink:
                return self._sink
            if self._failure and time.monotonic() < self._failure[1]:
                raise self._failure[0].with_traceback(None)
            from pensieve.evidence.sink.opening import open_sink

            try:
                self._sink = open_sink(
                    place := self.place, self._database, self._vault, self._seeds
                )
            except PensieveError as error:
                self._failure = error, time.monotonic() + _FAILURE_KEPT_SECONDS
                raise
            self._opened, self._failure = place, None
            return self._sink

    def exchange(self) -> Exchange:
        with self._exchange_lock:
            if not self._exchange:
                from pensieve.evidence.access.exchange import Exchange

                self._exchange = Exchange(self._database, self._vault)
            return self._exchange

    def workload(self, token: str) -> Workload | None:
        if not (token.startswith(_JWT) and (grant := self.exchange().grant_of(token))):
            return None
        rights = frozenset(() if grant.role == "collector" else {Right.EVIDENCE})
        return Workload(grant.via or "workload", grant.identity, rights, grant=grant)

    def known_conformance(self) -> bool | None:
        """None where it would take asking the store."""
        if self._sink:
            return self._sink.conforming
        return None if "://" in self.place else False

    def is_conforming(self) -> bool:
        try:
            return self.sink().conforming
        except PensieveError:
            return False

    def problem(self) -> str | None:
        """Ask the store, unless it is a folder that nothing has used yet."""
        if not self._sink and "://" not in self.place:
            return None
        try:
            self.sink().about()
        except PensieveError as error:
            return f"The store of evidence cannot be used. {error}"
        return None

    def last_problem(self) -> str | None:
        """Why it could not be opened. This asks nobody."""
        failure = self._failure
        return failure and f"The store of evidence cannot be used. {failure[0]}"

    def close(self) -> None:
        for part in (self._sink, self._exchange):
            if part:
                part.close()
