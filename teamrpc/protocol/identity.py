"""Who is calling, as far as the environment tells, and what a member may be called."""

import re
from collections.abc import Mapping

from teamrpc.protocol.vocabulary import Mode

OWNER = "owner"
NAME_RULE = "a name is 1 to 40 letters, digits, dots, dashes or underscores, and starts with a letter or digit"
RESERVED = ("owner", "all")

# Innermost first: Claude Code is the likeliest to have started one of the others.
_SESSION_VARIABLES = ("CODEX_THREAD_ID", "PI_SESSION_ID", "CLAUDE_CODE_SESSION_ID")
_HOST_VARIABLES = (*_SESSION_VARIABLES, "CLAUDECODE", "GEMINI_CLI", "GEMINI_SESSION_ID")


def under_agent_host(environ: Mapping[str, str]) -> bool:
    return any(environ.get(variable) for variable in _HOST_VARIABLES)


def is_name(text: str) -> bool:
    return bool(re.fullmatch("[A-Za-z0-9][A-Za-z0-9._-]{0,39}", text)) and text.lower() not in RESERVED


def is_uuid(text: str) -> bool:
    return len(text) in (32, 36) and bool(re.fullmatch("[0-9a-fA-F]{32}", text.replace("-", "")))


def of_session(session_id: str) -> str:
    """The identity of an agent host's session. It is never a valid name, since nobody chose it as one."""
    return session_id if is_uuid(session_id) else f"session:{session_id}"


def from_environment(environ: Mapping[str, str]) -> str | None:
    explicit = environ.get("TEAM_ID", "").strip()
    if explicit and not (explicit == OWNER and under_agent_host(environ)):
        return explicit
    return next((of_session(environ[name]) for name in _SESSION_VARIABLES if environ.get(name)), None)


def of_person(environ: Mapping[str, str]) -> str:
    """An agent host's variables say nothing here: a person may open an editor from inside one."""
    return environ.get("TEAM_ID", "").strip() or OWNER


def mode(environ: Mapping[str, str]) -> Mode:
    return "plan" if environ.get("TEAM_MODE", "").strip().lower() == "plan" else "act"


def of_shell(environ: Mapping[str, str], at_terminal: bool) -> str | None:
    """An agent's shell may well have a terminal; only a person's is the owner."""
    return from_environment(environ) or (OWNER if at_terminal and not under_agent_host(environ) else None)
