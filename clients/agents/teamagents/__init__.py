"""Agent hosts as members: MCP, hooks and their set-up."""
