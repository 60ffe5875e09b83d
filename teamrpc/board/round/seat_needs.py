"""The rows of NEEDS YOU for seats that are still running, but have stopped working."""

from teamrpc.board.members import presence
from teamrpc.board.model import Member
from teamrpc.board.round.finding import Finding
from teamrpc.board.sessions import troubles
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import Remedy, call, run, step
from teamrpc.protocol.text import quoted

_LONGEST_LIMIT = 6 * 3600
"""Usage limits reset within five hours. One that lasts longer is a weekly one, or no limit at all."""


def find(tx: Tx, seat: Member) -> Finding | None:
    if presence.of(tx, seat).state == "gone" or not (found := _finding(tx, seat)):
        return None
    if card := troubles.workable(tx, seat):
        found.about(tx, card).remedies.append(call("reclaim", card=card.id))
    found.member = seat.name
    return found


def _finding(tx: Tx, seat: Member) -> Finding | None:
    name, text, since = seat.name, quoted(seat.trouble_text or "", 300), seat.trouble_at or tx.now
    send = call("send", to=name, text=...)
    if seat.trouble == "permission":
        return Finding("permission", f"{name} asks for permission: {text}", since, [_attach(seat)])
    if seat.trouble == "fault":
        reason = f"{name} cannot use its model: {text}; mend that, then send it a message"
        return Finding("agent-failed", reason, since, [_attach(seat), send])
    if seat.trouble == "limit" and (seat.paused_until or tx.now) - since > _LONGEST_LIMIT:
        return Finding("agent-failed", f"{name} is without its model for over 6h: {text}", since, [_attach(seat)])
    if seat.trouble == "idle" and troubles.unfinished(tx, seat):
        remedy = send if presence.of(tx, seat).listening == "wake" else _attach(seat)
        return Finding("silent", f"{name} has stopped with it unfinished, in spite of a reminder", since, [remedy])
    return None


def _attach(seat: Member) -> Remedy:
    if seat.tmux_pane is None:
        return step(f"go to the terminal of {seat.name}")
    return run(f"tmux attach -t %{seat.tmux_pane}")
