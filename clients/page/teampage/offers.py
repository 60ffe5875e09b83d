"""What the page may offer its user now. Every button is drawn only if `Offers.allows` it, so that it can work."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from teampage.connections import Connections
from teampage.forms import FORMS
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import Remedy, call
from teamrpc.protocol.results import Need, Round

_FOR_LEADS = ("landed", "pause", "resume")
"""These forms give a reason against git, or name another member, which only the lead or the owner may."""


class Offers(NamedTuple):
    connections: Connections
    moves: Mapping[str, list[str]] = {}
    """By card. Nothing is offered for a card that is not here."""
    receivers: frozenset[str] = frozenset()
    """Who is there to be written to."""
    questions: frozenset[int] = frozenset()
    """The questions that the page's user may answer."""

    def allows(self, method: str, params: Mapping[str, object] | None = None) -> bool:
        params = params or {}
        if self.connections.in_plan_mode or (method in _FOR_LEADS and not self.connections.acts_as("lead")):
            return False
        if method == "add":
            return True
        if not self.connections.has_identity or ("to" in params and params["to"] not in self.receivers):
            return False
        if method == "answer":
            return params["re"] in self.questions
        return "card" not in params or method in self.moves.get(str(params["card"]), ())


async def read(connections: Connections, round: Round, cards: Iterable[str] = (), rows: Iterable[Need] = ()) -> Offers:
    """The offers for these cards and these rows of NEEDS YOU."""
    rows = list(rows)
    # There may be hundreds of ready cards that nobody holds, and one's row has the same remedies as the next.
    unheld = [row["card"] for row in rows if row["card"] and row["cause"] == "unheld"]
    others = [row["card"] for row in rows if row["card"] and row["cause"] != "unheld"]
    moves = await connections.moves([*cards, *others, *unheld[:1]])
    moves = {id: moves.get(unheld[0], []) for id in unheld} | moves
    receivers = {OWNER, *(agent["name"] for agent in round["agents"])} - {connections.name}
    questions = [row["mail"] for row in rows if row["mail"] and await _may_answer(connections, row["mail"])]
    return Offers(connections, moves, frozenset(receivers), frozenset(questions))


async def for_remedies(connections: Connections, remedies: Iterable[Remedy]) -> Offers:
    if calls := [remedy["params"] for remedy in remedies if remedy.get("method") in FORMS]:
        with suppress(Refusal):  # They may be the remedies for a board that cannot be read.
            cards = [str(params["card"]) for params in calls if "card" in params]
            return await read(connections, await connections.reader.glance(), cards)
    return Offers(connections)


async def refuse_if_holder_is_back(connections: Connections, card: str, holder: str) -> None:
    """For a reclaim from a row of NEEDS YOU. A holder's return changes no card, so the form's `rev` cannot show it."""
    reader, reclaim = connections.reader, call("reclaim", card=card)
    is_stuck = any(reclaim in row["remedies"] for row in (await reader.round())["needs_you"])
    if not is_stuck and (await reader.card(card=card))["card"]["holder"] == holder:
        raise Refusal("reclaim.holder-live", f"{holder} is back, and #{card} no longer needs you", reclaim)


async def _may_answer(connections: Connections, question: int) -> bool:
    """The question is to the lead or the owner, and the owner may answer for either."""
    if connections.user_is_owner:
        return True
    return (await connections.reader.message(id=question))["mail"]["to"] == connections.name
