"""`arc mcp`: the queue, for an editor or a chat client."""
