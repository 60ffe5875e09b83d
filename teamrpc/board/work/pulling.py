"""`next`: renew, lease or take a card; or let the leased one go."""

from typing import TYPE_CHECKING, Any, TypedDict

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards, moves, signatures, views
from teamrpc.board.mail import mail
from teamrpc.board.members import admission, members
from teamrpc.board.model import OWNER_ID, Card
from teamrpc.board.tx import Tx, nobody
from teamrpc.board.work import assignment, takeable
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import card_list, counted, gist, quoted

if TYPE_CHECKING:
    from teamrpc.protocol import results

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


def next_card(tx: Tx, params: NextParams) -> "results.Pulled":
    check_flags(params)
    require_team_file(tx, "next")
    if params.get("wait") and tx.settings.cadence is None:
        raise Invalid("next.invocation", "--wait needs tasks.cadence in the team file", "add `cadence: 10s` to tasks")
    _admit(tx)
    if params.get("release"):
        return _release(tx)
    return _pull(tx, params) or _nothing(tx, params)


def await_card(tx: Tx, params: NextParams, first: "results.Pulled") -> "results.Pulled | None":
    if first["status"] != "none":
        return first
    require_team_file(tx, "next")
    return _pull(tx, params)


def require_team_file(tx: Tx, command: str) -> None:
    fault = (tx.fact("team file") or {"fault": "the team file is not there"})["fault"]
    if fault:
        absent = fault.startswith("the team file is not there")
        raise Refusal(f"{command}.file", fault, "team init" if absent else "mend .agents/team.yaml")


def source_problems(tx: Tx, command: str) -> list[str]:
    """The source's bad records; or a refusal, if it could not be read at all."""
    if tx.settings.source is None:
        return []
    if tx.settings.source != "file":
        broker = tx.fact("broker")
        if not broker or not tx.store.open_bells([broker["bell"]]):
            message = "the broker is not running; the owner starts it with `team broker`"
            raise Refusal(f"{command}.broker", message, "team broker")
        if tx.fact("source") is None:
            raise Refusal(f"{command}.broker", "the broker is still reading the tracker", "try again in a moment")
    state = tx.fact("source") or {}
    if fault := state.get("fault"):
        raise Refusal(f"{command}.{fault['id']}", fault["message"], fault["repair"])
    problems: list[str] = state.get("problems", [])
    return problems


def _admit(tx: Tx) -> None:
    identity, seats = tx.connection.identity, tx.settings.seats
    if not identity:
        raise nobody("next.caller")
    try:
        if refusal := admission.off_its_pane(tx, tx.caller_name or identity):
            raise refusal
        admission.arrive(tx, even_unjoined=False)
    except Refusal as refusal:
        raise Refusal("next.caller", refusal.message, refusal.repair) from None
    if tx.me.id == OWNER_ID or (seats and not tx.is_seat(tx.me)):
        message = f"only a seat of this team pulls a task; this call is {tx.me.name}"
        raise Refusal("next.caller", message, "team up" if seats else "TEAM_ID=NAME team next")


def _result(tx: Tx, status: Any, summary: str, card: Card | None = None, renewed: bool = False) -> "results.Pulled":
    action: Any = {"claimed": "claim", "released": "release", "none": "none"}[status]
    return {
        "status": status,
        "action": action,
        "summary": summary,
        "project": tx.settings.project,
        "session": tx.settings.session,
        "card": views.card(tx, card) if card else None,
        "renewed": renewed,
    }


def _release(tx: Tx) -> "results.Pulled":
    card = cards.leased_by(tx, tx.me)
    if not card:
        if held := [each.id for each in cards.held_by(tx, tx.me)]:
            tx.warn(f"you hold {card_list(held)} without a lease; `team reclaim CARD` hands one back")
        return _result(tx, "none", "nothing is held")
    assignment.return_to_backlog(tx, card, "released")
    members.change(tx, tx.me, released=card.id)
    return _result(tx, "released", f"released {card.id}", card)


def _pull(tx: Tx, params: NextParams) -> "results.Pulled | None":
    problems = source_problems(tx, "next")
    tx.store.prefetch("cards.first_workable", holder=tx.me.id, after="")
    takeable.prefetch_best(tx, skipped=1)
    card = cards.leased_by(tx, tx.me)
    renewed = card is not None
    card = card or _lease_held(tx) or _take(tx, params.get("mine", False))
    if not card:
        if problems:
            raise Refusal("next.shape", "\n".join(problems), f"mend {tx.settings.path or 'the record'}")
        return None
    for problem in problems:
        tx.warn(problem)
    if card.missing or card.fields.get("status"):
        tx.warn(f"#{card.id} is {'no longer in' if card.missing else 'marked done in'} its source")
    if card.lane == "plan":
        tx.warn(f"#{card.id} is gated: {assignment.next_step(tx, card)}")
    mail.set_idle(tx, tx.me, None)
    members.change(tx, tx.me, called_at=tx.now)
    return _result(tx, "claimed", f"claimed {card.id}", card, renewed)


def _lease_held(tx: Tx) -> Card | None:
    after = ""
    while held := cards.select(tx, "cards.first_workable", holder=tx.me.id, after=after):
        for card in held:
            if signatures.awaits_approval(card):
                continue
            starts = not signatures.is_gated(card, tx.settings) and not moves.full_lane(tx, "execute")
            for handoff in mail.select(tx, "mail.passing", card=card.id):
                tx.warn(f"{members.name_of(tx, handoff.sender)} handed you #{card.id}: {quoted(handoff.text, 2000)}")
            cards.write(tx, card, "leased", leased=1, lane="execute" if starts else card.lane)
            return card
        after = held[-1].place
    return None


def _take(tx: Tx, mine: bool) -> Card | None:
    me, passed = tx.me, [tx.me.released]
    while card := takeable.best(tx, me, mine, passed) or (me.released and takeable.best(tx, me, mine, passed[1:])):
        lane = moves.lane_when_pulled(tx, card)
        full = moves.full_lane(tx, lane) if card.lane != lane else None
        if card.holder is not None and card.lost_leases + 1 >= MOST_LOST_LEASES:
            _block_for_lead(tx, card)
        elif full:
            tx.warn(full.message)
            if len(passed) > 20:
                return None
            passed.append(card.id)
        else:
            if card.holder is None:
                if card.note_count:
                    tx.warn(f"#{card.id} has {counted(card.note_count, 'note')} from before: team show {card.id}")
                cards.write(tx, card, "pulled", holder=me.id, leased=1, lane=lane, work=assignment.here(tx))
            else:
                _retake(tx, card, lane)
            members.change(tx, me, released=None)
            assignment.warn_of_missing_commits(tx, card)
            return card
    return None


def _retake(tx: Tx, card: Card, lane: str) -> None:
    assert card.holder is not None
    former, work = members.get(tx, card.holder), card.work or {}
    notes = tx.store.rows("cards.last_notes", card=card.id, limit=1)
    worktree = worktrees.for_caller(tx, work["worktree"]) if work else "unknown"
    trail = [f"worktree {worktree}", f"branch {work.get('branch') or 'unknown'}"]
    trail += [f"last note {quoted(note['text'], 500)}" for note in notes]
    tx.warn(f"#{card.id} was held by {former.name}, whose lease ran out: {', '.join(trail)}")
    ousted = [id for id in [*(card.ousted or ()), former.id] if id != tx.me.id]
    columns: dict[str, Any] = {
        "lane": lane,
        "ousted": ousted,
        "lost_leases": card.lost_leases + 1,
        "work": assignment.here(tx),
    }
    cards.write(tx, card, "retaken", f"from {former.name}", holder=tx.me.id, **columns)
    mail.tell(tx, former.id, card, f"Your lease on #{card.id} ran out, and {tx.me.name} has taken it. Leave it be.")


def _block_for_lead(tx: Tx, card: Card) -> None:
    former = card.holder
    note = f"its lease was lost {MOST_LOST_LEASES} times, last by {members.name_of(tx, former)}"
    block = {"kind": "decision", "note": note, "by": None, "lane": "backlog"}
    cards.change(tx, card, lane="blocked", holder=None, block=block, lost_leases=0)
    tx.log("blocked", card.id, note)
    mail.tell(tx, former, card, f"Your lease on #{card.id} ran out, and the card is now blocked for the lead.")
    mail.tell_lead(tx, card, f"#{card.id} ({gist(card.title)}) is blocked: {note}. `team unblock {card.id}` frees it.")


def _nothing(tx: Tx, params: NextParams) -> "results.Pulled":
    mine = params.get("mine", False)
    # A caller that waits takes the card itself, and needs no wake.
    mail.set_idle(tx, tx.me, None if params.get("wait") else "mine" if mine else "any")
    tx.warn(_why_nothing(tx))
    if tx.settings.source == "file" and (place := home.in_another_clone(tx)):
        tx.warn(f"the task file that counts is the one in {place}, not this clone's")
    return _result(tx, "none", "nothing is assigned to you" if mine else "nothing is takeable")


def _why_nothing(tx: Tx) -> str:
    reasons = []
    if waiting := cards.tally(tx, "waiting"):
        first = cards.select(tx, "cards.in_stage", stage="waiting", after="", limit=20)
        among = {card.id for card in first}
        ids = list(dict.fromkeys(id for card in first for id in card.waits_on or ()))
        roots = [id for id in ids if id not in among] or ids
        reasons.append(f"{waiting:,} {'waits' if waiting == 1 else 'wait'} on {card_list(roots)}")
    if ready := cards.tally(tx, "ready"):
        reasons.append(f"{counted(ready, 'card')} in backlog cannot go to you (assignee, needs, repos or a full lane)")
    if held := cards.tally(tx, "plan", "execute", "blocked", "review"):
        reasons.append(f"{held:,} in progress or blocked")
    if reasons:
        return "; ".join(reasons)
    done = cards.tally(tx, "done", "unlanded")
    return f"all done ({counted(done, 'card')})" if done else f"{home.project(tx)} has no tasks yet"
