"""`team init`: a team file and a task file to start from. It never overwrites either."""

import json
import os
from typing import Annotated, TypedDict

from teamrpc.protocol.identity import NAME_RULE, is_name
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import quoted
from teamrpc.workspace.checkout import TEAM_FILE, Checkout
from teamshell.shell import Shell

TASK_FILE = ".agents/tasks.yaml"

_TEAM = """\
format: 1
project: {project}
tasks:
  source: file
  path: {tasks}
  cadence: 10s     # how often `team next --wait` looks again
  lease: 30m       # how long a silent agent keeps its task
"""
_NO_SEATS = """\
# With no seats, any agent may pull: TEAM_ID=NAME team next
# With seats, `team up` starts them, and only they pull:
# seats:
#   - {name: api-core, launch: claude}
"""
_TASKS = """\
# One record for each task; `team next` hands them out, best priority first.
# - id: invoices
#   title: Split the invoice job
#   priority: high
#   blocked-by: [schema]
#   description: Say what done looks like.
"""


class InitParams(TypedDict, total=False):
    seats: Annotated[list[str], "names of seats to declare"]
    project: Annotated[str, "the team's name; by default, the folder's"]


def init(shell: Shell, params: InitParams) -> None:
    checkout = Checkout.innermost(shell.folder) or shell.checkout  # This is how a submodule gets a team of its own.
    home, seats = (
        checkout.main or checkout.root,
        list({name.lower(): name for name in params.get("seats", [])}.values()),
    )
    for name in seats:
        if not is_name(name):
            raise Invalid("init.invocation", f"{quoted(name)} is not a name: {NAME_RULE}")
    project = params.get("project", "").strip() or os.path.basename(home)
    project = project if is_name(project) and project.lower() != "null" else json.dumps(project, ensure_ascii=False)
    declared = "seats:\n" + "".join(f"  - name: {name}\n" for name in seats) if seats else _NO_SEATS
    files = {TEAM_FILE: _TEAM.format(project=project, tasks=TASK_FILE) + declared, TASK_FILE: _TASKS}
    written = [path for path, text in files.items() if _write_new(f"{home}/{path}", text)]
    steps = [
        f'Next: list tasks in {TASK_FILE}, or `team add "a first task"`.',
        "Then `team up` starts the seats." if seats else "Then each agent runs `TEAM_ID=NAME team next`.",
    ]
    if not checkout.has_team_file():
        steps = [f"{TEAM_FILE} has no `format` and `project`. If it is another tool's, move it and run this again."]
    kept = [path for path in files if path not in written]
    shell.report(
        {"written": written, "kept": kept},
        lambda: [*(f"wrote {path}" for path in written), *(f"kept {path}" for path in kept), *steps],
    )


def _write_new(path: str, text: str) -> bool:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if os.path.lexists(path):
            return False
        with open(path, "x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        raise Refusal("init.write", f"{path} cannot be written: {error.strerror}", "make the folder writable") from None
    return True
