"""The queue of done cards, which `team land` works through. `lander_reports.py` has what that says to the board."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from teamrpc.board import home
from teamrpc.board.cards import cards
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Card, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.protocol.remedies import mention, run
from teamrpc.protocol.text import card_list, gist
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.landing import QueueParams

LAND = run("team land")


def enter(tx: Tx, card: Card) -> None:
    """A card has become done. Unless the base has its work already, somebody has to land it."""
    from teamrpc.board.work import base_watch

    base_watch.look_at(tx, card)
    if card.stage == "unlanded" and not running_lander(tx):
        tx.warn(f"#{card.id} is done but not landed", {**LAND, "by": "lead"})
        mail.tell_lead(tx, card, f"#{card.id} ({gist(card.title)}) is done, and {mention(LAND)} lands it.")


def running_lander(tx: Tx) -> Member | None:
    lander = tx.facts.lander
    member = members.named(tx, lander["member"]) if lander else None
    is_there = lander and member and any(link.id == lander["link"] for link in presence.of(tx, member).open)
    return member if is_there else None


def checks(tx: Tx) -> list[stored.Check]:
    """What is being checked, and what is wrong with a base that cards wait for."""
    found = tx.facts.lander["checks"].values() if tx.facts.lander and tx.tally("unlanded") else ()
    return [check for check in found if check["state"] != "running" or running_lander(tx)]


def must_follow(tx: Tx, card: Card) -> list[Card]:
    """The unlanded cards that block it, or that it is stacked on."""
    assert card.work
    blockers = [cards.find(tx, id) for id in card.fields.get("blocked_by", ())]
    below = [cards.find(tx, id) for id in card.work.get("stacked_on", ())]
    others = [*blockers, *(other for other in below if other and not _lands_with(other, card))]
    return [*{other.id: other for other in others if other and other.landed_at is None}.values()]


def _lands_with(other: Card, card: Card) -> bool:
    """Whether landing `card` lands `other` too. That breaks the tie when two cards are stacked on each other."""
    if other.stage != "unlanded" or not (other.work and card.work) or card.id not in other.work.get("stacked_on", ()):
        return False
    return other.commit in (card.commit, *card.work.get("carries", ())) or _submitted_at(other) < _submitted_at(card)


def _submitted_at(card: Card) -> float:
    return card.work.get("at", card.moved_at) if card.work else card.moved_at


def held_back(tx: Tx, card: Card) -> str | None:
    """Why the lander must not try it."""
    assert card.work
    base = home.base_of(tx, card)
    if lost := card.work.get("lost"):
        return f"{base} has lost the commit {lost[:12]}, by which it had landed"
    if card.work.get("returned"):
        return "its work came back, and it was closed in its source before that was submitted again"
    if not card.commit:
        return "its commit is known only on the machine where it was made"
    if not base:
        return "it has no base: set workspace.base, or check a branch out in the home checkout"
    if late := [other for other in must_follow(tx, card) if other.stage != "unlanded"]:
        relation = "is stacked on" if late[0].id in card.work.get("stacked_on", ()) else "waits on"
        return f"it {relation} {card_list([other.id for other in late])}, not done yet"
    return None


def expected(tx: Tx) -> list[tuple[Card, str]]:
    """The cards that the lander can check early, each with its commit. See `run/verifying.py`."""
    found = []
    for id, each in (tx.facts.verifying or {}).items():
        card = cards.require(tx, id, even_hidden=True)
        if each["commit"] and card.moved_at == each["moved_at"] and card.work and not must_follow(tx, card):
            found.append((card, each["commit"]))
    return found


def _view(tx: Tx, card: Card, is_named: bool) -> results.Queued:
    assert card.work
    return {
        "card": card.id,
        "title": card.title,
        "author": card.done_by,
        "branch": card.work["branch"],
        "commit": card.commit,
        "base": home.base_of(tx, card),
        "since": rfc3339(_submitted_at(card)),
        "after": [other.id for other in must_follow(tx, card)],
        "held_back": None if is_named and card.work.get("lost") else held_back(tx, card),
        "waiting": card.work.get("waiting"),
        "signed_by_owner": bool(card.review and card.review["member"] == OWNER_ID),
        "red_on": card.work.get("red_on"),
    }


def view(tx: Tx, listed: list[Card], is_named: bool = False) -> results.Queue:
    """`is_named` says that the lander was asked for these very cards, and so may land a lost one again."""
    lander = running_lander(tx)
    return {
        "cards": [_view(tx, card, is_named) for card in sorted(listed, key=_submitted_at)],
        "total": tx.tally("unlanded"),
        "expected": [
            {**_view(tx, card, is_named), "commit": commit, "held_back": None} for card, commit in expected(tx)
        ],
        "lander": lander.name if lander else None,
        "checks": [{**check, "since": rfc3339(check["since"])} for check in checks(tx)],
    }


def queue(tx: Tx, params: QueueParams) -> results.Queue:
    """Only the cards that are listed are read whole, since an editor asks again after every change."""
    rows = sorted(
        tx.store.rows("cards.submissions"), key=lambda row: json.loads(row["work"]).get("at", row["moved_at"])
    )
    ids = [row["id"] for row in rows[: limits.page(params.get("limit", 200))]]
    cards.prefetch(tx, ids)
    return view(tx, [cards.require(tx, id) for id in ids])
