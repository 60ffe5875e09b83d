"""The one way to call a method: refresh the board, admit the caller and run the rule, all in one transaction."""

from collections.abc import Callable, Mapping
from functools import cache

from teamrpc.board import clock
from teamrpc.board.members import admission, links, members, presence
from teamrpc.board.model import Member
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx, nobody
from teamrpc.engine.location import not_connected
from teamrpc.protocol import limits
from teamrpc.protocol.card_fields import card_id
from teamrpc.protocol.methods import METHODS, Method, load
from teamrpc.protocol.refusal import Refusal, in_plan_mode
from teamrpc.protocol.remedies import READ_MAIL, call
from teamrpc.protocol.text import counted
from teamrpc.sources.refresh import checking_idle_plans, refresh
from teamrpc.store.base import StoreFault

Params = Mapping[str, object]
Result = dict[str, object]


@cache
def rule(name: str) -> Callable[..., Result | None]:
    """The function that the method table names. It is imported on first use."""
    found: Callable[..., Result | None] = load(f"teamrpc.board.{name}")
    return found


def prefetch_caller(connection: ConnectionState) -> None:
    connection.store.prefetch("members.by_identity", identity=connection.identity)
    if connection.member is not None:
        connection.store.prefetch("links.of_member", member=connection.member)


def _prefetch_subjects(connection: ConnectionState, params: Params) -> None:
    """Read the card, member or mail that the params name in the same round trip as the transaction's start."""
    if "card" in params:
        connection.store.prefetch("cards.by_id", id=card_id(params["card"]))
    if isinstance(to := params.get("to"), str):
        connection.store.prefetch("members.by_name", name_key=members.key_of(to))
    for id in ids if isinstance(ids := params.get("ids"), list) else ():
        connection.store.prefetch("mail.by_id", id=limits.number("ids", id))


def enter(tx: Tx, needs_connect: bool = True) -> None:
    """How every transaction that serves a caller begins."""
    clock.keep_up(tx)
    refresh(tx)
    if needs_connect and tx.settings.store == "remote" and tx.connection.store_in_repository:
        raise not_connected()
    tx.caller = admission.caller(tx)


def call_method(connection: ConnectionState, name: str, params: Params, renews: bool = True) -> Result:
    """A read with `renews` off does not count as a call by the member, and so does not renew its lease."""
    method = METHODS[name]
    function = rule(method.rule)
    limits.check(params)
    _prefetch_subjects(connection, params)

    def read(tx: Tx) -> Result | None:
        if renews and method.renews:
            _keep_alive(tx)
        return function(tx, params)

    def act(tx: Tx) -> Result | None:
        if method.minds is not None and isinstance(rev := params.get("rev"), int):
            from teamrpc.board.cards import revs

            revs.refuse_if_changed(tx, method.minds, params, rev)
        return function(tx, params)

    def write(tx: Tx) -> Result | None:
        if method.access == "acts" and tx.in_plan_mode:
            raise in_plan_mode(name)
        if isinstance(to := params.get("to"), str):
            members.named(tx, to)  # Use its prefetched row now: a write to the caller's row would discard that.
        if method.caller != "custom":
            if not connection.identity and method.caller != "anybody":
                raise nobody()
            admission.admit(tx, even_unjoined=method.caller != "member")
        if isinstance(key := params.get("key"), str):
            from teamrpc.engine import idempotency

            result = idempotency.once(tx, key, name, params, lambda: act(tx))
        else:
            result = act(tx)
        if tx.changed and abs(tx.now - tx.count("pruned at")) > 60:
            from teamrpc.board import pruning

            pruning.prune(tx)
        return result

    if method.access == "reads":
        return _run(connection, method, read, write=False) or {}
    if "to" not in params:  # A write that mails nobody ends by ringing these bells.
        connection.store.prefetch("links.ringing", member=None, changes=1)
    try:
        return _run(connection, method, write, write=True) or {}
    except StoreFault:
        raise
    except Refusal:
        touch(connection)  # The refusal undid everything, but it was still a call, which renews the caller's lease.
        raise


def resume(connection: ConnectionState, method: Method, params: Params, first: Result) -> Result | None:
    """Try a waiting request again. It takes the write lock only once there is something to write."""
    assert method.wait
    until = rule(method.wait.until)

    def attempt(tx: Tx) -> Result | None:
        if not tx.caller:
            raise Refusal("caller.replaced", "another process has taken this member's place", call("join", name=...))
        return until(tx, params, first)

    return _run(connection, method, attempt, write=False)


def _run(
    connection: ConnectionState, method: Method, work: Callable[[Tx], Result | None], write: bool
) -> Result | None:
    """Run the work in a transaction, and add the warnings to its result."""

    def attempt(tx: Tx) -> tuple[Result | None, Tx]:
        enter(tx, method.needs_connect)
        result = checking_idle_plans(tx, work, every=method.surveys)
        # A client that follows both mail and changes is a live view, which shows the count itself.
        is_live_view = connection.wants_changes and connection.listening != "off"
        if tx.caller and tx.caller.unread and method.reminds and not is_live_view:
            _remind_of_mail(tx, tx.caller)
        return result, tx

    prefetch_caller(connection)
    result, tx = transact(connection, attempt, write)
    connection.member = tx.caller.id if tx.caller else None
    if method.takes and result and result["card"] and connection.checkout.is_a_seats:
        from teamrpc.engine import arrival

        result = arrival.finish(tx, result)
    if (team_file := tx.facts.team_file) and team_file["fault"]:
        tx.warn(f"{team_file['fault']}; the last good settings stay in force")
    if result is None or not tx.warnings:
        return result
    return {**result, "warnings": tx.warnings, **({"advice": tx.advice} if tx.advice else {})}


def _remind_of_mail(tx: Tx, member: Member) -> None:
    """Mail that the member has been shown needs no reminder, nor does any that this transaction withdraws."""
    shown = set(tx.store.values("mail.in_context_ids", member=member.id))

    def remind() -> None:
        if unseen := member.unread - len(shown - tx.read_now):
            tx.warn(f"you have {counted(unseen, 'unread message')}", READ_MAIL)

    tx.afterwards.append(remind)


def touch(connection: ConnectionState) -> None:
    """Count as a call by the connection's member, if it has one, and do nothing else."""

    def work(tx: Tx) -> None:
        tx.caller = admission.caller(tx)
        _keep_alive(tx)

    transact(connection, work)


def _keep_alive(tx: Tx) -> None:
    """A reading call renews the lease now and then. It gives way to writers, unless the lease is at stake."""
    member, connection = tx.caller, tx.connection
    if not member or not links.call_is_worth_recording(tx, member):
        return
    found, settings = presence.of(tx, member), tx.settings
    overdue = tx.now - member.called_at > min(settings.lease, settings.quiet) / 2
    urgent = overdue or found.state != "live" or found.dead or (not connection.transient and not connection.bell)

    def record(tx: Tx) -> None:
        clock.keep_up(tx)
        tx.caller = admission.caller(tx)
        if tx.caller:
            links.record_call(tx, tx.caller)

    def try_to_record() -> None:
        try:
            transact(connection, record, write=True, timeout=0.5 if urgent else 0)
        except Refusal:
            pass  # A store that is busy, full or read-only can still be read.

    tx.outside("heartbeat", try_to_record)
