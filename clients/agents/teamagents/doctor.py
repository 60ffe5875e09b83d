"""`team doctor`: check that this repository's team can work, and say how to repair each fault."""

import os
import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, TypedDict

from teamagents import hosts
from teamagents.hosts.host import Host
from teamagents.seats import launches
from teamagents.setup.installation import SANDBOX, Installation
from teamclient import location
from teamrpc.protocol.params import NoParams
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import counted
from teamshell.shell import Line, Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

Status = Literal["ok", "note", "fault"]
_STYLES = {"ok": "green", "note": "yellow", "fault": "bold red"}
_BROKER_FAULTS = ("broker", "read")  # the ends of their ids; every other fault is in the files


class Finding(TypedDict):
    subject: str
    status: Status
    message: str
    repair: str


def _found(subject: str, status: Status, message: str, repair: str = "") -> Finding:
    return {"subject": subject, "status": status, "message": message, "repair": repair}


def doctor(shell: Shell, params: NoParams) -> int:
    findings = list(_examine(shell))
    faults = sum(finding["status"] == "fault" for finding in findings)

    def lines() -> Iterator[Line]:
        for each in findings:
            yield [(f"{each['status']:<5}", _STYLES[each["status"]]), f"  {each['subject']:<7}  {each['message']}"]
            if each["repair"]:
                yield f"{'':16}→ {each['repair']}"
        yield counted(faults, "fault") if faults else "no faults"

    shell.report({"findings": findings, "faults": faults}, lines)
    return int(bool(faults))


def _examine(shell: Shell) -> Iterator[Finding]:
    checkout = shell.checkout
    try:
        store = location.store_folder(checkout)
        if not location.has_team(checkout.root):
            yield _found("files", "fault", "this repository has no team", "team init")
            return
        team = shell.team.health()
    except Refusal as refusal:
        yield _found("store", "fault", refusal.message, refusal.repair)
        return
    yield from _files(team)
    yield _store(store)
    for seat in team["seats"]:
        yield _seat(team, seat)
    if any(seat["launch"] for seat in team["seats"]) and not shutil.which("tmux"):
        yield _found("seats", "note", "tmux is not installed", "install it, or use `team up SEAT --here`")
    seated = {launches.host_of(seat) for seat in team["seats"]}
    for name in hosts.NAMES:
        if name in seated or shutil.which(name):
            yield from _host(hosts.load(name), store, "fault" if name in seated else "note")


def _files(team: "results.Health") -> Iterator[Finding]:
    subjects = ["broker" if fault["id"].partition(".")[2] in _BROKER_FAULTS else "files" for fault in team["faults"]]
    for subject, fault in zip(subjects, team["faults"], strict=True):
        yield _found(subject, "fault", fault["message"], fault["repair"])
    if not team["team_file"]:
        yield _found("files", "note", "there is no team file, which `next` and `up` need", "team init")
    elif "files" not in subjects:
        yield _found(
            "files", "ok", f"the team file{' and the task file are' if team['source'] == 'file' else ' is'} good"
        )
    if team["without_effect"]:
        yield _found("files", "note", f"these keys have no effect here: {', '.join(team['without_effect'])}")
    if team["source"] not in (None, "file") and not subjects:
        yield _found("broker", "ok", f"it is running, and has read {team['source']}")


def _store(folder: str | None) -> Finding:
    if not folder:
        return _found("store", "ok", "it answers")
    if not os.access(folder, os.W_OK):
        return _found("store", "fault", f"{folder} cannot be written", "chmod u+w it; in a sandbox: team setup HOST")
    if os.stat(folder).st_mode & 0o077:
        return _found("store", "note", f"other users can look into {folder}", f"chmod 700 {folder}")
    return _found("store", "ok", folder)


def _seat(team: "results.Health", seat: "results.Seat") -> Finding:
    name, program = seat["name"], launches.program_of(seat)
    if seat["running"]:
        unwakeable = "" if seat["listening"] == "wake" else ", and nothing is waiting to wake it"
        return _found("seats", "ok", f"{name} is running and {seat['state']}{unwakeable}")
    if not program:
        return _found("seats", "note", f"{name} has no launch", f"give it one, or team up {name} --no-launch")
    try:
        folder = launches.folder_of(team, seat)
    except Refusal as refusal:
        return _found("seats", "fault", refusal.message, refusal.repair)
    if not team["worktrees"] and not os.path.isdir(folder):
        return _found("seats", "fault", f"{name} would start in {folder}, which is not there", "mend its `cwd`")
    if program in hosts.NAMES and not shutil.which(program):
        return _found("seats", "fault", f"{name} launches {program}, which is not on PATH", f"install {program}")
    return _found("seats", "note", f"{name} is not running", f"team up {name}")


def _host(host: Host, store: str | None, if_missing: Status) -> Iterator[Finding]:
    try:
        missing = Installation(host, store).parts
    except Refusal as refusal:
        yield _found("hooks", if_missing, refusal.message, refusal.repair)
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
    elif store and host.sandbox:
        yield _found("sandbox", "ok", f"{host.name}'s sandbox can write the store")
