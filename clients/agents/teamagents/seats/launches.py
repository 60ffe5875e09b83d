"""What a seat runs and where."""

import os
import re
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

from teamagents import hosts
from teamagents.hosts.host import with_options
from teamagents.hosts.settings import Access
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout, inside
from teamshell.worktrees import making

if TYPE_CHECKING:
    from teamrpc.protocol import results


def _words(command: str) -> list[str]:
    reader = shlex.shlex(command, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    try:
        return list(reader)
    except ValueError:
        return []


def program_of(seat: "results.Seat | results.Worker") -> str | None:
    return next((word for word in _words(seat["launch"] or "") if not re.match(r"\w+=", word)), None)


def host_of(seat: "results.Seat") -> str | None:
    names = (os.path.basename(program_of(seat) or ""), (seat["cli"] or "").lower().partition("-")[0])
    return next((name for name in names if name in hosts.NAMES), None)


def command_of(seat: "results.Seat") -> str:
    """The seat's launch, with whatever its host needs added."""
    command, program = seat["launch"] or "", program_of(seat)
    if not program or (name := os.path.basename(program)) not in hosts.NAMES:
        return command
    words = _words(command)
    return hosts.load(name).launch(command, words[words.index(program) :])


def with_sandbox_options(seat: "results.Seat", command: str, folder: str, access: Callable[[], Access]) -> str:
    """The command, with the options that give this access to the sandbox of its host, if that has one."""
    program, words = program_of(seat), _words(command)
    if not program or (name := os.path.basename(program)) not in hosts.NAMES:
        return command
    options = hosts.load(name).sandbox_options(folder, words[words.index(program) :], access)
    return with_options(command, program, options)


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
