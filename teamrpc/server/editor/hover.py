"""A card's or a member's live state. It is plain text, so that nobody's words become a link or an image."""

from collections.abc import Iterator

from lsprotocol import types

from teamrpc.protocol import results, times
from teamrpc.protocol.text import card_list, counted, gist
from teamrpc.server.editor.board_view import BoardView, member_label
from teamrpc.server.editor.outline import Outline

_MOST_CARDS = 10


def hover(board: BoardView, outline: Outline, params: types.HoverParams) -> dict[str, object] | None:
    point = outline.text.point(params.position)
    mention = outline.mention_at(point)
    if not mention:
        return None
    if mention.of == "member":
        lines = _member_lines(board, mention.name)
    else:
        shown, entry = board.show(mention.name), outline.named.get(mention.name)
        lines = card_lines(board, mention.name, shown["card"] if shown else None, entry.detail if entry else None)
    contents = {"kind": "plaintext", "value": "\n".join(gist(line, 300) for line in lines)}
    if mention.span.contains(point):
        return {"contents": contents, "range": outline.text.range(mention.span)}
    return {"contents": contents}


def card_lines(board: BoardView, id: str, card: results.Card | None, unsaved_title: str | None = None) -> Iterator[str]:
    if not card or (card["missing"] and not card["holder"]):
        yield f"#{id}  {unsaved_title or ''}"
        yield "not on the board" + (" until its record is right and saved" if unsaved_title is not None else "")
        return
    team = board.peek.members()
    now = times.moment(team["now"])
    yield f"#{id}  {card['title']}"
    yield f"in {card['lane']} for {times.span(now - times.moment(card['moved_at']))}"
    if card["holder"]:
        holder = _named(team, card["holder"])
        yield f"held by {card['holder']}" + (f" ({member_label(holder)})" if holder else "")
    if card["lease_until"]:
        left = times.moment(card["lease_until"]) - now
        yield f"its lease has {times.span(left)} left" if left > 0 else "its lease has run out"
    if card["offered_at"]:
        yield f"offered {times.span(now - times.moment(card['offered_at']))} ago"
    if card["parent"]:
        yield f"part of #{card['parent']}"
    if children := card["children"]:
        yield f"{children['landed']:,} of its {children['total']:,} children landed"
    if card["labels"]:
        yield f"labels: {', '.join(card['labels'])}"
    if card["waits_on"]:
        yield f"waits on {card_list(card['waits_on'])}"
    if block := card["block"]:
        yield f"blocked ({block['kind']}): {block['note']}"
    if contract := card["contract"]:
        approved = card["approval"] and card["approval"]["counts"]
        yield f"contract, {'' if approved else 'not '}approved: {contract['goal'] or ''}"
    for note in card["notes"][-1:]:
        yield f"last note, by {note['by'] or 'nobody'}: {note['text']}"


def _member_lines(board: BoardView, name: str) -> Iterator[str]:
    member = _named(board.peek.members(), name)
    if not member:
        yield f"{name}: not on the team"
        return
    yield f"{member['name']}: {member_label(member)}"
    for card in board.peek.lines(holder=name, limit=_MOST_CARDS)["cards"]:
        yield f"holds #{card['id']}  {card['title']} ({card['lane']})"
    if member["unread"]:
        yield counted(member["unread"], "unread message")


def _named(team: results.Members, name: str) -> results.Member | None:
    return next((each for each in team["members"] if each["name"].lower() == name.lower()), None)
