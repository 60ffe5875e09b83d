"""A card's or a member's live state. It is plain text, so that nobody's words become a link or an image."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from teamrpc.board.cards import cards, signatures, views
from teamrpc.board.members import members, presence
from teamrpc.board.tx import Tx
from teamrpc.protocol import times
from teamrpc.protocol.text import card_list, counted, gist
from teamrpc.server.editor.board_view import BoardView, member_label
from teamrpc.server.editor.outline import Mention, Outline


def hover(board: BoardView, outline: Outline, params: types.HoverParams) -> dict[str, Any] | None:
    mention = outline.mention_at(outline.text.place(params.position))
    if not mention:
        return None
    lines = board.connection.look(lambda tx: list(_describe(tx, mention, outline)))
    found: dict[str, Any] = {"contents": {"kind": "plaintext", "value": "\n".join(gist(line, 300) for line in lines)}}
    if mention.span.holds(outline.text.place(params.position)):
        found["range"] = outline.text.range(mention.span)
    return found


def _describe(tx: Tx, mention: Mention, outline: Outline) -> Iterator[str]:
    if mention.of == "member":
        return _member(tx, mention.name)
    entry = outline.named.get(mention.name)
    return card_lines(tx, mention.name, entry and entry.detail)


def card_lines(tx: Tx, id: str, unsaved_title: str | None = None) -> Iterator[str]:
    card = cards.find(tx, id)
    if not card or (card.missing and card.holder is None):
        yield f"#{id}  {unsaved_title or ''}"
        yield "not on the board" + (" until its record is right and saved" if unsaved_title is not None else "")
        return
    view = views.card(tx, card, notes=1)
    yield f"#{id}  {card.title}"
    yield f"in {card.lane} for {times.span(tx.now - card.moved_at)}"
    if card.holder is not None:
        holder = members.get(tx, card.holder)
        yield f"held by {holder.name} ({member_label(presence.view(tx, holder))})"
        if card.leased:
            left = presence.lease_until(tx, holder) - tx.now
            yield f"its lease has {times.span(left)} left" if left > 0 else "its lease has run out"
    if card.offered_at:
        yield f"offered {times.span(tx.now - card.offered_at)} ago"
    if card.waits_on:
        yield f"waits on {card_list(card.waits_on)}"
    if card.block:
        yield f"blocked ({card.block['kind']}): {card.block['note']}"
    if card.contract:
        yield f"contract, {'' if signatures.is_approved(card) else 'not '}approved: {card.contract.get('goal') or ''}"
    for note in view["notes"]:
        yield f"last note, by {note['by'] or 'nobody'}: {note['text']}"


def _member(tx: Tx, name: str) -> Iterator[str]:
    member = members.named(tx, name)
    if not member:
        yield f"{name}: not on the team"
        return
    yield f"{member.name}: {member_label(presence.view(tx, member))}"
    for card in cards.held_by(tx, member)[:10]:
        yield f"holds #{card.id}  {card.title} ({card.lane})"
    if member.unread:
        yield counted(member.unread, "unread message")
