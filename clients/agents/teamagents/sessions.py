"""Who an agent host's session is, as its hooks and its MCP server see it."""

import os

from teamrpc.protocol.identity import OWNER


def explicit_identity() -> str | None:
    """`TEAM_ID`, unless it names the owner: an agent can only have inherited that from the owner's terminal."""
    explicit = os.environ.get("TEAM_ID", "").strip()
    return explicit if explicit not in ("", OWNER) else None


def of_process(pid: int) -> str:
    """A second identity for a session's member. It outlasts /clear, and the host's MCP servers can work it out."""
    return f"process:{os.uname().nodename}:{pid}"
