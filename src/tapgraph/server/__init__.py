"""The HTTP service, the explorer and the MCP server. Each only mirrors the graph object."""
