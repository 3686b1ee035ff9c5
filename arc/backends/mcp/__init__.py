"""MCP servers as a run's tools. Only a run that has some imports these modules, and with them the SDK."""
