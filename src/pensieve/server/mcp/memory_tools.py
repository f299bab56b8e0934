"""The tools that only memory has, and its half of `search` and `read`."""

from dataclasses import replace

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from pensieve.app.commons import Commons
from pensieve.app.feeds.lookup import sees_any
from pensieve.core.access import Right
from pensieve.core.errors import InvalidRequestError
from pensieve.memory.protocol import Writer
from pensieve.memory.recall import framing
from pensieve.memory.recall.guide import ingest_prompt
from pensieve.memory.recall.records import Question
from pensieve.memory.records import Edit
from pensieve.server.mcp import page_text, render
from pensieve.server.mcp.support import (
    Finding,
    caller_of,
    client_name,
    note,
    principal_of,
    request_of,
    tool,
)

NAMES = ("recall", "write", "edit")
OFF = "Memory is switched off here. The user can run `pensieve memory on`."


def is_on(commons: Commons) -> bool:
    return commons.hosting.is_team or commons.settings.current().memory


def search_pages(
    commons: Commons, ctx: Context, query: str, limit: int | None, type: str | None
) -> str:
    pages = commons.memory.reader(principal_of(ctx)).search(query, limit, type or None)
    note(ctx, Finding(is_empty=not pages))
    return framing.found(pages)


def read_page(
    commons: Commons, ctx: Context, title: str, section: str | None, start: int | None
) -> str:
    page = commons.memory.reader(principal_of(ctx)).read(title, section or None)
    return page_text.page(page, start)


def add_memory_tools(server: MCPServer, commons: Commons) -> None:
    def writer(ctx: Context) -> Writer:
        if not is_on(commons):
            raise InvalidRequestError(OFF)
        author = request_of(ctx).headers.get("x-pensieve-agent") or client_name(ctx)
        return commons.memory.writer(principal_of(ctx), author)

    @tool(server)
    def recall(
        ctx: Context,
        question: str,
        keywords: list[str] | None = None,
        budget: int | None = None,
        type: str | None = None,
    ) -> str:
        """Get the passages of shared memory that answer a question. Call it before a task and
        before writing. keywords: names, exact phrases and other words for it. budget: 200-8000
        tokens, default 2000. type: only pages of this type; journal includes older days."""
        principal, caller = principal_of(ctx), caller_of(ctx)
        asked = Question(question, tuple(keywords or ()), budget, type or None)
        recalled = commons.memory.reader(principal).recall(asked)
        note(ctx, Finding(is_empty=not recalled.passages))
        return framing.framed(
            commons.citations.marked(recalled, principal, caller.scope, caller.cwd)
        )

    @tool(server, read_only=False)
    def write(
        ctx: Context, title: str, content: str, summary: str, base_rev: int | None = None
    ) -> str:
        """Create a memory page, or replace one by giving its revision as base_rev. content:
        Markdown with [[links]], under front matter with type (topic, entity, source, synthesis,
        runbook, incident, audit or journal), tags, sources and confidence (high, medium or
        speculative). summary: what changed."""
        return page_text.written(writer(ctx).write(title, content, summary, base_rev))

    @tool(server, read_only=False)
    def edit(
        ctx: Context,
        title: str,
        summary: str,
        old_text: str | None = None,
        new_text: str | None = None,
        section: str | None = None,
        append: str | None = None,
    ) -> str:
        """Change part of a memory page: replace old_text, which must occur once, with new_text,
        or append to a section. Leave out the "> " that read puts before each line."""
        once = request_of(ctx).headers.get("x-pensieve-request")
        change = Edit(old_text, new_text, section, append, once)
        return page_text.written(writer(ctx).edit(title, change, summary))

    @server.prompt(description="File a document in memory, and link it to what is known.")
    def ingest(source: str) -> str:
        return ingest_prompt(source)


def search_shared(
    commons: Commons,
    ctx: Context,
    query: str,
    limit: int | None,
    type: str | None,
    kind: str | None,
) -> str:
    """Pages, and after them the workspace's files and tables. `kind` asks for one sort alone."""
    principal, most = principal_of(ctx), min(max(limit or 10, 1), 50)
    if type or (principal.may(Right.MEMORY_READ) and not kind):
        pages = search_pages(commons, ctx, query, limit, type)
        if type or not query.strip():
            return pages
        others = replace(principal, rights=principal.rights - {Right.MEMORY_READ})
        found = commons.shared.search(query, others, limit=most) if sees_any(others) else None
        return f"{pages}\n{render.results(found)}" if found and found.hits else pages
    return render.results(commons.shared.search(query, principal, kind=kind, limit=most))
