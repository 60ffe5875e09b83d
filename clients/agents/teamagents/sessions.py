"""Who an agent host's session is, as its hooks and its MCP server see it."""

import os

from teamrpc.protocol import identity
from teamrpc.protocol.identity import Session


def given() -> str:
    """`TEAM_ID`, unless it names the owner: an agent can only have inherited that from the owner's terminal."""
    explicit = os.environ.get("TEAM_ID", "").strip()
    if session := identity.session_in(explicit):
        return session.given
    return "" if explicit == identity.OWNER else explicit


def of_hook(host: str, session_id: str, pid: int = 0) -> Session:
    """The session as its own shell will name it: by its id, and those of the sessions that it runs inside."""
    return Session(given(), identity.session_ids(os.environ, {host: session_id}), pid)


def alone(session_id: str) -> Session:
    """The session as it is named by a process that inherits no host's variables."""
    return Session(given(), [identity.of_session(session_id)])


def of_process(pid: int) -> str:
    """A second identity for a session's member, made from its host's process id.

    It outlasts /clear, and the host's MCP servers can work it out.
    """
    return f"{identity.PROCESS_PREFIX}{os.uname().nodename}:{pid}" + (f":{name}" if (name := given()) else "")


def of_mcp_server() -> Session:
    """Who an MCP server calls as when no hook has tied a member to its host's process."""
    if ids := identity.session_ids(os.environ):
        # Only a host's shell has these variables, so the server's parent is another host, started from that shell.
        is_nested = any(name in os.environ for name in ("CLAUDE_PID", "CODEX_THREAD_ID", "PI_SESSION_ID"))
        return Session(given(), ids, os.getppid() if is_nested else 0)
    if given():
        return Session(given(), [of_process(os.getppid())], os.getppid())
    return Session("", [os.urandom(16).hex()])
