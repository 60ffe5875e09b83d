"""Looking at cards: list, show, the source's records, and the caller's own."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from teamrpc.board import cards, home, limits, mail, members, moves, views
from teamrpc.board.rows import OWNER_ID, Card, CardLine
from teamrpc.board.turn import Turn, nobody
from teamrpc.refusal import Invalid
from teamrpc.text import quoted
from teamrpc.times import rfc3339

if TYPE_CHECKING:
    from teamrpc import shapes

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


def list_cards(turn: Turn, params: ListParams) -> "shapes.Cards":
    found, limit, total = _listed(turn, params, "cards.in_stage", cards.select)
    page = _page(turn, found[:limit])
    return {"cards": page, "total": total, "cursor": found[len(page) - 1].place if len(found) > len(page) else None}


def list_lines(turn: Turn, params: ListParams) -> "shapes.CardLines":
    found, limit, total = _listed(turn, params, "cards.lines_in_stage", _select_lines)
    page = [views.card_line(turn, card) for card in found[:limit]]
    return {"cards": page, "total": total, "cursor": found[limit - 1].place if len(found) > limit else None}


def _select_lines(turn: Turn, query: str, **arguments: Any) -> list[CardLine]:
    return [CardLine(row) for row in turn.store.rows(query, **arguments)]


def _listed(
    turn: Turn, params: ListParams, query: str, select: Callable[..., list[Listed]]
) -> tuple[list[Listed | Card], int, int]:
    """The page's cards and one more, the page's size, and how many pass the filters in all."""
    limit, after = limits.page(params, 50), params.get("cursor", "")
    if after and after[-14:-13] != " ":  # a card's place ends in its position
        raise Invalid("params.cursor", f"cursor: {quoted(after)} is not one that list gave", "pass it whole, in quotes")
    lanes = [params["lane"]] if "lane" in params else cards.STAGES
    stages = [stage for lane in lanes for stage in cards.STAGES[lane] if stage == "ready" or not params.get("ready")]
    if "holder" in params or params.get("text"):
        ids, total = _matching(turn, params, stages, after, limit + 1)
        for id in ids:
            turn.store.expect("cards.by_id", id=id)
        return [cards.require(turn, id) for id in ids], limit, total
    shares = _shares(turn, [stage for stage in stages if cards.tally(turn, stage)], after, limit + 1)
    for stage, share in shares.items():
        turn.store.expect(query, stage=stage, after=after, limit=share)
    found = [card for stage in shares for card in select(turn, query, stage=stage, after=after, limit=shares[stage])]
    return [*sorted(found, key=lambda card: card.place)], limit, cards.tally(turn, *stages)


def _shares(turn: Turn, stages: list[str], after: str, count: int) -> dict[str, int]:
    """How many of the next `count` cards each stage has, by its index entries alone."""
    if len(stages) < 2:
        return dict.fromkeys(stages, count)
    for stage in stages:
        turn.store.expect("cards.places_in_stage", stage=stage, after=after, limit=count)
    places = sorted(
        (place, stage)
        for stage in stages
        for place in turn.store.values("cards.places_in_stage", stage=stage, after=after, limit=count)
    )
    chosen = [stage for _, stage in places[:count]]
    return {stage: chosen.count(stage) for stage in set(chosen)}


def _matching(turn: Turn, params: ListParams, stages: list[str], after: str, count: int) -> tuple[list[str], int]:
    """The ids of the next cards that pass the filters, and how many pass in all."""
    text = params.get("text", "")[:500].casefold().removeprefix("#")
    pattern = "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
    if "holder" in params:
        holder = members.named(turn, params["holder"]) or members.require(turn, params["holder"])
        held = turn.store.rows("cards.places_held_by", holder=holder.id, pattern=pattern)
        rows = [row for row in held if row["stage"] in stages]
        total = len(rows)
    else:
        rows, total = [], 0
        for stage in stages:
            if cards.tally(turn, stage) and (
                matches := turn.store.values("cards.count_matching", stage=stage, pattern=pattern)[0]
            ):
                total += matches
                rows += turn.store.rows("cards.places_matching", stage=stage, pattern=pattern, after=after, limit=count)
    return [row["id"] for row in sorted(rows, key=lambda row: row["place"]) if row["place"] > after][:count], total


def _page(turn: Turn, found: list[Card]) -> "list[shapes.Card]":
    """Views of the cards, ending early once long texts have filled a page."""
    page, size = [], 0
    for index, card in enumerate(found):
        for coming in found[index : index + _NOTES_AT_ONCE] if index % _NOTES_AT_ONCE == 0 else ():
            if coming.note_count:
                turn.store.expect("cards.last_notes", card=coming.id, limit=1)
        page.append(view := views.card(turn, card, notes=1))
        size += len(card.description or "") + sum(len(note["text"]) for note in view["notes"])
        if size > _LARGEST_PAGE:
            break
    return page


class ShowParams(TypedDict):
    card: str | int


def show(turn: Turn, params: ShowParams) -> "shapes.Shown":
    card = cards.require(turn, params["card"], even_hidden=True)
    return {
        "card": views.card(turn, card, notes=card.note_count),
        "holds_up": turn.store.values("blockers.dependent_ids", blocker=card.id, limit=limits.LONGEST_LIST),
        "moves": moves.legal(turn, card),
    }


class RecordsParams(TypedDict, total=False):
    cursor: str


def source_records(turn: Turn, params: RecordsParams) -> "shapes.Records":
    from teamrpc.board import pulling

    pulling.require_team_file(turn, "issues")
    problems = pulling.source_problems(turn, "issues")
    after = limits.number("cursor", params["cursor"]) if "cursor" in params else -1
    found = cards.select(turn, "cards.source_page", own=turn.settings.source is None, after=after, limit=5001)
    page = _page(turn, found[:5000])
    return {
        "project": turn.settings.project,
        "session": turn.settings.session,
        "cards": page,
        "problems": problems,
        "cursor": str(found[len(page) - 1].position) if len(found) > len(page) else None,
    }


class MeParams(TypedDict):
    pass


def me(turn: Turn, params: MeParams) -> "shapes.Me":
    from teamrpc.board import arrival, presence, progress

    if not turn.line.identity:
        raise nobody()
    member = turn.caller
    if not member and (
        refusal := arrival.off_its_pane(turn, turn.line.identity) or arrival.name_in_use(turn, turn.line.identity)
    ):
        raise refusal
    held = cards.held_by(turn, member) if member else []
    unread = mail.select(turn, "mail.unread", member=member.id, after=0, limit=20) if member else []
    role: Literal["owner", "lead", "seat", "member"] = "member"
    if member:
        role = "owner" if member.id == OWNER_ID else "lead" if turn.leads else "seat" if turn.is_seat(member) else role
    return {
        "name": turn.caller_name,
        "role": role,
        "project": home.project(turn),
        "paused_until": rfc3339(member.paused_until) if member and presence.is_paused(turn, member) else None,
        "cards": [views.card(turn, card, notes=3) for card in held[:50]],
        "holds": turn.store.values("holds.of_member", member=member.id) if member else [],
        "mail": [views.mail(turn, each) for each in unread],
        "unread": member.unread if member else 0,
        "next": "team inbox --ack" if unread else progress.next_command(turn, held),
    }
