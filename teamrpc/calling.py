"""The one way to call a method: refresh the board, admit the caller, run the rule, all in one transaction."""

from collections.abc import Callable
from typing import Any

from teamrpc.board import arrival, clock, limits, members, presence, records
from teamrpc.board.transaction import transact
from teamrpc.board.turn import Line, Turn, nobody
from teamrpc.location import not_connected
from teamrpc.methods import ACTS, ANYBODY, ITSELF, MEMBER, METHODS, READS
from teamrpc.refusal import Refusal
from teamrpc.sources.refresh import refresh
from teamrpc.text import counted

Result = dict[str, Any]
_ABOUT_MAIL = ("inbox", "me", "wait", "listen", "round", "guard", "turn", "vigil")


def in_plan_mode(name: str) -> Refusal:
    return Refusal("mode.plan", f"{name} changes the board, and this is plan mode", "leave plan mode first")


def expect_caller(line: Line) -> None:
    line.store.expect("members.by_identity", identity=line.identity)
    if line.member is not None:
        line.store.expect("links.of_member", member=line.member)


def _expect_subjects(line: Line, params: dict[str, Any]) -> None:
    """What the params name is read together with the transaction's opening."""
    if "card" in params:
        line.store.expect("cards.by_id", id=records.card_id(params["card"]))
    if "to" in params:
        line.store.expect("members.by_name", name_key=members.key_of(params["to"]))
    for id in params.get("ids", ()):
        line.store.expect("mail.by_id", id=limits.number("ids", id))


def enter(turn: Turn, to_export: bool = False) -> None:
    clock.keep_up(turn)
    refresh(turn)
    if turn.settings.store == "remote" and turn.line.store_in_repository and not to_export:
        raise not_connected()
    turn.caller = members.identified(turn, turn.line.identity)


def call(line: Line, name: str, params: dict[str, Any]) -> Result:
    method = METHODS[name]
    function = method.function
    limits.check(params)
    _expect_subjects(line, params)

    def read(turn: Turn) -> Result:
        _keep_alive(turn)
        result: Result = function(turn, params)
        return result

    def act(turn: Turn) -> Result:
        if method.access == ACTS and turn.caller and turn.now < (turn.caller.planning_until or 0):
            raise in_plan_mode(name)
        if "to" in params:
            members.named(turn, params["to"])  # before the caller's own row is written, which outdates that read
        if method.caller != ITSELF:
            if not line.identity and method.caller != ANYBODY:
                raise nobody()
            arrival.arrive(turn, even_unjoined=method.caller != MEMBER)
        if "key" in params:
            from teamrpc.board import keys

            result: Result = keys.once(turn, name, params, lambda: function(turn, params))
        else:
            result = function(turn, params)
        if turn.changed and abs(turn.now - turn.count("pruned at")) > 60:
            from teamrpc.board import mail

            mail.prune(turn)
        return result

    if method.access == READS:
        return _with_warnings(line, name, read, write=False) or {}
    try:
        return _with_warnings(line, name, act, write=True) or {}
    except Refusal as refusal:
        # A refusal undoes everything, and yet it was a call, which renews the caller's lease.
        if not refusal.id.startswith("store."):
            touch(line)
        raise


def resume(line: Line, name: str, params: dict[str, Any], first: Result) -> Result | None:
    """Try a waiting request again. It takes the write lock only once there is something to write."""
    until = METHODS[name].until
    assert until

    def attempt(turn: Turn) -> Result | None:
        if not turn.caller:
            raise Refusal("caller.replaced", "another process has taken this member's place", "team join NAME")
        result: Result | None = until(turn, params, first)
        return result

    return _with_warnings(line, name, attempt, write=False)


def _with_warnings(line: Line, name: str, work: Callable[[Turn], Result | None], write: bool) -> Result | None:
    def run(turn: Turn) -> tuple[Result | None, Turn]:
        enter(turn, to_export=name == "snapshot")
        result = work(turn)
        if (fault := (turn.fact("team file") or {}).get("fault")) and name != "next":
            turn.warn(f"{fault}; the last good settings stay in force")
        if name in ("round", "list", "lines"):
            source = turn.fact("source") or {}
            fault = source.get("fault")
            turn.warnings += [f"{fault['message']}; {fault['repair']}"] if fault else source.get("problems", [])
        return result, turn

    expect_caller(line)
    result, turn = transact(line, run, write)
    line.member = turn.caller.id if turn.caller else None
    # A client that follows both mail and changes is a live view, which shows the count itself.
    is_live_view = line.changes and line.mode != "off"
    if turn.caller and turn.caller.unread and name not in _ABOUT_MAIL and not is_live_view:
        turn.warn(f"you have {counted(turn.caller.unread, 'unread message')}: team inbox --ack")
    return {**result, "warnings": turn.warnings} if result is not None and turn.warnings else result


def touch(line: Line) -> None:
    """Count as a call by the connection's member, if it has one, and do nothing else."""

    def work(turn: Turn) -> None:
        turn.caller = members.identified(turn, line.identity)
        _keep_alive(turn)

    transact(line, work)


def _keep_alive(turn: Turn) -> None:
    """A reading call renews the lease now and then. It gives way to writers, unless the lease is at stake."""
    member, line = turn.caller, turn.line
    if not member or not presence.call_is_worth_recording(turn, member):
        return
    standing, settings = presence.of(turn, member), turn.settings
    overdue = turn.now - member.called_at > min(settings.lease, settings.quiet) / 2
    urgent = overdue or standing.state != "live" or standing.dead or (not line.transient and not line.bell)

    def record(turn: Turn) -> None:
        clock.keep_up(turn)
        turn.caller = members.identified(turn, line.identity)
        if turn.caller:
            presence.record_call(turn, turn.caller)

    def try_to_record() -> None:
        try:
            transact(line, record, write=True, patience=0.5 if urgent else 0)
        except Refusal:
            pass  # A store that is busy, full or read-only can still be read.

    turn.outside("heartbeat", try_to_record)
