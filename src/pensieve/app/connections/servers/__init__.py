"""Where the list of connections comes from. Nothing here contacts a server."""
