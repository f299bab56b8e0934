"""The tools with which an agent answers text jobs."""

from mcp.server import MCPServer

from pensieve.app.application import Application


def add_work_tools(server: MCPServer, application: Application) -> None: ...
