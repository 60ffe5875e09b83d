"""Making the board equal to an export, in one transaction."""

from collections import Counter
from typing import TYPE_CHECKING, NotRequired, TypedDict

from teamrpc.board import blockers, cards, export_format, exporting, gates, limits, members, seats, spool
from teamrpc.board.rows import OWNER_ID
from teamrpc.board.turn import Turn
from teamrpc.refusal import Refusal
from teamrpc.store.base import Row

if TYPE_CHECKING:
    from teamrpc import shapes
    from teamrpc.board.export_reader import Export


class RestoreParams(TypedDict):
    text: str
    cursor: NotRequired[str]
    more: NotRequired[bool]
    replace: NotRequired[bool]


def restore(turn: Turn, params: RestoreParams) -> "shapes.Restored":
    if not turn.leads:
        message = f"only the lead ({turn.settings.lead}) or the owner may import"
        raise Refusal("import.caller", message, f"team ask to {turn.settings.lead}")
    if not params.get("replace") and turn.store.row("whole.first_own_act"):
        repair = "keep it with `team export FILE`, then add --replace"
        raise Refusal("import.history", "this board has a history of its own, which an import would erase", repair)
    with spool.use(turn.line, "import", limits.number("cursor", params.get("cursor", 0))) as file:
        file.write(params["text"].encode())
        size = file.truncate()
    if params.get("more"):
        return {"cursor": str(size), "counts": {}}
    export = turn.outside("import", lambda: _read(turn))
    _replace(turn, export)
    turn.afterwards.append(lambda: spool.discard(turn.line, "import"))
    return {"cursor": None, "counts": {kind: len(rows) for kind, rows in export.rows.items()}}


def _read(turn: Turn) -> "Export":
    from teamrpc.board.export_reader import Export

    file = turn.line.spools["import"]
    file.seek(0)
    return Export(file)


def _replace(turn: Turn, export: "Export") -> None:
    rows = {kind: list(found.values()) for kind, found in export.rows.items()}
    unread = Counter(each["recipient"] for each in rows["mail"] if each["read_at"] is None)
    rows["member"] = [
        {**each, "name_key": each["name"].lower(), "unread": unread[each["id"]]} for each in rows["member"]
    ]
    _keep_those_present(turn, rows)
    for kind, (_, table) in export_format.ROWS.items():
        turn.store.clear(table)
        if kind != "card":
            turn.store.insert(table, *rows[kind])
    turn.store.clear("blockers")
    for cache in (turn.members, turn.standings, turn.cards, turn.before):
        cache.clear()
    turn.caller = members.identified(turn, turn.line.identity)

    # No number goes back, since a listener knows by numbers what it has passed on.
    for kind in ("member", "note", "event", "mail"):
        turn.counters[kind] = max([turn.count(kind), *export.rows[kind]])
    for kind in export_format.COUNTERS:
        turn.counters[kind] = max(turn.count(kind), export.header[f"last_{kind}"])
    for fact in ("source", "plans", "landing"):
        turn.set_fact(fact, None)
    _store_cards(turn, rows["card"], Counter(each["card"] for each in rows["note"]))
    seats.declare(turn)
    turn.concerned.update(export.rows["member"])
    turn.log("imported")
    if outbox := turn.fact("outbox"):  # Another board's history is not posted to the tracker.
        turn.set_fact("outbox", {**outbox, "after": turn.count("event")})


def _keep_those_present(turn: Turn, rows: dict[str, list[Row]]) -> None:
    """A name that is in use here stays with the process that uses it, and with that process's connections."""
    by_name = {each["name_key"]: each for each in rows["member"]}
    heirs = {OWNER_ID: by_name["owner"]}
    for present in members.everyone(turn):
        if present.joined and (heir := by_name.get(present.name_key)):
            heirs[present.id] = heir
            heir.update(joined=1, pane=present.pane)
    kept = {
        each["id"]: heirs[each["member"]]["id"] for each in exporting.rows(turn, "identity") if each["member"] in heirs
    }
    taken = set(kept.values())
    rows["identity"] = [each for each in rows["identity"] if each["id"] not in kept and each["member"] not in taken]
    rows["identity"] += [{"id": id, "member": member} for id, member in kept.items()]
    for link in turn.store.rows("links.all"):
        if link["member"] in heirs:
            turn.store.update("links", link["id"], {"member": heirs[link["member"]]["id"]})
        else:
            turn.store.delete("links", link["id"])


def _store_cards(turn: Turn, rows: list[Row], notes: Counter[str]) -> None:
    for counter in [counter for counter in turn.counters if counter.startswith("in ")]:
        del turn.counters[counter]
    drafts = [cards.draft(turn, **row, note_count=notes[row["id"]]) for row in rows]
    blockers.link_all(turn, drafts)
    cards.store(turn, drafts)
    turn.before.clear()  # Nothing follows from these cards: what did is in the export.
    turn.counters["position"] = max([0, *(card.position - cards.OWN_POSITIONS for card in drafts)])
    for card in drafts:
        if card.contract and card.contract["plan"] and card.lane not in ("done", "dropped"):
            gates.watch_plan(turn, card)
