"""A subagent acts as its session's member, and so must leave to the session what only one worker may do."""

import re

from teamagents.hosts.event import HookEvent
from teamagents.hosts.host import ACT_TOOL, LOOK_TOOL

_SESSIONS_OWN = ("next", "claim", "start", "inbox", "ack", "wait", "join", "leave")
_QUOTED = r"""(-\w*c\s+)?('[^']*'|"(?:[^"\\]|\\.)*")"""
_CALL = rf"""(?:^|[\s;&|(`/'"])team\s+(?:--json\s+)?({"|".join(_SESSIONS_OWN)})(?![\w-])"""


def why_denied(event: HookEvent) -> str | None:
    """Only a hook can tell: Claude Code gives a subagent's shell and tools the same variables as its session's."""
    if event.tool in (ACT_TOOL, LOOK_TOOL):
        action = event.arguments.get("action")
    else:
        found = re.search(_CALL, re.sub(_QUOTED, _unless_only_text, event.command)) if event.tool == "Bash" else None
        action = found and found[1]
    if action not in _SESSIONS_OWN:
        return None
    return (
        f"`{action}` is for the main agent, which takes the cards and reads the mail of this team member. "
        "You are its subagent: do the task that it gave you, or report back so that it can take a card for you."
    )


def _unless_only_text(quoted: re.Match[str]) -> str:
    """Drop a quoted text, unless a shell runs it: after `-c`, or by a substitution inside it."""
    is_run = quoted[1] or (quoted[2].startswith('"') and re.search(r"\$\(|`", quoted[2]))
    return quoted[0] if is_run else " "
