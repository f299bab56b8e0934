"""The MCP server at /mcp. `pensieve mcp` carries stdio to it."""
