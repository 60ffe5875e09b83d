"""Turning an agent's reports of tokens and money into what each turn used."""

from teamagents.run.acp.agents import Agent
from teamagents.run.acp.turn import Usage
from teamagents.run.acp.wire import number_at, text_at
from teamrpc.protocol.text import gist


class Meter:
    """Totals for the session, of which each turn takes what is new. A total of 0 is an agent's way not to know."""

    def __init__(self, agent: Agent) -> None:
        self._counts = agent.tokens
        self._tokens = self._tokens_taken = 0.0
        self._cost = self._cost_taken = 0.0
        self._currency = ""

    def hear(self, update: object) -> None:
        if self._counts == "request":
            self._tokens += number_at(update, "_meta", "usage", "totalTokens") or 0
        if cost := number_at(update, "cost", "amount"):
            self._cost, self._currency = max(cost, self._cost), gist(text_at(update, "cost", "currency"), 10)

    def take(self, reply: object) -> Usage:
        """The usage of the turn that this reply ends. A turn may end with no reply."""
        reported = number_at(reply, "usage", "totalTokens") or 0
        if self._counts == "turn":
            self._tokens += reported
        elif self._counts == "session":
            self._tokens = max(reported, self._tokens)
        tokens, cost = int(self._tokens - self._tokens_taken), round(self._cost - self._cost_taken, 8)
        self._tokens_taken, self._cost_taken = self._tokens, self._cost
        return Usage(tokens or None, cost or None, self._currency or None if cost else None)
