"""Reading what a seat's tmux pane shows."""

import os

from teamagents.seats.tmux import Tmux
from teamrpc.protocol.text import for_model
from teamrpc.workspace.checkout import Checkout
from teamshell.worktrees.consent import Consent


def last_lines(checkout: Checkout, seat: str, count: int = 40) -> list[str] | None:
    """The end of the seat's screen, without blank lines; None if it has no pane. A dead pane keeps its last screen.

    The lines are fit for a terminal and for a model, since a lead may be reading.
    """
    tmux = Tmux("", Consent(checkout, "peek").team_key, os.environ)  # A pane is found by its tag, in any session.
    if not (panes := tmux.panes(seat)):
        return None
    lines = [for_model(line.rstrip()) for line in tmux.screen(panes[0], count).split("\n") if line.strip()]
    return lines[max(0, len(lines) - count) :]
