"""The one kind of error that users see."""

from collections.abc import Iterable
from typing import Any


class Refusal(Exception):
    """A request that was not carried out, with a stable id and the way out."""

    code = -32803

    def __init__(self, id: str, message: str, repair: str = "", **details: Any) -> None:
        super().__init__(message)
        self.id = id
        self.message = message
        self.repair = repair
        self.details = details

    def as_error(self) -> dict[str, Any]:
        """The JSON-RPC error object."""
        data = {"id": self.id, "repair": self.repair, **self.details}
        return {"code": self.code, "message": self.message, "data": data}

    @staticmethod
    def from_error(error: dict[str, Any]) -> "Refusal":
        kind = {kind.code: kind for kind in (Invalid, Cancelled)}.get(error["code"], Refusal)
        return kind(message=error["message"], **{"id": "server.error", **(error.get("data") or {})})


class Invalid(Refusal):
    """Params that the method cannot take: a bad invocation."""

    code = -32602


class Cancelled(Refusal):
    code = -32800


def nearest(word: str, known: Iterable[str], count: int = 1, cutoff: float = 0.6) -> list[str]:
    """The known words that `word` may be a slip for, best first."""
    from difflib import get_close_matches

    spellings = {each.casefold(): each for each in known}
    return [spellings[match] for match in get_close_matches(word[:100].casefold(), spellings, count, cutoff)]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    return "".join(f"; did you mean {match}?" for match in nearest(word, known))
