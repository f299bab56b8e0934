"""Random ids and secrets, and the digests that are stored in the secrets' place."""

import hashlib
import re
import secrets

TOKEN_PREFIX = "pensieve_"
"""Lets a secret scanner tell a token, and the guard refuse other text without a query."""


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(8)}"


def is_id(text: str) -> bool:
    """Other text matches no row, and PostgreSQL would fail on some of it."""
    return bool(re.fullmatch(r"[a-z]+_[0-9a-f]{16}", text))


def new_secret() -> str:
    return secrets.token_hex(32)


def digest(secret: str) -> str:
    # Nobody can guess 256 random bits, so a slow hash would only slow every request.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
