"""What each method's result says in plain words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from teamrpc.protocol.remedies import LineOf, command_of
from teamrpc.protocol.text import card_list, counted
from teamshell.render import blocks
from teamshell.render.blocks import Line

if TYPE_CHECKING:
    from teamrpc.protocol import results


class _Call:
    """What a wording may need besides the result."""

    def __init__(self, params: Mapping[str, object], line_of: LineOf) -> None:
        self.params, self.line_of = params, line_of


def lines(
    method: str, params: Mapping[str, object], result: Mapping[str, object], line_of: LineOf = command_of
) -> list[Line]:
    """`line_of` spells the remedies, for a reader that has no shell."""
    worded = WORDINGS[method](result, _Call(params, line_of))
    return [worded] if isinstance(worded, str) else list(worded)


def plain(line: Line) -> str:
    return line if isinstance(line, str) else "".join([each if isinstance(each, str) else each[0] for each in line])


def _card(template: str) -> Callable[[results.CardResult, _Call], str]:
    def worded(result: results.CardResult, call: _Call) -> str:
        return template.format(**result["card"])

    return worded


def _told(names: list[str]) -> str:
    return f"told {', '.join(names)}" if names else "nobody to tell"


def _pulled(result: results.Pulled, call: _Call) -> Iterator[str]:
    yield from blocks.taken(result)
    yield result["summary"]


def _assigned(result: results.Handoff, call: _Call) -> str:
    return f"assigned #{result['card']['id']} to {result['card']['holder']}"


def _offered(result: results.Handoff, call: _Call) -> str:
    return f"offered #{result['card']['id']}; {_told(result['told'])}"


def _reclaimed(result: results.Reclaimed, call: _Call) -> Iterator[str]:
    holder, paths = result["former_holder"], result["paths_held"]
    yield f"reclaimed #{result['card']['id']}{f' from {holder}' if holder else ''}; it is in {result['card']['lane']}"
    if paths:
        yield f"{counted(len(paths), 'path')} {'stays' if len(paths) == 1 else 'stay'} held by {holder} until it stops"


def _blocked(result: results.CardResult, call: _Call) -> str:
    id, block = result["card"]["id"], result["card"]["block"]
    if not block:
        return f"#{id} is not blocked"
    return f"blocked #{id} on {card_list(block['on'])}" if block["on"] else f"blocked #{id}"


def _done(result: results.CardResult, call: _Call) -> str:
    card = result["card"]
    return f"#{card['id']} is done" if card["lane"] == "done" else f"#{card['id']} is submitted, and awaits review"


def _reviewed(result: results.CardResult, call: _Call) -> str:
    card, review = result["card"], result["card"]["review"]
    assert review
    verdict = "failed its review" if review["exit"] else "is signed without a run" if review["reason"] else "passed"
    return f"#{card['id']} {verdict}; it is in {card['lane']}"


def _sent(result: results.Sent, call: _Call) -> str:
    return f"sent [{result['mail']['id']}]; {_told(result['told'])}"


def _asked(result: results.Asked, call: _Call) -> Iterator[str]:
    if "answer" in result:
        yield from blocks.mail(result["answer"], call.line_of)
    elif "incoming" in result:
        yield f"no answer to [{result['mail']['id']}] yet, but there is a question for you"
        yield from blocks.mail(result["incoming"], call.line_of)
    else:
        yield f"asked {result['mail']['to']} [{result['mail']['id']}]"


def _answered(result: results.MailResult, call: _Call) -> str:
    return f"answered {result['mail']['to']}, re: {result['mail']['re']}"


def _inbox(result: results.Inbox, call: _Call) -> Iterator[str]:
    box: blocks.Box = "sent" if call.params.get("sent") else "read" if call.params.get("read") else "unread"
    for mail in result["mail"]:
        yield from blocks.mail(mail, call.line_of, box)
    if not result["mail"]:
        yield f"no {box} mail"
    if result["cursor"]:
        yield f"{len(result['mail'])} of {result['total']:,}; for more: --cursor {result['cursor']}"


def _acked(result: results.Acked, call: _Call) -> str:
    return f"marked {counted(len(result['ids']), 'message')} read"


def _woken(result: results.Wake, call: _Call) -> list[str]:
    return [line for mail in result["mail"] for line in blocks.mail(mail, call.line_of)]


def _listening(result: results.MemberResult, call: _Call) -> str:
    return f"{result['member']['name']} is {'busy' if result['member']['busy'] else 'not busy'}"


def _joined(result: results.MemberResult, call: _Call) -> str:
    return f"joined as {result['member']['name']}{', the lead' if result['member']['lead'] else ''}"


def _left(result: results.MemberResult, call: _Call) -> str:
    return f"{result['member']['name']} has left"


def _paused(result: results.MemberResult, call: _Call) -> str:
    name, until = result["member"]["name"], result["member"]["paused_until"]
    return f"{name} is paused until {until}" if until else f"{name} is not paused"


def _paths(template: str, nothing: str) -> Callable[[results.Paths, _Call], list[str]]:
    def worded(result: results.Paths, call: _Call) -> list[str]:
        return [template.format(**each) for each in result["paths"]] or [nothing]

    return worded


def _list(result: results.CardLines, call: _Call) -> Iterator[Line]:
    cards = result["cards"]
    width = max((len(card["id"]) for card in cards), default=0)
    for card in cards:
        tail = blocks.facts(card)
        yield [f"#{card['id'].ljust(width)}  ", (card["lane"].ljust(7), "dim"), f"  {card['title']}", (tail, "dim")]
    if not cards:
        yield "no cards"
    if result["cursor"]:
        yield f"{len(cards)} of {result['total']:,}; for more: --cursor '{result['cursor']}'"


# The long views are imported only by the commands that print them.


def _shown(result: results.Shown, call: _Call) -> Iterator[str]:
    from teamshell.render import details

    return details.show(result)


def _me(result: results.Me, call: _Call) -> Iterator[str]:
    from teamshell.render import details

    return details.me(result, call.line_of)


def _log(result: results.Events, call: _Call) -> Iterator[str]:
    from teamshell.render import details

    return details.log(result)


def _round(result: results.Round, call: _Call) -> Iterator[Line]:
    from teamshell.render import round

    return round.lines(result, call.line_of)


WORDINGS: dict[str, Callable[..., str | Iterable[Line]]] = {
    "next": _pulled,
    "add": _card("added #{id}  {title}"),
    "edit": _card("edited #{id}  {title}"),
    "note": _card("noted on #{id}"),
    "drop": _card("dropped #{id}  {title}"),
    "reopen": _card("reopened #{id}; it is in {lane}"),
    "claim": _card("claimed #{id}  {title}"),
    "start": _card("started #{id}"),
    "block": _blocked,
    "unblock": _card("unblocked #{id}; it is in {lane}"),
    "landed": _card("#{id} has landed"),
    "contract": _card("the contract of #{id} stands at rev {rev}; the card is in {lane}"),
    "approve": _card("approved the contract of #{id}"),
    "reject": _card("rejected #{id}; it is in {lane}"),
    "assign": _assigned,
    "offer": _offered,
    "reclaim": _reclaimed,
    "done": _done,
    "review": _reviewed,
    "send": _sent,
    "ask": _asked,
    "answer": _answered,
    "inbox": _inbox,
    "ack": _acked,
    "wait": _woken,
    "listen": _listening,
    "join": _joined,
    "leave": _left,
    "pause": _paused,
    "hold": _paths("holding {path}", ""),
    "unhold": _paths("let go of {path}", "nothing was held"),
    "holds": _paths("{path}  held by {holder}", "nothing is held"),
    "list": _list,
    "show": _shown,
    "me": _me,
    "log": _log,
    "round": _round,
}
"""By method. A test holds each function's result type to the method table's."""
