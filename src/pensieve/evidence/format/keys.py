"""Ed25519 keys. A public one is spelt `ed25519:` and its 32 bytes in base64."""

from base64 import b64decode, b64encode
from hashlib import sha256
from typing import Annotated

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

PREFIX = "ed25519:"
PublicKey = Annotated[str, msgspec.Meta(pattern=r"^ed25519:[A-Za-z0-9+/]{43}=\Z")]


class Signer:
    def __init__(self, seed: bytes) -> None:
        """`seed` is the private key: 32 random bytes."""
        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = PREFIX + b64encode(self._key.public_key().public_bytes_raw()).decode()
        self.id = id_of(self.public)

    def sign(self, message: bytes) -> str:
        return b64encode(self._key.sign(message)).decode()


def id_of(public: str) -> str:
    return sha256(b64decode(public.removeprefix(PREFIX))).hexdigest()


def is_signed_by(public: str, message: bytes, signature: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(b64decode(public.removeprefix(PREFIX)))
        key.verify(raw := b64decode(signature, validate=True), message)
    except (InvalidSignature, ValueError):
        return False
    # Base64's last digit has spare bits, which would let a signed object be changed unseen.
    return b64encode(raw).decode() == signature
