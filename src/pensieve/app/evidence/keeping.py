"""What an admin asks of the sink."""

import time
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from pensieve.app.accounts.rules import expiry
from pensieve.app.commons import Commons
from pensieve.app.evidence.callers import actor_of, name_of
from pensieve.core.access import Principal
from pensieve.evidence.access.register import Enrolment, Register
from pensieve.evidence.access.rules import TrustRule, completed
from pensieve.evidence.format.authorizations import Request
from pensieve.evidence.format.bodies import Authorization
from pensieve.evidence.ports import Caller, Role
from pensieve.evidence.sink.listings import Done


class EnrolmentRequest(Struct, forbid_unknown_fields=True):
    identity: str
    role: Role = Role.COLLECTOR
    repositories: list[str] | None = None
    expires: Annotated[str, Meta(description="30d, 6m, 1y, a date, or never.")] | None = None


class NewEnrolment(Enrolment, frozen=True):
    credential: str


class Enrolments(Struct):
    enrolments: list[Enrolment]


class TrustRules(Struct):
    rules: list[TrustRule]


class Actor(Struct):
    actor: str


class Operation(Struct, forbid_unknown_fields=True):
    request: Request
    authorization: Authorization


class Rebuilt(Struct):
    entries: int
    unreadable: int


class Rebuilding(Struct):
    entries: int | None
    """None while no rebuild is under way."""


class Keeper:
    def __init__(self, commons: Commons) -> None:
        self._commons, self._host = commons, commons.evidence
        self._rebuilding = Rebuilding(None)

    @property
    def register(self) -> Register:
        return self._host.exchange().register

    def enrolments(self) -> Enrolments:
        return Enrolments(self.register.enrolments())

    def enrol(self, admin: Principal, asked: EnrolmentRequest) -> NewEnrolment:
        maker, end = name_of(self._commons, admin), expiry(asked.expires, time.time())
        made, secret = self.register.enrol(
            asked.identity, asked.role, asked.repositories, maker, end
        )
        return NewEnrolment(**asdict(made), credential=secret)

    def rules(self) -> TrustRules:
        return TrustRules(list(self.register.rules().values()))

    def trust(self, admin: Principal, rule: TrustRule, origin: str) -> TrustRule:
        self.register.trust(rule := completed(rule, origin), name_of(self._commons, admin))
        return rule

    def actor(self, admin: Principal, name: str | None) -> Actor:
        return Actor(actor_of(self._commons, admin, name))

    def perform(self, admin: Principal, address: str, asked: Operation) -> Done:
        """The sink refuses an authorization that names anyone but the caller."""
        actor = actor_of(self._commons, admin, asked.authorization.actor)
        caller = Caller(actor, Role.READER, None, address)
        return self._host.sink().perform(caller, asked.request, asked.authorization)

    def rebuild(self, force: bool) -> Rebuilt:
        def note(entries: int | None) -> None:
            self._rebuilding = Rebuilding(entries)

        try:
            return Rebuilt(*self._host.sink().rebuild(note, force=force))
        finally:
            note(None)

    def rebuilding(self) -> Rebuilding:
        return self._rebuilding
