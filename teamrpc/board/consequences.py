"""What follows from changed cards, whichever action or source changed them."""

from teamrpc.board import blockers, idle, mail, signatures
from teamrpc.board.turn import Turn
from teamrpc.text import gist


def follow(turn: Turn) -> None:
    idle.expect_members(turn)
    for id, before in turn.before.items():
        if before and (id in turn.written or before.stage != turn.cards[id].stage):
            turn.store.expect("mail.passing", card=id)
    blockers.follow(turn)
    freed = []
    for id, before in turn.before.items():
        card = turn.cards[id]
        if card.stage == "ready" and not (before and before.pool == card.pool):
            freed.append(card)
        if before and (id in turn.written or (before.holder, before.stage) != (card.holder, card.stage)):
            mail.retire_passing(turn, card)
        if before and signatures.awaits_approval(card) and not signatures.awaits_approval(before):
            text = f"#{card.id} ({gist(card.title)}) has a contract to approve; `team show {card.id}` has it."
            mail.tell_lead(turn, card, text, to_sign=True)
    if turn.caller and turn.written:
        mail.forget_chatter(turn, turn.caller)
    if plans := turn.fact("plans"):
        finished = [id for id in plans if id in turn.before and turn.cards[id].lane in ("done", "dropped")]
        turn.set_fact("plans", {id: plan for id, plan in plans.items() if id not in finished})
    idle.share_out(turn, freed)
