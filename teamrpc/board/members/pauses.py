"""Pausing a member. Each pause is kept with its reason, for the timeline of a run."""

from teamrpc.board.members import members
from teamrpc.board.model import Member
from teamrpc.board.tx import Tx


def pause(tx: Tx, member: Member, until: float, reason: str) -> None:
    if until == member.paused_until:
        return
    members.change(tx, member, paused_until=until)
    if until > tx.now:
        row = {"member": member.name, "began_at": tx.now, "ends_at": until, "reason": reason}
        tx.store.insert("pauses", {"id": tx.advance("pause"), **row})
