"""What every tool shares: how it is declared, and who is calling."""

from collections.abc import Callable
from functools import wraps
from inspect import cleandoc
from typing import ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from pensieve.app.views import Caller
from pensieve.core.errors import PensieveError

P = ParamSpec("P")


def tool(
    server: MCPServer, *, read_only: bool = True, name: str | None = None
) -> Callable[[Callable[P, str]], None]:
    """Register a function that returns text, and report its expected failures as tool errors."""

    def register(function: Callable[P, str]) -> None:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> str:
            try:
                return function(*args, **kwargs)
            except PensieveError as error:
                raise ToolError(str(error)) from error

        server.add_tool(
            call,
            name=name,
            description=cleandoc(function.__doc__ or "").replace("\n", " "),
            annotations=ToolAnnotations(read_only_hint=read_only),
            structured_output=False,
        )

    return register


def caller_of(context: Context) -> Caller:
    """The scope is part of the connection's URL, so no tool argument can widen it."""
    request = context.request_context.request
    assert request is not None, "MCP is served over HTTP alone"
    return Caller(request.query_params.get("scope") or "all", request.query_params.get("cwd"))
