"""Routes with which a person registers tools, grants them, and reads the log of calls."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Query

from pensieve.app.commons import Commons
from pensieve.server.guard import Asker, Origin
from pensieve.workspace.broker import records
from pensieve.workspace.services import ServiceSpec


@dataclass(frozen=True, slots=True)
class RegisteredTools:
    tools: list[records.Tool]


@dataclass(frozen=True, slots=True)
class ToolGrants:
    grants: list[records.Grant]


@dataclass(frozen=True, slots=True)
class ToolSignIn:
    link: str


def tool_routes(commons: Commons) -> APIRouter:
    routes, broker = APIRouter(prefix="/workspace", tags=["workspace"]), commons.broker

    @routes.get("/tools")
    def list_tools(asker: Asker) -> RegisteredTools:
        """List the tools that you manage."""
        return RegisteredTools(broker.tools.visible_to(asker))

    @routes.post("/tools")
    def register_tool(new: records.NewTool, asker: Asker) -> records.ToolDetails:
        """Register an OpenAPI service or an MCP server."""
        return broker.tools.register(asker, new)

    @routes.get("/tools/{tool}")
    def show_tool(tool: str, asker: Asker) -> records.ToolDetails:
        """Show a tool, by its id or name, with its methods and grants."""
        return broker.tools.get(asker, tool)

    @routes.patch("/tools/{tool}")
    def change_tool(tool: str, changes: records.ToolChanges, asker: Asker) -> records.ToolDetails:
        """Change a tool's name, descriptions, address, document or credential."""
        return broker.tools.change(asker, tool, changes)

    @routes.delete("/tools/{tool}")
    def remove_tool(tool: str, asker: Asker) -> records.ToolDetails:
        """Delete a tool, with its credential and grants."""
        return broker.tools.remove(asker, tool)

    @routes.post("/tools/{tool}/refresh")
    def refresh_tool(tool: str, asker: Asker) -> records.ToolDetails:
        """Read a tool's methods again, from its document's URL or its MCP server."""
        return broker.tools.change(asker, tool, records.ToolChanges(), refresh=True)

    @routes.get("/tools/{tool}/methods/{method}")
    def show_method(tool: str, method: str, asker: Asker) -> ServiceSpec:
        """Give the schemas of one method."""
        return broker.catalog.method_spec(asker, tool, method)

    @routes.post("/tools/{tool}/sign-in")
    def start_tool_sign_in(tool: str, asker: Asker, origin: Origin) -> ToolSignIn:
        """Begin an OAuth sign-in to an MCP server."""
        return ToolSignIn(broker.tools.start_sign_in(asker, tool, origin))

    @routes.post("/tools/{tool}/signed-in")
    def finish_tool_sign_in(
        tool: str, url: Annotated[str, Body(embed=True)], asker: Asker
    ) -> records.ToolDetails:
        """Finish it, with the address to which the browser was sent back."""
        return broker.tools.finish_sign_in(asker, tool, url)

    @routes.post("/tools/{tool}/grants")
    def grant_tool(tool: str, asked: records.Granting, asker: Asker) -> records.Grant:
        """Grant a tool, or some of its methods, to an agent."""
        return broker.grants.grant(asker, tool, asked)

    @routes.delete("/tools/{tool}/grants")
    def revoke_tool(
        tool: str, agent: str, asker: Asker, method: Annotated[list[str] | None, Query()] = None
    ) -> records.Grant:
        """Take a tool, or some of its methods, from an agent. The answer is what is left."""
        return broker.grants.revoke(asker, tool, agent, method)

    @routes.get("/grants")
    def list_grants(asker: Asker) -> ToolGrants:
        """List the grants of your tools, and those to your agents."""
        return ToolGrants(broker.grants.visible_to(asker))

    @routes.get("/calls")
    def list_calls(
        asker: Asker,
        agent: str | None = None,
        tool: str | None = None,
        method: str | None = None,
        outcome: records.Outcome | None = None,
        before: str | None = None,
        limit: int = 50,
    ) -> records.CallPage:
        """Give a page of the log, newest first."""
        filters = {"agent": agent, "tool": tool, "method": method, "before": before}
        return broker.log.page(asker, outcome=outcome, limit=limit, **filters)

    return routes
