"""Which card a member may pull next."""

from collections.abc import Collection

from teamrpc.board import cards, home, members, presence, records
from teamrpc.board.rows import Card, Member
from teamrpc.board.turn import Turn


def suits(turn: Turn, member: Member, pool: str, mine: bool) -> bool:
    assignee, *required = pool.split("\n")
    seat = turn.settings.seats.get(member.name_key, {})
    if assignee not in (member.name_key, *seat.get("accounts", ())) and (
        mine or (assignee and turn.settings.pull == "self")
    ):
        return False
    return not required or {home.project(turn).casefold(), *seat.get("has", ())}.issuperset(required)


def is_abandoned(turn: Turn, card: Card) -> bool:
    if not card.leased or card.holder is None:
        return False
    holder = members.get(turn, card.holder)
    return presence.lease_until(turn, holder) <= turn.now or presence.has_stopped(turn, holder)


def _times(turn: Turn) -> dict[str, float]:
    return {"lease_start": turn.now - turn.settings.lease, "grace_start": turn.now - turn.settings.grace}


def expect_best(turn: Turn, skipped: int) -> None:
    turn.store.expect("cards.maybe_abandoned", **_times(turn))
    turn.store.expect("cards.pools")
    turn.store.expect("cards.in_pool", pool=records.pool({}), limit=skipped + 1)


def best(turn: Turn, member: Member, mine: bool, skip: Collection[str | None] = ()) -> Card | None:
    """The first takeable card in pull order, other than those in `skip`."""
    found = [
        card
        for card in cards.select(turn, "cards.maybe_abandoned", **_times(turn))
        if card.id not in skip
        and card.holder != member.id
        and not (card.waits_on or card.missing or card.fields.get("status"))
        and suits(turn, member, records.pool(card.fields), mine)
        and is_abandoned(turn, card)
    ]
    pools = turn.store.rows("cards.pools") if cards.tally(turn, "ready") else []
    for place, pool in sorted((row["place"], row["pool"]) for row in pools):
        if any(card.place < place for card in found):
            break
        if suits(turn, member, pool, mine):
            in_pool = cards.select(turn, "cards.in_pool", pool=pool, limit=len(skip) + 1)
            found += [card for card in in_pool if card.id not in skip][:1]
    return min(found, key=lambda card: card.place, default=None)
