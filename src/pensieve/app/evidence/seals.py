"""Tells threads what the sink's index has on their commits."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from pensieve.app.evidence.host import EvidenceHost
from pensieve.threads.card import CoveredCommit, SealStatus
from pensieve.threads.coverage import Claims

if TYPE_CHECKING:
    from pensieve.evidence.sink.listings import Attempt, Commit


class SinkSeals:
    def __init__(self, host: EvidenceHost) -> None:
        self._host = host

    def claims(self, shas: Sequence[str], sessions: Sequence[str]) -> Claims | None:
        place = self._host.place
        # Someone who never used evidence pays for one `stat`, and no import.
        if "://" not in place and not os.path.isdir(os.path.expanduser(f"{place}/log")):
            return None
        from pensieve.evidence.ports import Caller, Role

        sink = self._host.sink()
        catalog = sink.catalog(Caller("threads", Role.READER, None, ""))
        run_named = cache(catalog.run)

        def described(commit: Commit) -> CoveredCommit:
            [attempt] = (a for a in run_named(commit.run).attempts if a.attempt == commit.attempt)
            return CoveredCommit(
                commit.sha,
                _status(commit, attempt),
                run=commit.run,
                authoritative=attempt.install_scope == "managed",
            )

        found = catalog.commits(shas=shas, sessions=sessions)
        return Claims(list(map(described, found)), sink.conforming)


def _status(commit: Commit, attempt: Attempt) -> SealStatus:
    if not commit.observed:
        return "imported"
    if not commit.status:
        return "derived"
    if commit.status != "sealed":
        return "failed-evidence"
    return "incomplete" if attempt.holes else "sealed"
