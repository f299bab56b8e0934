"""Writes tokens and their secrets, inside the caller's transaction."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from pensieve.app.accounts.codes import TOKEN_PREFIX, digest, new_id, new_secret
from pensieve.app.accounts.records import TokenKind
from pensieve.app.accounts.rules import in_order
from pensieve.core.errors import TooLargeError
from pensieve.core.schema.accounts import token_secrets, tokens

MOST_TOKENS = 10_000
"""Of one owner."""
_SHOWN_WHEN_EXPIRED = 30 * 86_400


def add_token(
    connection: Connection,
    kind: TokenKind,
    name: str,
    owner: str,
    rights: Iterable[str],
    now: float,
    *,
    agent: str | None = None,
    client: str | None = None,
    expires_at: float | None = None,
) -> str:
    """Return its id."""
    owned = tokens.c.owner == owner
    drop_tokens(connection, owned, tokens.c.expires_at < now - _SHOWN_WHEN_EXPIRED)
    of_its_kind = select(func.count()).where(owned, tokens.c.kind == kind)
    if connection.execute(of_its_kind).scalar_one() >= MOST_TOKENS:
        raise TooLargeError(f"One person may have {MOST_TOKENS:,} tokens. Revoke some first.")
    row = {"id": (token := new_id("tok")), "kind": kind, "name": name, "owner": owner}
    row |= {"rights": " ".join(in_order(rights))}
    connection.execute(
        insert(tokens).values(
            **row, agent=agent, client=client, created_at=now, expires_at=expires_at
        )
    )
    return token


def add_secret(
    connection: Connection,
    token: str,
    now: float,
    use: Literal["access", "refresh"] = "access",
    expires_at: float | None = None,
) -> str:
    secret = TOKEN_PREFIX + new_secret()
    connection.execute(
        insert(token_secrets).values(
            digest=digest(secret), token=token, use=use, created_at=now, expires_at=expires_at
        )
    )
    return secret


def drop_tokens(connection: Connection, *which: ColumnElement[bool]) -> int:
    gone = connection.scalars(delete(tokens).where(*which).returning(tokens.c.id)).all()
    if gone:
        connection.execute(delete(token_secrets).where(token_secrets.c.token.in_(gone)))
    return len(gone)
