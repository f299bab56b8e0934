"""The MCP server of a team: the five tools of memory, of which two also reach the workspace."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from pensieve.app.commons import Commons
from pensieve.core.errors import InvalidRequestError
from pensieve.server.mcp import render
from pensieve.server.mcp.base import BaseServer
from pensieve.server.mcp.memory_tools import add_memory_tools, read_page, search_shared
from pensieve.server.mcp.support import principal_of, tool


def build_team_server(commons: Commons) -> MCPServer:
    server = BaseServer(commons)
    add_memory_tools(server, commons)

    @tool(server)
    def search(
        ctx: Context,
        query: str,
        limit: int | None = None,
        type: str | None = None,
        kind: str | None = None,
    ) -> str:
        """Find memory pages, and the workspace's files and tables. An empty query lists the latest
        pages. limit: 1-50. type: only pages of this type, such as journal. kind: page, file or
        table. Syntax: "exact words" -exclude by:name since:3d."""
        return search_shared(commons, ctx, query, limit, type, kind)

    @tool(server)
    def read(
        ctx: Context,
        title: str | None = None,
        section: str | None = None,
        id: str | None = None,
        start: int | None = None,
    ) -> str:
        """Read a memory page or one section of it, with its revision and links. For a file or a
        table, give the hit's id. To go on, give the start that the answer ends with."""
        if title is not None:
            return read_page(commons, ctx, title, section, start)
        if not id:
            raise InvalidRequestError("Give a page's title, or a hit's id.")
        return render.excerpt(commons.shared.read(id, principal_of(ctx), start))

    return server
