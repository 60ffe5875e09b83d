"""Remedies as the page shows them: a button where it has the form, a link to a card, or else a command or a text."""

from typing import NamedTuple
from urllib.parse import urlencode

from teampage.forms import FORMS
from teampage.offers import Offers
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.remedies import READ_MAIL, Remedy, Warned, command_of
from teamrpc.protocol.results import Need


class Choice(NamedTuple):
    """One remedy. A template shows the parts that are set, in this order."""

    who: str = ""
    """Who has to do it, if the page's member cannot."""
    command: str | None = None
    card: str | None = None
    """The id of a card to link to."""
    button: str = ""
    form: str = ""
    """The address of the form that the button opens."""
    text: str = ""


class Notice(NamedTuple):
    message: str
    remedies: list[Remedy]


def choices(remedies: list[Remedy], offers: Offers, row: Need | None = None) -> list[Choice]:
    """Those that can work. If they are a row's, their forms act on the card as that row showed it."""
    return [choice for remedy in remedies if (choice := _choice(remedy, offers, row))]


def of_row(row: Need, offers: Offers) -> list[Choice]:
    remedies = row["remedies"]
    is_own_card = row["cause"] in ("approval", "review") and row["member"] == offers.connections.name
    # Only mail from the owner lifts a wake limit, and no other member signs a card that it holds.
    if row["cause"] == "wake-limit" or (is_own_card and offers.connections.acts_as("lead")):
        remedies = [{**remedy, "by": "owner"} for remedy in remedies]
    return choices(remedies, offers, row)


def _choice(remedy: Remedy, offers: Offers, row: Need | None) -> Choice | None:
    method, params, text = remedy.get("method", ""), remedy.get("params", {}), remedy.get("text", "")
    connections, by = offers.connections, remedy.get("by")
    if by and not (connections.user_is_owner or connections.acts_as(by)):
        return Choice("the owner runs" if by == "owner" else "the lead or owner runs", command_of(remedy), text=text)
    if method == "show" and "card" in params:
        return Choice(card=str(params["card"]), text=text)
    if not _has_form(remedy):
        return Choice(command=command_of(remedy), text=text)
    if not offers.allows(method, params):
        return None
    query = {name: " ".join(value) if isinstance(value, list) else value for name, value in params.items()}
    if row and row["rev"] and "card" in params:
        query["rev"] = row["rev"]
    if row and row["member"] and method == "reclaim":
        query["stuck_holder"] = row["member"]
    if by == "owner":
        query["as"] = OWNER
    command = command_of(remedy) if remedy.get("shell_only") else None
    return Choice(command=command, button=FORMS[method].label, form=f"{method}?{urlencode(query)}", text=text)


def _has_form(remedy: Remedy) -> bool:
    """Whether the page has a form that takes all of the remedy's params, and needs no others."""
    form = FORMS.get(remedy.get("method", ""))
    if not form or "command" in remedy or (remedy.get("shell_only") and not form.replaces_run):
        return False
    given = set(remedy.get("params", ()))
    return set(form.hidden) - {"rev"} <= given and given.union(remedy.get("fill", ())) <= form.params


def warnings(result: Warned) -> list[Notice]:
    """A result's warnings, without the reminder of unread mail: the page shows the mail itself."""
    advised = {each["warning"]: Notice(each["message"], each["remedies"]) for each in result.get("advice", ())}
    notices = [advised.get(warning, Notice(warning, [])) for warning in result.get("warnings", ())]
    return [notice for notice in notices if READ_MAIL not in notice.remedies]
