"""NEEDS YOU: what the lead must look at, why, and the command that clears it. Ranked here, for every client."""

from typing import TYPE_CHECKING, Any

from teamrpc.board import home
from teamrpc.board.cards import blockers, cards, signatures
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.text import card_list, counted, gist, quoted
from teamrpc.protocol.times import rfc3339, span

if TYPE_CHECKING:
    from teamrpc.protocol import results

BANDS = ("signature", "unclaimed", "stalled")

# Each cause with its band. A card gets the first that holds, and a band is sorted in this order.
CAUSES: "dict[str, results.Band]" = {
    "blocked": "stalled",
    "approval": "signature",
    "review": "signature",
    "unlanded": "signature",
    "question": "signature",
    "holder-away": "unclaimed",
    "lease-out": "unclaimed",
    "handoff-unread": "stalled",
    "silent": "stalled",
    "no-contract": "stalled",
    "unknown-blocker": "stalled",
    "cycle": "stalled",
    "wake-limit": "stalled",
    "offered": "unclaimed",
    "unheld": "unclaimed",
}
_ORDER = {cause: (BANDS.index(band), index) for index, (cause, band) in enumerate(CAUSES.items())}

Finding = tuple[str, str, float, str]
"""A cause, its reason, since when, and the command."""


def _signature_owed(tx: Tx, card: Card) -> Finding | None:
    if card.block:
        reason = f"blocked ({card.block['kind']}): {card.block['note']}"
        return "blocked", reason, card.moved_at, f"team unblock {card.id}"
    if signatures.awaits_approval(card):
        return "approval", "its contract awaits approval", card.written_at, f"team approve {card.id} rev {card.rev}"
    if card.lane == "review":
        return "review", "the work awaits review", card.moved_at, f"team review {card.id}"
    if card.stage == "unlanded" and card.work:
        work = f"branch {card.work['branch']}" if card.work["branch"] else "its commit"
        reason = f"done, but {work} is not in {home.base(tx)}"
        commit = card.work.get("commit")  # unknown when it was closed from another machine
        return "unlanded", reason, card.moved_at, f"git merge {commit[:12]}" if commit else f"team landed {card.id}"
    return None


def _holder_trouble(tx: Tx, card: Card, handed_at: float | None) -> Finding | None:
    if card.holder is None:
        return None
    holder, settings, now = members.get(tx, card.holder), tx.settings, tx.now
    standing, reclaim = presence.of(tx, holder), f"team reclaim {card.id}"
    if presence.is_paused(tx, holder):
        return None
    if standing.state == "absent":
        return "holder-away", f"{holder.name} holds it and is not on the bus", card.moved_at, reclaim
    if standing.state != "live":
        since = standing.gone_at or standing.seen_at
        return "holder-away", f"{holder.name} holds it and is {standing.state}", since, reclaim
    if card.leased and (until := presence.lease_until(tx, holder)) <= now:
        return "lease-out", f"the lease of {holder.name} ran out", until, reclaim
    if handed_at is not None and now - handed_at > settings.quiet:
        return "handoff-unread", f"{holder.name} has not read the handoff", handed_at, reclaim
    if card.lane == "execute" and now - card.written_at > settings.stall:
        reason = f"{holder.name} has written nothing to it for {span(now - card.written_at)}"
        return "silent", reason, card.written_at, reclaim
    if card.lane == "plan" and signatures.is_gated(card, settings) and not signatures.is_approved(card):
        lacking = signatures.lacks(card) if card.contract else []
        state = f"lacks {', '.join(lacking)}" if lacking else "was rejected" if card.contract else "is not written yet"
        return "no-contract", f"gated, and its contract {state}", card.moved_at, signatures.completing_command(card)
    return None


def _mend_blockers(tx: Tx, card: Card) -> str:
    from shlex import quote

    if card.source == "board":
        return f"team edit {card.id} blocked-by …"
    if card.source == "file":
        return f"$EDITOR {quote(tx.settings.path)}"
    return f"open {quote(card.fields['url']) if 'url' in card.fields else 'the tracker'}"


def _backlog_trouble(tx: Tx, card: Card) -> Finding | None:
    if card.unknown_blockers:
        reason = f"waits on {card_list(card.unknown_blockers)}, not on the board"
        return "unknown-blocker", reason, card.moved_at, _mend_blockers(tx, card)
    if card.cycle:
        return "cycle", f"waits on itself: {blockers.describe(card.cycle)}", card.moved_at, _mend_blockers(tx, card)
    if card.offered_at and card.stage == "ready":
        return "offered", "offered, and not taken", card.offered_at, f"team assign {card.id} to NAME"
    return None


def _row(finding: Finding, holds_up: int = 0, **about: Any) -> "results.Need":
    cause, reason, since, command = finding
    return {
        "band": CAUSES[cause],
        "cause": cause,
        "card": about.get("card"),
        "title": about.get("title"),
        "member": about.get("member"),
        "mail": about.get("mail"),
        "reason": f"{reason}; holds up {counted(holds_up, 'card')}" if holds_up else reason,
        "since": rfc3339(since),
        "command": command,
    }


def _holds_up(tx: Tx, about: dict[str, Any]) -> int:
    return sum(tx.store.values("blockers.count_dependents", blocker=about["card"])) if "card" in about else 0


def rank(tx: Tx, watched: list[Card], limit: int) -> "tuple[list[results.Need], dict[str, int], dict[str | None, int]]":
    """The rows, at most `limit` in a band; each band's true total; and how many concern each member."""
    handed = {row["card"]: row["at"] for row in tx.store.rows("mail.unread_handoffs")}
    found: list[tuple[Finding, str, dict[str, Any]]] = []
    # Finished work that nobody waits on may pile up unlanded for ever, so it is not among the watched.
    for card in [*watched, *(cards.select(tx, "cards.unlanded_blockers") if cards.tally(tx, "unlanded") else ())]:
        finding = _signature_owed(tx, card) or _holder_trouble(tx, card, handed.get(card.id))
        if finding := finding or _backlog_trouble(tx, card):
            about = {"card": card.id, "title": card.title, "member": members.name_of(tx, card.holder)}
            priority = card.fields.get("priority")
            found.append((finding, card_fields.priority_rank(priority) if priority else "4", about))
    uncounted = _questions(tx, found, limit)
    _wake_limits(tx, found)
    found.sort(key=lambda each: (_ORDER[each[0][0]], each[1], each[0][2]))

    shown: dict[str, list[tuple[Finding, dict[str, Any]]]] = {band: [] for band in BANDS}
    totals = {"signature": uncounted, "unclaimed": 0, "stalled": 0}
    by_member: dict[str | None, int] = {}
    for finding, _, about in found:
        band = CAUSES[finding[0]]
        totals[band] += 1
        by_member[about["member"]] = by_member.get(about["member"], 0) + 1
        if len(shown[band]) < limit:
            shown[band].append((finding, about))
            if "card" in about:
                tx.store.prefetch("blockers.count_dependents", blocker=about["card"])
    rows = {band: [_row(finding, _holds_up(tx, about), **about) for finding, about in shown[band]] for band in BANDS}

    # The rest of the backlog may be huge, so only what fits is read, and the tally gives its size.
    flagged = {about.get("card") for _, _, about in found}
    totals["unclaimed"] += cards.tally(tx, "ready") - sum(
        card.stage == "ready" and card.id in flagged for card in watched
    )
    for row in tx.store.rows("cards.unwatched_ready", limit=limit - len(rows["unclaimed"])):
        unheld = ("unheld", "nobody holds it", row["moved_at"], f"team assign {row['id']} to NAME")
        rows["unclaimed"].append(_row(unheld, row["holds_up"], card=row["id"], title=row["title"]))
    return [row for band in BANDS for row in rows[band]], totals, by_member


def _questions(tx: Tx, found: list[tuple[Finding, str, dict[str, Any]]], limit: int) -> int:
    """Add the open questions to the lead and the owner, and return how many more there are."""
    lead, more = members.named(tx, tx.settings.lead), 0
    for asked in [members.get(tx, OWNER_ID), *([lead] if lead else [])]:
        questions = mail.select(tx, "mail.open_asks", member=asked.id, limit=limit)
        if len(questions) == limit:
            more += tx.store.values("mail.count_open_asks", member=asked.id)[0] - limit
        for ask in questions:
            asker = members.name_of(tx, ask.sender)
            reason = f"{asker} asks {asked.name}: {quoted(gist(ask.text, 500), 500)}"
            found.append(
                (("question", reason, ask.at, f"team answer {ask.id} text …"), "", {"member": asker, "mail": ask.id})
            )
    return more


def _wake_limits(tx: Tx, found: list[tuple[Finding, str, dict[str, Any]]]) -> None:
    limit = tx.settings.wake_limit
    for row in tx.store.rows("mail.chatter_at_limit", limit=limit) if limit else ():
        sender, recipient = members.name_of(tx, row["sender"]), members.name_of(tx, row["recipient"])
        reason = (
            f"wake limit: {sender} woke {recipient} {row['wakes']} times with no card changed, and wakes it no more "
            "until either changes a card or hears from the owner"
        )
        found.append((("wake-limit", reason, row["at"], f"team send to {sender} text …"), "", {"member": sender}))
