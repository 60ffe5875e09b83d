"""The round: everything that a lead looks at, in one read."""

from __future__ import annotations

from typing import TYPE_CHECKING, get_args

from teamrpc.board import home, source_status
from teamrpc.board.cards import cards, views
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Card, Mail, Member
from teamrpc.board.round import history, needs
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.protocol.text import clip
from teamrpc.protocol.times import rfc3339
from teamrpc.protocol.vocabulary import State

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params import NoParams
    from teamrpc.protocol.params.round import RoundParams

_RECENT = 20
_UNHELD_AT_A_GLANCE = 8


def glance(tx: Tx, params: RoundParams) -> results.Round:
    return round(tx, params, most_unheld=_UNHELD_AT_A_GLANCE)


def round(tx: Tx, params: RoundParams, most_unheld: int | None = None) -> results.Round:
    limit = limits.page(params.get("limit", 200))
    since = limits.since(params["since"], tx.now) if "since" in params else None
    for query in ("links.all", "cards.watched", "mail.unread_handoffs"):
        tx.store.prefetch(query)
    source_status.warn_of_problems(tx)
    team = presence.survey(tx)
    watched = sorted(cards.select(tx, "cards.watched"), key=lambda card: card.sort_key)
    rows, band_totals, needs_by_member = needs.rank(tx, watched, limit, most_unheld or limit)
    briefs: dict[str, results.BriefCard] = {}

    def brief(listed: list[Card]) -> list[results.BriefCard]:
        return [
            briefs.get(card.id) or briefs.setdefault(card.id, views.brief_card(tx, card)) for card in listed[:limit]
        ]

    held: dict[int | None, list[Card]] = {}
    in_lane: dict[str, list[Card]] = {"blocked": [], "execute": [], "plan": []}
    for card in watched:
        held.setdefault(card.holder, []).append(card)
        in_lane.get(card.lane, []).append(card)
    shown = [each for each in team if each.id in held or presence.is_around(tx, each)]
    agents: list[results.Agent] = [
        {**presence.view(tx, each), "needs_you": needs_by_member[each.name], "cards": brief(held.get(each.id, []))}
        for each in shown
    ]
    readers = [each for each in (members.get(tx, OWNER_ID), *shown) if each.unread]
    agents.sort(key=lambda agent: (not agent["lead"], get_args(State).index(agent["state"]), agent["name"].lower()))
    result: results.Round = {
        "project": home.project(tx),
        "lead": tx.settings.lead,
        "now": rfc3339(tx.now),
        "rev": tx.count("rev"),
        "agents": agents[:limit],
        "needs_you": rows,
        "lanes": {
            "blocked": brief(in_lane["blocked"]),
            "execute": brief(in_lane["execute"]),
            "plan": brief(in_lane["plan"]),
        },
        "waiting": _waiting(tx, readers, limit),
        "recent": history.latest(tx, limit if since else min(limit, _RECENT), since),
        "counts": {
            "agents": len(agents),
            "needs_you": sum(band_totals.values()),
            **band_totals,
            **{str(lane): tx.tally(*stages) for lane, stages in cards.STAGES.items()},
            "ready": tx.tally("ready"),
            "unlanded": tx.tally("unlanded"),
            "waiting": sum(each.unread for each in readers),
        },
    }
    if since:
        result["outcome"], outcome_counts = history.outcomes(tx, since, limit)
        result["counts"] |= outcome_counts
    if since and tx.count("attempt"):
        from teamrpc.board.cards import usage

        result["usage"] = usage.since(tx, since, limit)
    return result


def list_members(tx: Tx, params: NoParams) -> results.Members:
    everyone = (*presence.survey(tx), members.get(tx, OWNER_ID))
    return {"members": [presence.view(tx, member) for member in everyone], "now": rfc3339(tx.now)}


def _waiting(tx: Tx, readers: list[Member], limit: int) -> list[results.Mail]:
    """The newest unread mail of these members, oldest first, with long texts cut."""
    ids, wanted = {each.id for each in readers}, min(limit, sum(each.unread for each in readers))
    found: list[Mail] = []
    last, size = tx.count("mail"), wanted
    while len(found) < wanted:
        if not (
            page := mail.select(tx, "mail.newest_unread", last=last, limit=size, length=limits.LONGEST_IN_ROUND + 1)
        ):
            break
        found += [each for each in page if each.recipient in ids]
        last, size = page[-1].id - 1, size * 2
    for each in found:
        each.text = clip(each.text, limits.LONGEST_IN_ROUND)
    return [mail.view(tx, each) for each in reversed(found[:limit])]
