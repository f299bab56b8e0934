"""Writes the forge's own records, each of which stands alone in a run of its own."""

import os
import platform
import secrets
from collections.abc import Sequence
from datetime import timedelta

from pensieve.evidence.forge.policy import Rules
from pensieve.evidence.format.chain import Chain, Submission
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import Environment, Kind
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.ports import MOST_AT_ONCE, Intake, Refused

_LEAST_DAYS = 365


class Writer:
    def __init__(self, intake: Intake, identity: str, repository: str | None, rules: Rules) -> None:
        self._intake, self.identity, self._repository = intake, identity, repository
        self._digest = rules.digest
        self._retention = timedelta(days=rules.retention_days or _LEAST_DAYS)
        self._signer = Signer(secrets.token_bytes(32))

    def chain(self, run: str, attempt: int = 1) -> Chain:
        place = platform.node() or "unknown"
        return Chain(
            run=run,
            attempt=attempt,
            identity=self.identity,
            environment=Environment("ci" if os.environ.get("CI") else "server", place),
            policy_digest=self._digest,
            record_retention=self._retention,
            payload_retention=self._retention,
            signer=self._signer,
            repository=self._repository,
        )

    def write(
        self,
        run: str,
        kind: Kind,
        bodies: Sequence[object],
        payload: bytes | None = None,
        media_type: str = "application/json",
        attempt: int = 1,
        supersedes: str | None = None,
    ) -> list[str]:
        """Returns the records' digests. Raises `RefusedError` unless the sink took them all."""
        chain = self.chain(run, attempt)
        made = [
            chain.add(kind, each, payload, media_type, supersedes=supersedes) for each in bodies
        ]
        # One at a time, so that of two writers only the first goes on.
        for each in made:
            [outcome] = self._intake.submit([each]).outcomes
            if isinstance(outcome, Refused):
                raise RefusedError(f"The sink refused {run}: {outcome.message}", outcome.reason)
        return [each.digest for each in made]

    def append(self, submissions: Sequence[Submission]) -> None:
        """For records that another gate may be writing too, in which case either copy will do."""
        for at in range(0, len(submissions), MOST_AT_ONCE):
            for outcome in self._intake.submit(submissions[at : at + MOST_AT_ONCE]).outcomes:
                if isinstance(outcome, Refused) and outcome.reason != Reason.POSITION_TAKEN:
                    raise RefusedError(
                        f"The sink refused a record: {outcome.message}", outcome.reason
                    )
