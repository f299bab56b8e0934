"""Routes that call a service: JSON-RPC for agents, and plain JSON for the app."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic_core import to_json

from pensieve.app.commons import Commons
from pensieve.server.api.errors import ERROR_RESPONSES
from pensieve.server.guard import Asker, Origin
from pensieve.workspace.broker.rpc import parse
from pensieve.workspace.services import Call

_JSON = "application/json"
_TAKES_JSON = {"requestBody": {"content": {_JSON: {"schema": {"type": "object"}}}}}


async def _body(request: Request) -> bytes:
    return await request.body()


Body = Annotated[bytes, Depends(_body)]


def rpc_routes(commons: Commons) -> APIRouter:
    routes = APIRouter(tags=["workspace"], responses=ERROR_RESPONSES)
    unanswered = {"description": "The request had only notifications."}

    @routes.post("/rpc", openapi_extra=_TAKES_JSON, responses={204: unanswered})
    def rpc(body: Body, asker: Asker, origin: Origin) -> Response:
        """Answer JSON-RPC 2.0: `agent.whoami`, `agent.sdk.specs` and `agent.sdk.tool.invoke`."""
        reply = commons.broker.answer(body, Call(asker, origin))
        return Response(reply, media_type=_JSON) if reply else Response(status_code=204)

    return routes


def service_routes(commons: Commons) -> APIRouter:
    routes = APIRouter(tags=["workspace"])

    @routes.post("/workspace/services/{tool}/{method}", openapi_extra=_TAKES_JSON)
    def invoke(tool: str, method: str, body: Body, asker: Asker, origin: Origin) -> Response:
        """Call a method of Tables, Files or a registered tool. The body has its arguments."""
        result = commons.broker.invoke(tool, method, parse(body or b"{}"), Call(asker, origin))
        return Response(to_json(result, inf_nan_mode="null"), media_type=_JSON)

    return routes
