"""Workspace agents: the names under which programs act, and to which tools are granted."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Select, delete, func, select, true, update
from sqlalchemy.exc import IntegrityError

from pensieve.app.accounts.codes import is_id, new_id
from pensieve.app.accounts.records import WorkspaceAgent
from pensieve.app.accounts.rules import Clock, checked_name, name_key, owner_of
from pensieve.app.accounts.token_rows import drop_tokens
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.database import upsert, writing
from pensieve.core.errors import ConflictError, NotFoundError, TooLargeError
from pensieve.core.schema.accounts import accounts, tokens
from pensieve.core.schema.accounts import workspace_agents as agents
from pensieve.core.times import moment

MOST_AGENTS = 10_000
"""Of one owner."""
_NAME = "An agent's name"


class Agents:
    """A member sees and changes their own agents, and an admin everyone's."""

    def __init__(self, database: Engine, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._listeners: list[Callable[[Connection, str], None]] = []

    def on_delete(self, listener: Callable[[Connection, str], None]) -> None:
        """`listener` gets the agent's id, inside the transaction that deletes it."""
        self._listeners.append(listener)

    def visible_to(self, asker: Principal) -> list[WorkspaceAgent]:
        asker.require(Right.MANAGE)
        with self._database.connect() as connection:
            return _read(connection, _in_reach(asker))

    def get(self, asker: Principal, id: str) -> WorkspaceAgent:
        """Raise unless the asker may manage it."""
        with self._database.connect() as connection:
            return _managed(connection, asker, id)

    def create(self, asker: Principal, name: str) -> WorkspaceAgent:
        asker.require(Right.MANAGE)
        with writing(self._database) as connection:
            agent, is_new = agent_named(connection, owner_of(asker), name, self._clock())
        if not is_new:
            raise ConflictError(f"You already have an agent named {agent.name}.")
        return agent

    def rename(self, asker: Principal, id: str, name: str) -> WorkspaceAgent:
        name = checked_name(name, _NAME)
        try:
            with writing(self._database) as connection:
                key = _key(_managed(connection, asker, id).owner, name)
                renaming = update(agents).values(name=name, name_key=key)
                connection.execute(renaming.where(agents.c.id == id))
                return _managed(connection, asker, id)
        except IntegrityError:
            raise ConflictError(f"Its owner already has an agent named {name}.") from None

    def delete(self, asker: Principal, id: str) -> None:
        """Its tokens go with it."""
        with writing(self._database) as connection:
            _managed(connection, asker, id)
            connection.execute(delete(agents).where(agents.c.id == id))
            drop_tokens(connection, tokens.c.agent == id)
            for listener in self._listeners:
                listener(connection, id)


def agent_named(
    connection: Connection, owner: str, name: str, now: float
) -> tuple[WorkspaceAgent, bool]:
    """Return the owner's agent of this name, and whether it had to be made."""
    key, id = _key(owner, name := checked_name(name, _NAME)), new_id("agt")
    new = upsert(connection, agents).values(
        id=id, name=name, name_key=key, owner=owner, created_at=now
    )
    connection.execute(new.on_conflict_do_nothing())
    owned = select(func.count()).where(agents.c.owner == owner)
    if connection.execute(owned).scalar_one() > MOST_AGENTS:
        raise TooLargeError(f"One person may have {MOST_AGENTS:,} agents. Delete some first.")
    [agent] = _read(connection, agents.c.name_key == key)
    return agent, agent.id == id


def agents_of(connection: Connection, owner: str) -> list[WorkspaceAgent]:
    return _read(connection, agents.c.owner == owner)


def own_agent(connection: Connection, owner: str, id: str) -> WorkspaceAgent:
    """Not even an admin may act as another person's agent."""
    if not (found := is_id(id) and _read(connection, agents.c.id == id, agents.c.owner == owner)):
        raise NotFoundError("You have no agent with that id.")
    return found[0]


def _managed(connection: Connection, asker: Principal, id: str) -> WorkspaceAgent:
    asker.require(Right.MANAGE)
    if not (found := is_id(id) and _read(connection, agents.c.id == id, _in_reach(asker))):
        raise NotFoundError("You have no agent with that id.")
    return found[0]


def _in_reach(asker: Principal) -> ColumnElement[bool]:
    return true() if asker.may(Right.ADMIN) else agents.c.owner == owner_of(asker)


def _key(owner: str, name: str) -> str:
    return f"{owner} {name_key(name)}"


def _read(connection: Connection, *which: ColumnElement[bool]) -> list[WorkspaceAgent]:
    query: Select[Any] = select(agents, accounts.c.name.label("owner_name")).outerjoin(
        accounts, accounts.c.id == agents.c.owner
    )
    found = (
        WorkspaceAgent(
            row.id, row.name, row.owner, row.owner_name or OWNER.name, moment(row.created_at)
        )
        for row in connection.execute(query.where(*which))
    )
    return sorted(found, key=lambda each: (name_key(each.name), each.owner_name))
