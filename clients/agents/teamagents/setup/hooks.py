"""The team's entries in a host's list of hooks. A group is the hooks that share a matcher of tools."""

from typing import NotRequired, TypedDict

from teamagents.hosts.host import ACT_TOOL, HOOK_SECONDS, HOOK_TOOL, LOOK_TOOL, Handler, Host
from teamagents.setup import program

_CALL = {"type": "mcp_tool", "server": "team", "tool": HOOK_TOOL}


class Group(TypedDict):
    matcher: NotRequired[str]
    hooks: list[Handler]


def groups(host: Host, event: str, team: str, wake: bool) -> list[Group]:
    """`team` is the program's path.

    Around a tool, a call to the MCP server takes the place of a command, if the host can make one. The hook before an
    edit stays a command, since a host lets the tool through when its server is down.
    """
    if not (kind := host.events.get(event)):
        return []
    commands = host.handlers(kind, f"hook {host.name}{' --wake' if wake else ''}")
    for each in commands:
        if kind == "before" and host.relays:
            each["command"] = program.relayed_command(team, str(each["command"]))
        else:
            each["command"] = program.hook_command(team, str(each["command"]), kind == "start")
    call = _call(host) if host.hook_call_fields else None
    if kind != "before":
        return [{"hooks": [call] if call and kind == "tool" else commands}]
    if not call:
        return [{"matcher": "|".join([*host.edit_tools, host.shell_tool]), "hooks": commands}]
    return [
        {"matcher": "|".join(host.edit_tools), "hooks": commands},
        {"matcher": host.shell_tool, "hooks": [{**call, **host.shell_filter}]},
        {"matcher": f"{ACT_TOOL}|{LOOK_TOOL}", "hooks": [call]},
    ]


def _call(host: Host) -> Handler:
    fields = {name: f"${{{name}}}" for name in host.hook_call_fields}
    return {**_CALL, "input": {"host": host.name, **fields}, "timeout": HOOK_SECONDS}


def without_ours(group: object, host: Host) -> object:
    """The group less the hooks that this or an earlier `team setup` wrote, or None if it had no others."""
    if not (isinstance(group, dict) and isinstance(group.get("hooks"), list)):
        return group
    kept = [each for each in group["hooks"] if not (isinstance(each, dict) and is_ours(each, host))]
    if kept == group["hooks"]:
        return group
    return {**group, "hooks": kept} if kept else None


def is_ours(handler: Handler, host: Host) -> bool:
    return _CALL.items() <= handler.items() or program.is_hook_command(str(handler.get("command")), host.name)
