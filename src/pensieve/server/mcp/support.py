"""What every tool shares: how it is declared, who is calling, and what it found."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import cleandoc
from typing import ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from starlette.requests import Request

from pensieve.app.views import Caller
from pensieve.core.access import Principal
from pensieve.core.errors import PensieveError
from pensieve.core.failures import explained
from pensieve.search.quoting import defused
from pensieve.server.guard import PRINCIPAL

log = logging.getLogger(__name__)

P = ParamSpec("P")

_FINDING = "pensieve.finding"


@dataclass(frozen=True, slots=True)
class Finding:
    """What the count of a call needs to know, and its text does not say."""

    is_empty: bool = False
    file_bytes: int = 0


def tool(
    server: MCPServer, *, read_only: bool = True, name: str | None = None, verbatim: bool = False
) -> Callable[[Callable[P, str]], None]:
    """Register a function that returns text, and report its expected failures as tool errors.

    No answer can hold a client's own tags, unless it is `verbatim` and sees to that itself.
    """

    def register(function: Callable[P, str]) -> None:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> str:
            try:
                answer = function(*args, **kwargs)
            except PensieveError as error:
                raise ToolError(defused(str(error))) from error
            except Exception as error:
                if not (known := explained(error)):
                    raise
                log.exception("A tool failed.")
                raise ToolError(str(known)) from error
            return answer if verbatim else defused(answer)

        server.add_tool(
            call,
            name=name,
            description=cleandoc(function.__doc__ or "").replace("\n", " "),
            annotations=ToolAnnotations(read_only_hint=read_only),
            structured_output=False,
        )

    return register


def request_of(context: Context) -> Request:
    request = context.request_context.request
    assert isinstance(request, Request), "MCP is served over HTTP alone"
    return request


def note(context: Context, finding: Finding) -> None:
    request_of(context).scope[_FINDING] = finding


def noted(context: Context) -> Finding:
    finding: Finding = request_of(context).scope.get(_FINDING, Finding())
    return finding


def client_name(context: Context) -> str:
    """Clients from before the 2026 protocol give it only in a handshake, which is not kept."""
    client = context.session.client_params
    return client.client_info.name if client else ""


def principal_of(context: Context) -> Principal:
    principal: Principal = request_of(context).scope[PRINCIPAL]
    return principal


def caller_of(context: Context) -> Caller:
    """The scope is part of the connection's URL, so no tool argument can widen it."""
    given = request_of(context).query_params
    return Caller(given.get("scope") or "all", given.get("cwd"), principal=principal_of(context))
