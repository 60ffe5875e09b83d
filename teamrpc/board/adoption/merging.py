"""What changed in the source since the last run, set against what was done on the board. It writes nothing.

A run keeps a digest of each value that it took in. A field whose value there has another digest now changed there,
and one whose value here has another digest was edited here. The board's edit wins.
"""

from collections import Counter
from dataclasses import dataclass, field

from teamrpc.board.adoption.entries import Entry
from teamrpc.board.adoption.matching import Look, digest
from teamrpc.board.cards import editing, signatures
from teamrpc.board.model import BY_CHILDREN, Card
from teamrpc.board.transfer.export_format import Seen, Time
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.backlogs import Comment, Skipped, State
from teamrpc.protocol.vocabulary import Lane

LANES: dict[State, Lane] = {
    "open": "backlog",
    "done": "done",
    "deferred": "blocked",
    "cancelled": "dropped",
    "excluded": "dropped",
}
_MOST_FORMER = 50


@dataclass
class Outcome:
    seen: Seen
    values: card_fields.Record = field(default_factory=dict)
    """The fields to write."""
    lane: Lane | None = None
    comments: list[Comment] = field(default_factory=list)
    remarks: list[Skipped] = field(default_factory=list)


def _digests(name: str, value: object) -> list[str]:
    """Of the whole value, and then of each item of a list."""
    items = value if isinstance(value, list) else []
    return [digest(f"{name} {' '.join(items) if items else value or ''}"), *map(digest, items)]


def was_moved_here(entry: Entry) -> bool:
    return bool(entry.card and entry.seen and entry.card.moved_at != entry.seen["moved_at"])


def merge(tx: Tx, entry: Entry, look: Look, worktree: str) -> Outcome:
    card, before, lane = entry.card, entry.seen, LANES[entry.record["state"]]
    seen: Seen = {
        "id": look.id,
        "title": look.title,
        "under": look.under,
        "after": look.after,
        "digests": dict(before["digests"]) if before else {},
        "former": dict(before["former"]) if before else {},
        "comments": list(before["comments"]) if before else [],
        "moved_at": before["moved_at"] if before else Time(tx.now),
    }
    outcome = Outcome(seen)
    _add_comments(entry, outcome)
    theirs: dict[str, object] = {**entry.values, "lane": lane}
    if not card:
        seen["digests"] = {name: _digests(name, value) for name, value in theirs.items() if value}
        if lane != "backlog":
            seen["former"][_digests("lane", "backlog")[0]] = worktree
        outcome.values, outcome.lane = entry.values, lane
        return outcome
    for name, value in theirs.items():
        now, last = _digests(name, value), seen["digests"].get(name) or _digests(name, None)
        if now == last:
            continue
        # Only the worktree that replaced a value can bring it back. In another, the file is merely behind.
        if seen["former"].get(now[0], worktree) != worktree:
            what = "status" if name == "lane" else name.replace("_", "-")
            outcome.remarks.append(entry.remark(f"keeps its {what}: this copy is older than one adopted elsewhere"))
        elif _move(tx, entry, card, lane, outcome) if name == "lane" else _edit(entry, card, name, last, outcome):
            seen["digests"][name] = now
            seen["former"] = dict([*seen["former"].items(), (last[0], worktree)][-_MOST_FORMER:])
    return outcome


def _add_comments(entry: Entry, outcome: Outcome) -> None:
    counts: Counter[str] = Counter()
    known = set(outcome.seen["comments"])
    for comment in entry.record["comments"]:
        counts[said := f"{comment['author']}\n{comment['text']}"] += 1
        if (mark := digest(f"{counts[said]} {said}")) not in known:
            outcome.seen["comments"].append(mark)
            outcome.comments.append(comment)


def _edit(entry: Entry, card: Card, name: str, last: list[str], outcome: Outcome) -> bool:
    ours, theirs = editing.values(card).get(name), entry.values[name]
    if name in card_fields.LISTS:
        had, mine, given = set(last[1:]), ours if isinstance(ours, list) else [], dict.fromkeys(theirs or ())
        kept = [item for item in mine if item in given or digest(item) not in had]
        theirs = list(dict.fromkeys([*kept, *(item for item in given if digest(item) not in had)])) or None
    elif ours != theirs and _digests(name, ours) != last:
        outcome.remarks.append(entry.remark(f"keeps its {name}, which was edited here, and has changed there too"))
        return True
    if ours != theirs:
        outcome.values[name] = theirs
        is_over_here = card.lane in ("done", "dropped") and was_moved_here(entry)
        if name in ("title", "parent") and is_over_here and entry.record["state"] == "open":
            remark = f"has a new {name} there, and stays {card.lane}; if it is new work, reopen it"
            outcome.remarks.append(entry.remark(remark))
    return True


def _move(tx: Tx, entry: Entry, card: Card, lane: Lane, outcome: Outcome) -> bool:
    """Follow a new status. False leaves it for a later run."""
    is_finished = card.lane in ("done", "dropped")
    if (lane == card.lane and not card.is_parked) or (card.lane == "done" and lane == "dropped"):
        return True
    if lane == "backlog" and card.done_by == BY_CHILDREN:
        return True  # It opens again by itself, with a new child.
    there = f"is {entry.record['why']} there"
    if was_moved_here(entry) and is_finished:
        outcome.remarks.append(entry.remark(f"{there}, but stays {card.lane}, as it was made here"))
        return True
    if lane == "backlog" and was_moved_here(entry):
        return True
    if card.is_under_way:
        hindrance = "somebody holds it" if card.holder is not None else "it has work that has not landed"
    elif lane == "done" and entry.has_part_under_way:
        hindrance = "a part of it is under way"
    elif lane == "done" and signatures.is_gated(card, tx.settings):
        hindrance = "it is done only through its gate"
    else:
        outcome.lane = lane
        return True
    outcome.remarks.append(entry.remark(f"{there}, but stays in {card.lane}, since {hindrance}"))
    return False
