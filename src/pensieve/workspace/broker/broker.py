"""`commons.broker`: what an agent may see and call."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sqlalchemy import Engine

from pensieve.core.access import Principal, Right
from pensieve.core.errors import InvalidRequestError, TooManyRequestsError
from pensieve.core.vault import Vault
from pensieve.workspace.broker import rpc
from pensieve.workspace.broker.catalog import Catalog
from pensieve.workspace.broker.grants import Grants
from pensieve.workspace.broker.log import CallLog, Entry
from pensieve.workspace.broker.masking import Mask, for_the_log, secrets_of
from pensieve.workspace.broker.registry import Registry
from pensieve.workspace.services import Call, Json, OwnService, ServiceSpec

if TYPE_CHECKING:
    from pensieve.workspace.broker.calling.outside import Outside

MOST_AT_ONCE = 128
"""Each call holds one of the server's threads, and slow tools must not take them all."""


class Broker:
    def __init__(
        self, database: Engine, vault: Vault, services: Sequence[OwnService], *, is_team: bool
    ) -> None:
        self._database, self._vault, self._is_team = database, vault, is_team
        self._own = {each.name: each for each in services}
        self.tools = Registry(database, vault, self._outside, self._own, is_team=is_team)
        self.grants, self.catalog, self.log = Grants(database), Catalog(database), CallLog(database)
        self._opened: Outside | None = None
        self._opening, self._room = threading.Lock(), threading.Semaphore(MOST_AT_ONCE)

    def close(self) -> None:
        with self._opening:
            opened, self._opened = self._opened, None
        if opened:
            opened.close()
        self.log.flush()

    def answer(self, body: bytes, call: Call) -> bytes | None:
        """Answer a JSON-RPC request or batch."""
        who = call.principal
        methods: rpc.Methods = {
            "agent.whoami": lambda _: {
                "agentId": who.agent or who.id,
                "name": who.name,
                "scopes": sorted(who.rights),
            },
            "agent.sdk.specs": lambda _: {"specs": self.specs(who)},
            "agent.sdk.tool.invoke": lambda params: self.invoke(*_envelope(params), call),
        }
        return rpc.answer(body, methods)

    def specs(self, who: Principal) -> list[ServiceSpec]:
        return [*(each.spec for each in self._own.values()), *self.catalog.specs(who)]

    def invoke(self, tool: str, method: str, params: object, call: Call) -> object:
        who = call.principal
        entry = self.log.entry(who, tool, method)
        if tool not in self._own:
            return self._invoke_tool(tool, method, params, who, entry)
        if not who.agent and who.may(Right.MANAGE):
            # A person's own browsing of tables and files would drown what agents did.
            return self._own[tool].invoke(method, params, call)
        entry.arguments = for_the_log(params, Mask(), "content" if tool == "files" else "base64")
        with self._ending(entry, self.log.write_soon):
            return self._own[tool].invoke(method, params, call)

    def _invoke_tool(
        self, tool: str, name: str, params: object, who: Principal, entry: Entry
    ) -> object:
        from pensieve.workspace.broker.calling.checking import check

        mask, is_written = Mask(), False

        def record(entry: Entry) -> None:
            entry.error = mask.text(entry.error)
            entry.arguments = entry.arguments or for_the_log(params, mask)
            (self.log.amend if is_written else self.log.write)(entry)

        with self._ending(entry, record):
            row, method, shared = self.catalog.admit(who, tool, name, entry)
            access = self.tools.access_of(row)
            mask.add(*secrets_of(access))
            if not isinstance(params, dict):
                raise InvalidRequestError("A method takes one object of arguments.")
            check(params, method.params, shared.types)
            if not self._room.acquire(blocking=False):
                raise TooManyRequestsError(
                    f"{MOST_AT_ONCE} calls are already under way, so this one was not sent."
                )
            try:
                # No call leaves without a trace, even if the server is killed during it.
                record(entry)
                is_written, caller = True, who.agent or who.id
                outside = self._outside()
                return outside.call(row.id, access, caller, method, params, shared.routes, mask)
            finally:
                self._room.release()

    @contextmanager
    def _ending(self, entry: Entry, record: Callable[[Entry], None]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.log.end(entry, error)
            raise
        else:
            self.log.end(entry, None)
        finally:
            record(entry)

    def _outside(self) -> "Outside":
        from pensieve.workspace.broker.calling.outside import Outside

        with self._opening:
            self._opened = self._opened or Outside(
                self._database, self._vault, is_team=self._is_team
            )
            return self._opened


def _envelope(params: Json) -> tuple[str, str, object]:
    tool, method, given = params.get("toolId"), params.get("method"), params.get("params")
    if not (isinstance(tool, str) and isinstance(method, str)):
        raise InvalidRequestError("`toolId` and `method` are needed, as strings.")
    if params.keys() - {"toolId", "method", "params"}:
        raise InvalidRequestError("The method's own arguments go inside `params`.")
    return tool, method, {} if given is None else given
