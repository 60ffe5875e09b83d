"""Code actions on a record of the task file: the moves that the caller may make with its card."""

from collections.abc import Iterator

from lsprotocol import types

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
    line = params.range.start.line
    here = outline.between(line, line)
    if outline.kind != "tasks" or params.context.only or not here:
        return
    id = here[0].name
    moves = _moves(board, id)
    for method in ("claim", "offer", "reclaim"):
        if method in moves:
            yield _action(method, card=id)
    receivers = [each["name"] for each in board.members.values() if each["state"] != "gone" and not each["you"]]
    for to in receivers[:_MOST_RECEIVERS] if "assign" in moves else ():
        yield _action("assign", card=id, to=to)


def _moves(board: BoardView, id: str) -> list[str]:
    """None are offered for a card that still waits on others, or one that only shares the record's id."""
    shown = board.show(id)
    if not shown or is_added(card := shown["card"]) or (card["lane"] == "backlog" and card["waits_on"]):
        return []
    return shown["moves"]


def _action(method: str, **arguments: str) -> dict[str, object]:
    words = title(method, **arguments)
    return {"title": words, "command": {"title": words, "command": f"team.{method}", "arguments": [arguments]}}
