"""Registers, changes and removes tools. A tool is asked outside any transaction."""

import json
import secrets
import time
from collections.abc import Callable, Collection
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine, Row, delete, insert, update
from sqlalchemy.exc import IntegrityError

from pensieve.core.access import Principal, Right
from pensieve.core.database import writing
from pensieve.core.errors import ConflictError, InvalidRequestError, NotFoundError
from pensieve.core.schema.broker import tool_grants, tool_methods, tool_offers, tool_sign_ins, tools
from pensieve.core.vault import Vault
from pensieve.workspace.broker import rows
from pensieve.workspace.broker.access import Access, changed, check_reach
from pensieve.workspace.broker.names import LONGEST_DESCRIPTION, name_key, service_name, storable
from pensieve.workspace.broker.offers.records import Offer
from pensieve.workspace.broker.records import NewTool, Tool, ToolChanges, ToolDetails
from pensieve.workspace.broker.showing import details, summaries

if TYPE_CHECKING:
    from pensieve.workspace.broker.calling.outside import Outside

_IN_EVERY_SDK = ("connector", "index")


class Registry:
    """A member sees and changes their own tools, and an admin everyone's."""

    def __init__(
        self,
        database: Engine,
        vault: Vault,
        outside: Callable[[], "Outside"],
        own_names: Collection[str],
        *,
        is_team: bool,
    ) -> None:
        self._database, self._vault, self._outside = database, vault, outside
        self._reserved, self._is_team = {*own_names, *_IN_EVERY_SDK}, is_team

    def visible_to(self, asker: Principal) -> list[Tool]:
        with self._database.connect() as connection:
            found = summaries(connection, rows.in_reach(asker, tools.c.owner))
        return sorted((Tool(**each) for each in found), key=lambda each: each.name)

    def get(self, asker: Principal, tool: str) -> ToolDetails:
        with self._database.connect() as connection:
            return details(connection, rows.managed(connection, asker, tool).id, [], [])

    def register(self, asker: Principal, new: NewTool) -> ToolDetails:
        asker.require(Right.MANAGE)
        kind = new.kind or ("openapi" if _has_document(new) else "mcp")
        id, access = f"tool_{secrets.token_hex(8)}", self._changed(asker, Access(kind=kind), new)
        name = new.name and self._free_name(id, new.name)
        offer = None if access.credential.kind == "oauth" else self._offer(id, access, new)
        name = name or self._free_name(id, offer.title if offer else "")
        facts = self._facts(name, access, new, offer)
        facts |= {"id": id, "owner": rows.owner_of(asker), "edition": 1, "created_at": time.time()}

        def write(connection: Connection) -> None:
            connection.execute(insert(tools).values({"description": ""} | facts))

        return self._saved(id, name, new, offer, write)

    def change(
        self, asker: Principal, tool: str, changes: ToolChanges, *, refresh: bool = False
    ) -> ToolDetails:
        """A refresh never moves the tool, whatever server its document has come to name."""
        row, old = self._managed(asker, tool)
        access = self._changed(asker, old, changes)
        name = row.name if changes.name is None else self._free_name(row.id, changes.name)
        is_elsewhere = access.kind == "mcp" and (access.url, access.command) != (
            old.url,
            old.command,
        )
        is_signed_out = access.url != old.url or access.credential != old.credential
        offer = None
        if refresh or _has_document(changes) or is_elsewhere:
            if not (access.kind == "mcp" or access.document_url or _has_document(changes)):
                raise InvalidRequestError(f"{name} came from a file, so give the new document.")
            if not (is_signed_out and access.credential.kind == "oauth"):
                offer = self._offer(row.id, access, changes)
        facts = self._facts(name, access, changes, offer) | {"edition": row.edition + 1}

        def write(connection: Connection) -> None:
            as_it_was = update(tools).where(tools.c.id == row.id, tools.c.edition == row.edition)
            if not connection.execute(as_it_was.values(facts)).rowcount:
                raise ConflictError(f"{row.name} was changed meanwhile. Try again.")
            if is_signed_out:
                connection.execute(delete(tool_sign_ins).where(tool_sign_ins.c.tool == row.id))

        return self._saved(row.id, name, changes, offer, write)

    def remove(self, asker: Principal, tool: str) -> ToolDetails:
        """Its calls stay in the log."""
        with writing(self._database) as connection:
            id = rows.managed(connection, asker, tool, lock=True).id
            gone = details(connection, id, [], [])
            for table in (tool_grants, tool_methods, tool_offers, tool_sign_ins):
                connection.execute(delete(table).where(table.c.tool == id))
            connection.execute(delete(tools).where(tools.c.id == id))
        self._outside().hang_up(id)
        return gone

    def start_sign_in(self, asker: Principal, tool: str, origin: str) -> str:
        row, access = self._managed(asker, tool, signs_in=True)
        return self._outside().sign_in(row.id, access).start(rows.owner_of(asker), origin)

    def finish_sign_in(self, asker: Principal, tool: str, url: str) -> ToolDetails:
        row, access = self._managed(asker, tool, signs_in=True)
        self._outside().sign_in(row.id, access).finish(rows.owner_of(asker), url)
        return self.change(asker, row.id, ToolChanges(), refresh=True)

    def access_of(self, row: Row[Any]) -> Access:
        return Access.model_validate_json(self._vault.unseal(row.access))

    def _managed(
        self, asker: Principal, tool: str, *, signs_in: bool = False
    ) -> tuple[Row[Any], Access]:
        with self._database.connect() as connection:
            row = rows.managed(connection, asker, tool)
        access = self.access_of(row)
        if signs_in and access.credential.kind != "oauth":
            raise InvalidRequestError(f"{row.name} is not set to sign in with OAuth.")
        return row, access

    def _changed(self, asker: Principal, old: Access, changes: ToolChanges) -> Access:
        access = changed(old, changes, is_admin=asker.may(Right.ADMIN))
        if self._is_team and access.origins - old.origins:
            check_reach(access)
        return access

    def _offer(self, id: str, access: Access, given: ToolChanges) -> Offer:
        """This also settles the tool's URL, where that is the document's to say."""
        had_url = bool(access.url)
        offer, access.url = self._outside().offer(id, access, given)
        if self._is_team and not had_url:
            check_reach(access)
        if not offer.methods:
            why = "".join(f" {each.operation}: {each.reason}" for each in offer.skipped[:3])
            raise InvalidRequestError(f"The tool has no method that can be offered.{why}")
        return offer

    def _free_name(self, id: str, wanted: str) -> str:
        name = service_name(wanted)
        with self._database.connect() as connection:
            other = connection.execute(rows.tool_named(name).where(tools.c.id != id)).first()
        if other or name_key(name) in self._reserved:
            first = f"the tool {other.id}" if other else "Pensieve itself"
            raise ConflictError(
                f'service.name "{name}" is claimed by both {first} and this tool. Rename one.'
            )
        return name

    def _facts(
        self, name: str, access: Access, given: ToolChanges, offer: Offer | None
    ) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "name": name,
            "name_key": name_key(name),
            "access": self._vault.seal(access.model_dump_json().encode()),
            "outline": json.dumps(asdict(access.outline())),
        }
        if given.description is not None:
            facts["own_description"] = storable(given.description.strip(), LONGEST_DESCRIPTION)
        if offer:
            facts |= {"description": offer.description, "refreshed_at": time.time()}
        return facts

    def _saved(
        self,
        id: str,
        name: str,
        given: ToolChanges,
        offer: Offer | None,
        write: Callable[[Connection], None],
    ) -> ToolDetails:
        try:
            with writing(self._database) as connection:
                write(connection)
                added, removed = rows.save_offer(connection, id, offer) if offer else ([], [])
                for method, text in given.method_descriptions.items():
                    _describe(connection, id, method, text)
                return details(connection, id, added, removed)
        except IntegrityError:
            self._free_name(id, name)
            raise


def _has_document(given: ToolChanges) -> bool:
    return bool(given.document_url) or (given.document, given.document_base64) != (None, None)


def _describe(connection: Connection, tool: str, method: str, text: str) -> None:
    if not (row := rows.method_named(connection, tool, method)):
        raise NotFoundError(f"The tool has no method {method[:80]!r}.")
    change = update(tool_methods).values(
        own_description=storable(text.strip(), LONGEST_DESCRIPTION)
    )
    connection.execute(change.where(tool_methods.c.tool == tool, tool_methods.c.key == row.key))
