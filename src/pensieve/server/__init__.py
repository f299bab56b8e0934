"""The daemon: its process, the HTTP API and the MCP tools. These parse, call `app` and render."""
