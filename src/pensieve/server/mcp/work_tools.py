"""The tools with which an agent answers text jobs."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from pensieve.app.application import Application
from pensieve.server.mcp.support import Finding, caller_of, client_name, note, tool


def add_work_tools(server: MCPServer, application: Application) -> None:
    desk = application.work.desk

    @tool(server)
    def pending_work(ctx: Context, limit: int = 3) -> str:
        """Get text jobs, such as session summaries, to answer with submit_work."""
        pending = desk.pending(caller_of(ctx), limit)
        note(ctx, Finding(is_empty=not pending.jobs))
        if not pending.jobs:
            return "No job waits in this scope."
        head = f"{len(pending.jobs)} of {pending.total:,} jobs. Give each answer to submit_work."
        return "\n\n".join([head, *(f"Job {job.id}:\n{job.prompt}" for job in pending.jobs)])

    @tool(server, read_only=False)
    def submit_work(ctx: Context, id: str, answer: str) -> str:
        """Answer a job from pending_work."""
        receipt = desk.submit(id, answer, caller_of(ctx), client_name(ctx))
        return "Saved." if receipt.accepted else "Not saved: another answer came first."
