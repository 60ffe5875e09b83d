"""Calls that carry a key are carried out once, however often they are sent."""

import json
from collections.abc import Callable, Mapping
from typing import TypeVar

from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import quoted
from teamrpc.protocol.times import DAY

T = TypeVar("T")


def once(tx: Tx, key: str, name: str, params: Mapping[str, object], act: Callable[[], T]) -> T:
    if not 0 < len(key) <= 200:
        raise Invalid("params.key", "key must have 1 to 200 characters", "use a shorter one, such as a UUID")
    id = f"{tx.caller.id if tx.caller else 'nobody'} {key}"
    # How long the caller waits is no part of what it asked for.
    asked = {field: value for field, value in params.items() if field not in ("wait", "timeout")}
    request = json.dumps([name, asked], sort_keys=True)
    first = tx.store.row("replies.by_id", id=id)
    if first and tx.now - first["at"] < DAY:
        if first["request"] != request:
            raise Refusal("key.reused", f"the key {quoted(key)} was used for another request", "use a new key")
        remembered: T = json.loads(first["result"])
        return remembered
    result = act()
    tx.store.delete("replies", id)
    tx.store.insert("replies", {"id": id, "at": tx.now, "request": request, "result": result})
    return result
