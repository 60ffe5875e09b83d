"""`team up --agent HOST`: adding a lead and seats to the team file, and leaving the rest of its text as it is."""

import yaml

from teamagents.setup.settings_file import TextFile
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import TEAM_FILE

_SEATS = """\
seats:
  - {{name: {lead}, agent: {host}, leads: true}}
  - {{name: {host}, agent: {host}, count: {count}}}
"""
_MODE = "mode: worktree"


def declare(home: str, host: str, count: int) -> bool:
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
        repair = f"give it `workspace: {{{_MODE}}}` and `seats: [{{name: {host}, agent: {host}}}]`, then: team up --land"
        raise Refusal("up.declare", f"seats cannot be added to {TEAM_FILE} as it is written", repair)
    file.text = text.replace("\n", "\r\n") if "\r\n" in file.old else text
    file.save()
    return True


def _in_worktrees(text: str) -> str:
    """The text with `workspace.mode: worktree`, unless it has a mode."""
    workspace = next((value for key, value in yaml.compose(text).value if key.value == "workspace"), None)
    if workspace is None:
        return f"{text}workspace:\n  {_MODE}\n"
    if not isinstance(workspace, yaml.MappingNode) or not workspace.value:
        return text
    if any(key.value == "mode" for key, _ in workspace.value):
        return text
    first = workspace.value[0][0].start_mark
    separator = ", " if workspace.flow_style else "\n" + " " * first.column
    return f"{text[: first.index]}{_MODE}{separator}{text[first.index :]}"
