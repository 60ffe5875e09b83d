"""What `team round since` adds to the round: what became of the cards, and what the agents used."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamrpc.protocol import times
from teamrpc.protocol.text import gist
from teamshell.render import usage
from teamshell.render.blocks import Line, heading

if TYPE_CHECKING:
    from teamrpc.protocol import results

_ON_THE_WAY = ("done", "returned")
"""For a card that went on to land, these events are told in its one row under LANDED."""
_TITLE = 50
_MOST_UNLANDED = 10


def lines(round: "results.Round") -> Iterator[Line]:
    outcome = round["outcome"]
    landed = {event["card"]: event["id"] for event in outcome["landed"]}
    on_the_way = {
        kind: [each for each in outcome[kind] if each["id"] < landed.get(each["card"], 0)] for kind in _ON_THE_WAY
    }
    submissions = {each["card"]: each for each in on_the_way["done"]}
    returns = Counter(each["card"] for each in on_the_way["returned"])
    for kind, events in outcome.items():
        folded = {each["id"] for each in on_the_way.get(kind, ())}
        if not (shown := [each for each in events if each["id"] not in folded]):
            continue
        yield heading(kind.upper(), round["counts"][f"{kind}_since"] - len(folded))
        id_width = max(len(each["card"] or "") for each in shown)
        names = [f"#{each['card']:<{id_width}}  {gist(each['title'], _TITLE)}" for each in shown]
        width = max(map(len, names))
        for name, event in zip(names, shown, strict=True):
            if kind == "landed":
                facts = _of_landing(round, event, submissions.get(event["card"]), returns[event["card"]])
            else:
                facts = [_by(event) if kind != "returned" else "", event["detail"]]  # The lander acts as the owner.
            ago = f"{times.span(times.moment(round['now']) - times.moment(event['at']))} ago"
            yield [f"  {name:<{width}}  ", (" · ".join(filter(None, [ago, *facts])), "dim")]
    if "usage" in round and round["usage"]["attempts"]:
        spending = round["usage"]
        unlanded = [(f"#{id}", each) for id, each in spending["cards"].items() if id not in landed]
        yield from [""] if any(outcome.values()) else []
        yield [("USED", "bold"), (f"  {usage.summary(spending)}", "dim")]
        yield from usage.table([*sorted(spending["seats"].items()), *unlanded[:_MOST_UNLANDED]])
        if len(unlanded) > _MOST_UNLANDED:
            yield "  and other cards, which used less"


def _by(event: "results.Outcome") -> str:
    return f"by {event['by']}" if event["by"] else ""


def _of_landing(
    round: "results.Round", landing: "results.Outcome", submission: "results.Outcome | None", returns: int
) -> list[str]:
    """A landing's own detail names two commits, unless somebody has given a reason, or the card is only a parent."""
    used = round["usage"]["cards"].get(landing["card"] or "") if "usage" in round else None
    return [
        _by(submission) if submission else "",
        usage.summary(used, briefly=True) if used else "",
        f"came back {'once' if returns == 1 else f'{returns} times'}" if returns else "",
        gist(submission["detail"], 80) if submission else "",
        ": ".join(filter(None, (landing["by"], landing["detail"]))) if landing["by"] or not submission else "",
    ]
