"""The rows of NEEDS YOU about landing."""

from teamrpc.board import home
from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.round.finding import Finding
from teamrpc.board.tx import Tx
from teamrpc.board.work import merge_queue
from teamrpc.protocol import limits
from teamrpc.protocol.remedies import call, run
from teamrpc.protocol.text import quoted


def find(tx: Tx, watched: list[Card], limit: int) -> tuple[list[Finding], int]:
    """The findings, and how many more done cards there are to land."""
    of_bases = _of_bases(tx)
    is_in_hand = bool(of_bases or merge_queue.running_lander(tx))  # A base's row stands for the cards that wait for it.
    first = [] if is_in_hand else cards.select(tx, "cards.in_stage", stage="unlanded", after="", limit=limit)
    done = {card.id: card for card in (*watched, *first) if card.stage == "unlanded"}
    findings = [found.about(tx, card) for card in done.values() if (found := _of_card(tx, card, is_in_hand))]
    return [*of_bases, *findings], 0 if is_in_hand else tx.tally("unlanded") - len(done)


def _of_card(tx: Tx, card: Card, has_lander: bool) -> Finding | None:
    """With a lander running, a done card needs nobody unless something holds it back."""
    assert card.work
    land, why = merge_queue.LAND, merge_queue.held_back(tx, card) or card.work.get("waiting")
    by_hand = call("landed", card=card.id, reason=...)
    if card.work.get("lost"):
        remedies = [run(f"team land {card.id}"), call("reopen", card=card.id), by_hand]
        return Finding("lost", f"done, but {why}", card.written_at, remedies)
    if not card.commit:
        return Finding("unlanded", f"done, but {why}", card.moved_at, [by_hand, call("reopen", card=card.id)])
    remedies = [land, call("reject", card=card.id, reason=...)]
    if why and card.work.get("stacked_on"):
        from teamrpc.board.work import returning

        remedies.append(returning.unstack(tx, card))
    if why:
        return Finding("unlanded", f"done, but {why}", card.moved_at, remedies)
    reason = f"done, and not yet in {home.base_of(tx, card)}"
    return None if has_lander else Finding("unlanded", reason, card.moved_at, remedies)


def _of_bases(tx: Tx) -> list[Finding]:
    findings = []
    for check in merge_queue.checks(tx):
        if (state := check["state"]) != "running":
            fault = "is red" if state == "red-base" else "cannot be set up"
            output = quoted(check["text"][-400:], 500)
            reason = f"{check['base']} {fault} at {check['commit'][:12]}, and cards wait until that is mended: {output}"
            findings.append(found := Finding(state, reason, check["since"], [merge_queue.LAND]))
            found.title = f"{check['base']} {fault} at {check['commit'][:12]}"
            found.text = check["text"][-limits.LONGEST_IN_ROUND :]
    return findings
