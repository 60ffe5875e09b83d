"""Making the board equal to an export, in one transaction."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from teamrpc.board.cards import blockers, cards, hurrying
from teamrpc.board.members import members
from teamrpc.board.model import OWNER_ID
from teamrpc.board.sessions import seats
from teamrpc.board.transfer import buffer, export_format, exporting
from teamrpc.board.transfer.export_reader import Export
from teamrpc.board.tx import Tx
from teamrpc.board.work import plan_files
from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import Row

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.transfer import RestoreParams


_NUMBERED: tuple[stored.Counter, ...] = ("member", "attempt", "note", "event", "mail")


def restore(tx: Tx, params: RestoreParams) -> results.Restored:
    if not tx.leads:
        raise members.lead_only(tx, "import.caller", "import")
    if not params.get("replace") and tx.store.row("whole.first_own_act"):
        repair = "keep it with `team export FILE`, then add --replace"
        raise Refusal("import.history", "this board has a history of its own, which an import would erase", repair)
    cursor = buffer.write(tx.connection, "import", params["text"], params.get("cursor", 0))
    if params.get("more"):
        return {"cursor": cursor, "counts": {}}
    export = tx.outside("import", lambda: Export(buffer.rewound(tx.connection, "import")))
    _replace(tx, export)
    tx.afterwards.append(lambda: buffer.discard(tx.connection, "import"))
    return {"cursor": None, "counts": {kind: len(rows) for kind, rows in export.rows.items()}}


def _replace(tx: Tx, export: Export) -> None:
    rows = {kind: list(found.values()) for kind, found in export.rows.items()}
    unread = Counter(each["recipient"] for each in rows["mail"] if each["read_at"] is None)
    rows["member"] = [
        {**each, "name_key": each["name"].lower(), "unread": unread[each["id"]]} for each in rows["member"]
    ]
    _keep_those_present(tx, rows)
    for kind, (_, table) in export_format.ROWS.items():
        tx.store.clear(table)
        if kind != "card":
            tx.store.insert(table, *rows[kind])
    tx.store.clear("blockers")
    tx.store.clear("run_seats")
    tx.store.clear("pauses")
    for cache in (tx.members, tx.presences, tx.cards, tx.before):
        cache.clear()
    tx.caller = members.identified(tx, tx.connection.identity)

    # Counters never go down, because a listener remembers the last id that it passed on.
    for counter in _NUMBERED:
        tx.set_count(counter, max([tx.count(counter), *(row["id"] for row in rows[counter])]))
    for counter in export_format.COUNTERS:
        tx.set_count(counter, max(tx.count(counter), export.header[f"last_{counter}"]))
    tx.facts.source = None
    tx.facts.plans = None
    tx.facts.landing = None
    tx.facts.lander = None
    tx.facts.run = None
    tx.facts.verifying = None
    _store_cards(tx, rows["card"], Counter(each["card"] for each in rows["note"]))
    seats.declare(tx)
    tx.to_ring.update(each["id"] for each in rows["member"])
    tx.log("imported")
    if outbox := tx.facts.outbox:  # Another board's history is not posted to the tracker.
        tx.facts.outbox = {**outbox, "after": tx.count("event"), "late": {}}


def _keep_those_present(tx: Tx, rows: dict[str, list[Row]]) -> None:
    """Give each imported member the identities and connections of the present member with its name, if any."""
    by_name = {each["name_key"]: each for each in rows["member"]}
    heirs = {OWNER_ID: by_name["owner"]}
    for present in members.everyone(tx):
        if present.joined and (heir := by_name.get(present.name_key)):
            heirs[present.id] = heir
            heir.update(joined=1, pane=present.pane)
    kept = {
        each["id"]: heirs[each["member"]]["id"] for each in exporting.rows(tx, "identity") if each["member"] in heirs
    }
    taken = set(kept.values())
    rows["identity"] = [each for each in rows["identity"] if each["id"] not in kept and each["member"] not in taken]
    rows["identity"] += [{"id": id, "member": member} for id, member in kept.items()]
    for link in tx.store.rows("links.all"):
        if link["member"] in heirs:
            tx.store.update("links", link["id"], {"member": heirs[link["member"]]["id"]})
        else:
            tx.store.delete("links", link["id"])


def _store_cards(tx: Tx, rows: list[Row], notes: Counter[str]) -> None:
    for counter in [counter for counter in tx.counters if counter.startswith("in ")]:
        del tx.counters[counter]
    drafts = [cards.draft(tx, row["id"], {**row, "note_count": notes[row["id"]]}) for row in rows]
    blockers.link_all(tx, drafts)
    cards.insert(tx, drafts)
    hurrying.follow(tx, tx.before)
    tx.before.clear()  # These changes have no further consequences to work out: the export holds them already.
    tx.unfollowed.clear()
    tx.set_count("position", max([0, *(card.position - cards.OWN_POSITIONS for card in drafts)]))
    plan_files.watch(tx, drafts)
