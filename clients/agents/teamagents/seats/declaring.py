"""`team up --agent HOST`: adding a lead and seats to the team file, and leaving the rest of its text as it is."""

import shutil

import yaml

from teamagents.seats import launches
from teamagents.setup.settings_file import TextFile
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import counted
from teamrpc.workspace.checkout import TEAM_FILE
from teamshell.shell import Shell

_USUAL_SEATS, _MOST_SEATS = 3, 64
_SEATS = """\
seats:
  - {{name: {lead}, agent: {host}, leads: true}}
  - {{name: {host}, agent: {host}, count: {count}}}
"""
_MODE = "mode: worktree"


def declare(shell: Shell, host: str, number: str) -> None:
    if number and number not in map(str, range(1, _MOST_SEATS + 1)):
        raise Invalid("up.invocation", f"with --agent, --seats is a number from 1 to {_MOST_SEATS}")
    if not shutil.which(host):
        raise Refusal("up.agent", f"{host} is not on PATH", "install it, and sign in")
    if not shell.team.workspace()["verify"]:
        message = "the team file has no tasks.verify, so whatever an agent calls done would land"
        raise Refusal("up.unchecked", message, "set it to the command that runs the tests")
    count = int(number or _USUAL_SEATS)
    if _add_seats(launches.require_home(shell.team.health()), host, count) and not shell.as_json:
        shell.say([f"added a lead and {counted(count, 'seat')} to {TEAM_FILE}"])


def _add_seats(home: str, host: str, count: int) -> bool:
    """Whether the file was changed. It is not if it has these very seats, so the same command can start them again."""
    file = TextFile(f"{home}/{TEAM_FILE}")
    try:
        old = yaml.safe_load(file.old)
        lead = old.get("board", {}).get("lead") or old.get("coordinator") or "lead"
        seats = _SEATS.format(lead=lead, host=host, count=count)
        if old.get("seats") == yaml.safe_load(seats)["seats"]:
            return False
        if old.get("seats"):
            message = "the team file declares seats already, and --agent would declare others"
            raise Refusal("up.declared", message, {"command": "team up --land"}, f"edit `seats` in {TEAM_FILE}")
        text = _in_worktrees(file.old.replace("\r\n", "\n").rstrip("\n") + "\n") + seats
        # Text is added without a full understanding of YAML's styles, so the outcome is checked.
        wanted = {**old, **yaml.safe_load(seats), "workspace": {"mode": "worktree", **old.get("workspace", {})}}
        is_right = "seats" not in old and yaml.safe_load(text) == wanted
    except (yaml.YAMLError, AttributeError, TypeError):
        is_right = False
    if not is_right:
        repair = (
            f"give it `workspace: {{{_MODE}}}` and `seats: [{{name: {host}, agent: {host}}}]`, then: team up --land"
        )
        raise Refusal("up.declare", f"seats cannot be added to {TEAM_FILE} as it is written", repair)
    file.text = text.replace("\n", "\r\n") if "\r\n" in file.old else text
    file.save()
    return True


def _in_worktrees(text: str) -> str:
    """The text with `workspace.mode: worktree`, unless it has a mode."""
    top = yaml.compose(text)
    workspace = next((value for key, value in top.value if key.value == "workspace"), None) if top else None
    if workspace is None:
        return f"{text}workspace:\n  {_MODE}\n"
    if not isinstance(workspace, yaml.MappingNode) or not workspace.value:
        return text
    if any(key.value == "mode" for key, _ in workspace.value):
        return text
    first = workspace.value[0][0].start_mark
    separator = ", " if workspace.flow_style else "\n" + " " * first.column
    return f"{text[: first.index]}{_MODE}{separator}{text[first.index :]}"
