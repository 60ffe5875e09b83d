"""Sending, asking, answering and reading mail."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, moves
from teamrpc.board.mail import mail
from teamrpc.board.members import admission, members, presence
from teamrpc.board.model import OWNER_ID, Mail, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call, run
from teamrpc.protocol.text import gist

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.mail import AckParams, AnswerParams, AskParams, InboxParams, MessageParams, SendParams

STANDING_QUESTION = "How does your work stand? Say what is done, what is left, and what is in your way."


def _receiver(tx: Tx, name: str) -> Member:
    receiver = members.require(tx, name)
    if receiver is tx.me:
        raise Refusal("mail.self", f"{receiver.name} is you", call("note", card=..., text=...))
    mail.prefetch_to_wake(tx, receiver)
    mail.warn_if_unheard(tx, receiver)
    return receiver


def send(tx: Tx, params: SendParams) -> results.Sent:
    text = limits.filled("text", params["text"])
    card = cards.require(tx, params["card"]) if "card" in params else None
    to_all = params["to"].lower() == "all"
    receivers = presence.live_peers(tx) if to_all else [_receiver(tx, params["to"])]
    if not receivers:
        raise Refusal("mail.nobody", "no other member is live, so nobody would be told", call("send", to=..., text=...))
    copies = [mail.post(tx, to, "message", text, card=card, wakes=not to_all, expires=to_all) for to in receivers]
    sent = mail.view(tx, copies[0])
    if to_all:
        sent["to"] = "all"
    tx.log("sent", detail=f"to {sent['to']}")
    return {"mail": sent, "told": [receiver.name for receiver in receivers]}


def ask(tx: Tx, params: AskParams) -> results.Asked:
    receiver = _receiver(tx, params["to"])
    card = cards.find(tx, tx.attempt.card) if tx.attempt else None  # Under `team run`, a question parks its card.
    question = mail.post(tx, receiver, "ask", params.get("question", "").strip() or STANDING_QUESTION, card=card)
    tx.log("asked", detail=receiver.name)
    return {"mail": mail.view(tx, question), "told": [receiver.name]}


def await_answer(tx: Tx, params: AskParams, asked: results.Asked) -> results.Asked | None:
    """The answer; or a question for the caller, since two members that wait on each other would wait for ever."""
    from teamrpc.board.mail import wakes

    if answers := mail.select(tx, "mail.answer_to", id=asked["mail"]["id"]):
        return {**asked, "answer": wakes.show(tx, answers[0])}
    if tx.attempt:
        tx.warn(mail.END_YOUR_TURN)
        return asked
    if questions := mail.select(tx, "mail.unshown_ask", member=tx.me.id):
        return {**asked, "incoming": wakes.show(tx, questions[0])}
    return None


def answer(tx: Tx, params: AnswerParams) -> results.MailResult:
    text = limits.filled("text", params["text"])
    question = _require(tx, "re", params["re"])
    asked = members.get(tx, question.recipient)
    if question.kind != "ask" or question.sender is None:
        sender = members.name_of(tx, question.sender)
        raise Refusal("answer.kind", f"mail {question.id} is not a question", call("send", to=sender or ..., text=...))
    stands_in = tx.is_caller(OWNER_ID) and asked.name_key == tx.settings.lead.lower()
    if asked is not tx.me and not stands_in:
        raise Refusal("answer.caller", f"question {question.id} was put to {asked.name}", call("inbox"))
    asker = members.get(tx, question.sender)
    if not question.open:
        raise Refusal("answer.closed", f"question {question.id} has its answer", call("send", to=asker.name, text=...))
    mail.mark_read(tx, question, answered=True)
    card = cards.find(tx, question.card) if question.card else None
    reply = mail.post(tx, asker, "answer", text, re=question.id, card=card)
    if card and not cards.hidden(card):  # The agent that asked has ended, and any seat may resume the card.
        moves.move(tx, card, "note", note=f"{text}\n(in answer to {asker.name}: {gist(question.text, 2000)})")
    tx.log("answered", detail=asker.name)
    return {"mail": mail.view(tx, reply)}


def _require(tx: Tx, field: str, id: int | str) -> Mail:
    found = mail.select(tx, "mail.by_id", id=limits.number(field, id))
    if not found:
        raise Refusal("mail.unknown", f"there is no mail {id}", call("inbox"))
    return found[0]


def message(tx: Tx, params: MessageParams) -> results.MailResult:
    return {"mail": mail.view(tx, _require(tx, "id", params["id"]))}


def inbox(tx: Tx, params: InboxParams) -> results.Inbox:
    limit, cursor = limits.page(params.get("limit", 50)), limits.number("cursor", params.get("cursor", 0))
    if params.get("read") and params.get("sent"):
        raise Invalid("inbox.invocation", "--read and --sent are not used together", "leave one out")
    if not (me := _owner_of_inbox(tx)):
        return {"mail": [], "total": 0, "cursor": None}
    if params.get("read"):  # The latest is the likeliest to be wanted, so the pages go back in time.
        found = mail.select(tx, "mail.read", member=me.id, before=cursor or tx.count("mail") + 1, limit=limit + 1)
        total = tx.store.values("mail.count_read", member=me.id)[0]
    elif params.get("sent"):
        found = mail.select(tx, "mail.sent", member=me.id, after=cursor, limit=limit + 1)
        total = tx.store.values("mail.count_sent", member=me.id)[0]
    else:
        found, total = mail.select(tx, "mail.unread", member=me.id, after=cursor, limit=limit + 1), me.unread
    page, size = [], 0
    for each in found[:limit]:
        page.append(mail.view(tx, each))
        if (size := size + len(each.text)) > limits.LARGEST_PAGE:
            break
    further = str(page[-1]["id"]) if len(found) > len(page) else None
    return {"mail": sorted(page, key=lambda each: each["id"]), "total": total, "cursor": further}


def _owner_of_inbox(tx: Tx) -> Member | None:
    """None for a session that has not joined. An unknown `TEAM_ID` is refused, since it is probably mistyped."""
    me = admission.reader(tx)
    if not me and (name := admission.chosen_name(tx)):
        raise Refusal("caller.unknown", members.nobody_answers(tx, name), run("export TEAM_ID=NAME"), call("join"))
    return me


def ack(tx: Tx, params: AckParams) -> results.Acked:
    ids = list(dict.fromkeys(limits.number("ids", id) for id in params["ids"]))
    for id, rows in zip(ids, tx.store.rows_of_each("mail.by_id", [{"id": id} for id in ids]), strict=True):
        # Mail that was pruned in the meantime is as good as read.
        if id > tx.count("mail") or id < 1:
            raise Refusal("mail.unknown", f"there is no mail {id}", call("inbox"))
        for each in map(Mail, rows):
            if not tx.is_caller(each.recipient):
                raise Refusal("ack.caller", f"mail {id} is for {members.name_of(tx, each.recipient)}", call("inbox"))
            mail.mark_read(tx, each)
    return {"ids": ids}
