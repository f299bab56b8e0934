"""What a workload is let do, and how a request may narrow it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pensieve.core.errors import ForbiddenError, InvalidRequestError
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.ports import Role
from pensieve.evidence.wire import TokenRequest
from pensieve.sources.git.checkout import find_root, normalise_remote
from pensieve.sources.git.remote import origin_of

LONGEST_IDENTITY = 150
MOST_REPOSITORIES = 100
EVERY_REPOSITORY = "*"
_IDENTITY = re.compile(r"(?!(?:person|human|user|owner|sink):)[a-z][a-z0-9-]*:[^\s#][^#]*")
"""`#` is kept for the job that an OIDC token names, so that no enrolment can pass for one."""


class Grant(NamedTuple):
    identity: str
    role: Role
    repositories: frozenset[str] | None
    """None is all of them."""
    via: str
    """The id of the enrolment or the trust rule, which may be revoked. Empty for any other."""


def workload_identity(text: str) -> str:
    if not (len(text) <= LONGEST_IDENTITY and text.isprintable() and _IDENTITY.fullmatch(text)):
        raise InvalidRequestError(
            "A workload's identity is a kind and a name, such as agent:build-7 or ci:shop, in at "
            f"most {LONGEST_IDENTITY} characters and with no #. It is never a person's."
        )
    return text


def repositories_of(named: Iterable[str] | None) -> frozenset[str] | None:
    """Takes any spelling of a remote. None, or `*` among them, is every repository."""
    if named is None or EVERY_REPOSITORY in (named := list(named)):
        return None
    if not 0 < len(named) <= MOST_REPOSITORIES:
        raise InvalidRequestError(f"Name from 1 to {MOST_REPOSITORIES} repositories, or `*`.")
    return frozenset(map(repository_of, named))


def repository_of(text: str) -> str:
    name = normalise_remote(text.strip()) or text.strip().strip("/").removesuffix(".git").lower()
    if not (len(name) <= 300 and name.isprintable() and re.fullmatch(r"[^/*]+/[^*]+", name)):
        raise InvalidRequestError(
            "A repository is named in full by its remote, such as github.com/acme/shop."
        )
    return name


def repository_at(folder: str) -> str:
    if not (name := (root := find_root(folder)) and normalise_remote(origin_of(root))):
        raise InvalidRequestError("This is no clone with a remote `origin`. Give --repository.")
    return name


def covers(held: Role, asked: Role | None) -> bool:
    return asked in (None, held) or (held, asked) == (Role.FORGE, Role.READER)


def narrowed(grant: Grant, asked: TokenRequest) -> Grant:
    if asked.identity not in (None, grant.identity):
        message = f"This credential is {grant.identity}, and cannot act as {asked.identity}."
        raise ForbiddenError(message)
    if not covers(grant.role, asked.role):
        raise ForbiddenError(
            f"{grant.identity} has the role {grant.role}, and not {asked.role}. An admin makes a "
            f"credential for that with `pensieve evidence enrol create NAME --role {asked.role}`."
        )
    wanted = repositories_of(asked.repositories)
    if wanted and grant.repositories is not None and (beyond := wanted - grant.repositories):
        message = f"{grant.identity} has no access to {min(beyond)}."
        raise RefusedError(message, Reason.FOREIGN_REPOSITORY)
    return grant._replace(role=asked.role or grant.role, repositories=wanted or grant.repositories)
