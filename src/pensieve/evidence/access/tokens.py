"""Workload tokens. Only the sink reads them, so one secret that replicas share signs them."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache

import jwt

from pensieve.core.vault import Vault
from pensieve.evidence.access.grants import Grant
from pensieve.evidence.ports import Role
from pensieve.evidence.wire import WorkloadToken

LIFE_SECONDS = 15 * 60
ISSUER = "pensieve:evidence"


class Tokens:
    def __init__(self, vault: Vault, clock: Callable[[], float]) -> None:
        self._key, self._clock = vault.sign("workload tokens", ISSUER), clock
        self._decoded = lru_cache(1024)(self._decode)

    def issue(self, grant: Grant, no_later_than: int | None = None) -> WorkloadToken:
        now = int(self._clock())
        end = min(now + LIFE_SECONDS, no_later_than or now + LIFE_SECONDS)
        repositories = None if grant.repositories is None else sorted(grant.repositories)
        claims = {"iss": ISSUER, "aud": ISSUER, "sub": grant.identity, "exp": end}
        own = {"role": grant.role, "repositories": repositories, "via": grant.via}
        token = jwt.encode(claims | own, self._key, "HS256")
        until = datetime.fromtimestamp(end, UTC)
        return WorkloadToken(token, grant.identity, grant.role, repositories, until, end - now)

    def read(self, token: str) -> tuple[Grant, int] | None:
        """Return what it grants and until when, or None if it is not ours or has expired."""
        try:
            grant, end = self._decoded(token)
        except jwt.InvalidTokenError:
            return None
        return (grant, end) if self._clock() < end else None

    def _decode(self, token: str) -> tuple[Grant, int]:
        claims = jwt.decode(
            token, self._key, ["HS256"], {"verify_exp": False}, audience=ISSUER, issuer=ISSUER
        )
        repositories = None if claims["repositories"] is None else frozenset(claims["repositories"])
        grant = Grant(claims["sub"], Role(claims["role"]), repositories, claims["via"])
        return grant, claims["exp"]
