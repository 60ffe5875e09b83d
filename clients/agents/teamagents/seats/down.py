"""`team down`: closing seats' panes. Their cards, mail, branches and uncommitted work all stay."""

import os
import time
from typing import Annotated, TypedDict

from teamagents.seats import launches, worktrees
from teamagents.seats.tmux import Tmux
from teamshell.shell import Shell

_SECONDS_TO_END = 20


class DownParams(TypedDict, total=False):
    seats: Annotated[list[str], "seats' names; left out, all"]


def down(shell: Shell, params: DownParams) -> int:
    team = shell.team.seat(**params, step="down")
    tmux = Tmux(team["project"], launches.Consent(shell.checkout).team_key, os.environ)
    panes = {seat["name"]: tmux.panes(seat["name"]) for seat in team["seats"]}
    for each in panes.values():
        for pane in each:
            tmux.stop(pane)
    deadline = time.monotonic() + _SECONDS_TO_END
    while any(seat["connected"] and panes[seat["name"]] for seat in team["seats"]) and time.monotonic() < deadline:
        time.sleep(0.05)
        team = shell.team.seat(seats=list(panes), step="down")
    home, rows, warnings = launches.require_home(team), [], []
    for seat in team["seats"]:
        name = seat["name"]
        if seat["connected"]:
            warnings.append(f"{name} runs outside this tmux server; end it in its own terminal")
        elif why := worktrees.remove(home, name):
            warnings.append(f"kept {worktrees.path_of(home, name)}: {why}")
        rows.append({"name": name, "status": "running" if seat["connected"] else "stopped" if panes[name] else "down"})
    lines = [f"{row['name']}  {row['status']}" for row in rows]
    shell.report({"seats": rows, **({"warnings": warnings} if warnings else {})}, lambda: lines)
    return int(any(row["status"] == "running" for row in rows))
