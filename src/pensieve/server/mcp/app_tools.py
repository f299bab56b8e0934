"""The tools that show the app to the user. A sign-in link goes to the browser, never in a reply."""

import os
from urllib.parse import urlencode

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from pensieve.app.screen import has_screen, open_in_browser
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import HOST
from pensieve.core.sign_in import SignIns
from pensieve.server.mcp.support import request_of, tool

_MOST_QUERY_CHARS = 500
"""Encoded, this many fit any system's command line."""


def add_app_tools(server: MCPServer, sign_ins: SignIns | None) -> None:
    """Without `sign_ins`, only a browser that is signed in already gets past the door."""

    def show(ctx: Context, page: str) -> str:
        origin = f"http://{HOST}:{request_of(ctx).scope['server'][1]}"
        if has_screen(os.environ):
            code = sign_ins.link(origin).removeprefix(f"{origin}/") if sign_ins else ""
            open_in_browser(origin + page + code)
            lead = "Sent to the user's browser. If nothing opened, give them"
        else:
            lead = "The daemon has no screen, so nothing was opened. Give the user"
        return f"{lead} {origin}{page} (running `pensieve` signs a browser in)."

    @tool(server, read_only=False)
    def show_search(ctx: Context, query: str, on_map: bool = False) -> str:
        """Show the user a search, as a list or lit up on the Map. To get hits, call search."""
        return show(ctx, _with_query("/map" if on_map else "/search", query))

    @tool(server, read_only=False)
    def show_visualizer(ctx: Context, query: str = "") -> str:
        """Open the Map of the user's files and sessions, with a query's hits lit up."""
        return show(ctx, _with_query("/map", query) if query.strip() else "/map")


def _with_query(page: str, query: str) -> str:
    if not 0 < len(query.strip()) <= _MOST_QUERY_CHARS:
        raise InvalidRequestError(f"A query has from 1 to {_MOST_QUERY_CHARS} characters.")
    return f"{page}?{urlencode({'q': query.strip()}, errors='replace')}"
