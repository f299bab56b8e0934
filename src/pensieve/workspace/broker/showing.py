"""A tool as the people who manage it see it. Nothing here is unsealed."""

import json
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from pensieve.core.access import OWNER
from pensieve.core.schema.accounts import accounts
from pensieve.core.schema.broker import tool_methods, tool_offers, tools
from pensieve.core.times import moment
from pensieve.workspace.broker.grants import read_grants
from pensieve.workspace.broker.offers.records import Skipped
from pensieve.workspace.broker.records import MethodSummary, ToolDetails
from pensieve.workspace.broker.rows import description_of


def summaries(connection: Connection, which: ColumnElement[bool]) -> list[dict[str, Any]]:
    """Return the fields of each `Tool`."""
    methods = select(func.count()).where(tool_methods.c.tool == tools.c.id).scalar_subquery()
    more = methods.label("methods"), tool_offers.c.skipped_count, accounts.c.name.label("person")
    grants = read_grants(connection, which)
    query = (
        select(tools, *more)
        .outerjoin(tool_offers, tool_offers.c.tool == tools.c.id)
        .outerjoin(accounts, accounts.c.id == tools.c.owner)
    )
    return [
        {
            **json.loads(row.outline),
            "id": row.id,
            "name": row.name,
            "description": description_of(row),
            "owner": row.owner,
            "owner_name": row.person or OWNER.name,
            "method_count": row.methods,
            "skipped_count": row.skipped_count or 0,
            "grants": [each for each in grants if each.tool == row.id],
            "created_at": moment(row.created_at),
            "refreshed_at": row.refreshed_at and moment(row.refreshed_at),
        }
        for row in connection.execute(query.where(which))
    ]


def details(connection: Connection, id: str, added: list[str], removed: list[str]) -> ToolDetails:
    [summary] = summaries(connection, tools.c.id == id)
    columns = tool_methods.c["name", "operation", "description", "own_description"]
    methods = select(*columns).where(tool_methods.c.tool == id).order_by(tool_methods.c.position)
    skipped = connection.scalar(select(tool_offers.c.skipped).where(tool_offers.c.tool == id))
    return ToolDetails(
        **summary,
        methods=[
            MethodSummary(row.name, row.operation, description_of(row))
            for row in connection.execute(methods)
        ],
        skipped=[Skipped(**each) for each in json.loads(skipped or "[]")],
        added=added,
        removed=removed,
    )
