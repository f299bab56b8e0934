"""RFC 8785 bytes, and the digests that name them."""

from hashlib import sha256
from typing import Annotated

import msgspec
import rfc8785

Digest = Annotated[str, msgspec.Meta(pattern=r"^sha256:[0-9a-f]{64}\Z")]


def canonical(value: object) -> bytes:
    """Raises `ValueError` for NaN, a lone surrogate or an integer from 2**53 up."""
    return rfc8785.dumps(msgspec.to_builtins(value))


def digest_of(content: bytes) -> str:
    return f"sha256:{sha256(content).hexdigest()}"


def hex_of(digest: str) -> str:
    return digest.removeprefix("sha256:")
