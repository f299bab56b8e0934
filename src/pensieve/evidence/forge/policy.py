"""The organization's floor, a repository's policy file, and the rules that the two make."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from pensieve.agents.editing.files import TextFile
from pensieve.core.errors import PensieveError, first_line
from pensieve.evidence.format.bodies import ObjectId
from pensieve.evidence.format.canonical import Digest, canonical, digest_of
from pensieve.evidence.format.records import Kind, Name

POLICY_FILE = ".pensieve/evidence.toml"
MOST_BYTES = 1_000_000
PENDING_MINUTES = 60

Allowance = Literal["signatures", "emails", "paths", "commits"]
T = TypeVar("T")


class PolicyError(PensieveError):
    code = "bad_policy"


class _Table(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A misspelt key is an error, or it would quietly ask for nothing."""


class Require(_Table, frozen=True, kw_only=True):
    """Each is None where the file does not say."""

    conforming: bool | None = None
    managed: bool | None = None
    finished: bool | None = None
    exact: bool | None = None
    retention_days: Annotated[int, Meta(ge=0, le=36_500)] | None = None
    pending_minutes: Annotated[int, Meta(ge=0, le=43_200)] | None = None
    kinds: tuple[Kind, ...] = ()
    identities: tuple[Name, ...] | None = None
    profiles: tuple[Digest, ...] | None = None


class Human(_Table, frozen=True, kw_only=True):
    allowed_signers: tuple[Annotated[str, Meta(pattern=r"^[^\r\n]+\Z")], ...] = ()
    openpgp_keys: tuple[str, ...] = ()
    weak_emails: tuple[Name, ...] = ()


class Exemption(_Table, frozen=True, kw_only=True):
    name: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9-]{0,59}\Z")]
    paths: tuple[Name, ...] = ()
    commits: tuple[ObjectId, ...] = ()


class Floor(_Table, frozen=True, kw_only=True):
    require: Require = Require()
    allow: tuple[Allowance, ...] = ("signatures", "emails", "paths", "commits")
    """The ways past the gates that a repository's file may open."""
    protected: tuple[Name, ...] = ()
    human: Human = Human()


class Policy(_Table, frozen=True, kw_only=True):
    epoch: ObjectId | None = None
    protected: tuple[Name, ...] = ()
    release_tags: Name = "v*"
    release_branches: tuple[Name, ...] = ()
    test_commands: tuple[Name, ...] = ()
    require: Require = Require()
    human: Human = Human()
    exempt: tuple[Exemption, ...] = ()


@dataclass(frozen=True, slots=True)
class Rules:
    """The stricter of the floor and the policy, in each respect."""

    floor: Floor = field(default_factory=Floor)
    policy: Policy = field(default_factory=Policy)

    @property
    def digest(self) -> str:
        return digest_of(canonical({"floor": self.floor, "policy": self.policy}))

    @property
    def _both(self) -> tuple[Require, Require]:
        return self.floor.require, self.policy.require

    @property
    def conforming(self) -> bool:
        """On unless the floor itself says otherwise."""
        return self.floor.require.conforming is not False or bool(self.policy.require.conforming)

    @property
    def managed(self) -> bool:
        return any(each.managed for each in self._both)

    @property
    def finished(self) -> bool:
        return any(each.finished for each in self._both)

    @property
    def exact(self) -> bool:
        return any(each.exact for each in self._both)

    @property
    def retention_days(self) -> int:
        return max(each.retention_days or 0 for each in self._both)

    @property
    def pending_minutes(self) -> int:
        floor, own = (each.pending_minutes for each in self._both)
        most = PENDING_MINUTES if floor is None else floor
        return most if own is None else min(most, own)

    @property
    def kinds(self) -> frozenset[Kind]:
        return frozenset(kind for each in self._both for kind in each.kinds)

    @property
    def protected(self) -> tuple[str, ...]:
        return (*self.floor.protected, *self.policy.protected)

    @property
    def human(self) -> Human:
        theirs, own = self.floor.human, self.policy.human
        signing = own if "signatures" in self.floor.allow else Human()
        typing = own if "emails" in self.floor.allow else Human()
        return Human(
            allowed_signers=theirs.allowed_signers + signing.allowed_signers,
            openpgp_keys=theirs.openpgp_keys + signing.openpgp_keys,
            weak_emails=theirs.weak_emails + typing.weak_emails,
        )

    @property
    def exemptions(self) -> tuple[Exemption, ...]:
        return tuple(
            Exemption(
                name=each.name,
                paths=each.paths if "paths" in self.floor.allow else (),
                commits=each.commits if "commits" in self.floor.allow else (),
            )
            for each in self.policy.exempt
        )

    def admits_identity(self, identity: str) -> bool:
        lists = (each.identities for each in self._both if each.identities is not None)
        return all(any(matches(one, identity) for one in patterns) for patterns in lists)

    def admits_profile(self, digest: str) -> bool:
        return all(each.profiles is None or digest in each.profiles for each in self._both)

    def overruled(self) -> Iterator[str]:
        """The keys of the policy that have no effect, since the floor is stricter."""
        own, allow = self.policy, self.floor.allow
        for name in ("conforming", "managed", "finished", "exact"):
            if getattr(own.require, name) is False and getattr(self, name):
                yield f"require.{name}"
        for name in ("retention_days", "pending_minutes"):
            if getattr(own.require, name) not in (None, getattr(self, name)):
                yield f"require.{name}"
        for name, allowance, is_used in (
            ("human.allowed_signers", "signatures", own.human.allowed_signers),
            ("human.openpgp_keys", "signatures", own.human.openpgp_keys),
            ("human.weak_emails", "emails", own.human.weak_emails),
            ("exempt.paths", "paths", any(each.paths for each in own.exempt)),
            ("exempt.commits", "commits", any(each.commits for each in own.exempt)),
        ):
            if is_used and allowance not in allow:
                yield name


def matches(pattern: str, name: str) -> bool:
    """`*` stays within one part of a path, and `**` does not. Nothing else is special."""
    pieces = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
    parts = re.split(r"(\*\*/|\*\*|\*)", pattern)
    return bool(re.fullmatch("".join(pieces.get(p) or re.escape(p) for p in parts), name, re.S))


def parse(content: bytes, shape: type[T], origin: str) -> T:
    try:
        if len(content) > MOST_BYTES:
            raise ValueError(f"it has over {MOST_BYTES:,} bytes")
        text = TextFile(Path(), content).text()
        text.encode()
        return msgspec.convert(tomllib.loads(text), shape)
    except UnicodeError:
        raise PolicyError(f"{origin} is not valid: it is not UTF-8 or UTF-16.") from None
    except (ValueError, RecursionError) as error:
        raise PolicyError(f"{origin} is not valid: {_plainly(first_line(error))}") from None


def _plainly(fault: str) -> str:
    """In the file's own terms, and not those of JSON and Python."""
    for pattern, words in (
        (r"^(.*) - at `\$\.(.*)`\.?$", r"in `\2`: \1."),
        (r"Object contains unknown field (`.*`)", r"\1 is not a known key"),
        (r"Object missing required field (`.*`)", r"\1 is missing"),
        (r"`str` matching regex .*\{40\}.*'", "a commit's whole id, as `git rev-parse` prints it"),
        (r"Invalid enum value ('.*')", r"\1 is not one of its values"),
        (r" \| null", ""),
    ):
        fault = re.sub(pattern, words, fault)
    return fault
