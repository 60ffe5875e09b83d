"""The round: everything that a lead looks at, in one read."""

from typing import TYPE_CHECKING, TypedDict

from teamrpc.board import cards, history, home, limits, mail, members, needs, presence, views
from teamrpc.board.rows import OWNER_ID, Card, Member
from teamrpc.board.turn import Turn
from teamrpc.text import clip
from teamrpc.times import DAY, rfc3339

if TYPE_CHECKING:
    from teamrpc import shapes

_RECENT = 20
_LONGEST_MAIL = 2000


class RoundParams(TypedDict, total=False):
    limit: int
    since: str


def look(turn: Turn, params: RoundParams) -> "shapes.Round":
    limit = limits.page(params, 200)
    since = limits.since(params["since"], turn.now) if "since" in params else None
    for query in ("links.all", "cards.watched", "mail.unread_handoffs"):
        turn.store.expect(query)
    team = presence.survey(turn)
    watched = sorted(cards.select(turn, "cards.watched"), key=lambda card: card.place)
    rows, band_totals, needs_by_member = needs.rank(turn, watched, limit)
    briefs: dict[str, shapes.BriefCard] = {}

    def brief(listed: list[Card]) -> "list[shapes.BriefCard]":
        return [
            briefs.get(card.id) or briefs.setdefault(card.id, views.brief_card(turn, card)) for card in listed[:limit]
        ]

    held: dict[int | None, list[Card]] = {}
    in_lane: dict[str, list[Card]] = {"blocked": [], "execute": [], "plan": []}
    for card in watched:
        held.setdefault(card.holder, []).append(card)
        in_lane.get(card.lane, []).append(card)
    agents: list[shapes.Agent] = [
        {
            **views.member(turn, each),
            "needs_you": needs_by_member.get(each.name, 0),
            "cards": brief(held.get(each.id, [])),
        }
        for each in team
        if each.id in held or _is_news(turn, each)
    ]
    states = ("live", "quiet", "gone", "absent")
    agents.sort(key=lambda agent: (not agent["lead"], states.index(agent["state"]), agent["name"].lower()))
    result: shapes.Round = {
        "project": home.project(turn),
        "lead": turn.settings.lead,
        "now": rfc3339(turn.now),
        "rev": turn.count("rev"),
        "agents": agents,
        "needs_you": rows,
        "lanes": {
            "blocked": brief(in_lane["blocked"]),
            "execute": brief(in_lane["execute"]),
            "plan": brief(in_lane["plan"]),
        },
        "waiting": _waiting(turn, limit),
        "recent": history.latest(turn, limit if since else min(limit, _RECENT), since),
        "counts": {
            "agents": len(agents),
            "needs_you": sum(band_totals.values()),
            **band_totals,
            **{lane: cards.tally(turn, *stages) for lane, stages in cards.STAGES.items()},
            "ready": cards.tally(turn, "ready"),
            "unlanded": cards.tally(turn, "unlanded"),
            "waiting": sum(each.unread for each in (members.get(turn, OWNER_ID), *team)),
        },
    }
    if since:
        result["outcome"], outcome_counts = history.outcomes(turn, since, limit)
        result["counts"] |= outcome_counts
    return result


def _is_news(turn: Turn, member: Member) -> bool:
    """Sessions come and go, so one that has been away for a day, with nothing left behind, is not shown."""
    recent = turn.now - presence.of(turn, member).seen_at < DAY or presence.is_paused(turn, member)
    return turn.is_seat(member) or bool(member.joined and (recent or member.unread or turn.is_lead(member)))


def _waiting(turn: Turn, limit: int) -> "list[shapes.Mail]":
    """The newest unread mail, oldest first, with long texts cut."""
    found = mail.select(turn, "mail.newest_unread", last=turn.count("mail"), limit=limit, length=_LONGEST_MAIL + 1)
    for each in found:
        each.text = clip(each.text, _LONGEST_MAIL)
    return [views.mail(turn, each) for each in reversed(found)]
