"""Waking idle members, which wait for a card. Each card that becomes takeable wakes one of them."""

from teamrpc.board.cards import moves, ordering, preconditions
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import Card, Member
from teamrpc.board.tx import Tx
from teamrpc.board.work import takeable
from teamrpc.protocol.remedies import call, mention
from teamrpc.protocol.text import gist

_PROMISE = 120
"""Seconds for which only one member is told of a card. Then another is too, since the first may be stuck."""


def _can_answer(tx: Tx, member: Member) -> bool:
    return presence.of(tx, member).state == "live" and not presence.is_paused(tx, member)


def nudge(tx: Tx, member: Member) -> bool:
    """Tell the member of a takeable card that is not promised to another."""
    if not _can_answer(tx, member):
        return False
    told = [other for other in members.idle(tx) if other.nudged and tx.now - (other.nudged_at or 0) < _PROMISE]
    promised = [other.nudged for other in told if _can_answer(tx, other)]
    card = takeable.best(tx, member, member.idle == "mine", skip=promised)
    if not card:
        return False
    if preconditions.full_lane(tx, moves.lane_when_pulled(tx, card)):
        return False
    members.change(tx, member, nudged=card.id, nudged_at=tx.now)
    text = f"#{card.id} can be taken now: {gist(card.title)}. Pull it with {mention(call('next'))}."
    mail.post(tx, member, "event", text, card=card, expires=True, passing=True, from_board=True)
    return True


def share_out(tx: Tx, idle: list[Member], freed: list[Card]) -> None:
    """Tell idle members of the freed cards. One whose card was taken by somebody else is told of another."""
    candidates, beaten = [], []
    for member in idle:
        if member.nudged and member.nudged in tx.before and tx.cards[member.nudged].stage != "ready":
            members.change(tx, member, nudged=None)
            beaten.append(member)
        elif not member.nudged and not tx.is_caller(member.id):
            candidates.append(member)
    # An offer has told everybody already.
    pools = {ordering.pool(card.fields) for card in freed if not card.offered_at}
    suited = [each for each in candidates if any(takeable.suits(tx, each, pool, each.idle == "mine") for pool in pools)]
    suited.sort(key=lambda each: (presence.of(tx, each).listening != "wake", each.busy, each.called_at))
    left = len(freed)
    for member in suited:
        if left:
            left -= nudge(tx, member)
    for member in beaten:
        nudge(tx, member)
