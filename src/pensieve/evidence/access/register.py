"""The enrolments and the trust rules that admins have made."""

import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Engine, Row, bindparam, delete, func, insert, select, update

from pensieve.core.database import upsert, writing
from pensieve.core.errors import ConflictError, NotFoundError, TooLargeError
from pensieve.core.schema.evidence_access import enrolments, trust_rules
from pensieve.evidence.access.grants import Grant, repositories_of, workload_identity
from pensieve.evidence.access.rules import TrustRule
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.ports import Role
from pensieve.evidence.remote.finding import ENROLMENT_PREFIX

MOST_ENROLMENTS = 10_000
MOST_RULES = 1000
_USE_NOTED_EVERY = 600
_ENROLMENT, _RULE = "enr_", "rule_"
_STANDING_RULE = select(trust_rules.c.id).where(trust_rules.c.id == bindparam("id"))
_STANDING_ENROLMENT = select(enrolments.c.id).where(
    enrolments.c.id == bindparam("id"),
    enrolments.c.expires_at.is_(None) | (enrolments.c.expires_at > bindparam("now")),
)


class Enrolment(Struct, frozen=True):
    id: str
    identity: str
    role: Role
    repositories: list[str] | None
    created_by: str
    created_at: datetime | None
    expires_at: datetime | None
    used_at: datetime | None


class Register:
    def __init__(self, database: Engine, clock: Callable[[], float]) -> None:
        self._database, self._clock = database, clock

    def enrol(
        self,
        identity: str,
        role: Role,
        repositories: list[str] | None,
        maker: str,
        expires_at: float | None = None,
    ) -> tuple[Enrolment, str]:
        """Return it with its credential, of which only a digest is kept."""
        credential = ENROLMENT_PREFIX + secrets.token_hex(32)
        reach = repositories_of(repositories)
        adding = insert(enrolments).values(
            id=_ENROLMENT + secrets.token_hex(8),
            digest=digest_of(credential.encode()),
            identity=workload_identity(identity),
            role=role,
            repositories=reach and "\n".join(sorted(reach)),
            created_by=maker,
            created_at=self._clock(),
            expires_at=expires_at,
        )
        with writing(self._database) as connection:
            if connection.scalar(select(func.count(enrolments.c.id))) == MOST_ENROLMENTS:
                raise TooLargeError(f"A sink may have {MOST_ENROLMENTS:,} enrolments. Revoke some.")
            return _enrolment(connection.execute(adding.returning(enrolments)).one()), credential

    def enrolments(self) -> list[Enrolment]:
        ordered = select(enrolments).order_by(enrolments.c.identity, enrolments.c.created_at)
        with self._database.connect() as connection:
            return list(map(_enrolment, connection.execute(ordered)))

    def revoke(self, id: str) -> None:
        with writing(self._database) as connection:
            if not connection.execute(delete(enrolments).where(enrolments.c.id == id)).rowcount:
                raise NotFoundError("No enrolment has that id. `evidence enrol list` shows them.")

    def grant_of(self, credential: str) -> Grant | None:
        now, digest = self._clock(), digest_of(credential.encode(errors="replace"))
        with self._database.connect() as connection:
            row = connection.execute(
                select(enrolments).where(enrolments.c.digest == digest)
            ).first()
        if not row or (row.expires_at is not None and row.expires_at <= now):
            return None
        if now - (row.used_at or 0) > _USE_NOTED_EVERY:
            with writing(self._database) as connection:
                noting = update(enrolments).values(used_at=now)
                connection.execute(noting.where(enrolments.c.id == row.id))
        found = _enrolment(row)
        return Grant(found.identity, found.role, repositories_of(found.repositories), found.id)

    def trust(self, rule: TrustRule, maker: str) -> None:
        adding = {"id": _RULE + secrets.token_hex(8), "name": rule.name, "issuer": rule.issuer}
        with writing(self._database) as connection:
            if connection.scalar(select(func.count(trust_rules.c.id))) == MOST_RULES:
                raise TooLargeError(f"A sink may have {MOST_RULES:,} trust rules. Remove some.")
            added = upsert(connection, trust_rules).values(
                **adding,
                rule=msgspec.json.encode(rule).decode(),
                created_by=maker,
                created_at=self._clock(),
            )
            if not connection.scalar(added.on_conflict_do_nothing().returning(trust_rules.c.id)):
                raise ConflictError(f"There is a trust rule {rule.name} already. Remove it first.")

    def rules(self, issuer: str | None = None) -> dict[str, TrustRule]:
        """By id, in the order of their names."""
        wanted = select(trust_rules)
        with self._database.connect() as connection:
            rows = connection.execute(
                wanted if issuer is None else wanted.where(trust_rules.c.issuer == issuer)
            )
            ordered = sorted(rows, key=lambda row: str(row.name))
        return {row.id: msgspec.json.decode(row.rule, type=TrustRule) for row in ordered}

    def distrust(self, name: str) -> None:
        removing = delete(trust_rules).where(trust_rules.c.name == name)
        with writing(self._database) as connection:
            if not connection.execute(removing).rowcount:
                raise NotFoundError("No trust rule has that name. `evidence trust list` has them.")

    def stands(self, via: str) -> bool:
        """Whether the enrolment or the rule that gave a token is still there."""
        query = _STANDING_RULE if via.startswith(_RULE) else _STANDING_ENROLMENT
        with self._database.connect() as connection:
            return connection.scalar(query, {"id": via, "now": self._clock()}) is not None


def _enrolment(row: Row[Any]) -> Enrolment:
    times = (row.created_at, row.expires_at, row.used_at)
    created, expires, used = (each and datetime.fromtimestamp(int(each), UTC) for each in times)
    repositories = row.repositories and row.repositories.split("\n")
    return Enrolment(
        row.id, row.identity, Role(row.role), repositories, row.created_by, created, expires, used
    )
