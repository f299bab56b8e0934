"""DSSE envelopes. A sink on a folder signs nothing, so its envelopes have no signatures."""

import msgspec
from msgspec import Struct, field

from pensieve.evidence.format.canonical import canonical
from pensieve.evidence.format.keys import Signer, id_of, is_signed_by


class Signature(Struct, frozen=True):
    keyid: str
    sig: str


class Envelope(Struct, frozen=True):
    payload_type: str = field(name="payloadType")
    payload: bytes
    signatures: tuple[Signature, ...]

    def is_signed_by(self, public: str) -> bool:
        message, id = _message(self.payload_type, self.payload), id_of(public)
        own = (each for each in self.signatures if each.keyid == id)
        return any(is_signed_by(public, message, each.sig) for each in own)


def seal(payload_type: str, value: object, signer: Signer | None) -> bytes:
    """Return the envelope as one line of JSON."""
    payload = canonical(value)
    message = _message(payload_type, payload)
    signatures = (Signature(signer.id, signer.sign(message)),) if signer else ()
    return msgspec.json.encode(Envelope(payload_type, payload, signatures), order="sorted")


def unwrap(sealed: bytes, payload_type: str) -> Envelope:
    """This checks no signature. Raises `ValueError` for anything but an envelope of that type."""
    envelope = msgspec.json.decode(sealed, type=Envelope)
    if envelope.payload_type != payload_type:
        raise ValueError(f"Expected an envelope of type {payload_type}")
    return envelope


def _message(payload_type: str, payload: bytes) -> bytes:
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)
