"""Cards and mail as lines. Users' text is always indented or quoted, so that it cannot pass for a line of ours."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from teamrpc.protocol.card_fields import Shown
from teamrpc.protocol.remedies import LineOf, call, command_of
from teamrpc.protocol.text import card_list, lines

if TYPE_CHECKING:
    from teamrpc.protocol import results

Line = str | list[str | tuple[str, str]]
"""Plain text, or pieces of which some have a Rich style."""

_FIELDS = tuple(Shown.__annotations__)


def heading(title: str, count: int | None = None, style: str = "bold") -> Line:
    return [(title, style), (f"  {count:,}" if count is not None else "", "dim")]


def field(name: str, text: str) -> Iterator[str]:
    first, *further = lines(text)
    yield f"  {name.replace('_', '-')}: {first}"
    yield from (f"    {line}" for line in further)


def record(card: "results.Card") -> Iterator[str]:
    yield f"{card['id']}  {card['title']}"
    for name in _FIELDS:
        if value := card.get(name):
            yield from field(name, ", ".join(value) if isinstance(value, list) else str(value))


def facts(card: "results.CardLine") -> str:
    """What follows a card's title in a list."""
    children = card["children"]
    found = [
        card["holder"],
        card["priority"],
        f"{children['landed']:,} of {children['total']:,} landed" if children else None,
        "not landed" if card["lane"] == "done" and not card["landed"] else None,
        f"waits on {card_list(card['waits_on'])}" if card["waits_on"] else None,
        "no longer in its source" if card["missing"] else None,
    ]
    return f"  ({', '.join(filter(None, found))})" if any(found) else ""


def came_back(card: "results.Card") -> Iterator[str]:
    if card["work"] and (returned := card["work"]["returned"]):
        yield from field("came back", returned["text"])


def taken(result: "results.Pulled") -> Iterator[str]:
    """The card that `next` has taken, with what its holder needs to begin."""
    if (card := result["card"]) and result["status"] == "claimed":
        yield from record(card)
        yield from ancestors(result["ancestors"])
        yield from came_back(card)


def ancestors(ancestors: "list[results.Ancestor]") -> Iterator[str]:
    for each in ancestors:
        yield from field("part of", "\n".join(filter(None, (f"#{each['id']} {each['title']}", each["description"]))))


def contract(card: "results.Card") -> Iterator[str]:
    for name, text in (card["contract"] or {}).items():
        if text:
            yield from field(name, str(text))


Box = Literal["unread", "read", "sent"]


def _state(mail: "results.Mail", box: Box) -> str:
    if mail["withdrawn"]:
        return ", withdrawn"
    if box == "sent":
        return ", read" if mail["read_at"] else ", shown" if mail["shown_at"] else ", unread"
    return ", shown before" if box == "unread" and mail["shown_at"] else ""


def mail(mail: "results.Mail", line_of: LineOf = command_of, box: Box = "unread") -> Iterator[str]:
    party = f"to {mail['to']}" if box == "sent" else f"from {mail['from'] or 'the board'}"
    about = (f", #{mail['card']}" if mail["card"] else "") + (f", re: {mail['re']}" if mail["re"] else "")
    yield f"[{mail['id']}] {mail['kind']} {party}{about}{_state(mail, box)}"
    yield from (f"  > {line}" for line in lines(mail["text"]))
    if mail["kind"] == "ask" and box == "unread":
        yield f"  answer with: {line_of(call('answer', re=mail['id'], text=...))}"
