"""The sink's word that a record is stored: an in-toto Statement in a DSSE envelope."""

from typing import Literal

import msgspec
from msgspec import Struct, field

from pensieve.evidence.format.canonical import Digest, hex_of
from pensieve.evidence.format.envelopes import Envelope, seal, unwrap
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import Moment, payload_key, record_key

PAYLOAD_TYPE = "application/vnd.in-toto+json"

Mechanism = Literal["s3-object-lock-compliance", "none"]


class Stored(Struct, frozen=True):
    digest: Digest
    version: str
    locked_until: Moment | None
    """As the store gave it back. None in a folder."""


class Storage(Struct, frozen=True, kw_only=True):
    sink: str
    key_id: str | None
    mechanism: Mechanism
    conforming: bool
    principal: str
    address: str
    received_at: Moment
    record: Stored
    record_signature: str
    """By the record's `signer`."""
    payload: Stored | None
    repository: str | None
    labels: tuple[str, ...]


class _Subject(Struct, frozen=True):
    name: str
    digest: dict[str, str]


class _Statement(Struct, frozen=True):
    type: Literal["https://in-toto.io/Statement/v1"] = field(name="_type")
    subject: tuple[_Subject, ...]
    predicate_type: Literal["urn:pensieve:storage:1"] = field(name="predicateType")
    predicate: Storage


def seal_statement(storage: Storage, signer: Signer | None) -> bytes:
    named = {record_key(storage.record.digest): storage.record.digest}
    if storage.payload:
        named[payload_key(storage.payload.digest)] = storage.payload.digest
    subject = tuple(_Subject(key, {"sha256": hex_of(digest)}) for key, digest in named.items())
    statement = _Statement(
        "https://in-toto.io/Statement/v1", subject, "urn:pensieve:storage:1", storage
    )
    return seal(PAYLOAD_TYPE, statement, signer)


def open_statement(sealed: bytes) -> tuple[Envelope, Storage]:
    """This checks no signature. Raises `ValueError` for anything but a statement."""
    envelope = unwrap(sealed, PAYLOAD_TYPE)
    return envelope, msgspec.json.decode(envelope.payload, type=_Statement).predicate
