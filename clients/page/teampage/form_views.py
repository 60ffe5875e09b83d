"""A form as it is shown: its fields, and what it acts on."""

from collections.abc import Mapping
from uuid import uuid4

from teampage import forms, offers, review
from teampage.connections import Connections
from teampage.rendering import render
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.results import Card


async def form(connections: Connections, method: str, query: Mapping[str, str]) -> str:
    """A form's HTML. It is not refreshed, so its `rev` is the one that the user saw."""
    definition, reader = forms.named(method), connections.reader
    round = await reader.glance()
    values: dict[str, object] = {**query, "key": uuid4().hex}
    card = (await reader.card(card=query.get("card", "")))["card"] if "card" in definition.hidden else None
    if card:
        review.refuse_unseen_work(card, query)
        if not (await offers.read(connections, round, [card["id"]])).allows(method, {"card": card["id"]}):
            message = f"{definition.label} is not open to you on #{card['id']} as it now stands"
            raise Refusal("page.action", message, call("show", card=card["id"]))
        # The user chose this action by what a row said, unless the form itself shows what it acts on.
        rev = card["rev"] if definition.amends or definition.signs else query.get("rev", card["rev"])
        values |= {"card": card["id"], "rev": rev}
        if connections.user_is_owner and await _takes_the_owner(connections, method, card):
            values["as"] = OWNER
    if card and definition.amends:
        values |= {**card, **(card["contract"] or {})}
        values |= {"blocked_by": ", ".join(card["blocked_by"]), "labels": ", ".join(card["labels"])}
    mail = (await reader.message(id=query.get("re", "")))["mail"] if "re" in definition.hidden else None
    shown = {"card": card, "mail": mail, "agents": round["agents"], "connections": connections}
    return render("form.html", method=method, form=definition, values=values, **shown)


async def _takes_the_owner(connections: Connections, method: str, card: Card) -> bool:
    """The lead cannot sign a card that it holds, nor one that is done."""
    if method == "review" and card["lane"] == "done":
        return True
    return method in ("approve", "review", "reject") and card["holder"] == connections.name
