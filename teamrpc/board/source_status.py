"""Whether the team file and the task source could be read, as the last attempt recorded it."""

import os

from teamrpc.board import home
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run, spell, step
from teamrpc.workspace.checkout import TEAM_FILE
from teamrpc.workspace.file_stamp import ABSENT, Reading


def require_team_file(tx: Tx, command: str) -> None:
    state = tx.facts.team_file
    if fault := state["fault"] if state else "the team file is not there":
        absent = not state or state.get("digest") == ABSENT
        raise Refusal(f"{command}.file", fault, run("team init") if absent else step(f"mend {TEAM_FILE}"))


def has_team_file(tx: Tx) -> bool:
    return bool(tx.facts.team_file and tx.facts.team_file.get("digest") != ABSENT)


def problems(tx: Tx, command: str) -> list[str]:
    """What is wrong with single records. If the source could not be read at all, the command is refused."""
    home.require_not_lost(tx, command)
    if tx.settings.source is None:
        return []
    state = tx.facts.source
    if tx.settings.source != "file":
        broker = tx.facts.broker
        if not broker or not tx.store.open_bells([broker["bell"]]):
            message = "the broker is not running; the owner starts it with `team broker`"
            raise Refusal(f"{command}.broker", message, run("team broker"))
        if state is None:
            raise Refusal(f"{command}.broker", "the broker is still reading the tracker", "try again in a moment")
    if state and (fault := state.get("fault")):
        raise Refusal(f"{command}.{fault['id']}", fault["message"], *fault["remedies"])
    _warn_of_ignored_changes(tx)
    return state.get("problems", []) if state else []


def warn_of_problems(tx: Tx) -> None:
    """For a listing, which shows the last good cards whatever is wrong with their source."""
    try:
        home.require_not_lost(tx, "list")
    except Refusal as lost:
        tx.warn(lost.message, *lost.remedies)
    state = tx.facts.source or {}
    fault = state.get("fault")
    for problem in [f"{fault['message']}; {spell(fault['remedies'])}"] if fault else state.get("problems", []):
        tx.warn(problem)
    _warn_of_ignored_changes(tx)


def task_file(tx: Tx) -> str:
    """The path of the task file that counts, in full unless the caller is in the home checkout."""
    if home.is_home(tx, tx.connection.checkout):
        return tx.settings.path
    return f"{home.in_another_clone(tx) or home.folder(tx)}/{tx.settings.path}"


def _warn_of_ignored_changes(tx: Tx) -> None:
    if (held := (tx.facts.source or {}).get("held_back")) and held["notice"]:
        tx.warn(held["notice"])
    if tx.settings.source == "file" and _has_edited_own_copy(tx):
        message = f"your edit of {tx.settings.path} does not count until it reaches the home checkout"
        tx.warn(message, step(f"make it in {task_file(tx)}"))


def _has_edited_own_copy(tx: Tx) -> bool:
    """Git writes a worktree's files before its HEAD and HEAD's log, so a copy newer than both has been edited."""
    checkout = tx.connection.checkout
    if checkout.is_remote or home.is_home(tx, checkout):
        return False
    copy = f"{checkout.root}/{tx.settings.path}"
    marks = [mark for mark in (f"{checkout.git_dir}/logs/HEAD", f"{checkout.git_dir}/HEAD") if os.path.exists(mark)]
    try:
        if any(os.stat(copy).st_mtime_ns <= os.stat(mark).st_mtime_ns for mark in marks):
            return False
    except OSError:
        return False
    return Reading(copy).digest != (tx.facts.source or {}).get("digest")
