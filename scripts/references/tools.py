"""Every MCP tool, in the words that an agent is given."""

import anyio
from mcp.server import MCPServer
from mcp.types import Tool

from pensieve.server.mcp import memory_tools, setup_tools
from scripts.references.markdown import fields, table


def reference(usual: MCPServer, every: MCPServer, team: MCPServer) -> str:
    listed = _tools(usual)
    setup = {name: tool for name, tool in listed.items() if name.startswith(setup_tools.PREFIX)}
    memory = {name: tool for name, tool in listed.items() if name in memory_tools.NAMES}
    groups = {
        "Always": {name: tool for name, tool in listed.items() if name not in setup | memory},
        "With memory on": memory,
        "Until setup is done": setup,
        "With --all-tools": {n: tool for n, tool in _tools(every).items() if n not in listed},
        "On a team's server": _tools(team),
    }
    return "\n".join(
        f"## {title}\n\n{table(['Tool', 'Arguments', 'Description'], map(_row, tools.values()))}"
        for title, tools in groups.items()
    )


def _tools(server: MCPServer) -> dict[str, Tool]:
    # The base class lists them whatever is switched on.
    return {tool.name: tool for tool in anyio.run(MCPServer.list_tools, server)}


def _row(tool: Tool) -> list[str]:
    return [f"`{tool.name}`", ", ".join(fields(tool.input_schema)), tool.description or ""]
