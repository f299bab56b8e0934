"""The tools that every agent sees. Their descriptions are sent on every turn, so they are short."""

import os

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from pensieve.app.application import Application
from pensieve.app.commons import Commons
from pensieve.app.feedback import Kind
from pensieve.app.finder import Results
from pensieve.app.token_value import text_bytes
from pensieve.app.views import Caller
from pensieve.core.access import Right
from pensieve.core.errors import InvalidRequestError
from pensieve.search.feeds import PAGE
from pensieve.server.mcp import render
from pensieve.server.mcp.memory_tools import is_on, read_page, search_shared
from pensieve.server.mcp.people_tools import add_people_tools
from pensieve.server.mcp.support import Finding, caller_of, client_name, note, tool

INDEX_SECONDS = 45
"""Clients give up on a call after a minute."""
_HITS = 8


def _hits(ctx: Context, found: Results) -> str:
    size = sum(text_bytes(hit.path, hit.kind) for hit in found.hits[:1])
    note(ctx, Finding(is_empty=not found.hits, file_bytes=size))
    return render.results(found)


def _has_pages(commons: Commons, caller: Caller) -> bool:
    has_memory = is_on(commons) or "pages" in commons.index.filled()
    return has_memory and caller.may(Right.MEMORY_READ)


def add_tools(server: MCPServer, application: Application) -> None:
    commons = application.commons

    @tool(server)
    def search(
        ctx: Context,
        query: str,
        kind: str | None = None,
        path: str | None = None,
        limit: int | None = None,
        type: str | None = None,
    ) -> str:
        """Find code, documents, memory pages and past agent sessions, best first. Give a name,
        what the code does, a question, or a pasted message or stack trace. Syntax: "exact words"
        -exclude ext:py in:path by:name project:name since:3d until:2026-01-31. kind: code, doc,
        session, page, table, folder, repo, person, image, video or audio. path: only paths
        containing this. type: only memory pages of this type, such as journal. Each hit starts
        with its id, which read takes."""
        caller = caller_of(ctx)
        is_listing = not (query.strip() or kind or path) and _has_pages(commons, caller)
        if type or is_listing or not (caller.may(Right.FIND) or path):
            return search_shared(commons, ctx, query, limit, type, kind)
        most = _HITS if limit is None else limit
        results = application.finder.search(query, caller, kind=kind, within=path, limit=most)
        return _hits(ctx, results)

    @tool(server, verbatim=True)
    def read(
        ctx: Context,
        id: str | None = None,
        start: int | None = None,
        lines: int | None = None,
        title: str | None = None,
        section: str | None = None,
    ) -> str:
        """Read the lines or turns around a search hit, or list a folder. id: a hit's id, a path, or
        path:first-last. To go on, give the start that the answer ends with.
        title, with or without a section, reads a memory page with its revision and links."""
        if title is None and id and section:
            title = id.removeprefix(PAGE)
        if title is not None:
            return read_page(commons, ctx, title, section, start)
        if not id:
            raise InvalidRequestError("Give a hit's id, a path, or a page's title.")
        excerpt = application.reader.read(id, caller_of(ctx), start, lines)
        note(ctx, Finding(file_bytes=text_bytes(excerpt.path, excerpt.kind)))
        return render.excerpt(excerpt)

    @tool(server)
    def similar(
        ctx: Context,
        id: str | None = None,
        text: str | None = None,
        kind: str | None = None,
        path: str | None = None,
        limit: int = 8,
    ) -> str:
        """Find what is nearest in meaning to a hit's id, a path, or a text such as code that you
        are about to write. kind and path filter as in search."""
        found = application.similar.find(
            id, text, caller_of(ctx), kind=kind, within=path, limit=limit
        )
        return _hits(ctx, found)

    add_people_tools(server, application)

    @tool(server)
    def projects(ctx: Context) -> str:
        """List the projects that agents have worked in, with sessions, tokens and last activity."""
        return render.projects(application.activity.projects(caller_of(ctx)))

    @tool(server)
    def list_repos(ctx: Context) -> str:
        """List the repos, worktrees and folders in your scope, and how far each is indexed."""
        return render.sources(application.management.scope(caller_of(ctx)).sources)

    @tool(server)
    def current_scope(ctx: Context) -> str:
        """Say what this connection can see. Anything else is refused."""
        return render.scope(application.management.scope(caller_of(ctx)))

    @tool(server, read_only=False)
    def index_path(ctx: Context, path: str) -> str:
        """Index a repo, or a folder of documents or sessions, within your scope, when the user
        asks."""
        caller = caller_of(ctx)
        folder = os.path.join(caller.cwd or "", os.path.expanduser(path))
        choose = application.management.choose
        return render.folder(choose(folder, "on", caller, INDEX_SECONDS, by_agent=True))

    @tool(server, read_only=False, name="open")
    def open_item(ctx: Context, id: str) -> str:
        """Show a search hit to the user, in their editor."""
        return f"Opened {application.opener.open(id, caller_of(ctx))[-1]}"

    @tool(server, read_only=False)
    def report_feedback(ctx: Context, text: str, kind: Kind = "bug") -> str:
        """Call this when a Pensieve tool fails, or search misses what you then find another way.
        text: the call, what came back and what should have. It stays on this machine."""
        application.feedback.add_from_agent(kind, text, client_name(ctx))
        return "Kept for the user, in Settings > Feedback. Go on with your task."
