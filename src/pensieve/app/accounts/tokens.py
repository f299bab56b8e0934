"""Makes, lists and revokes tokens."""

from collections.abc import Iterable
from dataclasses import asdict

from sqlalchemy import ColumnElement, Connection, Engine, select, true

from pensieve.app.accounts.agents import agent_named, own_agent
from pensieve.app.accounts.codes import is_id
from pensieve.app.accounts.records import AccessToken, NewToken, TokenKind
from pensieve.app.accounts.rules import (
    Clock,
    checked_name,
    expiry,
    in_order,
    owner_of,
    rights_to_give,
)
from pensieve.app.accounts.token_rows import add_secret, add_token, drop_tokens
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.database import writing
from pensieve.core.errors import NotFoundError
from pensieve.core.schema.accounts import accounts, tokens
from pensieve.core.schema.accounts import workspace_agents as agents
from pensieve.core.times import moment


class Tokens:
    """A member sees and revokes their own, and an admin everyone's."""

    def __init__(self, database: Engine, rights_here: frozenset[Right], clock: Clock) -> None:
        self._database, self._here, self._clock = database, rights_here, clock

    def create(
        self,
        maker: Principal,
        name: str,
        scopes: Iterable[str] | None = None,
        expires: str | None = None,
        agent: str | None = None,
    ) -> NewToken:
        """It acts as the maker's agent of that id, or else of its own name, made if need be."""
        maker.require(Right.MANAGE)
        name, owner, now = checked_name(name, "A token's name"), owner_of(maker), self._clock()
        rights, end = rights_to_give(maker, scopes, self._here), expiry(expires, now)
        with writing(self._database) as connection:
            if agent is None:
                agent = agent_named(connection, owner, name, now)[0].id
            own_agent(connection, owner, agent)
            end = no_later_than_maker(connection, maker, end)
            id = add_token(
                connection, TokenKind.TOKEN, name, owner, rights, now, agent=agent, expires_at=end
            )
            secret = add_secret(connection, id, now)
            [made] = _read(connection, tokens.c.id == id)
        return NewToken(**asdict(made), token=secret)

    def visible_to(self, asker: Principal) -> list[AccessToken]:
        """Tokens and apps, newest first, and the asker's own browsers."""
        asker.require(Right.MANAGE)
        shown = (tokens.c.kind != TokenKind.SESSION) | (
            (tokens.c.owner == owner_of(asker)) & (tokens.c.expires_at > self._clock())
        )
        with self._database.connect() as connection:
            return _read(connection, _in_reach(asker), shown)

    def revoke(self, asker: Principal, id: str) -> None:
        asker.require(Right.MANAGE)
        with writing(self._database) as connection:
            if not (is_id(id) and drop_tokens(connection, tokens.c.id == id, _in_reach(asker))):
                raise NotFoundError("You have no token with that id.")


def no_later_than_maker(
    connection: Connection, maker: Principal, end: float | None
) -> float | None:
    """A token that was lent for a day must not be able to mint one for good."""
    lent = select(tokens.c.expires_at).where(
        tokens.c.id == maker.id, tokens.c.kind == TokenKind.TOKEN
    )
    return min((each for each in (end, connection.scalar(lent)) if each), default=None)


def _in_reach(asker: Principal) -> ColumnElement[bool]:
    return true() if asker.may(Right.ADMIN) else tokens.c.owner == owner_of(asker)


def _read(connection: Connection, *which: ColumnElement[bool]) -> list[AccessToken]:
    rows = connection.execute(
        select(tokens, accounts.c.name.label("owner_name"), agents.c.name.label("agent_name"))
        .outerjoin(accounts, accounts.c.id == tokens.c.owner)
        .outerjoin(agents, agents.c.id == tokens.c.agent)
        .where(*which)
        .order_by(tokens.c.created_at.desc())
    )
    return [
        AccessToken(
            row.id,
            TokenKind(row.kind),
            row.name,
            in_order(row.rights.split()),
            row.owner,
            row.owner_name or OWNER.name,
            row.agent,
            row.agent_name,
            moment(row.created_at),
            moment(row.expires_at),
            moment(row.used_at),
        )
        for row in rows
    ]
