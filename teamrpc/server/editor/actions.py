"""Code actions: mending a misspelt key, and the moves that the caller may make with a record's card."""

from collections.abc import Iterator
from uuid import uuid4

from lsprotocol import types

from teamrpc.protocol.results import Card
from teamrpc.server.editor.board_view import BoardView, is_added
from teamrpc.server.editor.outline import Outline

_MOST_RECEIVERS = 20
_TITLES = {
    "claim": "Claim #{card}",
    "offer": "Offer #{card}",
    "reclaim": "Reclaim #{card}",
    "assign": "Assign #{card} to {to}",
}


def title(method: str, card: object, to: object = "…") -> str | None:
    """The title of the code action that calls the method, if there is one."""
    return _TITLES[method].format(card=card, to=to) if method in _TITLES else None


def code_actions(board: BoardView, outline: Outline, params: types.CodeActionParams) -> Iterator[dict[str, object]]:
    line, kinds = params.range.start.line, params.context.only
    if not kinds or types.CodeActionKind.QuickFix in kinds:
        yield from _quick_fixes(outline, params)
    here = outline.between(line, line)
    if outline.kind != "tasks" or kinds or not here or not (shown := board.show(here[0].name)):
        return
    card = shown["card"]
    # None are offered for a card that still waits on others, or one that only shares the record's id.
    moves = [] if is_added(card) or (card["lane"] == "backlog" and card["waits_on"]) else shown["moves"]
    for method in ("claim", "offer", "reclaim"):
        if method in moves:
            yield _move(method, card)
    receivers = [each["name"] for each in board.members.values() if each["state"] != "gone" and not each["you"]]
    for to in receivers[:_MOST_RECEIVERS] if "assign" in moves else ():
        yield _move("assign", card, to=to)


def _quick_fixes(outline: Outline, params: types.CodeActionParams) -> Iterator[dict[str, object]]:
    for problem in outline.problems:
        span = outline.text.span(problem.node)
        if problem.meant and params.range.start.line <= span.start[0] <= params.range.end.line:
            edit = {"range": outline.text.range(span), "newText": problem.meant}
            yield {
                "title": f"Change to {problem.meant}",
                "kind": types.CodeActionKind.QuickFix,
                "isPreferred": True,
                "edit": {"changes": {params.text_document.uri: [edit]}},
            }


def command(words: str, method: str, **params: object) -> dict[str, object]:
    return {"title": words, "command": "team.board", "arguments": [{"method": method, "params": params}]}


def _move(method: str, card: Card, **params: str) -> dict[str, object]:
    """It acts once, and on the card as it was when the menu was made."""
    words = _TITLES[method].format(card=card["id"], **params)
    call = command(words, method, card=card["id"], **params, rev=card["rev"], key=uuid4().hex)
    return {"title": words, "command": call}
