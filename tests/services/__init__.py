"""Real MCP servers, and fakes of the REST services behind them that record every request."""
