"""What an agent may see and call."""

from collections.abc import Sequence

from pensieve.core.access import Principal
from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.broker import rpc
from pensieve.workspace.broker.errors import NotConnectedError
from pensieve.workspace.services import Call, Json, OwnService, ServiceSpec


class Broker:
    def __init__(self, services: Sequence[OwnService]) -> None:
        self._own = {each.name: each for each in services}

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

    def specs(self, principal: Principal) -> list[ServiceSpec]:
        return [each.spec for each in self._own.values()]

    def invoke(self, tool: str, method: str, params: object, call: Call) -> object:
        if tool not in self._own:
            raise NotConnectedError(f"Tool is not connected: {tool[:80]!r}.")
        return self._own[tool].invoke(method, params, call)


def _envelope(params: Json) -> tuple[str, str, object]:
    tool, method, given = params.get("toolId"), params.get("method"), params.get("params")
    if not (isinstance(tool, str) and isinstance(method, str)):
        raise InvalidRequestError("`toolId` and `method` are needed, as strings.")
    if params.keys() - {"toolId", "method", "params"}:
        raise InvalidRequestError("The method's own arguments go inside `params`.")
    return tool, method, {} if given is None else given
