"""Working out all that a run would do, without writing. A dry run stops after this."""

import json
from dataclasses import dataclass
from functools import partial

from teamrpc.board.adoption import links, matching, merging
from teamrpc.board.adoption.entries import Entry, by_ref
from teamrpc.board.adoption.links import Link
from teamrpc.board.adoption.matching import Look
from teamrpc.board.adoption.naming import Names
from teamrpc.board.cards import cards, editing
from teamrpc.board.transfer.export_format import Seen
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.backlogs import Backlog, Skipped
from teamrpc.protocol.text import card_list, quoted
from teamrpc.store.base import storable

Origin = tuple[str, str, str]
"""A backlog's kind, path and part."""
_MARKDOWN = ("spec-kit", "checklist")
_PLAIN_FIELDS = ("title", "description", "priority", "milestone", "labels")
_RELATIONS = {"blocked_by": "waits on", "parent": "is a child of"}


@dataclass
class Step:
    """What happens to one card."""

    entry: Entry
    origin: Origin
    look: Look
    outcome: merging.Outcome


class Plan:
    def __init__(self, tx: Tx, backlogs: list[Backlog]) -> None:
        self._tx = tx
        self.skipped: list[Skipped] = []
        self.steps: list[Step] = []
        self.board = {card.id: card for card in cards.select(tx, "cards.all")}
        self.stored = {row["id"]: row for row in tx.store.rows("adoptions.all")}
        self._earlier: dict[Origin, list[str]] = {}
        for id, row in sorted(self.stored.items(), key=lambda each: self.board[each[0]].position):
            self._earlier.setdefault((row["kind"], row["path"], row["part"]), []).append(id)
        origins = [(each["kind"], storable(each["path"]), storable(each["part"])) for each in backlogs]
        own = [self._earlier.pop(origin, []) for origin in origins]
        self._worktree = matching.digest(f"{tx.connection.checkout.machine} {tx.connection.checkout.root}")
        self._names = Names(self.board, editing.task_file_uses_numbers(tx) or tx.settings.source == "github")
        self._above_work: set[str] = set()
        for card in [each for each in self.board.values() if each.is_under_way]:
            while card.parent in self.board and card.parent not in self._above_work:
                self._above_work.add(card.parent)
                card = self.board[card.parent]
        for backlog, origin, ids in zip(backlogs, origins, own, strict=True):
            self._take(backlog, origin, ids)
        self._break_cycles()
        self.skipped += [remark for step in self.steps for remark in step.outcome.remarks]

    def _seen(self, ids: list[str]) -> dict[str, Seen]:
        return {id: json.loads(self.stored[id]["seen"]) for id in ids}

    def _moved(self, origin: Origin, looks: list[Look]) -> dict[str, Seen]:
        """The cards of the same backlog under an earlier path: mostly the same records, in a file that is gone.

        An export of beads can be written anywhere, so there the records decide alone.
        """
        known, checkout = {look[:2] for look in looks}, self._tx.connection.checkout
        for (kind, path, part), ids in self._earlier.items():
            if (kind, part) == (origin[0], origin[2]) and (kind == "beads" or not path.startswith("/")):
                seen = self._seen(ids)
                shared = len(known & {(each["id"], each["title"]) for each in seen.values()})
                if 2 * shared > min(len(known), len(seen)) and (
                    kind == "beads" or not self._tx.outside(f"digest {path}", partial(checkout.digest, path))
                ):
                    del self._earlier[kind, path, part]
                    return seen
        return {}

    def _take(self, backlog: Backlog, origin: Origin, earlier: list[str]) -> None:
        entries = [Entry(record) for record in backlog["records"]]
        named = {ref: entries[place] for ref, place in by_ref(backlog["records"]).items()}
        for entry in entries:
            entry.parent = named.get(entry.record.get("parent", ""))
        looks = matching.looks(entries)
        seen = self._seen(earlier) or self._moved(origin, looks)

        def may_reword(place: int, id: str) -> bool:
            """An open item that is only like a finished card may be new work, which must not be born done."""
            return self.board[id].lane not in ("done", "dropped") or entries[place].record["state"] != "open"

        old = {id: Look(each["id"], each["title"], each["under"], each["after"]) for id, each in seen.items()}
        for place, id in matching.match(looks, old, backlog["kind"] in _MARKDOWN, may_reword).items():
            entries[place].id, entries[place].card, entries[place].seen = id, self.board[id], seen.pop(id)
            entries[place].has_part_under_way = id in self._above_work
        self._names.give([entry for entry in entries if entry.is_wanted and not entry.card], backlog["prefix"])
        ids: set[str] = set()
        for entry, look in zip(entries, looks, strict=True):
            if not entry.id:
                self.skipped.append(entry.remark(f"is {entry.record['why']}, so it gets no card"))
                continue
            if entry.is_wanted:
                entry.values = self._values(entry, named)
            if look.id in ids and not entry.card:
                self.skipped.append(entry.remark(f"repeats the id {entry.record['id']}; links mean the first with it"))
            ids |= {look.id} - {""}
            self.steps.append(Step(entry, origin, look, merging.merge(self._tx, entry, look, self._worktree)))
        for id in seen:
            if self.board[id].lane not in ("done", "dropped"):
                reason = f"#{id} is no longer there, and stays on the board; drop it if it is not wanted"
                self.skipped.append({"where": origin[1], "reason": reason})

    def _values(self, entry: Entry, named: dict[str, Entry]) -> card_fields.Record:
        record, has = entry.record, set(links.of(entry.id, editing.values(entry.card)) if entry.card else ())

        def target(link: Link) -> str | None:
            other = named.get(link.other)
            if not other:
                fault = "is not there"
            elif not other.is_wanted and not (other.card and other.card.lane == "done"):
                fault = f"is {other.record['why']}"
            elif other.card and other.card.lane == "dropped" and merging.was_moved_here(other):
                if link._replace(other=other.id) in has:
                    return other.id
                fault = "was dropped here"
            else:
                return other.id
            name = other.name if other else quoted(link.other)
            self.skipped.append(entry.remark(f"{_RELATIONS[link.field]} {name}, which {fault}; the link is left out"))
            return None

        targets = {link: target(link) for link in dict.fromkeys(links.of(entry.id, record))}
        blocked_by = dict.fromkeys(id for link, id in targets.items() if id and link.field == "blocked_by")
        return {
            **{name: card_fields.clean(name, record.get(name)) for name in _PLAIN_FIELDS},
            "parent": next((id for link, id in targets.items() if link.field == "parent"), None),
            "blocked_by": list(blocked_by) or None,
        }

    def _break_cycles(self) -> None:
        fields = {id: dict(card.fields) for id, card in self.board.items()}
        parked = [Link(id, "blocked_by", other) for id, card in self.board.items() for other in card.blocked_on or ()]
        had = {*parked, *(link for id, each in fields.items() for link in links.of(id, each))}
        steps = {step.entry.id: step for step in self.steps}
        for id, step in steps.items():
            fields.setdefault(id, {}).update(step.outcome.values)
        every = parked + [link for id, each in fields.items() for link in links.of(id, each)]
        cut: dict[str, set[Link]] = {}
        for link, cycle in links.closing_cycles(every, set(every) - had).items():
            cut.setdefault(link.card, set()).add(link)
            remark = f"{_RELATIONS[link.field]} #{link.other}, which closes a cycle through {card_list(cycle)}"
            self.skipped.append(steps[link.card].entry.remark(f"{remark}; the link is left out"))
        for id, left_out in cut.items():
            step, kept = steps[id], [link for link in links.of(id, steps[id].entry.values) if link not in left_out]
            step.entry.values["parent"] = next((link.other for link in kept if link.field == "parent"), None)
            step.entry.values["blocked_by"] = [link.other for link in kept if link.field == "blocked_by"] or None
            step.outcome = merging.merge(self._tx, step.entry, step.look, self._worktree)
