"""A member is one agent host session at a time. Any other session under its identity is somebody else.

The table `identities` has a row for each identity under which the session calls, and one *binding*, which says where
the session runs. The binding lasts until the session ends or its process dies, and the next session then carries on.
"""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.identity import PROCESS_PREFIX, Session, session_in
from teamrpc.workspace import processes

_BINDING_PREFIX = "binding:"


class _Binding(NamedTuple):
    ids: list[str]
    machine: str
    pid: int
    """0 if the session has no process of its own, or has not said which."""
    started: str | None


def _rows(tx: Tx, member: Member) -> list[str]:
    return tx.store.values("members.identities", member=member.id)


def _binding(tx: Tx, member: Member) -> _Binding | None:
    for row in _rows(tx, member):
        if row.startswith(_BINDING_PREFIX):
            try:
                ids, machine, pid, started = json.loads(row.split(":", 2)[2])
                return _Binding([*map(str, ids)], str(machine), max(0, int(pid)), started)
            except (ValueError, TypeError, IndexError):
                pass  # Any text may be an identity, so this one only looks like a binding.
    return None


def _is_callers_machine(tx: Tx, binding: _Binding) -> bool:
    return binding.machine == tx.connection.checkout.machine


def _is_same_process(tx: Tx, binding: _Binding, session: Session) -> bool:
    if not session.pid or session.pid != binding.pid or not _is_callers_machine(tx, binding):
        return False
    return not _sees_processes(tx, session) or processes.is_running(binding.pid, binding.started)


def _sees_processes(tx: Tx, session: Session) -> bool:
    """Whether this process can tell which hosts are running. In a sandbox or over ssh, all would seem dead."""
    return bool(session.pid) and not tx.connection.checkout.is_remote and processes.is_running(session.pid)


def _is_open_to(tx: Tx, member: Member, session: Session) -> bool:
    """Whether the session may call as this member, because no other session that still runs is it."""
    binding = _binding(tx, member)
    if not binding or _is_same_process(tx, binding, session):
        return True
    if binding.ids == session.ids and not (binding.pid and session.pid):
        return True
    if binding.pid and _is_callers_machine(tx, binding) and _sees_processes(tx, session):
        return not processes.is_running(binding.pid, binding.started)
    return presence.of(tx, member).state == "gone" or presence.has_stopped(tx, member)


def find(tx: Tx, session: Session, also: Iterable[str] = ()) -> Member | None:
    """The member that a session carries on as, when it calls under an identity for the first time."""
    for identity in (session.without_process().identity, *also, session.given):
        member = members.identified(tx, identity)
        if member and member.id != OWNER_ID and _is_open_to(tx, member, session):
            return member
    return None


def runs_in_process_of(tx: Tx, member: Member, session: Session) -> bool:
    binding = _binding(tx, member)
    return bool(binding and _is_same_process(tx, binding, session))


def only_one_under(tx: Tx, given: str) -> Member | None:
    """The member of the one session under this `TEAM_ID`; None if there are several."""
    rows = tx.store.rows("members.session_identities")
    ids = {row["member"] for row in rows if (session := session_in(row["id"])) and session.given == given}
    present = [member for id in ids if presence.of(tx, member := members.get(tx, id)).state != "gone"]
    return present[0] if len(present) == 1 else None


def bind(tx: Tx, session: Session, also: Iterable[str] = (), begins: bool = False, continues: bool = False) -> None:
    """Make the caller's member this session's. The session before it is cut off, unless this one `continues` it."""
    me, binding = tx.me, _binding(tx, tx.me)
    same_process = bool(binding and _is_same_process(tx, binding, session))
    same_session = bool(binding and binding.ids == session.ids and (same_process or not (binding.pid and session.pid)))
    # Another session of the same process is a call from before a /clear, unless it is said to begin now.
    replaces = not same_session and (begins or not same_process)
    if replaces or (binding and session.pid and not binding.pid):
        _forget(tx, me, sessions=replaces and not continues)
        started = processes.started(session.pid) if _sees_processes(tx, session) else None
        row = json.dumps(_Binding(session.ids, tx.connection.checkout.machine, session.pid, started))
        members.add_identity(tx, me, f"{_BINDING_PREFIX}{os.urandom(8).hex()}:{row}")
    tx.store.delete("identities", session.identity)
    members.add_identity(tx, me, session.identity)
    for identity in (session.without_process().identity, *also):
        if not members.identified(tx, identity):
            members.add_identity(tx, me, identity)
    tx.caller_is_unbound = False


def is_current(tx: Tx, session: Session) -> bool:
    """False for a session that a later one has followed as the caller's member."""
    binding = _binding(tx, tx.me)
    return not binding or binding.ids == session.ids


def unbind(tx: Tx, session: Session | None) -> None:
    """End the binding. A session that could not have its `TEAM_ID` keeps its identities, to be found if resumed."""
    displaced = session and session.given and members.identified(tx, session.given) is not tx.me
    _forget(tx, tx.me, sessions=not displaced)


def _forget(tx: Tx, member: Member, sessions: bool) -> None:
    for row in _rows(tx, member):
        if row.startswith(_BINDING_PREFIX) or (sessions and (session_in(row) or row.startswith(PROCESS_PREFIX))):
            tx.store.delete("identities", row)
