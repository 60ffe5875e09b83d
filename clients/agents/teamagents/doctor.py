"""`team doctor`: check that this repository's team can work, and say how to repair each fault."""

import os
import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, TypedDict

from teamagents import hosts
from teamagents.hosts.host import Host
from teamagents.seats import launches, places
from teamagents.setup.installation import SANDBOX, Installation
from teamclient import location
from teamrpc.protocol.params import NoParams
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import counted
from teamrpc.workspace import layout
from teamrpc.workspace.checkout import OWN_STORE, TEAM_FILE, Checkout
from teamshell.shell import Line, Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

Status = Literal["ok", "note", "skip", "fault"]
_STYLES = {"ok": "green", "note": "yellow", "skip": "yellow", "fault": "bold red"}
_BROKER_FAULTS = ("broker", "read")  # the ends of their ids; every other fault is in the files


class Finding(TypedDict):
    subject: str
    status: Status
    message: str
    repair: str


def _found(subject: str, status: Status, message: str, repair: str = "") -> Finding:
    return {"subject": subject, "status": status, "message": message, "repair": repair}


def _refused(subject: str, refusal: Refusal, status: Status = "fault") -> Finding:
    return _found(subject, status, refusal.message, refusal.repair)


def doctor(shell: Shell, params: NoParams) -> int:
    findings = list(_examine(shell))
    faults = sum(finding["status"] == "fault" for finding in findings)

    def lines() -> Iterator[Line]:
        for each in findings:
            yield [(f"{each['status']:<5}", _STYLES[each["status"]]), f"  {each['subject']:<7}  {each['message']}"]
            if each["repair"]:
                yield f"{'':16}→ {each['repair']}"
        if faults:
            yield counted(faults, "fault")
        elif any(finding["status"] == "skip" for finding in findings):
            yield "not everything could be checked from here"
        else:
            yield "no faults"

    shell.report({"findings": findings, "faults": faults}, lines)
    return int(bool(faults))


def _examine(shell: Shell) -> Iterator[Finding]:
    checkout = shell.checkout
    try:
        store = location.store_folder(checkout)
        team = shell.team.health()
        if not location.has_team(checkout.root):
            yield from _no_team(team)
            return
    except Refusal as refusal:
        yield _refused("store", refusal)
        return
    yield from _files(team)
    failing = [fault for fault in team["faults"] if fault["id"].startswith("store.")]
    yield from [_found("store", "fault", fault["message"], fault["repair"]) for fault in failing] or [_store(store)]
    yield from _other_boards(checkout, store)
    for seat in team["seats"]:
        yield _seat(team, seat)
    if team["worktrees"] and team["seats"]:
        try:
            places.start_commit(launches.require_home(team), team["base"], shell.team.workspace()["branch"])
        except Refusal as refusal:
            yield _refused("seats", refusal)
    if any(map(launches.launch_of, team["seats"])) and not shutil.which("tmux"):
        yield _found("seats", "note", "tmux is not installed", "install it, or use `team up SEAT --here`")
    seated = {launches.host_of(seat) for seat in team["seats"]}
    for name in hosts.NAMES:
        if name in seated or shutil.which(name):
            yield from _host(hosts.load(name), checkout.root, store, "fault" if name in seated else "note")


def _no_team(team: "results.Health") -> Iterator[Finding]:
    if team["team_file"]:
        message = f"this repository has no team: {TEAM_FILE} has no `format` and `project`"
        yield _found("files", "fault", message, "add them; or, if it is another tool's, move it and run `team init`")
    else:
        yield _found("files", "fault", "this repository has no team", "team init")


def _files(team: "results.Health") -> Iterator[Finding]:
    faults = [fault for fault in team["faults"] if not fault["id"].startswith("store.")]
    subjects = ["broker" if fault["id"].partition(".")[2] in _BROKER_FAULTS else "files" for fault in faults]
    for subject, fault in zip(subjects, faults, strict=True):
        yield _found(subject, "fault", fault["message"], fault["repair"])
    if not team["team_file"]:
        yield _found("files", "note", "there is no team file, which `next` and `up` need", "team init")
    elif team["unseen_home"] and "files" not in subjects:
        message = f"the files that count are in {team['unseen_home']}, which cannot be seen from here"
        yield _found("files", "skip", message, "run `team doctor` there; if it is gone, `team up --home` here")
    elif "files" not in subjects and faults == team["faults"]:
        which = "the team file and the task file are" if team["source"] == "file" else "the team file is"
        yield _found("files", "ok", f"{which} good")
    if team["without_effect"]:
        yield _found("files", "note", f"these keys have no effect here: {', '.join(team['without_effect'])}")
    if team["source"] not in (None, "file") and not subjects:
        yield _found("broker", "ok", f"it is running, and has read {team['source']}")


def _store(folder: str | None) -> Finding:
    if not folder:
        return _found("store", "ok", "it answers")
    if not os.access(folder, os.W_OK):
        return _found("store", "fault", f"{folder} cannot be written", "chmod u+w it; in a sandbox: team setup HOST")
    if not shutil.disk_usage(folder).free:
        return _found("store", "fault", f"the disk of {folder} is full", "free some space")
    if os.stat(folder).st_mode & 0o077:
        return _found("store", "note", f"other users can look into {folder}", f"chmod 700 {folder}")
    return _found("store", "ok", folder)


def _other_boards(checkout: Checkout, store: str | None) -> Iterator[Finding]:
    """Boards that some of the team's calls may reach instead of this one."""
    own = f"{checkout.common_dir}/{OWN_STORE}"
    if store != os.path.realpath(own) and os.path.exists(f"{own}/board.db"):
        yield _found("store", "note", f"another board is left in {own}", "remove it, once nothing in it is needed")
    inner = [checkout] if checkout.superproject() else []
    inner += [each for path in layout.submodules(checkout.root) if (each := Checkout.find(path)) and each.root == path]
    for each in inner:
        if each.has_team_file():
            yield _found("store", "note", f"the submodule {each.root} has a team of its own, on another board")
        elif os.path.exists(f"{each.common_dir}/{OWN_STORE}/board.db"):
            message = f"calls in the submodule {each.root} go to a second board, which the superproject does not see"
            yield _found(
                "store", "fault", message, f"`team export` it there, then remove {each.common_dir}/{OWN_STORE}"
            )


def _seat(team: "results.Health", seat: "results.Seat") -> Finding:
    name, program = seat["name"], launches.program_of(seat)
    if seat["running"]:
        unwakeable = "" if seat["listening"] == "wake" else ", and nothing is waiting to wake it"
        return _found("seats", "ok", f"{name} is running and {seat['state']}{unwakeable}")
    if not program:
        return _found("seats", "note", f"{name} has no launch", f"give it one, or team up {name} --no-launch")
    try:
        # A worktree may not have been made yet.
        (launches.folder_of if team["worktrees"] else launches.require_folder)(team, seat)
    except Refusal as refusal:
        return _refused("seats", refusal)
    if program in hosts.NAMES and not shutil.which(program):
        return _found("seats", "fault", f"{name} launches {program}, which is not on PATH", f"install {program}")
    return _found("seats", "note", f"{name} is not running", f"team up {name}")


def _host(host: Host, folder: str, store: str | None, if_missing: Status) -> Iterator[Finding]:
    try:
        missing = Installation(host, store).parts
        obstacle = host.sandbox_obstacle(folder, store) if store else None
    except Refusal as refusal:
        yield _refused("hooks", refusal, if_missing)
        return
    if parts := [part for part in missing if part != SANDBOX]:
        yield _found(
            "hooks", if_missing, f"{host.name}: missing or out of date: {', '.join(parts)}", f"team setup {host.name}"
        )
        return
    yield _found("hooks", "ok", f"{host.name} is set up")
    if SANDBOX in missing:
        status = if_missing if host.sandbox == "default" else "note"
        yield _found("sandbox", status, f"{host.name}'s sandbox cannot write the store", f"team setup {host.name}")
    elif obstacle:
        yield _refused("sandbox", obstacle, if_missing)
    elif store and host.sandbox:
        yield _found("sandbox", "ok", f"{host.name}'s sandbox can write the store")
