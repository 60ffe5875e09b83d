"""Who is calling, as far as the environment tells, and what a member may be called."""

import json
import re
from collections.abc import Mapping

from teamrpc.protocol import limits
from teamrpc.protocol.vocabulary import Mode

OWNER = "owner"
NAME_RULE = "a name is 1 to 40 letters, digits, dots, dashes or underscores, and starts with a letter or digit"
RESERVED = ("owner", "all")
PROCESS_PREFIX = "process:"
RUN_PREFIX = "run:"
"""Begins the identity under which `team run` itself calls for one of its seats."""
ATTEMPT_PREFIX = "attempt:"
"""Begins the identity of an agent that `team run` has started, which ends with its attempt."""
UNDER_RUN = "TEAM_RUN"
"""The variable that marks an agent which `team run` has started."""

# A Codex subagent has a thread of its own, in its parent's session.
_SESSION_VARIABLES = {
    "claude": ("CLAUDE_CODE_SESSION_ID",),
    "codex": ("CODEX_SESSION_ID", "CODEX_THREAD_ID"),
    "pi": ("PI_SESSION_ID",),
}
_HOST_VARIABLES = (*sum(_SESSION_VARIABLES.values(), ()), "CLAUDECODE", "GEMINI_CLI", "GEMINI_SESSION_ID")
_SESSION_PREFIX = "host:["
_SOME_GEMINI = "session:gemini"


class Session:
    """A caller inside an agent host.

    given: its `TEAM_ID`, if it has one.
    ids: those of its own session and of each that it was started from. No variable says which of them is the innermost.
    pid: its host's process, or 0.
    """

    def __init__(self, given: str, ids: list[str], pid: int = 0) -> None:
        self.given, self.ids, self.pid = given, ids, pid

    @property
    def identity(self) -> str:
        if len(self.ids) == 1 and not self.given and not self.pid:
            return self.ids[0]
        return f"host:{json.dumps([self.given, self.pid, *self.ids], separators=(',', ':'))}"

    def without_process(self) -> "Session":
        return Session(self.given, self.ids)


def session_in(identity: str | None) -> Session | None:
    """Read `Session.identity` back. None for any other identity."""
    if not identity or not identity.startswith(_SESSION_PREFIX):
        return None
    try:
        given, pid, *ids = json.loads(identity.removeprefix("host:"))
    except (ValueError, RecursionError):
        return None
    if not ids or type(pid) is not int or pid < 0 or not all(isinstance(each, str) for each in (given, *ids)):
        return None
    if limits.text_fault(given + "".join(ids)):
        return None
    session = Session(given, ids, pid)
    return session if session.identity == identity else None


def session_ids(environ: Mapping[str, str], known: Mapping[str, str] | None = None) -> list[str]:
    """The sessions that a process runs inside. `known` has those that it was told of otherwise, by host."""
    found = {host: next(filter(None, map(environ.get, names)), "") for host, names in _SESSION_VARIABLES.items()}
    ids = [of_session(id) for id in {**found, **(known or {})}.values() if id]
    # Gemini marks its shell, but with no id. That still tells it from a host that started it.
    if ids and environ.get("GEMINI_CLI") and "gemini" not in (known or ()):
        ids.append(_SOME_GEMINI)
    return sorted(set(ids))


def under_agent_host(environ: Mapping[str, str]) -> bool:
    return any(environ.get(variable) for variable in _HOST_VARIABLES)


def is_name(text: str) -> bool:
    return bool(re.fullmatch("[A-Za-z0-9][A-Za-z0-9._-]{0,39}", text)) and text.lower() not in RESERVED


def is_uuid(text: str) -> bool:
    return len(text) in (32, 36) and bool(re.fullmatch("[0-9a-fA-F]{32}", text.replace("-", "")))


def of_session(session_id: str) -> str:
    """The identity of an agent host's session. It is never a valid name, since nobody chose it as one."""
    return session_id if is_uuid(session_id) else f"session:{session_id}"


def of_run(environ: Mapping[str, str]) -> str | None:
    """Under `team run`, each of a seat's sessions is the seat itself, since the runner starts only one at a time."""
    given = environ.get("TEAM_ID", "").strip()
    return given if environ.get(UNDER_RUN) and given not in ("", OWNER) else None


def from_environment(environ: Mapping[str, str]) -> str | None:
    if seat := of_run(environ):
        return seat
    given, ids = environ.get("TEAM_ID", "").strip(), session_ids(environ)
    if passed_on := session_in(given):  # by a host whose shell cannot name its session
        if set(ids) <= {*passed_on.ids, _SOME_GEMINI}:
            return given
        given = passed_on.given
    if given == OWNER and under_agent_host(environ):
        given = ""
    if not ids or limits.text_fault(given):
        return given or None
    # Under any other host, this variable may be that of a Claude Code further out.
    pid = environ.get("CLAUDE_PID", "") if len(ids) == 1 and environ.get("CLAUDE_CODE_SESSION_ID") else ""
    return Session(given, ids, int(pid) if pid.isdecimal() else 0).identity


def of_person(environ: Mapping[str, str]) -> str:
    """An agent host's variables say nothing here: a person may open an editor from inside one."""
    return environ.get("TEAM_ID", "").strip() or OWNER


def mode(environ: Mapping[str, str]) -> Mode:
    return "plan" if environ.get("TEAM_MODE", "").strip().lower() == "plan" else "act"


def of_shell(environ: Mapping[str, str], at_terminal: bool) -> str | None:
    """An agent's shell may well have a terminal; only a person's is the owner."""
    return from_environment(environ) or (OWNER if at_terminal and not under_agent_host(environ) else None)
