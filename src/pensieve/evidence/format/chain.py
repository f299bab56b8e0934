"""Makes an attempt's records, each linked to the last and signed."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import msgspec

from pensieve.evidence.format.canonical import canonical, digest_of
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import Environment, Kind, Record, Retention, describe_payload


class Submission(NamedTuple):
    record: bytes
    signature: str
    payload: bytes | None = None

    @property
    def digest(self) -> str:
        return digest_of(self.record)


@dataclass(slots=True, kw_only=True)
class Chain:
    run: str
    attempt: int
    identity: str
    environment: Environment
    policy_digest: str
    record_retention: timedelta
    payload_retention: timedelta
    signer: Signer
    repository: str | None = None
    provenance: Literal["observed", "imported"] = "observed"
    sequence: int = 0
    previous: str | None = None

    def add(
        self,
        kind: Kind,
        body: object,
        payload: bytes | None = None,
        media_type: str = "application/json",
        *,
        redactions: tuple[str, ...] = (),
        supersedes: str | None = None,
        at: datetime | None = None,
    ) -> Submission:
        """`body` is a struct or a dict. Both it and the payload are redacted already."""
        at = at or datetime.now(UTC)
        record = Record(
            format="pensieve-evidence/1",
            kind=kind,
            run=self.run,
            attempt=self.attempt,
            sequence=self.sequence,
            previous=self.previous,
            identity=self.identity,
            environment=self.environment,
            policy_digest=self.policy_digest,
            created_at=at,
            retention=Retention(at + self.record_retention, at + self.payload_retention),
            provenance=self.provenance,
            observed=self.provenance == "observed",
            repository=self.repository,
            signer=self.signer.public,
            payload=None if payload is None else describe_payload(payload, media_type),
            redactions=redactions,
            supersedes=supersedes,
            body=msgspec.to_builtins(body),
        )
        content = canonical(record)
        self.sequence, self.previous = self.sequence + 1, digest_of(content)
        return Submission(content, self.signer.sign(content), payload)
