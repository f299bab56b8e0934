"""The registered tools as one caller may see and use them."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, Engine, Row, select

from pensieve.core.access import Principal, Right
from pensieve.core.errors import NotFoundError
from pensieve.core.schema.broker import tool_methods, tool_offers, tools
from pensieve.workspace.broker import rows
from pensieve.workspace.broker.errors import NotConnectedError
from pensieve.workspace.broker.grants import callable_by
from pensieve.workspace.broker.log import Entry
from pensieve.workspace.broker.offers.records import Method
from pensieve.workspace.broker.offers.shapes import reached
from pensieve.workspace.services import Json, MethodSpec, ServiceName, ServiceSpec

Result = TypeVar("Result")


class Shared(NamedTuple):
    types: dict[str, Json]
    routes: list[str]


class _OutdatedError(Exception):
    """The tool was changed between the reading of its methods and that of their types."""


def _of_one_edition(read: Callable[[], Result]) -> Result:
    while True:
        try:
            return read()
        except _OutdatedError:
            continue


def _check_edition(connection: Connection, tool: Row[Any] | None) -> None:
    if (
        tool
        and connection.scalar(select(tools.c.edition).where(tools.c.id == tool.id)) != tool.edition
    ):
        raise _OutdatedError


class Catalog:
    def __init__(self, database: Engine) -> None:
        self._database = database
        # An edition never changes, so each replica may keep it.
        self._shared = lru_cache(maxsize=16)(self._read_shared)

    def specs(self, who: Principal) -> list[ServiceSpec]:
        """A method that is not granted is left out, and so are the types that only it has."""
        with self._database.connect() as connection:
            granted = callable_by(connection, who) if who.may(Right.TOOLS) else {}
        specs = _of_one_edition(lambda: [self._spec(tool, keys) for tool, keys in granted.items()])
        return sorted(filter(None, specs), key=lambda each: each.service.name)

    def method_spec(self, asker: Principal, tool: str, method: str) -> ServiceSpec:
        with self._database.connect() as connection:
            id = rows.managed(connection, asker, tool).id
            row = rows.method_named(connection, id, method)
        keys = {row.key} if row else set()
        if not (spec := _of_one_edition(lambda: self._spec(id, keys))):
            raise NotFoundError(f"The tool has no method {method[:80]!r}.")
        return spec

    def admit(
        self, who: Principal, tool: str, name: str, entry: Entry
    ) -> tuple[Row[Any], Method, Shared]:
        """Raise unless the caller may call it. `entry` learns what was meant even so."""
        return _of_one_edition(lambda: self._admit(who, tool, name, entry))

    def _admit(
        self, who: Principal, tool: str, name: str, entry: Entry
    ) -> tuple[Row[Any], Method, Shared]:
        with self._database.connect() as connection:
            if row := connection.execute(rows.tool_named(tool)).first():
                entry.tool, entry.tool_name, entry.tool_owner = row.id, row.name, row.owner
            who.require(Right.TOOLS)
            if not (row and (keys := callable_by(connection, who, row.id).get(row.id))):
                raise NotConnectedError(
                    f"Tool is not connected: {tool[:80]!r} was deleted, or is not granted to this "
                    "agent."
                )
            found = rows.method_named(connection, row.id, name)
            _check_edition(connection, row)
        if rows.WHOLE not in keys and not (found and found.key in keys):
            raise NotConnectedError(
                f"Tool is not connected: {name[:80]!r} of {row.name} is not granted to this agent."
            )
        if not found:
            raise NotFoundError(f"{row.name} has no method {name[:80]!r}. Run `pensieve sdk sync`.")
        entry.method, shared = found.name, self._shared(row.id, row.edition)
        return row, rows.method_of(found, row), shared

    def _spec(self, tool: str, keys: set[str]) -> ServiceSpec | None:
        query = select(tool_methods).where(tool_methods.c.tool == tool)
        if rows.WHOLE not in keys:
            query = query.where(tool_methods.c.key.in_(keys))
        with self._database.connect() as connection:
            row = connection.execute(select(tools).where(tools.c.id == tool)).first()
            found = connection.execute(query.order_by(tool_methods.c.position)).all()
            _check_edition(connection, row)
        if not (row and found):
            return None
        shared = self._shared(tool, row.edition)
        methods = [rows.method_of(each, row) for each in found]
        return ServiceSpec(
            tool_id=tool,
            service=ServiceName(name=row.name, description=rows.description_of(row)),
            methods=[
                MethodSpec(name=m.name, description=m.description, params=m.params, result=m.result)
                for m in methods
            ],
            types=reached(
                (s for each in methods for s in (each.params, each.result)), shared.types
            ),
        )

    def _read_shared(self, tool: str, edition: int) -> Shared:
        query = select(tool_offers.c.shared).join(tools, tools.c.id == tool_offers.c.tool)
        with self._database.connect() as connection:
            shared = connection.scalar(query.where(tools.c.id == tool, tools.c.edition == edition))
        if shared is None:
            raise _OutdatedError
        return Shared(**json.loads(shared))
