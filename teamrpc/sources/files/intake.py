"""What a reading of the task file may change on the board. What is in doubt stays as the board has it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.card_fields import Record
from teamrpc.protocol.text import card_list
from teamrpc.sources import mirror
from teamrpc.sources.files.circumstances import Circumstances, record_of
from teamrpc.sources.files.recognising import Doubts
from teamrpc.sources.files.rereading import reread
from teamrpc.sources.files.task_file import said

if TYPE_CHECKING:
    from teamrpc.board import stored

_MOST_PROBLEMS = 20
_MOST_BRANCHES = 5
_MOST_RENAMED = 100


class Intake:
    """The changes that count, worked out with no lock held for `apply` to write. Raises `Problem` for a bad file."""

    def __init__(self, connection: ConnectionState, folder: str, path: str, data: bytes) -> None:
        self._path = path
        outline, base, self._followed = transact(
            connection, lambda tx: (mirror.outline(tx), tx.settings.base, tx.facts.task_file)
        )
        self._outline = outline
        self._renamed = self._followed["renamed"] if self._followed else {}
        self._circumstances = Circumstances(folder, path, base, self._followed)
        self._parsed = reread(data, {row["digest"]: id for id, row in outline.items() if row["digest"]})
        changed, records, begun = transact(connection, self._compare)
        self._branch = self._circumstances.own_branch()
        self._held, self._why_held = self._held_back(changed, records, data) if changed else ([], "")
        held = set(self._held)
        counted = {id: card for id, card in changed.items() if id not in held}
        self._edited_on = self._followed["edited_on"] if self._followed else []
        if any(counted.values()) and (branch := self._circumstances.branch) and branch != self._branch:
            self._edited_on = list(dict.fromkeys([branch, *self._edited_on]))[:_MOST_BRANCHES]
        self._doubts = doubts = Doubts(records, counted, (card for card in begun if card.id not in held))
        kept = {id for id in (*held, *doubts.refused) if id in outline and not outline[id]["missing"]}
        # A card in backlog must not be pulled on the word of a record that has since been replaced.
        kept -= {id for id in doubts.refused if (card := changed[id]) and card.lane == "backlog"}
        wanted = self._wanted(held | doubts.refused.keys(), kept | set(doubts.renamed))
        faulty = bool(self._parsed.problems or doubts.refused)
        self._changes = transact(connection, lambda tx: mirror.difference(tx, "file", wanted, outline, faulty))

    def _compare(self, tx: Tx) -> tuple[dict[str, Card | None], dict[str, Record], list[Card]]:
        """The card, if any, of each id that has come, gone or changed; the records; and the cards with a history."""
        records, outline = dict(self._parsed.records), self._outline
        ids = [id for id, record in records.items() if record or outline[id]["missing"]]
        ids += [id for id, row in outline.items() if id not in records and not row["missing"]]
        changed: dict[str, Card | None] = {}
        for id, card in mirror.find_all(tx, ids).items():
            if id not in records:
                changed[id] = card
                continue
            known = card and record_of(card)
            records[id] = said(records[id]) or known or {}
            if not card or card.missing or card.source != "file" or records[id] != known:
                changed[id] = card
        staying = {id for id, card in changed.items() if card and not card.missing}
        arrives = any(
            id not in staying or tx.cards[id].title != records[id]["title"] for id in changed if id in records
        )
        begun = cards.select(tx, "mirror.begun") if arrives else []
        renamed = [cards.find(tx, old) for old, new in self._renamed.items() if new in changed]
        return changed, records, [*begun, *(card for card in renamed if card and card.missing and card.lane == "done")]

    def _held_back(
        self, changed: Mapping[str, Card | None], records: Mapping[str, Record], data: bytes
    ) -> tuple[list[str], str]:
        """The ids whose changes do not count yet, and why."""
        held, why = self._circumstances.brought_by_git(self._branch, changed, records)
        last = next(reversed(self._parsed.lines), "")
        if (card := changed.get(last)) and last not in held:
            gone = [id for id, each in changed.items() if each and id not in records and each.position > card.position]
            text = data.split(b"\n", self._parsed.lines[last])[-1]
            if cut := self._circumstances.cut_short(card, records[last], text, bool(gone)):
                return list(dict.fromkeys([*held, last, *gone])), cut
        return held, why

    def _wanted(self, left_out: Collection[str], kept: Collection[str]) -> Mapping[str, Record]:
        """The records that count, with an empty one in its old place for each card that stays as it is."""
        if not left_out:
            return self._parsed.records
        records = {id: record for id, record in self._parsed.records.items() if id not in left_out}
        after: dict[str, list[str]] = {}
        previous = ""
        for row in sorted(self._outline.values(), key=lambda row: row["position"]):
            if row["id"] in records:
                previous = row["id"]
            elif row["id"] in kept:
                after.setdefault(previous, []).append(row["id"])
        order = [each for id in ("", *records) for each in (id, *after.get(id, ())) if each]
        return {id: records.get(id, {}) for id in order}

    def apply(self, tx: Tx) -> stored.SourceState:
        parsed, path = self._parsed, self._path
        refused = dict.fromkeys(mirror.apply(tx, self._changes), "`team add` has used that id") | self._doubts.refused
        problems = [problem.located(path) for problem in parsed.problems]
        problems += [f"{id} is not a task: {why} ({path}, line {parsed.lines[id] + 1})" for id, why in refused.items()]
        if (more := parsed.count - len(parsed.records) + len(refused) - _MOST_PROBLEMS) > 0:
            problems[_MOST_PROBLEMS:] = [f"{more:,} more records are not tasks"]
        state: stored.SourceState = {"problems": problems}
        if refused:
            state["in_doubt"] = True
        followed = tx.facts.task_file = self._following()
        if self._held:
            notice = f"{path} differs in {card_list(self._held)}, which the board keeps as before: {self._why_held}"
            state["held_back"] = {"notice": notice, "stamp": self._circumstances.stamp(followed)}
        before = tx.facts.source or {}
        tx.changed |= (before.get("problems", []), "held_back" in before) != (problems, bool(self._held))
        return state

    def _following(self) -> stored.FollowedTasks:
        is_settled = not self._held and self._branch == self._circumstances.branch
        return {
            "branch": self._branch,
            "edited_on": [] if is_settled else self._edited_on,
            "stash": self._followed["stash"] if self._followed and self._held else self._circumstances.stash,
            "numbered": any(id.isdigit() for ids in (self._parsed.records, self._outline) for id in ids),
            "renamed": dict([*(self._renamed | self._doubts.renamed).items()][-_MOST_RENAMED:]),
        }
