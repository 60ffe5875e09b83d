"""Calls that carry a key are carried out once, however often they are sent."""

import json
from collections.abc import Callable
from typing import Any

from teamrpc.board.turn import Turn
from teamrpc.refusal import Invalid, Refusal
from teamrpc.text import quoted
from teamrpc.times import DAY


def once(turn: Turn, name: str, params: dict[str, Any], act: Callable[[], Any]) -> Any:
    if not 0 < len(params["key"]) <= 200:
        raise Invalid("params.key", "key must have 1 to 200 characters", "use a shorter one, such as a UUID")
    id = f"{turn.caller.id if turn.caller else 'nobody'} {params['key']}"
    # How long the caller waits is no part of what it asked for.
    asked = {field: value for field, value in params.items() if field not in ("wait", "timeout")}
    request = json.dumps([name, asked], sort_keys=True)
    first = turn.store.row("replies.by_id", id=id)
    if first and turn.now - first["at"] < DAY:
        if first["request"] != request:
            raise Refusal(
                "key.reused", f"the key {quoted(params['key'])} was used for another request", "use a new key"
            )
        return json.loads(first["result"])
    result = act()
    turn.store.delete("replies", id)
    turn.store.insert("replies", {"id": id, "at": turn.now, "request": request, "result": result})
    return result
