"""Waking members that found nothing takeable: one member for each card that becomes so."""

from teamrpc.board import mail, members, moves, presence, takeable
from teamrpc.board.rows import Card, Member
from teamrpc.board.turn import Turn
from teamrpc.text import gist


def expect_members(turn: Turn) -> None:
    turn.store.expect("members.idle", quiet_start=turn.now - turn.settings.quiet)


def _idle_members(turn: Turn) -> list[Member]:
    rows = turn.store.rows("members.idle", quiet_start=turn.now - turn.settings.quiet)
    return [members.load(turn, row) for row in rows]


def _can_answer(turn: Turn, member: Member) -> bool:
    return presence.of(turn, member).state == "live" and not presence.is_paused(turn, member)


def nudge(turn: Turn, member: Member) -> bool:
    """Tell the member of a takeable card that no other member has been told of."""
    if not _can_answer(turn, member):
        return False
    promised = [other.nudged for other in _idle_members(turn) if other.nudged and _can_answer(turn, other)]
    card = takeable.best(turn, member, member.idle == "mine", skip=promised)
    if not card:
        return False
    if moves.full_lane(turn, moves.lane_when_pulled(turn, card)):
        return False
    members.change(turn, member, nudged=card.id)
    text = f"#{card.id} can be taken now: {gist(card.title)}. Pull it with `team next`."
    mail.post(turn, member, "event", text, card=card, by_name=False, passing=True, from_board=True)
    return True


def share_out(turn: Turn, freed: list[Card]) -> None:
    """After a change to cards: hand the freed ones out, and find another for whoever was beaten to its card."""
    candidates, beaten = [], []
    for member in _idle_members(turn):
        if member.nudged in turn.before and turn.cards[member.nudged].stage != "ready":
            members.change(turn, member, nudged=None)
            beaten.append(member)
        elif not member.nudged and not turn.is_caller(member.id):
            candidates.append(member)
    # An offer has told everybody already.
    pools = {card.pool for card in freed if card.pool is not None and not card.offered_at}
    suited = [
        each for each in candidates if any(takeable.suits(turn, each, pool, each.idle == "mine") for pool in pools)
    ]
    suited.sort(key=lambda each: (presence.of(turn, each).listening != "wake", each.busy, each.called_at))
    left = len(freed)
    for member in suited:
        if left:
            left -= nudge(turn, member)
    for member in beaten:
        nudge(turn, member)
