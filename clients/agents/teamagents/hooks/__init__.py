"""Hooks: what each event of an agent host means for the board. `team hook` and the MCP server both lead here."""
