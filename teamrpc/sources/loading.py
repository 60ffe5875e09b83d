"""Taking a changed file or branch into the board."""

import os
from collections.abc import Callable
from typing import Any

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import LOCK_TIMEOUT, Busy
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import TEAM_FILE, Checkout, inside

_ATTEMPTS = 5
_MOST_PROBLEMS = 20

Apply = Callable[[Tx], dict[str, Any]]


def _follow(
    connection: ConnectionState, fact: str, folder: str, path: str, parse: Callable[[file_stamp.Reading], Apply]
) -> None:
    """Parse outside the lock, then apply under it, unless the file or the board has moved on in between."""
    for _ in range(_ATTEMPTS):
        known = transact(connection, lambda tx: tx.fact(fact))
        if _attempt(connection, fact, known, folder, file_stamp.Reading(f"{folder}/{path}"), parse):
            return


def _attempt(
    connection: ConnectionState,
    fact: str,
    known: Any,
    folder: str,
    reading: file_stamp.Reading,
    parse: Callable[[file_stamp.Reading], Apply],
) -> bool:
    unchanged = bool(known) and known.get("digest") == reading.digest
    if unchanged and not reading.stamp:
        return True
    apply = (lambda tx: known) if unchanged else parse(reading)

    def commit(tx: Tx) -> bool:
        if home.folder(tx) != folder:
            return True  # Another clone has become the home meanwhile.
        if (tx.fact(fact) or {}).get("digest") != (known or {}).get("digest") or not reading.is_current():
            return False
        if not tx.fact("home"):
            home.record(tx, folder)
        tx.set_fact(fact, {**apply(tx), "stamp": reading.stamp, "digest": reading.digest})
        return True

    if not unchanged:
        return transact(connection, commit, write=True)
    try:
        return transact(connection, commit, write=True, timeout=0)
    except Refusal:
        return True  # Only the stamp was to be saved, and a later call can do that.


def load_team_file(connection: ConnectionState, folder: str) -> None:
    def parse(reading: file_stamp.Reading) -> Apply:
        if reading.fault:
            why = "is not there" if reading.fault == file_stamp.ABSENT else f"cannot be read: {reading.fault}"
            return lambda tx: {"fault": f"the team file {why} ({TEAM_FILE})"}
        from teamrpc.sources.files.team_file import TeamFile

        parsed = TeamFile(reading.data)
        if parsed.problems:
            return lambda tx: {"fault": parsed.problems[0].located(TEAM_FILE)}
        return lambda tx: _adopt(tx, parsed.settings)

    _follow(connection, "team file", folder, TEAM_FILE, parse)


def _adopt(tx: Tx, settings: dict[str, Any]) -> dict[str, Any]:
    from teamrpc.board.sessions import seats
    from teamrpc.sources import mirror

    old = tx.settings
    tx.changed |= settings != tx.fact("settings")
    tx.set_fact("settings", settings)
    new = tx.settings
    seats.declare(tx)
    if (old.source, old.path, old.tracker, old.policy) != (new.source, new.path, new.tracker, new.policy):
        tx.set_fact("source", None)
        if old.source and old.source != new.source:
            mirror.apply(tx, mirror.difference(tx, old.source, {}))
    if (old.fallback, old.gates) != (new.fallback, new.gates):
        for card in cards.select(tx, "cards.all"):
            cards.change(tx, card)
    return {"fault": None}


def load_task_file(connection: ConnectionState, folder: str, path: str) -> None:
    def refused(id: str, message: str, repair: str) -> Apply:
        return lambda tx: {"fault": {"id": id, "message": message, "repair": repair}}

    def parse(reading: file_stamp.Reading) -> Apply:
        if inside(folder, os.path.realpath(reading.path)) is None:
            return refused("file", "tasks.path must stay inside the checkout", f"make {path} a file, not a link")
        if reading.fault == file_stamp.ABSENT:
            return refused("missing", "the task file is not there", f"create {path}, or team init")
        if reading.fault:
            return refused("shape", f"the task file cannot be read: {reading.fault} ({path})", f"mend {path}")
        from teamrpc.sources import mirror
        from teamrpc.sources.files.rereading import reread
        from teamrpc.sources.files.yaml_nodes import NotAList, Problem

        stored = transact(connection, mirror.outline)
        try:
            parsed = reread(reading.data, {row["digest"]: id for id, row in stored.items()})
        except NotAList as problem:
            return refused("shape", "the task file is not a list", problem.located(path))
        except Problem as problem:
            return refused("shape", f"the task file is not a list: {problem.located(path)}", f"mend {path}")
        changes = transact(connection, lambda tx: mirror.difference(tx, "file", parsed.records, stored))

        def apply(tx: Tx) -> dict[str, Any]:
            used = mirror.apply(tx, changes)
            problems = [problem.located(path) for problem in parsed.problems] + [
                f"{id} is not a task: `team add` has used that id ({path}, line {parsed.lines[id] + 1})" for id in used
            ]
            if (more := parsed.count - len(parsed.records) + len(used) - _MOST_PROBLEMS) > 0:
                problems[_MOST_PROBLEMS:] = [f"{more:,} more records are not tasks"]
            return {"problems": problems}

        return apply

    _follow(connection, "source", folder, path, parse)


def load_plan(connection: ConnectionState, card_id: str, place: str, root: str, path: str) -> None:
    reading = file_stamp.Reading(f"{root}/{path}")
    digest = None if reading.fault else reading.digest

    def apply(tx: Tx) -> None:
        checkout = worktrees.checkout(tx, place) if reading.is_current() else None
        _compare_plan(tx, card_id, (place, path), checkout, digest, reading.stamp)

    transact(connection, apply)


def load_remote_plan(connection: ConnectionState, card_id: str, place: str, path: str) -> None:
    """A plan on the client's machine is looked at whenever that worktree calls."""
    digest = connection.checkout.ask(f"digest {path}")
    transact(connection, lambda tx: _compare_plan(tx, card_id, (place, path), connection.checkout, digest, None))


def _compare_plan(
    tx: Tx, card_id: str, plan: tuple[str, str], checkout: Checkout | None, digest: str | None, stamp: str | None
) -> None:
    """A changed plan file is a changed contract."""
    from teamrpc.board.work import gates

    card = cards.require(tx, card_id, even_hidden=True)
    terms = card.contract or {}
    if card_id not in tx.fact("plans") or (terms["plan_root"], terms["plan"]) != plan:
        return
    if digest != terms["plan_digest"] and not gates.is_set_aside(card, checkout, bool(digest)):
        gates.revise(tx, card, {**terms, "plan_digest": digest}, f"the plan file {terms['plan']}")
    gates.watch_plan(tx, card, stamp)


def load_landings(connection: ConnectionState, folder: str, base: str, stamp: str) -> None:
    """Mark as landed the finished cards whose commits the base now contains."""
    from teamrpc.workspace import git

    def unlanded(tx: Tx) -> dict[str, str]:
        found = cards.select(tx, "cards.in_stage", stage="unlanded", after="", limit=2**31)
        return {card.id: card.work["commit"] for card in found if card.work and card.work.get("commit")}

    commits = transact(connection, unlanded)
    contained = git.contained(folder, base, list(commits.values()))

    def apply(tx: Tx) -> None:
        current = unlanded(tx)
        for id, commit in current.items():
            if commit in contained:
                card = tx.cards[id]
                cards.change(tx, card, landed_at=tx.now, work={**(card.work or {}), "landed": commit})
                tx.log("landed", id, f"{commit[:12]} is in {base}")
        if current.items() <= commits.items():
            tx.set_fact("landing", {"stamp": stamp, "unlanded": cards.tally(tx, "unlanded")})

    try:
        transact(connection, apply, timeout=LOCK_TIMEOUT if contained else 0)
    except Busy:
        if contained:
            raise
