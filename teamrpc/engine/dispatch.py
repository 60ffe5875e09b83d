"""The one way to call a method: refresh the board, admit the caller, run the rule, all in one transaction."""

from collections.abc import Callable
from typing import Any

from teamrpc.board import clock
from teamrpc.board.members import admission, members, presence
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx, nobody
from teamrpc.engine.location import not_connected
from teamrpc.protocol import card_fields, limits
from teamrpc.protocol.methods import ACTS, ANYBODY, ITSELF, MEMBER, METHODS, READS
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import counted
from teamrpc.sources.refresh import refresh

Result = dict[str, Any]
_ABOUT_MAIL = ("inbox", "me", "wait", "listen", "round", "guard", "turn", "vigil")


def in_plan_mode(name: str) -> Refusal:
    return Refusal("mode.plan", f"{name} changes the board, and this is plan mode", "leave plan mode first")


def prefetch_caller(connection: ConnectionState) -> None:
    connection.store.prefetch("members.by_identity", identity=connection.identity)
    if connection.member is not None:
        connection.store.prefetch("links.of_member", member=connection.member)


def _prefetch_subjects(connection: ConnectionState, params: dict[str, Any]) -> None:
    """What the params name is read together with the transaction's opening."""
    if "card" in params:
        connection.store.prefetch("cards.by_id", id=card_fields.card_id(params["card"]))
    if "to" in params:
        connection.store.prefetch("members.by_name", name_key=members.key_of(params["to"]))
    for id in params.get("ids", ()):
        connection.store.prefetch("mail.by_id", id=limits.number("ids", id))


def enter(tx: Tx, to_export: bool = False) -> None:
    clock.keep_up(tx)
    refresh(tx)
    if tx.settings.store == "remote" and tx.connection.store_in_repository and not to_export:
        raise not_connected()
    tx.caller = members.identified(tx, tx.connection.identity)


def call(connection: ConnectionState, name: str, params: dict[str, Any]) -> Result:
    method = METHODS[name]
    function = method.function
    limits.check(params)
    _prefetch_subjects(connection, params)

    def read(tx: Tx) -> Result:
        _keep_alive(tx)
        result: Result = function(tx, params)
        return result

    def act(tx: Tx) -> Result:
        if method.access == ACTS and tx.caller and tx.now < (tx.caller.planning_until or 0):
            raise in_plan_mode(name)
        if "to" in params:
            members.named(tx, params["to"])  # before the caller's own row is written, which outdates that read
        if method.caller != ITSELF:
            if not connection.identity and method.caller != ANYBODY:
                raise nobody()
            admission.arrive(tx, even_unjoined=method.caller != MEMBER)
        if "key" in params:
            from teamrpc.engine import idempotency

            result: Result = idempotency.once(tx, name, params, lambda: function(tx, params))
        else:
            result = function(tx, params)
        if tx.changed and abs(tx.now - tx.count("pruned at")) > 60:
            from teamrpc.board.mail import mail

            mail.prune(tx)
        return result

    if method.access == READS:
        return _with_warnings(connection, name, read, write=False) or {}
    try:
        return _with_warnings(connection, name, act, write=True) or {}
    except Refusal as refusal:
        # A refusal undoes everything, and yet it was a call, which renews the caller's lease.
        if not refusal.id.startswith("store."):
            touch(connection)
        raise


def resume(connection: ConnectionState, name: str, params: dict[str, Any], first: Result) -> Result | None:
    """Try a waiting request again. It takes the write lock only once there is something to write."""
    until = METHODS[name].until
    assert until

    def attempt(tx: Tx) -> Result | None:
        if not tx.caller:
            raise Refusal("caller.replaced", "another process has taken this member's place", "team join NAME")
        result: Result | None = until(tx, params, first)
        return result

    return _with_warnings(connection, name, attempt, write=False)


def _with_warnings(
    connection: ConnectionState, name: str, work: Callable[[Tx], Result | None], write: bool
) -> Result | None:
    def run(tx: Tx) -> tuple[Result | None, Tx]:
        enter(tx, to_export=name == "snapshot")
        result = work(tx)
        if (fault := (tx.fact("team file") or {}).get("fault")) and name != "next":
            tx.warn(f"{fault}; the last good settings stay in force")
        if name in ("round", "list", "lines"):
            source = tx.fact("source") or {}
            fault = source.get("fault")
            tx.warnings += [f"{fault['message']}; {fault['repair']}"] if fault else source.get("problems", [])
        return result, tx

    prefetch_caller(connection)
    result, tx = transact(connection, run, write)
    connection.member = tx.caller.id if tx.caller else None
    # A client that follows both mail and changes is a live view, which shows the count itself.
    is_live_view = connection.changes and connection.mode != "off"
    if tx.caller and tx.caller.unread and name not in _ABOUT_MAIL and not is_live_view:
        tx.warn(f"you have {counted(tx.caller.unread, 'unread message')}: team inbox --ack")
    return {**result, "warnings": tx.warnings} if result is not None and tx.warnings else result


def touch(connection: ConnectionState) -> None:
    """Count as a call by the connection's member, if it has one, and do nothing else."""

    def work(tx: Tx) -> None:
        tx.caller = members.identified(tx, connection.identity)
        _keep_alive(tx)

    transact(connection, work)


def _keep_alive(tx: Tx) -> None:
    """A reading call renews the lease now and then. It gives way to writers, unless the lease is at stake."""
    member, connection = tx.caller, tx.connection
    if not member or not presence.call_is_worth_recording(tx, member):
        return
    standing, settings = presence.of(tx, member), tx.settings
    overdue = tx.now - member.called_at > min(settings.lease, settings.quiet) / 2
    urgent = overdue or standing.state != "live" or standing.dead or (not connection.transient and not connection.bell)

    def record(tx: Tx) -> None:
        clock.keep_up(tx)
        tx.caller = members.identified(tx, connection.identity)
        if tx.caller:
            presence.record_call(tx, tx.caller)

    def try_to_record() -> None:
        try:
            transact(connection, record, write=True, timeout=0.5 if urgent else 0)
        except Refusal:
            pass  # A store that is busy, full or read-only can still be read.

    tx.outside("heartbeat", try_to_record)
