"""`next`: renew, lease or take a card; or let the leased one go."""

from typing import TYPE_CHECKING, Any, TypedDict

from teamrpc.board import arrival, cards, holding, home, mail, members, moves, places, signatures, takeable, views
from teamrpc.board.rows import OWNER_ID, Card
from teamrpc.board.turn import Turn, nobody
from teamrpc.refusal import Invalid, Refusal
from teamrpc.text import card_list, counted, gist, quoted

if TYPE_CHECKING:
    from teamrpc import shapes

MOST_LOST_LEASES = 3


class NextParams(TypedDict, total=False):
    mine: bool
    release: bool
    wait: bool
    timeout: str | float


def check_flags(params: NextParams) -> None:
    for flag in ("mine", "wait"):
        if params.get(flag) and params.get("release"):
            raise Invalid("next.invocation", f"--{flag} and --release are not used together", "team next --help")


def next_card(turn: Turn, params: NextParams) -> "shapes.Pulled":
    check_flags(params)
    require_team_file(turn, "next")
    if params.get("wait") and turn.settings.cadence is None:
        raise Invalid("next.invocation", "--wait needs tasks.cadence in the team file", "add `cadence: 10s` to tasks")
    _admit(turn)
    if params.get("release"):
        return _release(turn)
    return _pull(turn, params) or _nothing(turn, params)


def await_card(turn: Turn, params: NextParams, first: "shapes.Pulled") -> "shapes.Pulled | None":
    if first["status"] != "none":
        return first
    require_team_file(turn, "next")
    return _pull(turn, params)


def require_team_file(turn: Turn, command: str) -> None:
    fault = (turn.fact("team file") or {"fault": "the team file is not there"})["fault"]
    if fault:
        absent = fault.startswith("the team file is not there")
        raise Refusal(f"{command}.file", fault, "team init" if absent else "mend .agents/team.yaml")


def source_problems(turn: Turn, command: str) -> list[str]:
    """The source's bad records; or a refusal, if it could not be read at all."""
    if turn.settings.source is None:
        return []
    if turn.settings.source != "file":
        broker = turn.fact("broker")
        if not broker or not turn.store.open_bells([broker["bell"]]):
            message = "the broker is not running; the owner starts it with `team broker`"
            raise Refusal(f"{command}.broker", message, "team broker")
        if turn.fact("source") is None:
            raise Refusal(f"{command}.broker", "the broker is still reading the tracker", "try again in a moment")
    state = turn.fact("source") or {}
    if fault := state.get("fault"):
        raise Refusal(f"{command}.{fault['id']}", fault["message"], fault["repair"])
    problems: list[str] = state.get("problems", [])
    return problems


def _admit(turn: Turn) -> None:
    identity, seats = turn.line.identity, turn.settings.seats
    if not identity:
        raise nobody("next.caller")
    try:
        if refusal := arrival.off_its_pane(turn, turn.caller_name or identity):
            raise refusal
        arrival.arrive(turn, even_unjoined=False)
    except Refusal as refusal:
        raise Refusal("next.caller", refusal.message, refusal.repair) from None
    if turn.me.id == OWNER_ID or (seats and not turn.is_seat(turn.me)):
        message = f"only a seat of this team pulls a task; this call is {turn.me.name}"
        raise Refusal("next.caller", message, "team up" if seats else "TEAM_ID=NAME team next")


def _result(turn: Turn, status: Any, summary: str, card: Card | None = None, renewed: bool = False) -> "shapes.Pulled":
    action: Any = {"claimed": "claim", "released": "release", "none": "none"}[status]
    return {
        "status": status,
        "action": action,
        "summary": summary,
        "project": turn.settings.project,
        "session": turn.settings.session,
        "card": views.card(turn, card) if card else None,
        "renewed": renewed,
    }


def _release(turn: Turn) -> "shapes.Pulled":
    card = cards.leased_by(turn, turn.me)
    if not card:
        if held := [each.id for each in cards.held_by(turn, turn.me)]:
            turn.warn(f"you hold {card_list(held)} without a lease; `team reclaim CARD` hands one back")
        return _result(turn, "none", "nothing is held")
    holding.return_to_backlog(turn, card, "released")
    members.change(turn, turn.me, released=card.id)
    return _result(turn, "released", f"released {card.id}", card)


def _pull(turn: Turn, params: NextParams) -> "shapes.Pulled | None":
    problems = source_problems(turn, "next")
    turn.store.expect("cards.first_workable", holder=turn.me.id, after="")
    takeable.expect_best(turn, skipped=1)
    card = cards.leased_by(turn, turn.me)
    renewed = card is not None
    card = card or _lease_held(turn) or _take(turn, params.get("mine", False))
    if not card:
        if problems:
            raise Refusal("next.shape", "\n".join(problems), f"mend {turn.settings.path or 'the record'}")
        return None
    for problem in problems:
        turn.warn(problem)
    if card.missing or card.fields.get("status"):
        turn.warn(f"#{card.id} is {'no longer in' if card.missing else 'marked done in'} its source")
    if card.lane == "plan":
        turn.warn(f"#{card.id} is gated: {holding.next_step(turn, card)}")
    mail.set_idle(turn, turn.me, None)
    members.change(turn, turn.me, called_at=turn.now)
    return _result(turn, "claimed", f"claimed {card.id}", card, renewed)


def _lease_held(turn: Turn) -> Card | None:
    after = ""
    while held := cards.select(turn, "cards.first_workable", holder=turn.me.id, after=after):
        for card in held:
            if signatures.awaits_approval(card):
                continue
            starts = not signatures.is_gated(card, turn.settings) and not moves.full_lane(turn, "execute")
            for handoff in mail.select(turn, "mail.passing", card=card.id):
                turn.warn(
                    f"{members.name_of(turn, handoff.sender)} handed you #{card.id}: {quoted(handoff.text, 2000)}"
                )
            cards.write(turn, card, "leased", leased=1, lane="execute" if starts else card.lane)
            return card
        after = held[-1].place
    return None


def _take(turn: Turn, mine: bool) -> Card | None:
    me, passed = turn.me, [turn.me.released]
    while card := takeable.best(turn, me, mine, passed) or (me.released and takeable.best(turn, me, mine, passed[1:])):
        lane = moves.lane_when_pulled(turn, card)
        full = moves.full_lane(turn, lane) if card.lane != lane else None
        if card.holder is not None and card.lost_leases + 1 >= MOST_LOST_LEASES:
            _block_for_lead(turn, card)
        elif full:
            turn.warn(full.message)
            if len(passed) > 20:
                return None
            passed.append(card.id)
        else:
            if card.holder is None:
                if card.note_count:
                    turn.warn(f"#{card.id} has {counted(card.note_count, 'note')} from before: team show {card.id}")
                cards.write(turn, card, "pulled", holder=me.id, leased=1, lane=lane, work=holding.here(turn))
            else:
                _retake(turn, card, lane)
            members.change(turn, me, released=None)
            holding.warn_of_missing_commits(turn, card)
            return card
    return None


def _retake(turn: Turn, card: Card, lane: str) -> None:
    assert card.holder is not None
    former, work = members.get(turn, card.holder), card.work or {}
    notes = turn.store.rows("cards.last_notes", card=card.id, limit=1)
    worktree = places.for_caller(turn, work["worktree"]) if work else "unknown"
    trail = [f"worktree {worktree}", f"branch {work.get('branch') or 'unknown'}"]
    trail += [f"last note {quoted(note['text'], 500)}" for note in notes]
    turn.warn(f"#{card.id} was held by {former.name}, whose lease ran out: {', '.join(trail)}")
    ousted = [id for id in [*(card.ousted or ()), former.id] if id != turn.me.id]
    columns: dict[str, Any] = {
        "lane": lane,
        "ousted": ousted,
        "lost_leases": card.lost_leases + 1,
        "work": holding.here(turn),
    }
    cards.write(turn, card, "retaken", f"from {former.name}", holder=turn.me.id, **columns)
    mail.tell(turn, former.id, card, f"Your lease on #{card.id} ran out, and {turn.me.name} has taken it. Leave it be.")


def _block_for_lead(turn: Turn, card: Card) -> None:
    former = card.holder
    note = f"its lease was lost {MOST_LOST_LEASES} times, last by {members.name_of(turn, former)}"
    block = {"kind": "decision", "note": note, "by": None, "lane": "backlog"}
    cards.change(turn, card, lane="blocked", holder=None, block=block, lost_leases=0)
    turn.log("blocked", card.id, note)
    mail.tell(turn, former, card, f"Your lease on #{card.id} ran out, and the card is now blocked for the lead.")
    mail.tell_lead(
        turn, card, f"#{card.id} ({gist(card.title)}) is blocked: {note}. `team unblock {card.id}` frees it."
    )


def _nothing(turn: Turn, params: NextParams) -> "shapes.Pulled":
    mine = params.get("mine", False)
    # A caller that waits takes the card itself, and needs no wake.
    mail.set_idle(turn, turn.me, None if params.get("wait") else "mine" if mine else "any")
    turn.warn(_why_nothing(turn))
    if turn.settings.source == "file" and (place := home.in_another_clone(turn)):
        turn.warn(f"the task file that counts is the one in {place}, not this clone's")
    return _result(turn, "none", "nothing is assigned to you" if mine else "nothing is takeable")


def _why_nothing(turn: Turn) -> str:
    reasons = []
    if waiting := cards.tally(turn, "waiting"):
        first = cards.select(turn, "cards.in_stage", stage="waiting", after="", limit=20)
        among = {card.id for card in first}
        ids = list(dict.fromkeys(id for card in first for id in card.waits_on or ()))
        roots = [id for id in ids if id not in among] or ids
        reasons.append(f"{waiting:,} {'waits' if waiting == 1 else 'wait'} on {card_list(roots)}")
    if ready := cards.tally(turn, "ready"):
        reasons.append(f"{counted(ready, 'card')} in backlog cannot go to you (assignee, needs, repos or a full lane)")
    if held := cards.tally(turn, "plan", "execute", "blocked", "review"):
        reasons.append(f"{held:,} in progress or blocked")
    if reasons:
        return "; ".join(reasons)
    done = cards.tally(turn, "done", "unlanded")
    return f"all done ({counted(done, 'card')})" if done else f"{home.project(turn)} has no tasks yet"
