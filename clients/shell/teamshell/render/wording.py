"""What each method's result says in plain words."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any

from teamrpc.protocol.text import card_list, counted
from teamshell.render import blocks
from teamshell.shell import Line

Wording = Callable[[Any, Any], str | Iterable[Line]]


def _card(template: str) -> Wording:
    return lambda result, _: template.format(**result["card"])


def _elsewhere(module: str, function: str) -> Wording:
    """The long wordings are loaded only by the commands that print them."""
    return lambda result, params: getattr(import_module(f"teamshell.render.{module}"), function)(result)


def _told(result: Any) -> str:
    return f"told {', '.join(result['told'])}" if result["told"] else "nobody to tell"


def _reclaimed(result: Any, _: Any) -> Iterator[str]:
    holder, paths = result["former_holder"], result["paths_held"]
    yield f"reclaimed #{result['card']['id']}{f' from {holder}' if holder else ''}; it is in {result['card']['lane']}"
    if paths:
        yield f"{counted(len(paths), 'path')} {'stays' if len(paths) == 1 else 'stay'} held by {holder} until it stops"


def _done(result: Any, _: Any) -> str:
    card = result["card"]
    return f"#{card['id']} is done" if card["lane"] == "done" else f"#{card['id']} is submitted, and awaits review"


def _reviewed(result: Any, _: Any) -> str:
    card, review = result["card"], result["card"]["review"]
    verdict = "failed its review" if review["exit"] else "is signed without a run" if review["reason"] else "passed"
    return f"#{card['id']} {verdict}; it is in {card['lane']}"


def _asked(result: Any, _: Any) -> Iterator[str]:
    if "answer" in result:
        yield from blocks.mail(result["answer"])
    elif "incoming" in result:
        yield f"no answer to [{result['mail']['id']}] yet, but there is a question for you"
        yield from blocks.mail(result["incoming"])
    else:
        yield f"asked {result['mail']['to']} [{result['mail']['id']}]"


def _inbox(result: Any, params: Any) -> Iterator[str]:
    for mail in result["mail"]:
        yield from blocks.mail(mail, sent=params.get("sent", False))
    if not result["mail"]:
        yield "no sent mail" if params.get("sent") else "no unread mail"
    if result["cursor"]:
        yield f"{len(result['mail'])} of {result['total']:,}; for more: --cursor {result['cursor']}"


def _list(result: Any, _: Any) -> Iterator[Line]:
    cards = result["cards"]
    width = max((len(card["id"]) for card in cards), default=0) + 1
    for card in cards:
        facts = [card["holder"], card["priority"], card["waits_on"] and f"waits on {card_list(card['waits_on'])}"]
        facts += [card["missing"] and "no longer in its source"]
        tail = f"  ({', '.join(filter(None, facts))})" if any(facts) else ""
        yield [f"{'#' + card['id']:<{width}}  ", (f"{card['lane']:<7}", "dim"), f"  {card['title']}", (tail, "dim")]
    if not cards:
        yield "no cards"
    if result["cursor"]:
        yield f"{len(cards)} of {result['total']:,}; for more: --cursor '{result['cursor']}'"


def _paths(verb: str, nothing: str) -> Wording:
    def listed(result: Any, _: Any) -> list[Line]:
        return [f"{verb}{each['path']}{'' if verb else '  held by ' + each['holder']}" for each in result["paths"]] or [
            nothing
        ]

    return listed


def _paused(result: Any, _: Any) -> str:
    name, until = result["member"]["name"], result["member"]["paused_until"]
    return f"{name} is paused until {until}" if until else f"{name} is not paused"


WORDING: dict[str, Wording] = {
    "add": _card("added #{id}  {title}"),
    "edit": _card("edited #{id}  {title}"),
    "note": _card("noted on #{id}"),
    "drop": _card("dropped #{id}  {title}"),
    "reopen": _card("reopened #{id}; it is in {lane}"),
    "claim": _card("claimed #{id}  {title}"),
    "start": _card("started #{id}"),
    "block": _card("blocked #{id}"),
    "unblock": _card("unblocked #{id}; it is in {lane}"),
    "landed": _card("#{id} has landed"),
    "contract": _card("the contract of #{id} stands at rev {rev}; the card is in {lane}"),
    "approve": _card("approved the contract of #{id}"),
    "reject": _card("rejected #{id}; it is in {lane}"),
    "assign": lambda result, _: f"assigned #{result['card']['id']} to {result['card']['holder']}",
    "offer": lambda result, _: f"offered #{result['card']['id']}; {_told(result)}",
    "reclaim": _reclaimed,
    "done": _done,
    "review": _reviewed,
    "send": lambda result, _: f"sent [{result['mail']['id']}]; {_told(result)}",
    "ask": _asked,
    "answer": lambda result, _: f"answered {result['mail']['to']}, re: {result['mail']['re']}",
    "inbox": _inbox,
    "ack": lambda result, _: f"marked {counted(len(result['ids']), 'message')} read",
    "wait": lambda result, _: [line for mail in result["mail"] for line in blocks.mail(mail)],
    "listen": lambda result, _: f"{result['member']['name']} is {'busy' if result['member']['busy'] else 'not busy'}",
    "join": lambda result, _: f"joined as {result['member']['name']}{', the lead' if result['member']['lead'] else ''}",
    "leave": lambda result, _: f"{result['member']['name']} has left",
    "pause": _paused,
    "hold": _paths("holding ", ""),
    "unhold": _paths("let go of ", "nothing was held"),
    "holds": _paths("", "nothing is held"),
    "list": _list,
    "show": _elsewhere("details", "show"),
    "me": _elsewhere("details", "me"),
    "log": _elsewhere("details", "log"),
    "round": _elsewhere("round", "lines"),
}


def lines(method: str, params: Mapping[str, object], result: Mapping[str, object]) -> list[Line]:
    worded = WORDING[method](result, params)
    return [worded] if isinstance(worded, str) else list(worded)


def plain(line: Line) -> str:
    return line if isinstance(line, str) else "".join(each if isinstance(each, str) else each[0] for each in line)
