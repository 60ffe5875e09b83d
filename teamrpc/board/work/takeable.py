"""Which card a member may pull next."""

from collections.abc import Collection

from teamrpc.board import home
from teamrpc.board.cards import cards, ordering
from teamrpc.board.members import members, presence
from teamrpc.board.model import Card, Member
from teamrpc.board.tx import Tx


def suits(tx: Tx, member: Member, pool: str, mine: bool) -> bool:
    """Whether the member may pull cards of this pool, going by their assignee and what they require."""
    assignee, *required = pool.split("\n")
    seat = tx.settings.seats.get(member.name_key)
    is_assignee = assignee == member.name_key or (seat and assignee in seat["accounts"])
    if not is_assignee and (mine or (assignee and tx.settings.pull == "self")):
        return False
    return not required or {home.project(tx).casefold(), *(seat["has"] if seat else ())}.issuperset(required)


def is_abandoned(tx: Tx, card: Card) -> bool:
    if not (card.leased or card.returned) or card.holder is None:
        return False
    holder = members.get(tx, card.holder)
    return presence.lease_until(tx, holder) <= tx.now or presence.has_stopped(tx, holder)


def _times(tx: Tx) -> dict[str, float]:
    return {"lease_start": tx.now - tx.settings.lease, "grace_start": tx.now - tx.settings.grace}


def prefetch_best(tx: Tx, skipped: int) -> None:
    tx.store.prefetch("cards.maybe_abandoned", **_times(tx))
    tx.store.prefetch("cards.pools")
    tx.store.prefetch("cards.in_pool", pool=ordering.pool({}), limit=skipped + 1)


def best(tx: Tx, member: Member, mine: bool, skip: Collection[str | None] = ()) -> Card | None:
    """The first takeable card in pull order, other than those in `skip`."""
    found = [
        card
        for card in cards.select(tx, "cards.maybe_abandoned", **_times(tx))
        if card.id not in skip
        and card.holder != member.id
        and not (card.waits_on or card.missing or card.closed_in_source)
        and suits(tx, member, ordering.pool(card.fields), mine)
        and is_abandoned(tx, card)
    ]
    pools = tx.store.rows("cards.pools") if tx.tally("ready") else []
    for sort_key, pool in sorted((row["sort_key"], row["pool"]) for row in pools):
        if any(card.sort_key < sort_key for card in found):
            break
        if suits(tx, member, pool, mine):
            in_pool = cards.select(tx, "cards.in_pool", pool=pool, limit=len(skip) + 1)
            found += [card for card in in_pool if card.id not in skip][:1]
    return min(found, key=lambda card: card.sort_key, default=None)
