"""Trust rules: which OIDC tokens are exchanged, and for what."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from pensieve.core.errors import ForbiddenError, InvalidRequestError
from pensieve.evidence.access.grants import (
    EVERY_REPOSITORY,
    Grant,
    covers,
    repositories_of,
    workload_identity,
)
from pensieve.evidence.access.issuers import signing_keys
from pensieve.evidence.access.providers import PROVIDERS, ProviderName, forge_of
from pensieve.evidence.format.records import Name
from pensieve.evidence.ports import Role
from pensieve.evidence.remote.finding import is_confidential

_LONGEST_JOB = 140

Claims = Mapping[str, Any]
_Patterns = Annotated[list[Name], Meta(min_length=1, max_length=100)]


class TrustRule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    provider: ProviderName
    issuer: Name | None = None
    audience: Name | None = None
    claims: Annotated[dict[Name, _Patterns], Meta(max_length=50)]
    """Each claim must match one of its patterns, in which `*` is any text."""
    identity: str
    role: Role = Role.COLLECTOR
    repositories: list[str] | None = None
    """None is the job's own repository, or all of them where the provider names none."""
    job_claims: Annotated[list[Name], Meta(max_length=10)] = []
    """In place of the provider's."""
    jwks: dict[str, Any] | None = None
    """The issuer's public keys, for a sink that cannot ask it."""


def completed(rule: TrustRule, origin: str) -> TrustRule:
    """Fill in the defaults, and refuse a rule that could never work or would admit strangers."""
    provider = PROVIDERS[rule.provider]
    if not re.fullmatch(r"\w[\w.-]{0,63}", rule.name, re.ASCII):
        raise InvalidRequestError("A rule's name is up to 64 letters, digits, dots and hyphens.")
    if not (issuer := rule.issuer or provider.issuer):
        raise InvalidRequestError("Give the issuer, as the `iss` claim of its tokens spells it.")
    if rule.jwks is not None:
        signing_keys(rule.jwks)
    elif not is_confidential(issuer):
        raise InvalidRequestError("The issuer must be an https:// address, or come with its JWKS.")
    if not (rule.job_claims or provider.job):
        raise InvalidRequestError("Name the claims that tell this issuer's jobs apart.")
    if not any(_pins(name, patterns, provider.owners) for name, patterns in rule.claims.items()):
        example = f", such as {provider.owners[0]}=acme/*" if provider.owners else ""
        raise InvalidRequestError(
            f"This rule would admit anyone's jobs. Add a claim that says whose they are{example}."
        )
    named = rule.repositories and sorted(repositories_of(rule.repositories) or EVERY_REPOSITORY)
    return replace(
        rule,
        issuer=issuer,
        audience=rule.audience or origin,
        identity=workload_identity(rule.identity),
        repositories=named or None,
    )


def grant_for(rules: Mapping[str, TrustRule], claims: Claims, role: Role | None) -> Grant:
    """`rules`, by id, are those whose keys signed the token. The first that fits decides."""
    misses = {id: _unmet(rule, claims) for id, rule in rules.items()}
    fitting = [id for id in rules if not misses[id]]
    if not fitting:
        # The token's own values help whoever set the job up, and a rule's are not for strangers.
        closest = min(misses.values(), key=len)
        said = "; ".join(f"{name} is {_spelt(claims, name)}" for name in closest[:3])
        raise ForbiddenError(f"No trust rule admits this job, whose {said}.")
    id = next((id for id in fitting if covers(rules[id].role, role)), fitting[0])
    rule = rules[id]
    return Grant(f"{rule.identity}#{_job(rule, claims)}", rule.role, _reach(rule, claims), id)


def matches(value: str, pattern: str) -> bool:
    """Only `*` is special, since names of branches and accounts may have `[` and `?`."""
    return fnmatchcase(value, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def values_of(claims: Claims, name: str) -> list[str]:
    """A slash reaches into an object, as in `kubernetes.io/pod/name`. A list gives each item."""
    found: Any = claims
    for part in [name] if name in claims else name.split("/"):
        found = found.get(part) if isinstance(found, Mapping) else None
    items = found if isinstance(found, list) else [found]
    plain = (each for each in items if isinstance(each, str | int))
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in plain]


def _pins(name: str, patterns: Sequence[str], owners: Sequence[str]) -> bool:
    if not owners:
        return all(each.strip("*") for each in patterns)
    # `acme*` is also acme-evil, so the owner's name must end before the first star.
    return name in owners and all("*" not in p or "/" in p.partition("*")[0] for p in patterns)


def _unmet(rule: TrustRule, claims: Claims) -> list[str]:
    unmet = [] if rule.audience in values_of(claims, "aud") else ["aud"]
    return unmet + [
        name
        for name, patterns in rule.claims.items()
        if not any(matches(value, each) for value in values_of(claims, name) for each in patterns)
    ]


def _spelt(claims: Claims, name: str) -> str:
    return ", ".join(values_of(claims, name))[:300] or "missing"


def _job(rule: TrustRule, claims: Claims) -> str:
    provider = PROVIDERS[rule.provider]
    parts = [_needed(claims, name) for name in rule.job_claims or provider.job]
    if not rule.job_claims:
        parts += [each for name in provider.finer for each in values_of(claims, name)]
    job = "/".join(parts)
    if len(job) > _LONGEST_JOB or not job.isprintable():
        return sha256(job.encode(errors="replace")).hexdigest()
    return job


def _reach(rule: TrustRule, claims: Claims) -> frozenset[str] | None:
    own = PROVIDERS[rule.provider].repository
    if rule.repositories is None and own:
        return repositories_of([f"{forge_of(rule.issuer or '')}/{_needed(claims, own)}"])
    return repositories_of(rule.repositories)


def _needed(claims: Claims, name: str) -> str:
    if not (value := "/".join(values_of(claims, name))):
        raise ForbiddenError(f"The token has no claim {name}, so it cannot be tied to one job.")
    return value
