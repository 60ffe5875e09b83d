"""Code actions on a record, and the commands that carry them out."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from teamrpc.board.cards import cards, moves
from teamrpc.board.tx import Tx
from teamrpc.engine.connection import Connection
from teamrpc.protocol import validate
from teamrpc.server.editor import hover
from teamrpc.server.editor.board_view import BoardView
from teamrpc.server.editor.outline import Outline

_MOST_RECEIVERS = 20
_DONE = {
    "claim": "claimed #{id}",
    "assign": "assigned #{id} to {holder}",
    "offer": "offered #{id}",
    "reclaim": "reclaimed #{id}; it is in {lane}",
}


def offer_actions(board: BoardView, outline: Outline, given: types.CodeActionParams) -> Iterator[dict[str, Any]]:
    line = given.range.start.line
    here = outline.between(line, line)
    if outline.kind != "tasks" or given.context.only or not here:
        return
    id = here[0].name
    legal = board.connection.look(lambda tx: _legal(tx, id))
    for name in ("claim", "offer", "reclaim"):
        if name in legal:
            yield _action(f"{name.capitalize()} #{id}", name, card=id)
    receivers = [each["name"] for each in board.members.values() if each["state"] != "gone" and not each["you"]]
    for to in receivers[:_MOST_RECEIVERS] if "assign" in legal else ():
        yield _action(f"Assign #{id} to {to}", "assign", card=id, to=to)


def _legal(tx: Tx, id: str) -> list[str]:
    card = cards.find(tx, id)
    return (
        moves.available(tx, card) if card and card.source != "board" and card.stage not in ("hidden", "waiting") else []
    )


def _action(title: str, name: str, **arguments: str) -> dict[str, Any]:
    return {"title": title, "command": {"title": title, "command": f"team.{name}", "arguments": [arguments]}}


def execute(connection: Connection, name: str, arguments: Any) -> str:
    """Call the method on a card, and say what came of it."""
    result: Any = connection.call(name, validate.check_call(name, arguments))
    if name == "show":
        return " · ".join(connection.look(lambda tx: list(hover.card_lines(tx, result["card"]["id"]))))
    return "; ".join([_DONE[name].format(**result["card"]), *result.get("warnings", ())])
