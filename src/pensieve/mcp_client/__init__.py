"""Calls MCP servers. It knows nothing of reads and writes, which are its callers' concern."""
