"""What the OAuth server remembers. The protocol itself is the `mcp` SDK's, in `server/`."""
