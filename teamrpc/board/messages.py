"""Sending, asking, answering and reading mail."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

from teamrpc.board import cards, limits, mail, members, presence, views
from teamrpc.board.rows import OWNER_ID, Mail, Member
from teamrpc.board.turn import Turn, nobody
from teamrpc.refusal import Refusal

if TYPE_CHECKING:
    from teamrpc import shapes

STANDING_QUESTION = "How does your work stand? Say what is done, what is left, and what is in your way."
_LARGEST_PAGE = 1024 * 1024


def _receiver(turn: Turn, name: str) -> Member:
    receiver = members.require(turn, name)
    if receiver is turn.me:
        raise Refusal("mail.self", f"{receiver.name} is you", "team note CARD text …")
    mail.expect_to_wake(turn, receiver)
    mail.warn_if_unheard(turn, receiver)
    return receiver


class SendParams(TypedDict):
    to: str
    text: str
    card: NotRequired[str | int]
    key: NotRequired[str]


def send(turn: Turn, params: SendParams) -> "shapes.Sent":
    text = limits.filled("text", params["text"])
    card = cards.require(turn, params["card"]) if "card" in params else None
    to_all = params["to"].lower() == "all"
    receivers = live_peers(turn) if to_all else [_receiver(turn, params["to"])]
    if not receivers:
        raise Refusal("mail.nobody", "no other member is live, so nobody would be told", "team send to NAME text …")
    copies = [mail.post(turn, to, "message", text, card=card, wakes=not to_all, by_name=not to_all) for to in receivers]
    sent = views.mail(turn, copies[0])
    if to_all:
        sent["to"] = "all"
    turn.log("sent", detail=f"to {sent['to']}")
    return {"mail": sent, "told": [receiver.name for receiver in receivers]}


def live_peers(turn: Turn) -> list[Member]:
    return [each for each in presence.survey(turn) if each is not turn.me and presence.of(turn, each).state == "live"]


class AskParams(TypedDict):
    to: str
    question: NotRequired[str]
    wait: NotRequired[bool]
    timeout: NotRequired[str | float]
    key: NotRequired[str]


def ask(turn: Turn, params: AskParams) -> "shapes.Asked":
    receiver = _receiver(turn, params["to"])
    question = mail.post(turn, receiver, "ask", params.get("question", "").strip() or STANDING_QUESTION)
    turn.log("asked", detail=receiver.name)
    return {"mail": views.mail(turn, question), "told": [receiver.name]}


def await_answer(turn: Turn, params: AskParams, asked: "shapes.Asked") -> "shapes.Asked | None":
    """The answer; or a question for the caller, since two members that wait on each other would wait for ever."""
    from teamrpc.board import wakes

    if answers := mail.select(turn, "mail.answer_to", id=asked["mail"]["id"]):
        return {**asked, "answer": wakes.show(turn, answers[0])}
    if questions := mail.select(turn, "mail.unshown_ask", member=turn.me.id):
        return {**asked, "incoming": wakes.show(turn, questions[0])}
    return None


class AnswerParams(TypedDict):
    re: int | str
    text: str
    key: NotRequired[str]


def answer(turn: Turn, params: AnswerParams) -> "shapes.MailResult":
    text = limits.filled("text", params["text"])
    question = _require(turn, "re", params["re"])
    asked = members.get(turn, question.recipient)
    if question.kind != "ask" or question.sender is None:
        sender = members.name_of(turn, question.sender) or "NAME"
        raise Refusal("answer.kind", f"mail {question.id} is not a question", f"team send to {sender} text …")
    stands_in = turn.is_caller(OWNER_ID) and asked.name_key == turn.settings.lead.lower()
    if asked is not turn.me and not stands_in:
        raise Refusal("answer.caller", f"question {question.id} was put to {asked.name}", "team inbox")
    asker = members.get(turn, question.sender)
    if not question.open:
        raise Refusal("answer.closed", f"question {question.id} has its answer", f"team send to {asker.name} text …")
    mail.mark_read(turn, question, answered=True)
    reply = mail.post(turn, asker, "answer", text, re=question.id)
    turn.log("answered", detail=asker.name)
    return {"mail": views.mail(turn, reply)}


def _require(turn: Turn, field: str, id: int | str) -> Mail:
    found = mail.select(turn, "mail.by_id", id=limits.number(field, id))
    if not found:
        raise Refusal("mail.unknown", f"there is no mail {id}", "team inbox")
    return found[0]


class InboxParams(TypedDict, total=False):
    sent: bool
    limit: int
    cursor: str


def inbox(turn: Turn, params: InboxParams) -> "shapes.Inbox":
    if not turn.line.identity:
        raise nobody()
    limit, after = limits.page(params, 50), limits.number("cursor", params.get("cursor", 0))
    if not turn.caller:
        from teamrpc.board import arrival

        # An empty list would pass for "no mail" with a caller that takes itself for somebody else.
        name = turn.line.identity
        if refusal := arrival.off_its_pane(turn, name) or arrival.name_in_use(turn, name):
            raise refusal
        return {"mail": [], "total": 0, "cursor": None}
    me, sent = turn.caller, params.get("sent", False)
    found = mail.select(turn, "mail.sent" if sent else "mail.unread", member=me.id, after=after, limit=limit + 1)
    page, size = [], 0
    for each in found[:limit]:
        page.append(views.mail(turn, each))
        if (size := size + len(each.text)) > _LARGEST_PAGE:
            break
    total = turn.store.values("mail.count_sent", member=me.id)[0] if sent else me.unread
    return {"mail": page, "total": total, "cursor": str(page[-1]["id"]) if len(found) > len(page) else None}


class AckParams(TypedDict):
    ids: list[int | str]


def ack(turn: Turn, params: AckParams) -> "shapes.Acked":
    ids = list(dict.fromkeys(limits.number("ids", id) for id in params["ids"]))
    for id, rows in zip(ids, turn.store.rows_of_each("mail.by_id", [{"id": id} for id in ids]), strict=True):
        # Mail that was pruned in the meantime is as good as read.
        if id > turn.count("mail") or id < 1:
            raise Refusal("mail.unknown", f"there is no mail {id}", "team inbox")
        for each in map(Mail, rows):
            if not turn.is_caller(each.recipient):
                raise Refusal("ack.caller", f"mail {id} is for {members.name_of(turn, each.recipient)}", "team inbox")
            mail.mark_read(turn, each)
    return {"ids": ids}
