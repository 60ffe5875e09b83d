"""Driving one agent's session over the Agent Client Protocol (ACP). Start at `session.py`."""
