"""What some agents must be told for one session, so that none of the user's files has to change."""

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple

from teamagents.hosts import codex_sandbox
from teamagents.hosts.codex import HOST
from teamagents.hosts.settings import Access
from teamagents.setup import hooks
from teamrpc.protocol.refusal import Refusal

_SERVER_VARIABLES = ("TEAM_", "PG", "KRB5", "SSL_CERT_", "SSH_AUTH_SOCK")


class Seat(NamedTuple):
    team: str
    """The path of the `team` program."""
    environ: Mapping[str, str]
    access: Access | None

    @property
    def server_variables(self) -> list[str]:
        """What the team's MCP server needs to reach the board. Most agents pass on only the variables listed."""
        return [name for name in self.environ if name.startswith(_SERVER_VARIABLES)]


class Settings(NamedTuple):
    variables: Mapping[str, str] = {}
    session: Mapping[str, object] = {}
    """More params for `session/new`."""


def plain(seat: Seat) -> Settings:
    return Settings()


def claude(seat: Seat) -> Settings:
    """An `ask` rule outranks the user's `allow` rules, so these calls always come before our policy.

    On Linux its sandbox mounts devices over names such as .bashrc in the worktree, at which `git add -A` fails.
    """
    sandbox: dict[str, object] = {"excludedCommands": ["git add *"]}
    if seat.access:
        sandbox["filesystem"] = {"allowWrite": seat.access.writable, "denyWrite": seat.access.read_only}
    settings = {"permissions": {"ask": ["Edit", "Write", "NotebookEdit", "Bash(git add *)"]}, "sandbox": sandbox}
    retries = [{"type": "system", "subtype": "api_retry"}]  # It is silent about these unless asked.
    return Settings(
        session={"_meta": {"claudeCode": {"options": {"settings": settings}, "emitRawSDKMessages": retries}}}
    )


def codex(seat: Seat) -> Settings:
    """Codex asks before an edit only if its sandbox is read-only, where it cannot commit. So a hook guards holds.

    The MCP server is given here and not over ACP, which has no way to approve its tools, or to have it waited for.
    """
    server = {"command": seat.team, "args": ["mcp"], "env_vars": seat.server_variables, "startup_timeout_sec": 90}
    config = {
        **_users(seat, "CODEX_CONFIG"),
        "mcp_servers.team": {**server, "required": True, "default_tools_approval_mode": "approve"},
        "allow_login_shell": False,  # A login shell may reset PATH, and so lose `team`.
        "hooks": _codex_guard(seat.team),
    }
    roots = codex_sandbox.writable_roots(seat.access) if seat.access else []
    return Settings({"CODEX_CONFIG": json.dumps(config)}, {"additionalDirectories": roots})


def _codex_guard(team: str) -> dict[str, object]:
    """The hooks that `team setup` puts before a tool, each with the digest by which Codex trusts it and no other."""
    groups, trusted = hooks.groups(HOST, "PreToolUse", team, wake=False), {}
    for number, group in enumerate(groups):
        [handler] = group["hooks"]
        if handler["type"] == "mcp_tool":
            # A shell command may hold a patch, and over ACP nobody hears that the server is down.
            handler["onFailure"] = "block"
        else:
            handler["async"] = False  # Codex puts this default into the digest.
        text = json.dumps(
            {"event_name": "pre_tool_use", **group}, sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        trusted[f"/<session-flags>/config.toml:pre_tool_use:{number}:0"] = {"trusted_hash": f"sha256:{digest}"}
    return {"PreToolUse": groups, "state": trusted}


def opencode(seat: Seat) -> Settings:
    """By default OpenCode asks about nothing inside its folder."""
    permission = {"edit": "ask", "bash": "ask", "webfetch": "ask", **_users(seat, "OPENCODE_PERMISSION")}
    return Settings({"OPENCODE_PERMISSION": json.dumps({**permission, "edit": "ask"})})


def qwen(seat: Seat) -> Settings:
    """Otherwise Qwen begins before its MCP servers are up, and its model is not told of their tools in that turn."""
    return Settings({"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"})


def _users(seat: Seat, variable: str) -> dict[str, object]:
    """The user's own settings in a variable that has to be added to."""
    try:
        return {**json.loads(seat.environ.get(variable) or "{}")}
    except (ValueError, TypeError):
        raise Refusal("run.agent", f"{variable} is not a JSON object", "mend it, or unset it") from None
