"""`team init`: a team file and a task file to start from. It never overwrites either."""

import os
import sys
from collections.abc import Iterator
from typing import Annotated, TypedDict

import yaml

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
  # The command that must pass before a task is merged:
  {verify}

# What makes a fresh checkout ready for that command:
{setup}

# Further commands that the agents of `team run` may use:
# run:
#   allow: [pytest, ruff]

"""
_NO_VERIFY = "# verify: npm test"
_NO_SETUP = "# workspace:\n#   setup: [npm ci]"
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
    verify: Annotated[str, "the command that runs the tests; a card lands only if it passes"]
    setup: Annotated[str, "the command that installs what the tests need in a fresh checkout"]
    project: Annotated[str, "the team's name; by default, the folder's"]


def init(shell: Shell, params: InitParams) -> None:
    checkout = Checkout.innermost(shell.folder) or shell.checkout  # This is how a submodule gets a team of its own.
    home = checkout.main or checkout.root
    files = {TEAM_FILE: _team_file(params, os.path.basename(home)), TASK_FILE: _TASKS}
    written = [path for path, text in files.items() if _write_new(f"{home}/{path}", text)]
    kept = [path for path in files if path not in written]
    steps = list(_next_steps(params, is_new=TEAM_FILE in written))
    if not checkout.has_team_file():
        steps = [f"{TEAM_FILE} has no `format` and `project`. If it is another tool's, move it and run this again."]
    shell.report(
        {"written": written, "kept": kept},
        lambda: [*(f"wrote {path}" for path in written), *(f"kept {path}" for path in kept), *steps],
    )


def _team_file(params: InitParams, folder_name: str) -> str:
    seats = {name.lower(): name for name in params.get("seats", [])}.values()
    for name in seats:
        if not is_name(name):
            raise Invalid("init.invocation", f"{quoted(name)} is not a name: {NAME_RULE}")
    verify, setup = params.get("verify", "").strip(), params.get("setup", "").strip()
    head = _TEAM.format(
        project=_scalar(params.get("project", "").strip() or folder_name),
        tasks=TASK_FILE,
        verify=f"verify: {_scalar(verify)}" if verify else _NO_VERIFY,
        setup=f"workspace:\n  setup:\n    - {_scalar(setup)}" if setup else _NO_SETUP,
    )
    return head + ("seats:\n" + "".join(f"  - name: {_scalar(name)}\n" for name in seats) if seats else _NO_SEATS)


def _scalar(text: str) -> str:
    """The text as YAML, on one line."""
    text = text.encode(errors="replace").decode()
    style = None if text.isprintable() else '"'
    return yaml.safe_dump(text, default_style=style, allow_unicode=True, width=sys.maxsize).partition("\n")[0]


def _next_steps(params: InitParams, is_new: bool) -> Iterator[str]:
    if params and not is_new:
        yield f"The team file was there already, and is unchanged: set {' and '.join(params)} in it yourself."
    yield 'Next: `team adopt plan.md` for a Markdown checklist, or `team add "a first task"`.'
    if params.get("seats"):
        yield "Then `team up` starts the seats."
    elif params.get("verify") or not is_new:
        yield "Then `team run --agent claude` has agents do the tasks, and merges their work."
    else:
        yield f"Then set tasks.verify in {TEAM_FILE} to your test command, and `team run --agent claude`."


def _write_new(path: str, text: str) -> bool:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if os.path.lexists(path):
            return False
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise Refusal("init.write", f"{path} cannot be written: {error.strerror}", "make the folder writable") from None
    return True
