"""Calls that carry a key are carried out once, however often they are sent."""

import json
from collections.abc import Callable
from typing import Any

from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import quoted
from teamrpc.protocol.times import DAY


def once(tx: Tx, name: str, params: dict[str, Any], act: Callable[[], Any]) -> Any:
    if not 0 < len(params["key"]) <= 200:
        raise Invalid("params.key", "key must have 1 to 200 characters", "use a shorter one, such as a UUID")
    id = f"{tx.caller.id if tx.caller else 'nobody'} {params['key']}"
    # How long the caller waits is no part of what it asked for.
    asked = {field: value for field, value in params.items() if field not in ("wait", "timeout")}
    request = json.dumps([name, asked], sort_keys=True)
    first = tx.store.row("replies.by_id", id=id)
    if first and tx.now - first["at"] < DAY:
        if first["request"] != request:
            raise Refusal(
                "key.reused", f"the key {quoted(params['key'])} was used for another request", "use a new key"
            )
        return json.loads(first["result"])
    result = act()
    tx.store.delete("replies", id)
    tx.store.insert("replies", {"id": id, "at": tx.now, "request": request, "result": result})
    return result
