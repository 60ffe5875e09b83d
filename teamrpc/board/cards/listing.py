"""Looking at cards: list, show, the source's records, and the caller's own."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from teamrpc.board import home
from teamrpc.board.cards import cards, moves, views
from teamrpc.board.mail import mail
from teamrpc.board.members import members
from teamrpc.board.model import OWNER_ID, Card, CardLine
from teamrpc.board.tx import Tx, nobody
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Invalid
from teamrpc.protocol.text import quoted
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.protocol import results

_NOTES_AT_ONCE = 25
Listed = TypeVar("Listed", bound=CardLine)

_LARGEST_PAGE = 1024 * 1024


class ListParams(TypedDict, total=False):
    lane: Literal["backlog", "plan", "execute", "blocked", "review", "done"]
    holder: str
    ready: bool
    text: str
    limit: int
    cursor: str


def list_cards(tx: Tx, params: ListParams) -> "results.Cards":
    found, limit, total = _listed(tx, params, "cards.in_stage", cards.select)
    page = _page(tx, found[:limit])
    return {"cards": page, "total": total, "cursor": found[len(page) - 1].place if len(found) > len(page) else None}


def list_lines(tx: Tx, params: ListParams) -> "results.CardLines":
    found, limit, total = _listed(tx, params, "cards.lines_in_stage", _select_lines)
    page = [views.card_line(tx, card) for card in found[:limit]]
    return {"cards": page, "total": total, "cursor": found[limit - 1].place if len(found) > limit else None}


def _select_lines(tx: Tx, query: str, **arguments: Any) -> list[CardLine]:
    return [CardLine(row) for row in tx.store.rows(query, **arguments)]


def _listed(
    tx: Tx, params: ListParams, query: str, select: Callable[..., list[Listed]]
) -> tuple[list[Listed | Card], int, int]:
    """The page's cards and one more, the page's size, and how many pass the filters in all."""
    limit, after = limits.page(params, 50), params.get("cursor", "")
    if after and after[-14:-13] != " ":  # a card's place ends in its position
        raise Invalid("params.cursor", f"cursor: {quoted(after)} is not one that list gave", "pass it whole, in quotes")
    lanes = [params["lane"]] if "lane" in params else cards.STAGES
    stages = [stage for lane in lanes for stage in cards.STAGES[lane] if stage == "ready" or not params.get("ready")]
    if "holder" in params or params.get("text"):
        ids, total = _matching(tx, params, stages, after, limit + 1)
        for id in ids:
            tx.store.prefetch("cards.by_id", id=id)
        return [cards.require(tx, id) for id in ids], limit, total
    shares = _shares(tx, [stage for stage in stages if cards.tally(tx, stage)], after, limit + 1)
    for stage, share in shares.items():
        tx.store.prefetch(query, stage=stage, after=after, limit=share)
    found = [card for stage in shares for card in select(tx, query, stage=stage, after=after, limit=shares[stage])]
    return [*sorted(found, key=lambda card: card.place)], limit, cards.tally(tx, *stages)


def _shares(tx: Tx, stages: list[str], after: str, count: int) -> dict[str, int]:
    """How many of the next `count` cards each stage has, by its index entries alone."""
    if len(stages) < 2:
        return dict.fromkeys(stages, count)
    for stage in stages:
        tx.store.prefetch("cards.places_in_stage", stage=stage, after=after, limit=count)
    places = sorted(
        (place, stage)
        for stage in stages
        for place in tx.store.values("cards.places_in_stage", stage=stage, after=after, limit=count)
    )
    chosen = [stage for _, stage in places[:count]]
    return {stage: chosen.count(stage) for stage in set(chosen)}


def _matching(tx: Tx, params: ListParams, stages: list[str], after: str, count: int) -> tuple[list[str], int]:
    """The ids of the next cards that pass the filters, and how many pass in all."""
    text = params.get("text", "")[:500].casefold().removeprefix("#")
    pattern = "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
    if "holder" in params:
        holder = members.named(tx, params["holder"]) or members.require(tx, params["holder"])
        held = tx.store.rows("cards.places_held_by", holder=holder.id, pattern=pattern)
        rows = [row for row in held if row["stage"] in stages]
        total = len(rows)
    else:
        rows, total = [], 0
        for stage in stages:
            if cards.tally(tx, stage) and (
                matches := tx.store.values("cards.count_matching", stage=stage, pattern=pattern)[0]
            ):
                total += matches
                rows += tx.store.rows("cards.places_matching", stage=stage, pattern=pattern, after=after, limit=count)
    return [row["id"] for row in sorted(rows, key=lambda row: row["place"]) if row["place"] > after][:count], total


def _page(tx: Tx, found: list[Card]) -> "list[results.Card]":
    """Views of the cards, ending early once long texts have filled a page."""
    page, size = [], 0
    for index, card in enumerate(found):
        for coming in found[index : index + _NOTES_AT_ONCE] if index % _NOTES_AT_ONCE == 0 else ():
            if coming.note_count:
                tx.store.prefetch("cards.last_notes", card=coming.id, limit=1)
        page.append(view := views.card(tx, card, notes=1))
        size += len(card.description or "") + sum(len(note["text"]) for note in view["notes"])
        if size > _LARGEST_PAGE:
            break
    return page


class ShowParams(TypedDict):
    card: str | int


def show(tx: Tx, params: ShowParams) -> "results.Shown":
    card = cards.require(tx, params["card"], even_hidden=True)
    return {
        "card": views.card(tx, card, notes=card.note_count),
        "holds_up": tx.store.values("blockers.dependent_ids", blocker=card.id, limit=limits.LONGEST_LIST),
        "moves": moves.legal(tx, card),
    }


class RecordsParams(TypedDict, total=False):
    cursor: str


def source_records(tx: Tx, params: RecordsParams) -> "results.Records":
    from teamrpc.board.work import pulling

    pulling.require_team_file(tx, "issues")
    problems = pulling.source_problems(tx, "issues")
    after = limits.number("cursor", params["cursor"]) if "cursor" in params else -1
    found = cards.select(tx, "cards.source_page", own=tx.settings.source is None, after=after, limit=5001)
    page = _page(tx, found[:5000])
    return {
        "project": tx.settings.project,
        "session": tx.settings.session,
        "cards": page,
        "problems": problems,
        "cursor": str(found[len(page) - 1].position) if len(found) > len(page) else None,
    }


class MeParams(TypedDict):
    pass


def me(tx: Tx, params: MeParams) -> "results.Me":
    from teamrpc.board.members import admission, presence
    from teamrpc.board.work import progress

    if not tx.connection.identity:
        raise nobody()
    member = tx.caller
    if not member and (
        refusal := admission.off_its_pane(tx, tx.connection.identity)
        or admission.name_in_use(tx, tx.connection.identity)
    ):
        raise refusal
    held = cards.held_by(tx, member) if member else []
    unread = mail.select(tx, "mail.unread", member=member.id, after=0, limit=20) if member else []
    role: Literal["owner", "lead", "seat", "member"] = "member"
    if member:
        role = "owner" if member.id == OWNER_ID else "lead" if tx.leads else "seat" if tx.is_seat(member) else role
    return {
        "name": tx.caller_name,
        "role": role,
        "project": home.project(tx),
        "paused_until": rfc3339(member.paused_until) if member and presence.is_paused(tx, member) else None,
        "cards": [views.card(tx, card, notes=3) for card in held[:50]],
        "holds": tx.store.values("holds.of_member", member=member.id) if member else [],
        "mail": [views.mail(tx, each) for each in unread],
        "unread": member.unread if member else 0,
        "next": "team inbox --ack" if unread else progress.next_command(tx, held),
    }
