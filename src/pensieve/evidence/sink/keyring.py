"""The sink's private keys. None is stored: each follows from a secret and the key before it."""

import hmac
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from pensieve.core.errors import InvalidRequestError, SettingsError
from pensieve.evidence.format.keys import Signer

SEED_VARIABLE = "PENSIEVE_EVIDENCE_SEED"
_SHORTEST_SEED = 32

Secret = Callable[[str], str]
"""A keyed hash: from a message to 32 bytes in hex."""


class Keyring:
    def __init__(self, server: Secret | None, seeds: str | None = None) -> None:
        """`seeds` is the variable's value: secrets of the evidence's own, the newest first."""
        own = [each.strip() for each in (seeds or "").split(",") if each.strip()]
        if any(len(each) < _SHORTEST_SEED for each in own):
            raise InvalidRequestError(
                f"Each seed in {SEED_VARIABLE} needs at least {_SHORTEST_SEED} characters. "
                "`openssl rand -hex 32` makes one."
            )
        self._secrets: list[Secret] = [partial(_hash, each) for each in own]
        self._secrets += [server] if server else []
        self._derive = lru_cache(16)(self._derived)

    def successor(self, sink: str, keys: Sequence[str]) -> Signer:
        """The key to follow these, from the newest secret."""
        return self._derive(0, sink, keys[-1] if keys else "")

    def signer(self, sink: str, keys: Sequence[str]) -> Signer:
        """The private half of the last of these."""
        for secret in range(len(self._secrets)):
            signer = self._derive(secret, sink, keys[-2] if keys[1:] else "")
            if signer.public == keys[-1]:
                return signer
        raise SettingsError(
            f"The log of evidence is signed with {keys[-1]}, which does not come from this "
            f"server's secrets. Set {SEED_VARIABLE} or PENSIEVE_SECRET_KEY to the one that it "
            "came from."
        )

    def _derived(self, secret: int, sink: str, previous: str) -> Signer:
        return Signer(bytes.fromhex(self._secrets[secret](f"{sink} {previous}")))


def _hash(seed: str, message: str) -> str:
    return hmac.digest(seed.encode(errors="surrogateescape"), message.encode(), "sha256").hex()
