"""Turns a workload's credential into a token, and a token into what it grants."""

import time
from collections.abc import Callable

from sqlalchemy import Engine

from pensieve.core.errors import UnauthorizedError
from pensieve.core.vault import Vault
from pensieve.evidence.access.grants import Grant, narrowed
from pensieve.evidence.access.issuers import Issuers, peek, signing_keys, verified
from pensieve.evidence.access.register import Register
from pensieve.evidence.access.rules import grant_for
from pensieve.evidence.access.tokens import ISSUER, Tokens
from pensieve.evidence.ports import Role
from pensieve.evidence.remote.finding import ENROLMENT_PREFIX
from pensieve.evidence.wire import TokenRequest, WorkloadToken


class Exchange:
    def __init__(
        self, database: Engine, vault: Vault, clock: Callable[[], float] = time.time
    ) -> None:
        self.register, self._tokens = Register(database, clock), Tokens(vault, clock)
        self._issuers = Issuers(clock)

    def close(self) -> None:
        self._issuers.close()

    def issue(self, grant: Grant, asked: TokenRequest) -> WorkloadToken:
        return self._tokens.issue(narrowed(grant, asked))

    def exchange(self, credential: str, asked: TokenRequest) -> WorkloadToken:
        """Takes an enrolment, an OIDC token, or a workload token, which gets no longer life."""
        if credential.startswith(ENROLMENT_PREFIX):
            if not (grant := self.register.grant_of(credential)):
                raise UnauthorizedError("The enrolment is unknown, expired or revoked.")
            return self.issue(grant, asked)
        if not (named := peek(credential)):
            raise UnauthorizedError(
                "The credential is unknown, expired or revoked. It must be an enrolment, an OIDC "
                "token or a person's token, in PENSIEVE_EVIDENCE_TOKEN or `Authorization: Bearer`."
            )
        if named[0] != ISSUER:
            return self.issue(self._trusted(credential, *named, asked.role), asked)
        if not (held := self._held(credential)):
            raise UnauthorizedError("The workload token has expired, or was revoked.")
        return self._tokens.issue(narrowed(held[0], asked), no_later_than=held[1])

    def grant_of(self, token: str) -> Grant | None:
        """It asks the database each time, so revoking works at once."""
        held = self._held(token)
        return held[0] if held else None

    def _held(self, token: str) -> tuple[Grant, int] | None:
        held = self._tokens.read(token)
        return held if held and (not held[0].via or self.register.stands(held[0].via)) else None

    def _trusted(self, token: str, issuer: str, key_id: str | None, role: Role | None) -> Grant:
        if not (rules := self.register.rules(issuer) if issuer.isprintable() else {}):
            raise UnauthorizedError(f"No trust rule names the issuer {issuer[:200]!r}.")
        # Two clusters may share an issuer's name, so each rule believes only its own keys.
        claims, signed, outcomes = None, {}, {}
        for id, rule in rules.items():
            if (jwks := repr(rule.jwks)) not in outcomes:
                keys = signing_keys(rule.jwks) if rule.jwks else self._issuers.keys(issuer, key_id)
                outcomes[jwks] = verified(token, keys, issuer)
            if outcomes[jwks]:
                claims, signed[id] = outcomes[jwks], rule
        if not claims:
            raise UnauthorizedError(f"The OIDC token is not signed by a key of {issuer}.")
        return grant_for(signed, claims, role)
