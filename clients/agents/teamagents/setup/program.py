"""How a host's settings start `team`. People sync those settings, so they must work where it is installed elsewhere."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig

from teamagents import relay

_MISSING = {"systemMessage": "team is not installed on this machine, so this session is on no team."}


def find() -> str:
    """The full path of `team`, since a host that is started from an editor or a dock has another PATH."""
    folders = [os.path.dirname(os.path.abspath(sys.argv[0])), sysconfig.get_path("scripts")]
    return shutil.which("team", path=os.pathsep.join(folders)) or "team"


def _word(path: str) -> str:
    """The path for a shell, from `~` if it is under the home."""
    below_home = path.removeprefix(os.path.expanduser("~/"))
    return shlex.quote(path) if below_home == path else f"~/{shlex.quote(below_home)}"


def _either(program: str, words: str, guard: str = "") -> str:
    """Shell code that runs `program`, or else the `team` on PATH. With `exec`, its parent is the host itself."""
    return f"test -x {_word(program)} && exec {_word(program)} {words}; {guard}exec team {words}"


def hook_command(program: str, words: str, starts_session: bool) -> str:
    """With no `team` at all, it says so once and succeeds: Gemini takes a failing hook for a denial."""
    otherwise = f"echo {shlex.quote(json.dumps(_MISSING))}" if starts_session else "true"
    return f"{_either(program, words, 'command -v team >/dev/null && ')}; {otherwise}"


def relayed_command(program: str, words: str) -> str:
    """A hook's command that first tries relay.py."""
    team, python, script = map(_word, (program, sys.executable, relay.__file__))
    relayed = f"test -x {team} && test -x {python} && test -f {script} && exec {python} -SP {script} {team} {words}"
    return f"{relayed}; {hook_command(program, words, starts_session=False)}"


def is_hook_command(command: str, host: str) -> bool:
    """Whether this or an earlier `team setup` wrote it."""
    words = rf"hook {host}( --\w+)*"
    plain = rf"(exec )?('[^']*/team'|(\S*/)?team) {words}"
    return bool(re.fullmatch(rf"{plain}|test -x .* && exec team {words}; (true|echo '[^']*')", command))


def server_entry(program: str) -> dict[str, object]:
    return {"command": "/bin/sh", "args": ["-c", _either(program, "mcp --if-team")]}


def is_server_entry(entry: dict[str, object]) -> bool:
    """Whether it runs `team mcp`."""
    if not isinstance(args := entry.get("args"), list) or not args:
        return False
    direct = os.path.basename(str(entry.get("command"))) == "team" and "mcp" in args
    return direct or "; exec team mcp" in str(args[-1])
