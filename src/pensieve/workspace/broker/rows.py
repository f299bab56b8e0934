"""Tools and their methods in the database."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, insert, or_, select, true

from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.errors import NotFoundError
from pensieve.core.schema.broker import tool_grants, tool_methods, tool_offers, tools
from pensieve.workspace.broker.names import distinct_names, name_key, storable
from pensieve.workspace.broker.offers.records import Method, Offer

WHOLE = "*"
"""In place of a method's key, in a grant of the whole tool."""
MOST_SKIPPED_SHOWN = 1_000


def owner_of(principal: Principal) -> str:
    return principal.account or OWNER.id


def in_reach(principal: Principal, *owners: ColumnElement[Any]) -> ColumnElement[bool]:
    """An admin manages everything, and a member what is theirs by one of these columns."""
    principal.require(Right.MANAGE)
    mine = (each == owner_of(principal) for each in owners)
    return true() if principal.may(Right.ADMIN) else or_(*mine)


def tool_named(given: str) -> Select[Any]:
    """By id or by name. An id is never read as a name, which another tool could take."""
    is_id = re.fullmatch("tool_[0-9a-f]{16}", given)
    return select(tools).where(
        tools.c.id == given if is_id else tools.c.name_key == name_key(given)
    )


def managed(
    connection: Connection, asker: Principal, given: str, *, lock: bool = False
) -> Row[Any]:
    query = tool_named(given).where(in_reach(asker, tools.c.owner))
    if not (row := connection.execute(query.with_for_update() if lock else query).first()):
        raise NotFoundError(f"You have no tool {given[:80]!r}. `pensieve tools list` shows yours.")
    return row


def method_named(connection: Connection, tool: str, name: str) -> Row[Any] | None:
    """By the name in the SDK, or else by the service's own if only one method has that."""
    for column in (tool_methods.c.name, tool_methods.c.alias) if name else ():
        which = tool_methods.c.tool == tool, column == storable(name, 250)
        if len(found := connection.execute(select(tool_methods).where(*which).limit(2)).all()) == 1:
            return found[0]
    return None


def description_of(row: Row[Any]) -> str:
    return str(row.own_description or row.description)


def method_of(row: Row[Any], tool: Row[Any]) -> Method:
    """A parameter that the credential fills in is not the caller's to give."""
    details, outline = json.loads(row.details), json.loads(tool.outline)
    filled = outline["credential"], outline["credential_name"].lower()
    method = Method(row.name, row.alias, row.operation, description_of(row), **details)
    for each in list(method.plan["parameters"]) if method.plan else ():
        if (each["place"], each["name"].lower()) == filled:
            details["plan"]["parameters"].remove(each)
            del method.params["properties"][each["argument"]]
            method.params["required"] = [
                n for n in method.params["required"] if n != each["argument"]
            ]
    return method


def save_offer(connection: Connection, tool: str, offer: Offer) -> tuple[list[str], list[str]]:
    """Return the names of the new methods, and of those that are gone with their grants."""
    columns = tool_methods.c.key, tool_methods.c.name, tool_methods.c.own_description
    old = {
        r.key: r for r in connection.execute(select(*columns).where(tool_methods.c.tool == tool))
    }
    wanted = [(each.key, each.name) for each in offer.methods]
    names = distinct_names(wanted, {key: row.name for key, row in old.items()})
    for table in (tool_methods, tool_offers):
        connection.execute(delete(table).where(table.c.tool == tool))
    rows: Sequence[dict[str, Any]] = [
        {
            "tool": tool,
            "key": each.key,
            "name": names[each.key],
            "alias": each.alias,
            "operation": each.operation,
            "position": position,
            "description": each.description,
            "own_description": old[each.key].own_description if each.key in old else None,
            "details": json.dumps(
                {"params": each.params, "result": each.result, "plan": each.plan}
            ),
        }
        for position, each in enumerate(offer.methods)
    ]
    connection.execute(insert(tool_methods), rows)
    connection.execute(
        insert(tool_offers).values(
            tool=tool,
            shared=json.dumps({"types": offer.types, "routes": offer.routes}),
            skipped=json.dumps([asdict(each) for each in offer.skipped[:MOST_SKIPPED_SHOWN]]),
            skipped_count=len(offer.skipped),
        )
    )
    remaining = select(tool_methods.c.key).where(tool_methods.c.tool == tool)
    is_stale = (tool_grants.c.method != WHOLE) & tool_grants.c.method.not_in(remaining)
    connection.execute(delete(tool_grants).where(tool_grants.c.tool == tool, is_stale))
    added = [names[key] for key, _ in wanted if key not in old]
    return added, sorted(row.name for key, row in old.items() if key not in names)
