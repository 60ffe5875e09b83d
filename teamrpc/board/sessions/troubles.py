"""What keeps an unwatched seat from working: prompts, limits, failures and death. Only seats are looked after."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, signatures
from teamrpc.board.mail import mail
from teamrpc.board.members import admission, members, pauses, presence
from teamrpc.board.model import OWNER_ID, Card, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import call, mention
from teamrpc.protocol.text import gist
from teamrpc.protocol.times import WEEK, span

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol.params.sessions import TurnParams

PAUSE_IS_OVER = f"Your pause is over. {mention(call('me'))} shows where you were."
_SHORTEST_BACK_OFF, _LONGEST_BACK_OFF = 60, 1800
_LONGEST_DETAIL = 300


def is_seated(tx: Tx, member: Member) -> bool:
    """Whether it is a seat with an identity from `team up`."""
    return tx.is_seat(member) and (member.pane or "").startswith(admission.PANE_PREFIX)


def workable(tx: Tx, member: Member) -> Card | None:
    """The card that `next` would resume: one that waits for no signature and no other card."""
    held = cards.select(tx, "cards.first_workable", holder=member.id, after="")
    ready = [card for card in held if not signatures.awaits_approval(card)]
    return next((card for card in ready if card.leased), ready[0] if ready else None)


def follow(tx: Tx, seat: Member, params: TurnParams) -> None:
    """Record the trouble that an event reports, or clear the one that it shows to be over."""
    event, detail = params["event"], gist(params.get("detail", ""), _LONGEST_DETAIL)
    if "tmux_pane" in params:
        members.change(tx, seat, tmux_pane=max(0, min(params["tmux_pane"], 2**31 - 1)))
    if event == "permission":
        _record(tx, seat, "permission", detail)
    elif event == "halt" and "failure" in params:
        _record(tx, seat, params["failure"], detail)
        if params["failure"] == "limit":
            _pause(tx, seat, params.get("retry_after", 0))
    elif seat.trouble == "permission":
        # Tools run side by side, so the end of another one says nothing about this prompt.
        if event not in ("tool", "answered") or detail == seat.trouble_text:
            clear(tx, seat)
    elif event in ("start", "tool", "stop") or (event == "prompt" and seat.trouble == "idle"):
        clear(tx, seat)  # A mere prompt does not show that the model answers again.
    if event == "start":
        members.change(tx, seat, end_known=None)
    if event in ("start", "clear", "halt"):
        members.change(tx, seat, reminded=None)


def _record(tx: Tx, seat: Member, trouble: stored.Trouble, text: str) -> None:
    if (trouble, text) != (seat.trouble, seat.trouble_text) and trouble in ("permission", "fault"):
        tx.log("stalled", detail=f"{'at a permission prompt' if trouble == 'permission' else 'on a failure'}: {text}")
    if trouble != seat.trouble:
        clear(tx, seat)
    members.change(tx, seat, trouble=trouble, trouble_text=text, trouble_at=seat.trouble_at or tx.now)
    tx.changed = True


def clear(tx: Tx, seat: Member) -> None:
    if seat.trouble == "limit":
        members.change(tx, seat, paused_until=None)
    tx.changed |= bool(seat.trouble)
    members.change(tx, seat, trouble=None, trouble_text=None, trouble_at=None)


def _pause(tx: Tx, seat: Member, retry_after: int) -> None:
    """Without a time from the host, wait as long as the limit has lasted so far. That doubles the wait at each try."""
    back_off = min(max(tx.now - (seat.trouble_at or tx.now), _SHORTEST_BACK_OFF), _LONGEST_BACK_OFF)
    length = min(retry_after, WEEK) if retry_after > 0 else back_off
    pauses.pause(tx, seat, tx.now + length, f"a rate limit or an outage: {seat.trouble_text}")
    tx.log("paused", detail=f"{seat.name} for {span(length)}: {seat.trouble_text}")
    for each in mail.select(tx, "mail.unread", member=seat.id, after=0, limit=200):
        if each.sender is None and each.text == PAUSE_IS_OVER:
            mail.mark_read(tx, each, withdrawn=True)


def unfinished(tx: Tx, seat: Member) -> Card | None:
    """The card that the seat should be working on, unless it has a reason to rest."""
    card = workable(tx, seat)
    if not card or presence.is_paused(tx, seat):
        return None
    return None if tx.store.row("mail.open_ask_of", member=seat.id, since=card.moved_at) else card


def remind(tx: Tx, seat: Member) -> str:
    """At the end of a turn: the text that keeps it going, once. If the seat then stops all the same, it is `idle`."""
    card = None if tx.in_plan_mode else unfinished(tx, seat)
    if not card or seat.reminded:
        members.change(tx, seat, reminded=None)
        if card:
            _record(tx, seat, "idle", "")
        return ""
    members.change(tx, seat, reminded=1)
    step = signatures.next_step(card, tx.settings) or call("me")
    finish = f"commit, and run {mention(step)}" if step["method"] == "done" else f"run {mention(step)}"
    resume = "Go on with it" if card.leased else f"Take it up with {mention(call('next'))}, do it"
    ask, block = call("ask", to=..., question=...), call("block", card=card.id, kind="decision", note=...)
    return (
        f"Card #{card.id} is still yours and is not finished, and nobody is watching this terminal. "
        f"{resume}, then {finish}. If you cannot, say why on the board before you stop: "
        f"{mention(ask)}, or {mention(block)}. This is the only reminder."
    )


def report_deaths(tx: Tx, listener: Member) -> None:
    """Tell the lead, once, of each seat that has ended with a card; or the owner, if there is no lead to tell.

    A seat that was killed writes nothing, so whoever would be told has to look.
    """
    if not tx.settings.seats or not (tx.is_lead(listener) or listener.id == OWNER_ID):
        return
    team = presence.survey(tx)
    if listener.id == OWNER_ID and any(tx.is_lead(each) and presence.of(tx, each).state == "live" for each in team):
        return
    for seat in team:
        found = presence.of(tx, seat)
        if seat is listener or not is_seated(tx, seat) or seat.end_known or found.state != "gone" or found.connected:
            continue
        members.change(tx, seat, end_known=1)
        if card := workable(tx, seat):
            text = (
                f"{seat.name} has died while it held #{card.id} ({gist(card.title)}). "
                f"{mention(call('reclaim', card=card.id))} frees the card, with its notes and its work. "
                f"The owner can restart the seat with `team up {seat.name}`."
            )
            mail.post(tx, listener, "event", text, card=card, passing=True, from_board=True)
