"""An issuer's public keys, pasted or discovered, and the check of a token against them."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import jwt
import msgspec

from pensieve.core.errors import InvalidRequestError, UnauthorizedError, UnreachableError
from pensieve.evidence.remote.finding import is_confidential
from pensieve.evidence.remote.line import Line

log = logging.getLogger(__name__)

FRESH_SECONDS = 600
ASKED_EVERY_SECONDS = 15
"""At most, however many strangers send tokens with keys that nobody has."""
_ANSWER_SECONDS = 5
_CLOCK_SKEW_SECONDS = 60
_MOST_KEYS = 100
_PUBLIC_TYPES = ("RSA", "EC", "OKP")


def signing_keys(jwks: Mapping[str, Any]) -> list[jwt.PyJWK]:
    """Never a shared secret, with which whoever can read the set could sign."""
    listed = jwks.get("keys")
    keys = []
    for each in listed[:_MOST_KEYS] if isinstance(listed, list) else ():
        if not isinstance(each, dict) or each.get("kty") not in _PUBLIC_TYPES:
            continue
        if "d" in each:
            raise InvalidRequestError("The JWKS holds a private key. Give only the public ones.")
        if each.get("use", "sig") == "sig" and each.get("alg") != "none":
            with suppress(jwt.PyJWTError, ValueError, TypeError, KeyError):
                keys.append(jwt.PyJWK(each))
    if not keys:
        raise InvalidRequestError('The JWKS has no public signing key under "keys".')
    return keys


def peek(token: str) -> tuple[str, str | None] | None:
    """The issuer and the key that a token names, unchecked. None if it is no JWT."""
    try:
        parts = jwt.decode_complete(token, options={"verify_signature": False})
    except (jwt.InvalidTokenError, RecursionError):
        return None
    issuer = parts["payload"].get("iss")
    return (issuer, parts["header"].get("kid")) if isinstance(issuer, str) else None


def verified(token: str, keys: Sequence[jwt.PyJWK], issuer: str) -> dict[str, Any] | None:
    """Return its claims, or None if none of the keys signed it. A rule checks the audience."""
    for key in keys:
        try:
            return jwt.decode(
                token,
                key,
                [key.algorithm_name],
                {"require": ["exp", "aud"], "verify_aud": False},
                issuer=issuer,
                leeway=_CLOCK_SKEW_SECONDS,
            )
        except (jwt.InvalidSignatureError, jwt.InvalidAlgorithmError, jwt.InvalidKeyError):
            continue
        except jwt.InvalidTokenError as error:
            raise UnauthorizedError(f"The OIDC token is not valid: {error}.") from None
    return None


@dataclass(slots=True)
class _Known:
    lock: threading.Lock = field(default_factory=threading.Lock)
    keys: Sequence[jwt.PyJWK] = ()
    fresh_until: float = 0
    quiet_until: float = 0
    failure: str | None = None


class Issuers:
    """Only an issuer that a rule names is ever asked."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._line = clock, Line(_ANSWER_SECONDS)
        self._known: dict[str, _Known] = {}

    def close(self) -> None:
        self._line.close()

    def keys(self, issuer: str, key_id: str | None) -> Sequence[jwt.PyJWK]:
        """An id that is not known may be a new key's. Old keys are not used while it is down."""
        known = self._known.setdefault(issuer, _Known())
        with known.lock:
            now = self._clock()
            is_named = any(key_id in (None, each.key_id) for each in known.keys)
            if is_named and now < known.fresh_until:
                return known.keys
            if now >= known.quiet_until:
                try:
                    known.keys, known.failure = self._discover(issuer), None
                    known.fresh_until = now + FRESH_SECONDS
                except (UnreachableError, InvalidRequestError) as error:
                    known.failure = f"The keys of {issuer} could not be fetched. {error}"
                    log.warning("%s", known.failure)
                known.quiet_until = self._clock() + ASKED_EVERY_SECONDS
            if known.failure:
                raise UnreachableError(known.failure)
            return known.keys

    def _discover(self, issuer: str) -> list[jwt.PyJWK]:
        about = self._document(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
        address = str(about.get("jwks_uri"))
        if about.get("issuer") != issuer:
            raise UnreachableError("Its configuration names another issuer.")
        if not (address.startswith(("https:", issuer[:5])) and is_confidential(address)):
            raise UnreachableError("Its `jwks_uri` is not an https:// address.")
        return signing_keys(self._document(address))

    def _document(self, url: str) -> dict[str, Any]:
        answer = self._line.send("GET", url)
        if answer.status == 200:
            with suppress(ValueError, RecursionError):
                return msgspec.json.decode(answer.content, type=dict[str, Any])
        raise UnreachableError(
            f"It answered with HTTP {answer.status} and no keys. Give the rule its JWKS."
        )
