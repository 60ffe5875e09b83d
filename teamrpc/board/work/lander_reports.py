"""What the lander says to the board. It is a client, since it runs commands, and keeps no state of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home, source_status
from teamrpc.board.cards import cards, views
from teamrpc.board.mail import mail
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import base_watch, merge_queue, returning, submission
from teamrpc.protocol.card_fields import card_id
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call, mention
from teamrpc.protocol.text import card_list, gist
from teamrpc.workspace import branches
from teamrpc.workspace.landed import Finding

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.landing import CheckParams, LanderParams, VerdictParams

_LONGEST_OUTPUT = 1500
"""How much of a failed check's output is kept. It is stored in a fact, which every call reads."""


def _require_lead(tx: Tx) -> stored.Lander:
    if not tx.leads:
        raise members.lead_only(tx, "land.caller", "land cards")
    return tx.facts.lander or {"member": tx.me.name, "link": "", "checks": {}, "told": None}


def lander(tx: Tx, params: LanderParams) -> results.LanderQueue:
    known = _require_lead(tx)
    if known["link"] != tx.connection.link:
        if source_status.has_team_file(tx):  # The last good `tasks.verify` may not be the one that the owner means.
            source_status.require_team_file(tx, "land")
        faults = {base: each for base, each in known["checks"].items() if each["state"] != "running"}
        tx.facts.lander = {**known, "member": tx.me.name, "link": tx.connection.link, "checks": faults}
        tx.changed = True
    named = [cards.require(tx, id) for id in params.get("cards", ())]
    if tx.tally("unlanded"):
        submission.record_others(tx, None, under_way=False)
        base_watch.look(tx, at_every_card=True)
    for card in cards.select(tx, "cards.unlanded"):
        if evidence := _carries_dead_work(tx, card):
            returning.send_back(tx, card, "stacked", evidence)
    listed = [card for card in named or cards.select(tx, "cards.unlanded") if card.stage == "unlanded"]
    returned = [*tx.connection.sent_back, *base_watch.sent_back(tx)]
    tx.afterwards.append(tx.connection.sent_back.clear)
    spent = [branch for branch in params.get("branches", ()) if _is_spent(tx, branch)]
    return {**merge_queue.view(tx, listed, is_named=bool(named)), "returned": returned, "spent": spent}


def _carries_dead_work(tx: Tx, card: Card) -> str | None:
    """The evidence, if it is stacked on a card that was dropped, or on commits that their card has given up."""
    for commit in card.work.get("carries", ()) if card.work else ():
        row = tx.store.rows("commits.by_id", id=commit)[0]
        other = cards.require(tx, row["card"], even_hidden=True)
        if row["state"] == "abandoned" or (row["state"] == "open" and other.lane == "dropped"):
            fate = "which was dropped" if other.lane == "dropped" else "which has been submitted without it"
            return f"{commit[:12]} of #{other.id}, {fate}. {mention(returning.unstack(tx, card))} takes it out."
    return None


def _is_spent(tx: Tx, branch: str) -> bool:
    """Whether the lander may delete the branch: a seat's worktree was put on it for a card that has landed."""
    card = cards.find(tx, branches.card_of(tx.settings.branch, branch))
    return bool(card and card.landed_at is not None and card.work and card.work.get("seat_branch"))


def check(tx: Tx, params: CheckParams) -> results.Result:
    known, state, base, commit = _require_lead(tx), params["state"], params["base"], params["commit"]
    ids, text = [card_id(id) for id in params.get("cards", ())], params.get("text", "")[-_LONGEST_OUTPUT:].strip()
    if state == "flaky":
        tx.log("flaky", detail=f"a check of {card_list(ids) or base} failed, then passed: {gist(text[-300:], 300)}")
        return {}
    checks, told = {name: each for name, each in known["checks"].items() if name != base}, known["told"]
    if state != "ended":
        checks[base] = {
            "state": state,
            "base": base,
            "commit": commit,
            "cards": ids[:100],
            "text": text,
            "since": tx.now,
        }
    if state in ("red-base", "setup-failed"):
        waiting = [card for id in ids if (card := cards.find(tx, id)) and card.stage == "unlanded"]
        for card in waiting if state == "red-base" else ():
            _mark(tx, card, red_on=commit)
        if told != commit:
            told, fault = commit, f"{base} is red" if state == "red-base" else f"the set-up fails on {base}"
            tx.log(state.replace("-", " "), detail=f"{base} at {commit[:12]}")
            mail.tell_lead(tx, None, f"No card can land, since {fault}. The output ends:\n{text}")
    tx.facts.lander = {**known, "checks": checks, "told": told}
    tx.changed = True
    return {}


def _mark(tx: Tx, card: Card, waiting: str | None = None, red_on: str | None = None) -> None:
    assert card.work
    cards.change(tx, card, work={**card.work, "waiting": waiting, "red_on": red_on})


def verdict(tx: Tx, params: VerdictParams) -> results.CardResult:
    _require_lead(tx)
    card, outcome, text = cards.require(tx, params["card"], even_hidden=True), params["outcome"], params["text"]
    if outcome == "overlap":
        _warn_of_overlap(tx, card, text)
    elif outcome == "landed" and card.landed_at is not None:
        pass
    elif card.stage != "unlanded" or not card.commit or card.commit != params.get("commit"):
        raise Refusal("card.changed", f"#{card.id} no longer waits to land at that commit", call("show", card=card.id))
    elif outcome == "landed":
        if not home.in_another_clone(tx) or not text.isalnum():  # The board can look for itself, and just has.
            raise Refusal("landed.unproven", f"git does not show that #{card.id} has landed", merge_queue.LAND)
        detail = f"{card.commit[:12]} was pushed to {home.base_of(tx, card)}, by {text[:12]}"
        base_watch.land(tx, card, Finding("landed", card.commit, text), detail)
    elif outcome == "waiting":
        if card.work and card.work.get("waiting") != (why := gist(text, 500)):
            _mark(tx, card, waiting=why)
            mail.tell_lead(tx, card, f"#{card.id} cannot land yet: {why}")
    else:
        returning.send_back(tx, card, outcome, text)
    return {"card": views.card(tx, card)}


def _warn_of_overlap(tx: Tx, card: Card, paths: str) -> None:
    holder = cards.holder_of(tx, card)
    if holder and card.work and not card.work.get("warned") and card.lane in ("plan", "execute"):
        cards.change(tx, card, work={**card.work, "warned": True})
        base = home.base_of(tx, card)
        text = f"What has just landed conflicts with #{card.id}. Commit, then merge {base} now: {gist(paths, 2000)}"
        mail.post(tx, holder, "event", text, card=card, wakes=False, passing=True, from_board=True)
