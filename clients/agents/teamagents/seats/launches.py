"""What a seat runs and where."""

import json
import os
import re
import shlex
from collections.abc import Callable
from itertools import dropwhile
from typing import TYPE_CHECKING

from teamagents import hosts
from teamagents.hosts.host import Host, with_options
from teamagents.hosts.settings import Access
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout, inside
from teamshell.worktrees import making

if TYPE_CHECKING:
    from teamrpc.protocol import results


# Codex and pi ask nothing about work in their own folder. With these settings, neither does Claude Code.
_CLAUDE_SANDBOX = {"enabled": True, "autoAllowBashIfSandboxed": True}
_CLAUDE_SETTINGS = json.dumps({"sandbox": _CLAUDE_SANDBOX, "permissions": {"allow": ["Edit(./**)"]}})
_UNATTENDED = {"claude": ["--settings", _CLAUDE_SETTINGS], "gemini": ["--approval-mode", "auto_edit"]}


def launch_of(seat: "results.Seat | results.Worker") -> str:
    """The seat's `launch`; or else, if its `agent` is a host, that host with the options for working unattended."""
    if seat["launch"] or (agent := seat["agent"] or "") not in hosts.NAMES:
        return seat["launch"] or ""
    return shlex.join([agent, *_UNATTENDED.get(agent, ())])


def _from_program(command: str) -> list[str]:
    """The command's words, less the assignments to variables that it begins with."""
    reader = shlex.shlex(command, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    try:
        return list(dropwhile(re.compile(r"\w+=").match, reader))
    except ValueError:
        return []


def _host_in(words: list[str]) -> Host | None:
    return hosts.load(name) if words and (name := os.path.basename(words[0])) in hosts.NAMES else None


def program_of(seat: "results.Seat | results.Worker") -> str | None:
    return next(iter(_from_program(launch_of(seat))), None)


def host_of(seat: "results.Seat") -> str | None:
    """The host that the launch starts. For a launch through a wrapper, `cli` names it."""
    names = (os.path.basename(program_of(seat) or ""), (seat["cli"] or "").lower().partition("-")[0])
    return next((name for name in names if name in hosts.NAMES), None)


def command_of(seat: "results.Seat") -> str:
    """The seat's launch, with whatever its host needs added."""
    words = _from_program(command := launch_of(seat))
    return host.launch(command, words) if (host := _host_in(words)) else command


def in_place_of_shell(command: str) -> str:
    """A command that only starts a host gets `exec`, so that no shell is kept waiting for it."""
    words = _from_program(command)
    is_lone = _host_in(words) and command.startswith(words[0]) and "\n" not in command
    return f"exec {command}" if is_lone and not any(re.fullmatch("[();|&]+", word) for word in words) else command


def with_sandbox_options(command: str, folder: str, access: Callable[[], Access]) -> str:
    """The command, with the options that give this access to the sandbox of its host, if that has one."""
    if not (host := _host_in(words := _from_program(command))):
        return command
    options = host.sandbox_options(folder, words, access)
    if options[:1] == ["--settings"] and _CLAUDE_SETTINGS in words:  # Claude Code reads only its last --settings.
        both = {**json.loads(_CLAUDE_SETTINGS), "sandbox": _CLAUDE_SANDBOX | json.loads(options[1])["sandbox"]}
        return command.replace(shlex.quote(_CLAUDE_SETTINGS), shlex.quote(json.dumps(both)))
    return with_options(command, words[0], options)


def folder_of(team: "results.Seats", seat: "results.Seat") -> str:
    home = require_home(team)
    top = making.path_of(home, seat["name"]) if team["worktrees"] else home
    folder = os.path.realpath(os.path.join(top, os.path.expanduser(seat["cwd"] or ".")))
    trusted = [os.path.realpath(os.path.join(home, os.path.expanduser(each))) for each in team["trust"] or ()]
    if team["trust"] is not None and not any(inside(each, folder) for each in trusted):
        message = f"seat {seat['name']} would start in {folder}, which is under no folder of `trust`"
        raise Refusal("up.trust", message, "add it to `trust` in the team file")
    return folder


def require_folder(team: "results.Seats", seat: "results.Seat") -> str:
    if not os.path.isdir(folder := folder_of(team, seat)):
        raise Refusal("up.cwd", f"seat {seat['name']} would start in {folder}, which is not there", "mend its `cwd`")
    return folder


def require_home(team: "results.Seats") -> str:
    """The home checkout; or this one, if the home checkout is on another machine."""
    home = team["home"]
    return home if home and os.path.isdir(home) else Checkout.require(".", "up").root
