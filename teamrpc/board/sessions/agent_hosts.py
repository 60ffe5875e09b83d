"""A member that lives in an agent host: what each moment of its session means for its presence and its mail."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards
from teamrpc.board.mail import mail, prompt, wakes
from teamrpc.board.members import admission, members, presence
from teamrpc.board.model import OWNER_ID, Mail, Member
from teamrpc.board.sessions import listening, troubles
from teamrpc.board.tx import Tx, nobody
from teamrpc.protocol.identity import Session, session_in
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.sessions import GuardParams, TurnParams, VigilParams

_NEW_CONTEXT = ("start", "clear", "compact")


def guard(tx: Tx, params: GuardParams) -> results.Guard:
    """Before a tool call: which paths are held, and whether the hook has any need to write (`news`)."""
    held: list[results.Hold] = []
    if params.get("paths"):
        from teamrpc.board.work import path_holds

        held = [each for each in path_holds.holds(tx, {"paths": params["paths"]})["paths"] if each["blocks"]]
    me, displaced = tx.caller, bool(admission.displaced(tx))
    if not me:
        return {"held": held, "mode_differs": True, "news": True, "displaced": displaced}
    # Plan mode is recorded for a time only, and is renewed once half of that has passed.
    left = (me.planning_until or 0) - tx.now
    differs = "planning" in params and (left < tx.settings.quiet / 2 if params["planning"] else left > 0)
    news = differs or bool(me.trouble) or not presence.is_busy(tx, me) or bool(_to_show(tx, me))
    return {"held": held, "mode_differs": differs, "news": news, "displaced": displaced}


def report(tx: Tx, params: TurnParams) -> results.Report:
    event = params["event"]
    if event == "end":
        _end(tx, params.get("process"))
        return {"prompt": "", "listening": "off"}
    if event == "answered" and not (tx.caller and tx.caller.trouble == "permission"):
        return {"prompt": "", "listening": "off"}  # It comes late, and must not bring back a session that has ended.
    me = _admit(tx, params)
    if event in _NEW_CONTEXT:
        if why := admission.displaced(tx):
            tx.warn(why)
        # The model knows nothing of what it was shown before, so none of that may be taken as read.
        tx.store.run("mail.unshow", member=me.id)
        tx.store.run("mail.owe_again", member=me.id)
    if troubles.is_seated(tx, me):
        troubles.follow(tx, me, params)
        if event == "start":
            listening.remind_of_work(tx, me)
    if event == "stop":
        for each in mail.select(tx, "mail.shown_unread", member=me.id):
            if prompt.is_quoted_whole(each.text):
                mail.mark_read(tx, each)
    due = _to_show(tx, me) if params.get("show") else []
    if event == "stop" and not any(each.wake_at is not None for each in due):
        due = []  # Mail that wakes nobody does not prolong a turn either.
    text = wakes.show_in_turn(tx, due) if due else ""
    if "planning" in params or event == "start":
        members.change(tx, me, planning_until=tx.now + tx.settings.quiet if params.get("planning") else None)
    if event == "stop" and not text and params.get("remind") and troubles.is_seated(tx, me):
        text = troubles.remind(tx, me)
    busy = int(event in ("prompt", "tool") or bool(text))
    if event not in ("compact", "permission", "answered") and busy != me.busy:
        members.change(tx, me, busy=busy)
        tx.changed = True
    tx.to_ring.add(me.id)
    return {"prompt": text, "listening": presence.of(tx, me).listening}


def _to_show(tx: Tx, me: Member) -> list[Mail]:
    return mail.select(tx, "mail.to_show", member=me.id, now=tx.now, limit=20) if me.unread else []


def _admit(tx: Tx, params: TurnParams | VigilParams) -> Member:
    """Join the team. After /clear or compaction, a session goes on as the member of its process's last one."""
    identity, process, event = tx.connection.identity, params.get("process"), params.get("event")
    if not identity:
        raise nobody()
    also = [params["alias"]] if "alias" in params else []
    if tx.is_caller(OWNER_ID) or "owner" in (process, *also):
        raise Refusal("host.owner", "an agent is never the owner", run("unset TEAM_ID"))
    former, continues = members.identified(tx, process), event in ("clear", "compact")
    if event in _NEW_CONTEXT and (session := session_in(identity)):
        _begin(tx, session, also, former, continues)
    elif former and continues and not tx.caller:
        members.add_identity(tx, former, identity)
        tx.caller = former
    admission.admit(tx, even_unjoined=False)
    if process:
        tx.store.delete("identities", process)
        members.add_identity(tx, tx.me, process)
    return tx.me


def _begin(tx: Tx, session: Session, also: list[str], former: Member | None, continues: bool) -> None:
    """Bind a session that has a new context to its member. `former` is that of the last session in its process."""
    from teamrpc.board.members import host_sessions

    if tx.caller_is_unbound:
        if former and session.given and host_sessions.runs_in_process_of(tx, former, session):
            tx.caller = former
        tx.caller = tx.caller or host_sessions.find(tx, session, also) or (former if continues else None)
        if not tx.caller and continues and session.given and not session.pid:
            # With no process to go by, a cleared session's predecessor is known only if there is just one.
            tx.caller = host_sessions.only_one_under(tx, session.given)
    tx.caller_is_unbound = False
    admission.admit(tx, even_unjoined=False)
    host_sessions.bind(tx, session, also, begins=True, continues=continues)


def _end(tx: Tx, process: str | None) -> None:
    from teamrpc.board.members import host_sessions

    me, session = tx.caller, session_in(tx.connection.identity)
    if not me or me.id == OWNER_ID or (session and not host_sessions.is_current(tx, session)):
        return
    host_sessions.unbind(tx, session)
    if process and members.identified(tx, process) is me:
        tx.store.delete("identities", process)
    members.change(tx, me, busy=0, planning_until=None)
    found = presence.of(tx, me)
    # A seat goes with its pane, whose launch may start another session.
    if found.gone_at is None and not (me.pane and found.connected):
        members.mark_gone(tx, me)
    if me.name.startswith(admission.SPARE_PREFIX) and not found.connected and not _has_left_a_trace(tx, me):
        # Every session joins at its start. One that then had nothing to do with the team is not kept in the round.
        members.delete(tx, me)
    tx.to_ring.add(me.id)
    tx.changed = True


def _has_left_a_trace(tx: Tx, me: Member) -> bool:
    traces = ("mail.any_of_member", "holds.of_member")
    return bool(cards.approved_by(tx, me) or cards.held_by(tx, me)) or any(
        tx.store.row(query, member=me.id) for query in traces
    )


def vigil(tx: Tx, params: VigilParams) -> results.Vigil:
    """Begin to wait for a wake, in place of the member's earlier wait. It renews no lease, except at a start."""
    if params.get("event") in ("start", "clear"):
        _admit(tx, params)
    if tx.caller:
        # Any session in the repository has hooks. Only a seat is there to pull cards.
        listening.listen(tx, {"mode": "wake", "cards": tx.is_seat(tx.caller)})
    return {"senders": []}


def await_wake(tx: Tx, params: VigilParams, nothing: results.Vigil) -> results.Vigil | None:
    """Nothing is marked as shown: the turn that the wake starts shows it. So a wake that fails loses no mail."""
    me = tx.me
    found = presence.of(tx, me)
    if found.state == "gone" or any(link.wake_rank > tx.connection.wake_rank for link in found.open):
        return nothing
    listening.post_timed_notices(tx, me)
    wake = None if presence.is_busy(tx, me) else wakes.owed(tx, me)
    if not wake:
        return None
    wakes.mark_woken(tx, me, {**wake, "mail": []}, tx.count("mail"))
    return {"senders": list(dict.fromkeys(each["from"] or "the board" for each in wake["mail"]))}
