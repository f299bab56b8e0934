"""A record: one link in the chain of a run's attempt, with at most one payload."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from pensieve.evidence.format.canonical import Digest, canonical, digest_of, hex_of
from pensieve.evidence.format.keys import PublicKey
from pensieve.evidence.format.refusals import Reason, RefusedError

MOST_RECORD_BYTES = 256 * 1024
MOST_PAYLOAD_BYTES = 16 * 1024 * 1024
"""A collector spreads a longer stream over several records."""

Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f-\x9f]{1,300}\Z")]
Moment = Annotated[datetime, Meta(tz=True)]
Count = Annotated[int, Meta(ge=0, lt=2**31)]


class Kind(StrEnum):
    SESSION = "session"
    COMMIT_EVIDENCE = "commit-evidence"
    TRANSCRIPT = "transcript"
    TOOL_CALL = "tool-call"
    MODEL_EXCHANGE = "model-exchange"
    PATCH = "patch"
    IMAGE = "image"
    LOG = "log"
    NETWORK = "network"
    APPROVAL = "approval"
    ATTESTATION = "attestation"
    SBOM = "sbom"
    CAPTURE_FAILURE = "capture-failure"
    DERIVATION = "derivation"
    LANDING = "landing"
    RELEASE_BUNDLE = "release-bundle"
    FINDING = "finding"
    BREAK_GLASS = "break-glass"
    CUSTODY = "custody"
    KEY = "key"


FORGE_KINDS = frozenset({Kind.LANDING, Kind.RELEASE_BUNDLE, Kind.FINDING})
"""What the forge's role may write, and no collector."""
SINK_KINDS = frozenset({Kind.CUSTODY, Kind.KEY, Kind.BREAK_GLASS})
"""Only the sink writes these, on its own or on a person's authorization."""
COLLECTED_KINDS = frozenset(Kind) - FORGE_KINDS - SINK_KINDS
"""A run of these begins and ends with a `session` record. The others stand alone."""


class Environment(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["workstation", "ci", "cluster", "server"]
    name: Name


class Retention(Struct, frozen=True, forbid_unknown_fields=True):
    record_until: Moment
    payload_until: Moment


class Payload(Struct, frozen=True, forbid_unknown_fields=True):
    digest: Digest
    media_type: Name
    size: Annotated[int, Meta(ge=0)]
    locator: Name
    """Its key in the store. The version is in the statement, since a record is hashed first."""


class Record(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """No field has a default: what a collector did not say is never filled in."""

    format: Literal["pensieve-evidence/1"]
    kind: Kind
    run: Name
    attempt: Annotated[int, Meta(ge=1, lt=2**31)]
    sequence: Count
    previous: Digest | None
    """The record before this one in its attempt. None only where `sequence` is 0."""
    identity: Name
    environment: Environment
    policy_digest: Digest
    created_at: Moment
    retention: Retention
    provenance: Literal["observed", "imported"]
    observed: bool
    repository: Name | None
    """As `sources.git.checkout.normalise_remote` spells it, such as `github.com/acme/shop`."""
    signer: PublicKey
    """The writer's own key, which signs these bytes. One attempt has one."""
    payload: Payload | None
    redactions: tuple[Name, ...]
    """The rules that masked something in the body or the payload."""
    supersedes: Digest | None
    body: dict[str, Any]
    """`bodies.py` has its shape for the kinds that verifiers reason about."""


def record_key(digest: str) -> str:
    return f"records/{hex_of(digest)[:2]}/{hex_of(digest)}"


def payload_key(digest: str) -> str:
    return f"payloads/{hex_of(digest)[:2]}/{hex_of(digest)}"


def describe_payload(content: bytes, media_type: str) -> Payload:
    digest = digest_of(content)
    return Payload(digest, media_type, len(content), payload_key(digest))


def parse_record(content: bytes) -> Record:
    """Raises `RefusedError` unless these are the canonical bytes of a record."""
    if len(content) > MOST_RECORD_BYTES:
        message = f"A record may have at most {MOST_RECORD_BYTES:,} bytes. Use its payload."
        raise RefusedError(message, Reason.OVERSIZED)
    try:
        value = msgspec.json.decode(content)
        record = msgspec.convert(value, Record)
        is_canonical = canonical(value) == content
    except (ValueError, RecursionError) as error:
        raise RefusedError.of("The record", error) from None
    if not is_canonical:
        raise RefusedError("The record is not in RFC 8785 form.", Reason.NOT_CANONICAL)
    if (record.sequence == 0) != (record.previous is None):
        raise RefusedError("Each record but the first of an attempt names the one before it.")
    if record.observed != (record.provenance == "observed"):
        raise RefusedError("`observed` contradicts `provenance`.")
    if record.payload and record.payload.locator != payload_key(record.payload.digest):
        raise RefusedError("The payload's locator is not that of its digest.")
    return record
