"""Who a request to the sink is from: a workload that writes, anyone who reads, a named person."""

from hmac import compare_digest

from pensieve.app.accounts.rules import checked_name
from pensieve.app.commons import Commons
from pensieve.app.evidence.host import Workload
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.auth import read_token
from pensieve.core.errors import ForbiddenError, InvalidRequestError
from pensieve.evidence.access.grants import Grant, workload_identity
from pensieve.evidence.ports import Caller, Role
from pensieve.evidence.wire import TokenRequest, WorkloadToken

_LOCAL_IDENTITIES = {
    Role.COLLECTOR: "agent:local",
    Role.FORGE: "forge:local",
    Role.READER: "reader:local",
}
_OWNER = "owner:"
"""Not `person:`, so that the data folder's token cannot pass for an account."""


def issue_token(commons: Commons, credential: str, asked: TokenRequest) -> WorkloadToken:
    exchange = commons.evidence.exchange()
    is_owner = bool(credential) and compare_digest(
        credential.encode(), read_token(commons.data).encode()
    )
    if not (person := OWNER if is_owner else commons.accounts.bearers.identify(credential)):
        return exchange.exchange(credential, asked)
    role = asked.role or (Role.COLLECTOR if asked.identity else Role.READER)
    if is_owner and not commons.hosting.is_team:
        identity = workload_identity(asked.identity or _LOCAL_IDENTITIES[role])
        return exchange.issue(Grant(identity, role, None, ""), asked)
    if role != Role.READER:
        raise ForbiddenError(
            "A person's token never writes evidence. An admin lets a workload in with "
            "`pensieve evidence enrol create` or `pensieve evidence trust add`."
        )
    _require_reading(person)
    return exchange.issue(Grant(name_of(commons, person), role, None, ""), asked)


def workload_of(principal: Principal, address: str) -> Caller:
    if not isinstance(principal, Workload):
        raise ForbiddenError(
            "This takes a short-lived workload token. `pensieve evidence token` prints one."
        )
    grant = principal.grant
    return Caller(grant.identity, grant.role, grant.repositories, address)


def reader_of(principal: Principal, address: str) -> Caller:
    _require_reading(principal)
    if isinstance(principal, Workload):
        return workload_of(principal, address)
    return Caller(principal.name, Role.READER, None, address)


def name_of(commons: Commons, principal: Principal) -> str:
    if not principal.account:
        return _OWNER + principal.name
    return f"person:{commons.accounts.members.name_of(principal.account)}"


def actor_of(commons: Commons, principal: Principal, name: str | None) -> str:
    """An account has a name. Whoever holds the data folder must give one."""
    principal.require(Right.ADMIN)
    if principal.account:
        return name_of(commons, principal)
    if not name:
        raise InvalidRequestError("This goes on record with a person's name. Give yours with --by.")
    return _OWNER + checked_name(name.removeprefix(_OWNER), "A person's name")


def _require_reading(principal: Principal) -> None:
    if not principal.may(Right.ADMIN):
        principal.require(Right.EVIDENCE)
