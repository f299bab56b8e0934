"""The tools that manage Pensieve itself, for connections that ask for all tools."""

import json
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from pensieve.app.application import Application
from pensieve.app.choices import Choice
from pensieve.core.settings import source_path
from pensieve.server.mcp import render
from pensieve.server.mcp.support import caller_of, tool
from pensieve.server.mcp.tools import INDEX_SECONDS


def add_admin_tools(server: MCPServer, application: Application) -> None:
    management, settings = application.management, application.settings

    def choose(ctx: Context, path: str, choice: Choice) -> str:
        caller = caller_of(ctx)
        return render.folder(management.choose(path, choice, caller, INDEX_SECONDS, by_agent=True))

    @tool(server)
    def status(ctx: Context) -> str:
        """Report whether Pensieve is busy, any problems, and the sources in your scope."""
        now = application.status()
        head = f"Pensieve {now.version} is {'indexing' if now.busy else 'up to date'}."
        return "\n".join(
            [
                head,
                *filter(None, [settings.problem]),
                render.sources(management.scope(caller_of(ctx)).sources),
                *render.agents(now.agents),
            ]
        )

    @tool(server)
    def list_sources(ctx: Context) -> str:
        """List the sources within your scope's folders, those that are off included."""
        listed = render.sources(management.all_sources(caller_of(ctx)), by_id=True)
        return "\n".join([listed, *render.agents(management.agents())])

    @tool(server, read_only=False)
    def set_source(ctx: Context, source: str, enabled: bool) -> str:
        """Switch a source on or off, by its id or path. Off drops it from the index only."""
        if source.partition("/")[0] == "agents":
            switched = management.switch_agent(
                source, on=enabled, wait=INDEX_SECONDS, by_agent=True
            )
            return "\n".join(render.agents(switched)) or "No agent has left sessions here."
        if source.partition("/")[0] == "connections":
            management.switch(source, on=enabled)
            return f"{source} is off. What it collected is kept."
        choice: Choice = "on" if enabled else "removed"
        return choose(ctx, source_path(source) or source, choice)

    @tool(server, read_only=False)
    def add_folder(ctx: Context, path: str) -> str:
        """Index a folder and keep it current."""
        return choose(ctx, path, "on")

    @tool(server, read_only=False)
    def remove_folder(ctx: Context, path: str) -> str:
        """Drop a folder from the index. It stays on disk."""
        return render.folder(management.choose(path, "removed", caller_of(ctx)))

    @tool(server, read_only=False)
    def reindex() -> str:
        """Throw the index away and build it again, in the background."""
        management.reindex()
        return "Rebuilding. status shows the progress."

    @tool(server)
    def list_scopes() -> str:
        """List the saved scopes and their sources."""
        return json.dumps(settings.current().scopes, ensure_ascii=False)

    @tool(server, read_only=False)
    def save_scope(name: str, sources: list[str]) -> str:
        """Save a named scope. Each source is an id from list_sources or an absolute path."""
        return json.dumps(management.save_scope(name, sources).scopes, ensure_ascii=False)

    @tool(server, read_only=False)
    def delete_scope(name: str) -> str:
        """Delete a saved scope. Its sources stay indexed."""
        return json.dumps(management.delete_scope(name).scopes, ensure_ascii=False)

    @tool(server)
    def get_settings() -> str:
        """Return the settings in force, without secrets."""
        return management.settings_for_agent()

    @tool(server, read_only=False)
    def update_settings(changes: dict[str, Any]) -> str:
        """Change the settings given, by name. null restores a default. Secrets, and commands to
        run, are for the user to set."""
        return management.update_settings_for_agent(changes)

    @tool(server, read_only=False)
    def file_types(
        extension: str | None = None, index: Literal["content", "name", "off"] | None = None
    ) -> str:
        """List the file types with a setting of their own. Give both arguments to set one."""
        now = (
            management.set_file_type(extension, index, by_agent=True)
            if extension and index
            else settings.current()
        )
        return now.model_dump_json(include={"file_types"})
