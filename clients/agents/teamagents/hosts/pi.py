"""pi. It has no hooks of its own: the extension in teamagents/pi calls `team hook pi`, and wakes the session."""

import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamagents.hosts.event import HookEvent, Kind
from teamagents.hosts.host import Answer, Host, expand_home, settings_folder
from teamclient import Client, location
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamagents.hosts.settings import Setting

# The extension reports the other events straight to its server.
_EVENTS: dict[str, Kind] = {"SessionStart": "start", "SessionEnd": "end", "PreToolUse": "before"}
_STUB = """\
import {{ extension }} from {shipped};

export default extension({program});
"""


class Pi(Host):
    name = "pi"
    events = _EVENTS
    edit_tools = ("write", "edit")
    after_setup = (
        "Sessions started from now on are members wherever there is a team; /reload does it for a running one."
    )

    def edited_paths(self, event: HookEvent) -> list[str]:
        """pi's tools also accept `@path`, which is how its editor mentions a file."""
        paths = event.path_arguments() if event.tool in self.edit_tools else []
        return [expand_home(path.removeprefix("@")) for path in paths]

    def show(self, event: HookEvent, text: str, client: Client) -> Answer:
        """Add what the extension cannot work out itself: its identity, its server's command and its tool."""
        import shlex

        from teamagents import tools

        server = shlex.split(location.server_command(Checkout.require(client.root)) or "")
        team = {
            "identity": client.identity,
            "server": server or [sys.executable, "-P", "-m", "teamrpc.server"],
            "tool": tools.definition(tools.ACT_PURPOSE, tools.ACTIONS),
        }
        return {**super().show(event, text, client), "team": team}

    def settings(self, program: str, wake: bool) -> "Iterator[Setting]":
        from teamagents.hosts.settings import WholeFile

        shipped = os.path.join(os.path.dirname(os.path.dirname(__file__)), "pi", "extension.ts")
        stub = _STUB.format(shipped=json.dumps(shipped), program=json.dumps(program))
        folder = settings_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")
        yield WholeFile("extension", f"{folder}/extensions/team.ts", "//", stub)


HOST = Pi()
