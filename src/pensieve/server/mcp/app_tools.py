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
    def show_search(ctx: Context, query: str) -> str:
        """Open the app on a search, for the user to look through. To get hits, call search."""
        if not 0 < len(query.strip()) <= _MOST_QUERY_CHARS:
            raise InvalidRequestError(f"A query has from 1 to {_MOST_QUERY_CHARS} characters.")
        return show(ctx, f"/search?{urlencode({'q': query.strip()}, errors='replace')}")

    @tool(server, read_only=False)
    def show_visualizer(ctx: Context) -> str:
        """Open the app for the user. It has threads, sessions and settings, but no Map yet."""
        return f"There is no Map yet, so this is the app's first page. {show(ctx, '/')}"
