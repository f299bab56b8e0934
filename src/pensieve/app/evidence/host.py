"""`commons.evidence`. Every server makes one at its start, so it imports the sink on first use."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Engine, select

from pensieve.app.evidence.options import EvidenceOptions
from pensieve.core.access import Principal, Right
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder
from pensieve.core.schema.evidence_access import trust_rules
from pensieve.core.settings_file import SettingsFile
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
        self,
        data: DataFolder,
        database: Engine,
        vault: Vault,
        settings: SettingsFile,
        options: EvidenceOptions,
    ) -> None:
        self._database, self._vault, self._options = database, vault, options
        self.place = options.store or settings.current().evidence_store or data.evidence_store
        self._sink: Sink | None = None
        self._exchange: Exchange | None = None
        self._failure: tuple[PensieveError, float] | None = None
        self.last_problem: str | None = None
        self._sink_lock, self._exchange_lock = threading.Lock(), threading.Lock()

    def sink(self) -> Sink:
        with self._sink_lock:
            if self._sink:
                return self._sink
            if self._failure and time.monotonic() < self._failure[1]:
                raise self._failure[0].with_traceback(None)
            try:
                self._sink, self._failure = self._open(), None
            except PensieveError as error:
                self._failure = error, time.monotonic() + _FAILURE_KEPT_SECONDS
                raise
            return self._sink

    def _open(self) -> Sink:
        from pensieve.evidence.sink.opening import open_sink
        from pensieve.evidence.sink.retention import Limits

        _, seed, least, most = self._options
        usual = Limits()
        limits = Limits(
            timedelta(least) if least else usual.floor, timedelta(most) if most else usual.ceiling
        )
        return open_sink(self.place, self._database, self._vault, seed, limits)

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
            self.sink().check()
        except PensieveError as error:
            return f"The store of evidence cannot be used. {error}"
        return None

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Around a request, so that a daemon's status can tell without asking the store."""
        try:
            yield
        except PensieveError as error:
            if error.status >= 500:
                self.last_problem = f"The last request for evidence failed. {error}"
            raise
        self.last_problem = None

    def contacts(self) -> list[str]:
        """Whom it reaches over the network: a bucket, and the issuers whose keys it asks for."""
        with self._database.connect() as connection:
            rules = map(json.loads, connection.scalars(select(trust_rules.c.rule)))
            issuers = {rule["issuer"] for rule in rules if not rule["jwks"]}
        return [self.place] * ("://" in self.place) + sorted(issuers)

    def close(self) -> None:
        for part in (self._sink, self._exchange):
            if part:
                part.close()
