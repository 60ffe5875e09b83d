"""Taking a changed file or branch into the board."""

import os
from collections.abc import Callable
from typing import Any

from teamrpc import watch
from teamrpc.board import cards, home, places
from teamrpc.board.transaction import transact
from teamrpc.board.turn import Line, Turn
from teamrpc.checkout import TEAM_FILE, Checkout, inside
from teamrpc.refusal import Refusal
from teamrpc.store.base import PATIENCE, Busy

_ATTEMPTS = 5
_MOST_PROBLEMS = 20

Apply = Callable[[Turn], dict[str, Any]]


def _follow(line: Line, fact: str, folder: str, path: str, parse: Callable[[watch.Reading], Apply]) -> None:
    """Parse outside the lock, then apply under it, unless the file or the board has moved on in between."""
    for _ in range(_ATTEMPTS):
        known = transact(line, lambda turn: turn.fact(fact))
        if _attempt(line, fact, known, folder, watch.Reading(f"{folder}/{path}"), parse):
            return


def _attempt(
    line: Line, fact: str, known: Any, folder: str, reading: watch.Reading, parse: Callable[[watch.Reading], Apply]
) -> bool:
    unchanged = bool(known) and known.get("digest") == reading.digest
    if unchanged and not reading.stamp:
        return True
    apply = (lambda turn: known) if unchanged else parse(reading)

    def commit(turn: Turn) -> bool:
        if home.folder(turn) != folder:
            return True  # Another clone has become the home meanwhile.
        if (turn.fact(fact) or {}).get("digest") != (known or {}).get("digest") or not reading.is_current():
            return False
        if not turn.fact("home"):
            home.record(turn, folder)
        turn.set_fact(fact, {**apply(turn), "stamp": reading.stamp, "digest": reading.digest})
        return True

    if not unchanged:
        return transact(line, commit, write=True)
    try:
        return transact(line, commit, write=True, patience=0)
    except Refusal:
        return True  # Only the stamp was to be saved, and a later call can do that.


def load_team_file(line: Line, folder: str) -> None:
    def parse(reading: watch.Reading) -> Apply:
        if reading.fault:
            why = "is not there" if reading.fault == watch.ABSENT else f"cannot be read: {reading.fault}"
            return lambda turn: {"fault": f"the team file {why} ({TEAM_FILE})"}
        from teamrpc.sources.team_file import TeamFile

        parsed = TeamFile(reading.data)
        if parsed.problems:
            return lambda turn: {"fault": parsed.problems[0].located(TEAM_FILE)}
        return lambda turn: _adopt(turn, parsed.settings)

    _follow(line, "team file", folder, TEAM_FILE, parse)


def _adopt(turn: Turn, settings: dict[str, Any]) -> dict[str, Any]:
    from teamrpc.board import seats
    from teamrpc.sources import mirror

    old = turn.settings
    turn.changed |= settings != turn.fact("settings")
    turn.set_fact("settings", settings)
    new = turn.settings
    seats.declare(turn)
    if (old.source, old.path, old.tracker, old.policy) != (new.source, new.path, new.tracker, new.policy):
        turn.set_fact("source", None)
        if old.source and old.source != new.source:
            mirror.apply(turn, mirror.difference(turn, old.source, {}))
    if (old.fallback, old.gates) != (new.fallback, new.gates):
        for card in cards.select(turn, "cards.all"):
            cards.change(turn, card)
    return {"fault": None}


def load_task_file(line: Line, folder: str, path: str) -> None:
    def refused(id: str, message: str, repair: str) -> Apply:
        return lambda turn: {"fault": {"id": id, "message": message, "repair": repair}}

    def parse(reading: watch.Reading) -> Apply:
        if inside(folder, os.path.realpath(reading.path)) is None:
            return refused("file", "tasks.path must stay inside the checkout", f"make {path} a file, not a link")
        if reading.fault == watch.ABSENT:
            return refused("missing", "the task file is not there", f"create {path}, or team init")
        if reading.fault:
            return refused("shape", f"the task file cannot be read: {reading.fault} ({path})", f"mend {path}")
        from teamrpc.sources import mirror
        from teamrpc.sources.rereading import reread
        from teamrpc.sources.yaml_nodes import NotAList, Problem

        stored = transact(line, mirror.outline)
        try:
            parsed = reread(reading.data, {row["digest"]: id for id, row in stored.items()})
        except NotAList as problem:
            return refused("shape", "the task file is not a list", problem.located(path))
        except Problem as problem:
            return refused("shape", f"the task file is not a list: {problem.located(path)}", f"mend {path}")
        changes = transact(line, lambda turn: mirror.difference(turn, "file", parsed.records, stored))

        def apply(turn: Turn) -> dict[str, Any]:
            used = mirror.apply(turn, changes)
            problems = [problem.located(path) for problem in parsed.problems] + [
                f"{id} is not a task: `team add` has used that id ({path}, line {parsed.lines[id] + 1})" for id in used
            ]
            if (more := parsed.count - len(parsed.records) + len(used) - _MOST_PROBLEMS) > 0:
                problems[_MOST_PROBLEMS:] = [f"{more:,} more records are not tasks"]
            return {"problems": problems}

        return apply

    _follow(line, "source", folder, path, parse)


def load_plan(line: Line, card_id: str, place: str, root: str, path: str) -> None:
    reading = watch.Reading(f"{root}/{path}")
    digest = None if reading.fault else reading.digest

    def apply(turn: Turn) -> None:
        checkout = places.checkout(turn, place) if reading.is_current() else None
        _compare_plan(turn, card_id, (place, path), checkout, digest, reading.stamp)

    transact(line, apply)


def load_far_plan(line: Line, card_id: str, place: str, path: str) -> None:
    """A plan on the client's machine is looked at whenever that worktree calls."""
    digest = line.checkout.ask(f"digest {path}")
    transact(line, lambda turn: _compare_plan(turn, card_id, (place, path), line.checkout, digest, None))


def _compare_plan(
    turn: Turn, card_id: str, plan: tuple[str, str], checkout: Checkout | None, digest: str | None, stamp: str | None
) -> None:
    """A changed plan file is a changed contract."""
    from teamrpc.board import gates

    card = cards.require(turn, card_id, even_hidden=True)
    terms = card.contract or {}
    if card_id not in turn.fact("plans") or (terms["plan_root"], terms["plan"]) != plan:
        return
    if digest != terms["plan_digest"] and not gates.is_set_aside(card, checkout, bool(digest)):
        gates.revise(turn, card, {**terms, "plan_digest": digest}, f"the plan file {terms['plan']}")
    gates.watch_plan(turn, card, stamp)


def load_landings(line: Line, folder: str, base: str, stamp: str) -> None:
    """Mark as landed the finished cards whose commits the base now contains."""
    from teamrpc import git

    def unlanded(turn: Turn) -> dict[str, str]:
        found = cards.select(turn, "cards.in_stage", stage="unlanded", after="", limit=2**31)
        return {card.id: card.work["commit"] for card in found if card.work and card.work.get("commit")}

    commits = transact(line, unlanded)
    contained = git.contained(folder, base, list(commits.values()))

    def apply(turn: Turn) -> None:
        current = unlanded(turn)
        for id, commit in current.items():
            if commit in contained:
                card = turn.cards[id]
                cards.change(turn, card, landed_at=turn.now, work={**(card.work or {}), "landed": commit})
                turn.log("landed", id, f"{commit[:12]} is in {base}")
        if current.items() <= commits.items():
            turn.set_fact("landing", {"stamp": stamp, "unlanded": cards.tally(turn, "unlanded")})

    try:
        transact(line, apply, patience=PATIENCE if contained else 0)
    except Busy:
        if contained:
            raise
