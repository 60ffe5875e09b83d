"""The one kind of error that users see."""

from collections.abc import Iterable, Mapping
from typing import Any

from teamrpc.protocol.remedies import Remedy, spell, step


class Refusal(Exception):
    """A request that was not carried out, with a stable id and the ways out. A text stands for a step in words."""

    code = -32803

    def __init__(self, id: str, message: str, /, *remedies: Remedy | str, **details: object) -> None:
        super().__init__(message)
        self.id = id
        self.message = message
        self.remedies = [step(each) if isinstance(each, str) else each for each in remedies]
        self.details: dict[str, Any] = details
        """What else the error's `data` holds. It depends on the id."""

    @property
    def repair(self) -> str:
        """The remedies, as a shell's user reads them."""
        return spell(self.remedies)

    def as_error(self) -> dict[str, object]:
        """The JSON-RPC error object."""
        data = {"id": self.id, "repair": self.repair, "remedies": self.remedies, **self.details}
        return {"code": self.code, "message": self.message, "data": data}

    @staticmethod
    def from_error(error: Mapping[str, Any]) -> "Refusal":
        kind = {kind.code: kind for kind in (Invalid, Cancelled)}.get(error["code"], Refusal)
        details = {name: value for name, value in (error.get("data") or {}).items() if name != "repair"}
        return kind(details.pop("id", "server.error"), error["message"], *details.pop("remedies", ()), **details)


class Invalid(Refusal):
    """Params that the method cannot take: a bad invocation."""

    code = -32602


class Cancelled(Refusal):
    code = -32800


def in_plan_mode(action: str) -> Refusal:
    return Refusal("mode.plan", f"{action} changes the board, and this is plan mode", "leave plan mode first")


def nearest(word: str, known: Iterable[str], count: int = 1, cutoff: float = 0.6) -> list[str]:
    """The known words that `word` may be a misspelling of, best first."""
    from difflib import get_close_matches

    spellings = {each.casefold(): each for each in known}
    return [spellings[match] for match in get_close_matches(word[:100].casefold(), spellings, count, cutoff)]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    return "".join(f"; did you mean {match}?" for match in nearest(word, known))
