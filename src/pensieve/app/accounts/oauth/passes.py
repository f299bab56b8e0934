"""Turns an app's code into tokens, and rotates them."""

from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, Engine, delete, select, update

from pensieve.app.accounts.codes import digest
from pensieve.app.accounts.oauth.apps import registration_of
from pensieve.app.accounts.oauth.consents import Allowed, Asked
from pensieve.app.accounts.records import TokenKind
from pensieve.app.accounts.rules import Clock
from pensieve.app.accounts.token_rows import add_secret, add_token, drop_tokens
from pensieve.core.database import writing
from pensieve.core.schema.accounts import accounts, tokens, workspace_agents
from pensieve.core.schema.accounts import oauth_requests as requests
from pensieve.core.schema.accounts import token_secrets as secrets

ACCESS_SECONDS = 3600
IDLE_SECONDS = 90 * 86_400
GRACE_SECONDS = 120
"""How long a spent refresh token still works: several processes often share one."""
_MOST_SECRETS = 100


@dataclass(frozen=True, slots=True)
class Pass:
    scopes: list[str]
    access: str
    refresh: str | None = None
    """None if `access` lasts until it is revoked."""


class Holding(NamedTuple):
    token: str
    client: str
    scopes: list[str]


class Passes:
    def __init__(self, database: Engine, clock: Clock) -> None:
        self._database, self._clock = database, clock

    def asked_for(self, code: str) -> Asked | None:
        with self._database.connect() as connection:
            kept = connection.scalar(
                select(requests.c.asked).where(
                    requests.c.code_digest == digest(code), requests.c.expires_at > self._clock()
                )
            )
        return kept and msgspec.json.decode(kept, type=Asked)

    def exchange(self, code: str) -> Pass | None:
        """A code that comes twice may have been stolen, so its token is revoked too."""
        now = self._clock()
        with writing(self._database) as connection:
            coded = select(requests).where(requests.c.code_digest == digest(code))
            if not (row := connection.execute(coded.with_for_update()).first()):
                return None
            if row.token:
                drop_tokens(connection, tokens.c.id == row.token)
                return None
            asked = msgspec.json.decode(row.asked, type=Asked)
            allowed = msgspec.json.decode(row.allowed, type=Allowed)
            app = registration_of(connection, asked.client)
            if not app or not _stands(connection, allowed.owner, allowed.agent):
                return None
            grant = (TokenKind.APP, app.name, allowed.owner, allowed.scopes)
            token = add_token(connection, *grant, now, agent=allowed.agent, client=asked.client)
            connection.execute(update(requests).values(token=token).where(requests.c.id == row.id))
            if allowed.agent or not app.refreshes:
                return Pass(list(allowed.scopes), add_secret(connection, token, now))
            return _rotating(connection, token, list(allowed.scopes), now)

    def holding(self, secret: str, use: str) -> Holding | None:
        with self._database.connect() as connection:
            return _holding(connection, secret, use, self._clock())

    def refresh(self, secret: str) -> Pass | None:
        """One that comes after its grace is refused, and signs no other process out."""
        now = self._clock()
        with writing(self._database) as connection:
            if not (held := _holding(connection, secret, "refresh", now)):
                return None
            locking = select(tokens.c.owner).where(tokens.c.id == held.token).with_for_update()
            if not ((owner := connection.scalar(locking)) and _stands(connection, owner, None)):
                return None
            connection.execute(
                update(secrets)
                .values(expires_at=now + GRACE_SECONDS)
                .where(
                    secrets.c.digest == digest(secret), secrets.c.expires_at > now + GRACE_SECONDS
                )
            )
            return _rotating(connection, held.token, held.scopes, now)

    def revoke(self, secret: str) -> None:
        """Either of an app's secrets ends its whole grant."""
        holder = select(secrets.c.token).where(secrets.c.digest == digest(secret))
        with writing(self._database) as connection:
            drop_tokens(connection, tokens.c.id.in_(holder))


def _holding(connection: Connection, secret: str, use: str, now: float) -> Holding | None:
    row = connection.execute(
        select(tokens)
        .join(secrets, secrets.c.token == tokens.c.id)
        .where(secrets.c.digest == digest(secret), secrets.c.use == use)
        .where(secrets.c.expires_at.is_(None) | (secrets.c.expires_at > now))
        .where(tokens.c.kind == TokenKind.APP)
    ).first()
    return Holding(row.id, row.client, row.rights.split()) if row else None


def _stands(connection: Connection, owner: str, agent: str | None) -> bool:
    """Since the person allowed it, they may have been disabled, or the agent deleted."""
    if connection.scalar(select(accounts.c.disabled_at).where(accounts.c.id == owner)):
        return False
    known = select(workspace_agents.c.id).where(workspace_agents.c.id == agent)
    return agent is None or connection.scalar(known) is not None


def _rotating(connection: Connection, token: str, scopes: list[str], now: float) -> Pass:
    its, end = secrets.c.token == token, now + IDLE_SECONDS
    newest = select(secrets.c.digest).where(its).order_by(secrets.c.created_at.desc())
    is_old = (secrets.c.expires_at <= now) | secrets.c.digest.in_(newest.offset(_MOST_SECRETS))
    connection.execute(delete(secrets).where(its, is_old))
    connection.execute(update(tokens).values(expires_at=end).where(tokens.c.id == token))
    access = add_secret(connection, token, now, "access", now + ACCESS_SECONDS)
    return Pass(scopes, access, add_secret(connection, token, now, "refresh", end))
