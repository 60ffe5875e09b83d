"""NEEDS YOU: what the lead must look at, why, and what clears it. It is ranked here, for every client."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, get_args

from teamrpc.board.cards import cards, signatures
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Card
from teamrpc.board.round.finding import Finding
from teamrpc.board.tx import Tx
from teamrpc.protocol import cycles, limits
from teamrpc.protocol.remedies import Remedy, call, call_in_shell, run, spell
from teamrpc.protocol.text import card_list, clip, counted, gist, quoted
from teamrpc.protocol.times import rfc3339, span
from teamrpc.protocol.vocabulary import Band, Cause

if TYPE_CHECKING:
    from teamrpc.protocol import results

BANDS: dict[Band, tuple[Cause, ...]] = {
    "signature": ("approval", "review", "unlanded", "question"),
    "unclaimed": ("holder-away", "lease-out", "offered", "unheld"),
    "stalled": (
        "red-base",
        "setup-failed",
        "seat-stopped",
        "outage",
        "refused",
        "lost",
        "permission",
        "agent-failed",
        "blocked",
        "handoff-unread",
        "silent",
        "no-contract",
        "unknown-blocker",
        "unknown-parent",
        "cycle",
        "wake-limit",
    ),
}
_BAND_OF = {cause: band for band, causes in BANDS.items() for cause in causes}
_ORDER = {cause: index for index, cause in enumerate(get_args(Cause))}


def _signature_owed(tx: Tx, card: Card) -> Finding | None:
    id = card.id
    if card.block and not card.is_parked:
        reason = f"blocked ({card.block['kind']}): {card.block['note']}"
        return Finding("blocked", reason, card.moved_at, [call("unblock", card=id), call("reclaim", card=id)])
    if signatures.awaits_approval(card):
        remedies = [call("approve", card=id, rev=card.rev), call("reject", card=id, reason=...)]
        return Finding("approval", "its contract awaits approval", card.written_at, remedies)
    if card.lane == "review":
        remedies = [call_in_shell("review", card=id), call("reject", card=id, reason=...)]
        return Finding("review", "the work awaits review", card.moved_at, remedies)
    return None


def _holder_trouble(tx: Tx, card: Card, handed_at: float | None) -> Finding | None:
    holder, settings, now = cards.holder_of(tx, card), tx.settings, tx.now
    if not holder or card.is_parked or presence.is_paused(tx, holder):
        return None
    if holder.is_run_seat:
        from teamrpc.board.round import run_needs

        return run_needs.of_card(tx, card, holder)
    found, reclaim, ask = presence.of(tx, holder), call("reclaim", card=card.id), call("ask", to=holder.name)
    if found.state == "absent":
        return Finding("holder-away", f"{holder.name} holds it and is not on the bus", card.moved_at, [reclaim])
    if found.state != "live":
        since = found.gone_at or found.seen_at
        return Finding("holder-away", f"{holder.name} holds it and is {found.state}", since, [reclaim])
    if card.leased and (until := presence.lease_until(tx, holder)) <= now:
        return Finding("lease-out", f"the lease of {holder.name} ran out", until, [reclaim])
    if handed_at is not None and now - handed_at > settings.quiet:
        return Finding("handoff-unread", f"{holder.name} has not read the handoff", handed_at, [reclaim, ask])
    if card.lane == "execute" and now - card.written_at > settings.stall:
        reason = f"{holder.name} has written nothing to it for {span(now - card.written_at)}"
        return Finding("silent", reason, card.written_at, [reclaim, ask])
    if card.lane == "plan" and signatures.is_gated(card, settings) and not signatures.is_approved(card):
        lacking = signatures.lacks(card) if card.contract else []
        state = f"lacks {', '.join(lacking)}" if lacking else "was rejected" if card.contract else "is not written yet"
        reason = f"gated, and its contract {state}"
        return Finding("no-contract", reason, card.moved_at, [signatures.completion(card), ask])
    return None


def _mend_link(tx: Tx, card: Card, other: str) -> Remedy:
    """The way to end the link between the card and the other one."""
    from shlex import quote

    if other in (card.blocked_on or ()):
        return call("unblock", card=card.id)
    if card.source == "board":
        field = "blocked_by" if other in card.own_blockers or not card.parent else "parent"
        return call("edit", card=card.id, **{field: ...})
    if card.source == "file":
        return run(f"$EDITOR {quote(tx.settings.path)}")
    return run(f"open {quote(card.fields['url'])}") if "url" in card.fields else {"text": "open the tracker"}


def _backlog_trouble(tx: Tx, card: Card) -> Finding | None:
    if card.unknown_blockers:
        reason = f"waits on {card_list(card.unknown_blockers)}, not on the board"
        return Finding("unknown-blocker", reason, card.moved_at, [_mend_link(tx, card, card.unknown_blockers[0])])
    if card.orphan and card.parent:
        reason = f"its parent #{card.parent} is not on the board"
        return Finding("unknown-parent", reason, card.moved_at, [_mend_link(tx, card, card.parent)])
    if card.cycle:
        reason = f"waits on itself: {cycles.describe(card.cycle)}"
        return Finding("cycle", reason, card.moved_at, [_mend_link(tx, card, card.cycle[1])])
    if card.offered_at and card.stage == "ready":
        return Finding("offered", "offered, and not taken", card.offered_at, [call("assign", card=card.id, to=...)])
    if card.stage == "ready" and card.work and not card.work.get("home"):
        remedies = [call("assign", card=card.id, to=...), call("offer", card=card.id)]
        return Finding("unheld", "it has been begun, and nobody holds it", card.moved_at, remedies)
    return None


def _of_cards(tx: Tx, watched: list[Card], limit: int) -> tuple[list[Finding], int]:
    """At most one finding for each card: the first that holds. And how many more done cards there are to land."""
    handed = {row["card"]: row["at"] for row in tx.store.rows("mail.unread_handoffs")}
    findings = []
    for card in watched:
        found = _signature_owed(tx, card) or _holder_trouble(tx, card, handed.get(card.id))
        if found := found or _backlog_trouble(tx, card):
            findings.append(found.about(tx, card))
    if not tx.tally("unlanded"):
        return findings, 0
    from teamrpc.board.round import landing_needs

    of_landing, more = landing_needs.find(tx, watched, limit)
    return findings + of_landing, more


def _questions(tx: Tx, limit: int) -> tuple[list[Finding], int]:
    """The open questions to the lead and the owner, and how many more there are."""
    findings, more = [], 0
    for asked in filter(None, [members.get(tx, OWNER_ID), members.named(tx, tx.settings.lead)]):
        questions = mail.select(tx, "mail.open_asks", member=asked.id, limit=limit)
        if len(questions) == limit:
            more += tx.store.values("mail.count_open_asks", member=asked.id)[0] - limit
        for ask in questions:
            asker = members.name_of(tx, ask.sender)
            reason = f"{asker} asks {asked.name}: {quoted(gist(ask.text, 500), 500)}"
            findings.append(found := Finding("question", reason, ask.at, [call("answer", re=ask.id, text=...)]))
            found.member, found.mail, found.text = asker, ask.id, clip(ask.text, limits.LONGEST_IN_ROUND)
    return findings, more


def _wake_limits(tx: Tx) -> list[Finding]:
    limit, findings = tx.settings.wake_limit, []
    for row in tx.store.rows("mail.chatter_at_limit", limit=limit) if limit else ():
        sender, recipient = members.get(tx, row["sender"]).name, members.get(tx, row["recipient"]).name
        reason = (
            f"wake limit: {sender} woke {recipient} {row['wakes']} times with no card changed, and wakes it no more "
            "until either changes a card or hears from the owner"
        )
        findings.append(found := Finding("wake-limit", reason, row["at"], [call("send", to=sender, text=...)]))
        found.member = sender
    return findings


def _of_seats(tx: Tx) -> list[Finding]:
    """The rows for seats in trouble. It needs no query, since the round has loaded every member."""
    if not (troubled := [each for each in tx.members.values() if each.trouble]):
        return []
    from teamrpc.board.round import seat_needs

    return [found for seat in troubled if (found := seat_needs.find(tx, seat))]


def _row(found: Finding, holds_up: int) -> results.Need:
    return {
        "band": _BAND_OF[found.cause],
        "cause": found.cause,
        "card": found.card,
        "title": found.title,
        "member": found.member,
        "mail": found.mail,
        "rev": found.rev,
        "reason": f"{found.reason}; holds up {counted(holds_up, 'card')}" if holds_up else found.reason,
        "text": found.text,
        "since": rfc3339(found.since),
        "remedies": found.remedies,
        "command": spell(found.remedies[:1]),
    }


def rank(
    tx: Tx, watched: list[Card], limit: int, most_unheld: int
) -> tuple[list[results.Need], dict[str, int], Counter[str | None]]:
    """The rows, at most `limit` in a band; each band's true total; and how many rows concern each member."""
    questions, more_questions = _questions(tx, limit)
    of_cards, more_to_land = _of_cards(tx, watched, limit)
    of_seats = _of_seats(tx)
    explained = {each.card for each in of_seats if each.card}
    findings = [*of_seats, *(each for each in of_cards if each.card not in explained), *questions, *_wake_limits(tx)]
    if tx.facts.run:
        from teamrpc.board.round import run_needs

        findings += run_needs.of_seats(tx)
    findings.sort(key=lambda each: (_ORDER[each.cause], each.priority, each.since))
    in_band = {band: [each for each in findings if each.cause in causes] for band, causes in BANDS.items()}
    totals: dict[str, int] = {band: len(found) for band, found in in_band.items()}
    totals["signature"] += more_questions + more_to_land

    ids = [each.card for found in in_band.values() for each in found[:limit] if each.card]
    counts = tx.store.rows_of_each("blockers.count_dependents", [{"blocker": id} for id in ids])
    holds_up: dict[str | None, int] = {id: row["dependents"] for id, [row] in zip(ids, counts, strict=True)}
    rows = {band: [_row(each, holds_up.get(each.card, 0)) for each in found[:limit]] for band, found in in_band.items()}

    # The rest of the backlog may be huge, so only what fits is read, and the tally gives its size.
    flagged = {each.card for each in findings}
    totals["unclaimed"] += tx.tally("ready") - sum(card.stage == "ready" and card.id in flagged for card in watched)
    for row in tx.store.rows("cards.unwatched_ready", limit=min(most_unheld, limit - len(rows["unclaimed"]))):
        remedies = [call("assign", card=row["id"], to=...), call("offer", card=row["id"])]
        unheld = Finding("unheld", "nobody holds it", row["moved_at"], remedies)
        unheld.card, unheld.title, unheld.rev = row["id"], row["title"], row["rev"]
        rows["unclaimed"].append(_row(unheld, row["holds_up"]))
    return [row for band in rows.values() for row in band], totals, Counter(each.member for each in findings)
