"""The client's side of ACP: hearing what the agent says and does, and answering what it asks."""

import re
import time
from collections import deque
from collections.abc import Callable

from acp import RequestError

from teamagents.run.acp import failures
from teamagents.run.acp.agents import Agent
from teamagents.run.acp.permission import Policy
from teamagents.run.acp.tool_calls import ToolCall
from teamagents.run.acp.turn import Denial, Ending, Event
from teamagents.run.acp.usage import Meter
from teamagents.run.acp.wire import at, list_at, text_at
from teamrpc.protocol.text import gist

_LINE = 200
_MOST_OPEN_CALLS = 32
_LONGEST_KEPT = 20_000


class Listener:
    def __init__(self, agent: Agent, policy: Policy, meter: Meter, on_event: Callable[[Event], None]) -> None:
        self._agent, self._policy, self._meter, self._on_event = agent, policy, meter, on_event
        self._calls: dict[str, ToolCall] = {}
        self._unshown: set[str] = set()
        self._line = ""
        self.begin_turn()

    def begin_turn(self) -> None:
        self.is_cancelled = False
        self.tool_calls = 0
        self.tool_call_at = time.monotonic()
        self.denials: deque[Denial] = deque(maxlen=50)
        self.was_just_denied = False
        """Whether the agent has begun no tool call since a denial."""
        self.trouble: Ending | None = None
        """A failure of the model's API, if nothing has come from the model since."""
        self._has_failed = False

    async def handle(self, method: str, params: object, is_notification: bool) -> object:
        if method == "session/update":
            self._hear(at(params, "update"))
        elif method == "session/request_permission":
            return {"outcome": await self._decide(at(params, "toolCall"), list_at(params, "options"))}
        elif method == "_claude/sdkMessage":
            self.trouble = failures.of_claudes_retry(at(params, "message"))
            self._say(self.trouble.reason)
        elif not is_notification:
            raise RequestError.method_not_found(method[:_LINE])
        return None

    def _hear(self, update: object) -> None:
        self._meter.hear(update)
        kind = text_at(update, "sessionUpdate")
        if text_at(update, "_meta", "codex", "threadStatus", "type") == "systemError":
            self._has_failed = True  # Codex says why in its next message.
            self.trouble = Ending("limited", "the model's API failed")
        elif kind in ("agent_message_chunk", "agent_thought_chunk"):
            self._hear_text(text_at(update, "content", "text")[:2000], is_thought=kind == "agent_thought_chunk")
        elif kind in ("tool_call", "tool_call_update"):
            id, call = self._track(update)
            status = text_at(update, "status")
            # A call's first title is often only "Terminal".
            if call.paths or call.command or status not in ("", "pending"):
                self._show(id, call)
            if status in ("completed", "failed"):
                self._calls.pop(id, None)
                self.tool_call_at = time.monotonic()

    def _hear_text(self, text: str, is_thought: bool) -> None:
        if not text:
            return
        is_trouble = self._has_failed or (self._agent.trouble and re.match(self._agent.trouble, text))
        self.trouble = failures.of_text(text) if is_trouble else None
        if self.trouble:
            self.flush()
            self._say(text)
        elif not is_thought:
            *lines, self._line = (self._line + text).split("\n")
            for line in lines:
                self._say(line)
            if len(self._line) >= _LINE:
                self.flush()

    def _track(self, fields: object) -> tuple[str, ToolCall]:
        id = text_at(fields, "toolCallId")[:_LINE]
        if id not in self._calls and at(fields, "sessionUpdate") != "tool_call_update":
            self.flush()
            self.tool_calls += 1
            self.was_just_denied, self.trouble = False, None
            self._unshown.add(id)
            self.tool_call_at = time.monotonic()
        call = self._calls.get(id, ToolCall()).updated(fields)
        # What is too large to keep is forgotten, and so is refused unless the request repeats it.
        self._calls[id] = call if len(repr(call)) < _LONGEST_KEPT else ToolCall()
        if len(self._calls) > _MOST_OPEN_CALLS:
            del self._calls[oldest := next(iter(self._calls))]
            self._unshown.discard(oldest)
        return id, call

    def _show(self, id: str, call: ToolCall) -> None:
        if id in self._unshown:
            self._unshown.remove(id)
            self._on_event(Event("tool", gist(call.summary(self._policy.worktree), _LINE)))

    def _say(self, line: str) -> None:
        if line.strip():
            self._on_event(Event("said", gist(line, _LINE)))

    def flush(self) -> None:
        """Pass on what the agent has said since its last full line."""
        self._say(self._line)
        self._line = ""

    async def _decide(self, fields: object, options: list[object]) -> dict[str, str]:
        """Never `allow_always`, after which the agent would stop asking."""
        id, call = self._track(fields)
        self._show(id, call)
        offered = {text_at(each, "kind"): text_at(each, "optionId") for each in reversed(options)}
        denial = await self._policy.denial(call)
        if not denial and "allow_once" not in offered:
            denial = Denial(gist(call.title, _LINE), "the agent offers no way to allow it only once", "")
        if denial:
            self.denials.append(denial)
            self.was_just_denied = True
            self._on_event(Event("denied", gist(f"{denial.what}: {denial.why}", _LINE)))
        chosen = offered.get("reject_once" if denial else "allow_once")
        if chosen is None or self.is_cancelled:
            return {"outcome": "cancelled"}
        return {"outcome": "selected", "optionId": chosen}
