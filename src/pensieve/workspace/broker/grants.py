"""Which agent may call what. Nothing is remembered, so a change holds on every replica at once."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Row, delete, insert, select

from pensieve.core.access import Principal, Right
from pensieve.core.database import writing
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.schema.accounts import workspace_agents as agents
from pensieve.core.schema.broker import tool_grants, tool_methods, tools
from pensieve.workspace.broker.records import Grant, Granting
from pensieve.workspace.broker.rows import (
    WHOLE,
    in_reach,
    managed,
    method_named,
    owner_of,
    tool_named,
)


class Grants:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def visible_to(self, asker: Principal) -> list[Grant]:
        with self._database.connect() as connection:
            return read_grants(connection, in_reach(asker, tools.c.owner, agents.c.owner))

    def grant(self, asker: Principal, tool: str, asked: Granting) -> Grant:
        """Naming methods narrows a grant of the whole tool to those."""
        with writing(self._database) as connection:
            id = managed(connection, asker, tool, lock=True).id
            agent = _agent(connection, asker, asked.agent, in_reach(asker, agents.c.owner))
            keys = {WHOLE} if asked.methods is None else _keys(connection, id, asked.methods)
            if not (asked.only or WHOLE in keys):
                keys |= _held(connection, id, agent.id) - {WHOLE}
            return _set(connection, id, agent.id, keys)[0]

    def revoke(
        self, asker: Principal, tool: str, agent: str, methods: Sequence[str] | None = None
    ) -> Grant:
        """Either the tool's owner or the agent's may. The result is what is left."""
        with writing(self._database) as connection:
            either = in_reach(asker, tools.c.owner, agents.c.owner)
            row = connection.execute(tool_named(tool).with_for_update()).first()
            holders = select(tool_grants.c.agent).join(tools, tools.c.id == tool_grants.c.tool)
            has_it = agents.c.id.in_(holders.where(tools.c.id == (row and row.id), either))
            missing = f"No agent {agent[:80]!r} has a grant of {tool[:80]!r} that you can revoke."
            holder = _agent(connection, asker, agent, has_it, missing)
            assert row
            keys = _held(connection, row.id, holder.id) if methods is not None else set()
            if WHOLE in keys:
                every = select(tool_methods.c.key).where(tool_methods.c.tool == row.id)
                keys = set(connection.scalars(every))
            if methods is not None:
                keys -= _keys(connection, row.id, methods)
            left = _set(connection, row.id, holder.id, keys)
        return left[0] if left else Grant(row.id, row.name, holder.id, holder.name, [])


def forget_agent(connection: Connection, agent: str) -> None:
    connection.execute(delete(tool_grants).where(tool_grants.c.agent == agent))


def callable_by(
    connection: Connection, who: Principal, tool: str | None = None
) -> dict[str, set[str]]:
    """Return each tool's granted keys. A person may call the tools that they manage."""
    found: dict[str, set[str]] = {}
    if who.agent:
        query = select(tool_grants.c.tool, tool_grants.c.method).where(
            tool_grants.c.agent == who.agent
        )
        for id, key in connection.execute(
            query.where(tool_grants.c.tool == tool) if tool else query
        ):
            found.setdefault(id, set()).add(key)
    elif who.may(Right.MANAGE):
        own = connection.scalars(select(tools.c.id).where(in_reach(who, tools.c.owner)))
        found = {id: {WHOLE} for id in own}
    return found


def read_grants(connection: Connection, which: ColumnElement[bool]) -> list[Grant]:
    is_method = (tool_methods.c.tool == tools.c.id) & (tool_methods.c.key == tool_grants.c.method)
    rows = connection.execute(
        select(tools.c.id, tools.c.name, agents.c.id, agents.c.name, tool_methods.c.name)
        .select_from(tool_grants)
        .join(tools, tools.c.id == tool_grants.c.tool)
        .join(agents, agents.c.id == tool_grants.c.agent)
        .outerjoin(tool_methods, is_method)
        .where(which)
        .order_by(tool_methods.c.position)
    )
    found: dict[tuple[str, str], Grant] = {}
    for tool, tool_name, agent, agent_name, method in rows:
        new = Grant(tool, tool_name, agent, agent_name, [] if method else None)
        if (methods := found.setdefault((tool, agent), new).methods) is not None:
            methods.append(method)
    return sorted(found.values(), key=lambda each: (each.tool_name, each.agent_name.casefold()))


def _agent(
    connection: Connection,
    asker: Principal,
    given: str,
    which: ColumnElement[bool],
    missing: str = "",
) -> Row[Any]:
    """Two people may each have an agent of one name, and then one's own is meant."""
    rows = connection.execute(select(agents).where(which)).all()
    found = [each for each in rows if each.id == given] or [
        each for each in rows if each.name.casefold() == given.strip().casefold()
    ]
    found = [each for each in found if each.owner == owner_of(asker)] or found
    if len(found) > 1:
        ids = ", ".join(each.id for each in found)
        raise InvalidRequestError(f"Several people have an agent of that name. Give an id: {ids}.")
    if not found:
        advice = f"You have no agent {given[:80]!r}. `pensieve token create NAME` makes one."
        raise NotFoundError(missing or advice)
    return found[0]


def _keys(connection: Connection, tool: str, names: Sequence[str]) -> set[str]:
    if not names:
        raise InvalidRequestError("Name at least one method, or leave `methods` out for them all.")
    keys = set()
    for name in dict.fromkeys(names):
        if not (row := method_named(connection, tool, name)):
            raise NotFoundError(f"The tool has no method {name[:80]!r}.")
        keys.add(row.key)
    return keys


def _pair(tool: str, agent: str) -> ColumnElement[bool]:
    return (tool_grants.c.tool == tool) & (tool_grants.c.agent == agent)


def _held(connection: Connection, tool: str, agent: str) -> set[str]:
    return set(connection.scalars(select(tool_grants.c.method).where(_pair(tool, agent))))


def _set(connection: Connection, tool: str, agent: str, keys: set[str]) -> list[Grant]:
    connection.execute(delete(tool_grants).where(_pair(tool, agent)))
    if rows := [{"tool": tool, "agent": agent, "method": key} for key in keys]:
        connection.execute(insert(tool_grants), rows)
    return read_grants(connection, _pair(tool, agent))
