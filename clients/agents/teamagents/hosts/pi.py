"""pi. It has no hooks of its own: the extension in teamagents/pi calls `team hook pi`, and wakes the session."""

import json
import os
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamagents.hosts.event import HookEvent, Kind, Trouble
from teamagents.hosts.host import Answer, Host, expand_home, settings_folder, with_options
from teamclient import Client, location
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamagents.hosts.settings import Setting

# The extension reports the other events straight to its server.
_EVENTS: dict[str, Kind] = {"SessionStart": "start", "SessionEnd": "end", "PreToolUse": "before", "StopFailure": "halt"}
_SWITCHES = r"-([acr]|n\w+)|--(continue|resume|approve|offline|verbose|no-.*)"
# The stub may be synced to a machine on which teamrpc is elsewhere, or missing.
_STUB = """\
import {{ execFileSync }} from "node:child_process";
import {{ existsSync }} from "node:fs";

export default async function (pi) {{
  let [folder, program] = [{package}, {program}];
  if (!existsSync(folder)) {{
    program = "team";
    try {{
      folder = JSON.parse(execFileSync(program, ["setup", "pi", "--dry-run", "--json"], {{ cwd: "/" }})).package;
    }} catch {{
      return pi.on("session_start", (_, {{ ui }}) => ui.notify("team is not installed on this machine", "warning"));
    }}
  }}
  (await import(`${{folder}}/pi/extension.ts`)).extension(program)(pi);
}}
"""


class Pi(Host):
    name = "pi"
    events = _EVENTS
    edit_tools = ("write", "edit")
    after_setup = (
        "Sessions started from now on are members wherever there is a team; /reload does it for a running one."
    )

    def readings(self, event: HookEvent, path: str) -> list[str]:
        """pi takes `file://` URLs and, in some versions, `@path`. `edit` tries other spellings of a missing file."""
        typed = [_from_url(each) for each in dict.fromkeys((path, path.removeprefix("@")))]
        if event.tool == "edit" and not os.path.lexists(event.resolve(expand_home(typed[0]))):
            typed += [spelling for each in typed for spelling in _spellings(each)]
        return [event.resolve(expand_home(each)) for each in typed]

    def failure(self, event: HookEvent) -> Trouble:
        """The extension passes on the message, and the status and `Retry-After` of the provider's last answer."""
        from teamagents.hosts import failures

        message = event.text("error")
        if found := re.fullmatch(r"(\d{1,9})(\.\d*)?", event.text("retry_after")):
            seconds = int(found[1])
        else:
            seconds = 60 * int(found[1]) if (found := re.search(r"Try again in ~(\d{1,7}) min", message)) else 0
        if re.match(r"No API key|Authentication failed", message):  # No request was made.
            return failures.lasting(message)
        return failures.of_status(event.given.get("status"), message, seconds)

    def launch(self, command: str, words: list[str]) -> str:
        from teamagents.hosts import first_prompt

        has_prompt = first_prompt.is_in(words, "-p|--print", _SWITCHES)
        return command if has_prompt else with_options(command, words[0], [first_prompt.TEXT])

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

        package = os.path.dirname(os.path.dirname(__file__))
        stub = _STUB.format(package=json.dumps(package), program=json.dumps(program))
        folder = settings_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")
        yield WholeFile("extension", f"{folder}/extensions/team.ts", "//", stub)


def _from_url(path: str) -> str:
    if not path.startswith("file://"):
        return path
    from urllib.parse import unquote

    # As JavaScript reads a URL: it drops line breaks and what trails, and takes a backslash for a slash.
    url = re.sub(r"[\t\n\r]|[\0- ]+$", "", path).replace("\\", "/")
    return unquote("/" + re.split("[?#]", url)[0].removeprefix("file://").partition("/")[2])


def _spellings(path: str) -> Iterator[str]:
    """The ways in which macOS may have spelt the name that a model typed, such as a screenshot's."""
    import unicodedata

    for each in (path, re.sub("[\u00a0\u2000-\u200a\u202f\u205f\u3000]", " ", path)):
        yield re.sub(r"(?i) (?=[AP]M\.)", "\u202f", each)
        for form in (each, unicodedata.normalize("NFD", each)):
            yield from (form, form.replace("'", "\u2019"))


HOST = Pi()
