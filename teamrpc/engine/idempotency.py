"""Calls that carry a key are carried out once, however often they are sent."""

import json
from collections.abc import Callable, Mapping

from teamrpc.board.cards import cards, views
from teamrpc.board.tx import Tx
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params import fields
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import quoted
from teamrpc.protocol.times import DAY
from teamrpc.store.base import encode

Result = dict[str, object]

_LONGEST_KEPT = 500
"""Of a card in a stored result, longer parts are left out, and read from the card when the result is repeated."""


def once(tx: Tx, key: str, name: str, params: Mapping[str, object], act: Callable[[], Result | None]) -> Result | None:
    if not 0 < len(key) <= 200:
        raise Invalid("params.key", "key must have 1 to 200 characters", "use a shorter one, such as a UUID")
    request = _request(name, params)
    first = tx.store.row("replies.by_id", id=_id(tx, key))
    if first and tx.now - first["at"] < DAY:
        if first["request"] != request:
            raise Refusal("key.reused", f"the key {quoted(key)} was used for another request", "use a new key")
        return _whole(tx, json.loads(first["result"]))
    result = act()
    id = _id(tx, key)  # The action may have joined its caller.
    tx.store.delete("replies", id)
    tx.store.insert("replies", {"id": id, "at": tx.now, "request": request, "result": _abridged(result or {})})
    return result


def _id(tx: Tx, key: str) -> str:
    return f"{tx.caller.id if tx.caller else 'nobody'} {key}"


def _request(name: str, params: Mapping[str, object]) -> str:
    """What was asked for. How long the caller waits is no part of that, nor is what its shell's run gave.

    Nor is an optional `rev`: the first call has raised the card's, which the caller may have read again since.
    """
    known = fields(METHODS[name].params)
    of_run = [name for name, field in known.items() if field.from_a_run]
    left_out = ["wait", "timeout", *of_run, *(["rev"] if "rev" in known and not known["rev"].required else [])]
    asked = {field: value for field, value in params.items() if field not in left_out}
    return json.dumps([name, asked], sort_keys=True)


def _abridged(result: Result) -> Result:
    if not isinstance(card := result.get("card"), dict):
        return result
    return {**result, "card": {name: value for name, value in card.items() if len(encode(value)) <= _LONGEST_KEPT}}


def _whole(tx: Tx, result: Result) -> Result:
    if isinstance(kept := result.get("card"), dict) and (card := cards.find(tx, kept["id"])):
        return {**result, "card": {**views.card(tx, card), **kept}}
    return result
