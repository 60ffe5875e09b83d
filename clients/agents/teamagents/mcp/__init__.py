"""`team mcp`: the board as MCP tools."""
