"""The tools for unfinished work."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from pensieve.app.application import Application
from pensieve.app.threads import brief
from pensieve.app.threads.starter import RepoChoice
from pensieve.app.threads.why_text import why_text
from pensieve.server.mcp.support import caller_of, tool

_MOST_THREADS = 100


def add_thread_tools(server: MCPServer, application: Application, *, all_tools: bool) -> None:
    browser = application.threads

    @tool(server)
    def threads(
        ctx: Context, states: list[str] | str = "open,todo,loose_ends", limit: int = 10
    ) -> str:
        """List unfinished work, closest to done first, with the steps left. Other states:
        thoughts, closed, forgotten."""
        found = browser.threads(
            caller_of(ctx),
            states=[states] if isinstance(states, str) else states,
            limit=min(limit, _MOST_THREADS),
        )
        text = brief.thread_list([item.thread() for item in found.items], found.total)
        return text + "\nThreads are still being built." * (not found.is_current)

    @tool(server)
    def thread(ctx: Context, id: str) -> str:
        """Give a thread: folder, branch, pull requests, tickets, steps left, where it stopped."""
        return brief.thread_text(browser.thread(id, caller_of(ctx)))

    @tool(server)
    def cluster(ctx: Context, id: str) -> str:
        """Give a branch's threads, and the steps that ship or discard it."""
        return brief.cluster_text(browser.cluster(id, caller_of(ctx)))

    @tool(server)
    def why(ctx: Context, place: str) -> str:
        """Give the session, request, reason and commit behind FILE:LINE or FILE:FIRST-LAST."""
        return why_text(application.why.explain(place, caller_of(ctx)))

    @tool(server, read_only=False)
    def thread_page(ctx: Context, id: str, share: bool = False) -> str:
        """Save a thread or a branch as an HTML page in ~/Downloads. share: leave out what is
        private or local."""
        return f"Saved {brief.line(browser.save_page(id, caller_of(ctx), is_shared=share))}"

    @tool(server, read_only=False)
    def start_todo(ctx: Context, id: str, repo: str | None = None) -> str:
        """Make a worktree for a ticket, and get its path and the ticket's text."""
        started = application.starter.start_todo(id, caller_of(ctx), repo)
        if isinstance(started, RepoChoice):
            question = f"Ask the user which repo {started.project} is for, and give it as repo:"
            return "\n".join(map(brief.line, [question, *started.choose_from]))
        return f"{brief.line(f'Worktree {started.folder} on {started.branch}')}\n{started.prompt}"

    @tool(server)
    def stale(ctx: Context) -> str:
        """List worktrees, branches and repos that look abandoned, and which are safe to remove."""
        report = application.tidy.stale(caller_of(ctx))
        return brief.stale_text(report.items, report.problems)

    if all_tools:

        @tool(server, read_only=False)
        def set_thread_state(ctx: Context, id: str, state: str, reason: str = "") -> str:
            """Set a thread's state, only when the user asks: closing is done in git, GitHub or the
            tracker. state: open, todo, thoughts, loose_ends, closed, forgotten or auto."""
            return brief.thread_text(browser.set_state(id, state, caller_of(ctx), "agent", reason))
