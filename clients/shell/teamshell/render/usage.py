"""What agents have used, in words. What none of them reported is unknown, and never 0."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamrpc.protocol import times
from teamrpc.protocol.text import counted

if TYPE_CHECKING:
    from teamrpc.protocol import results

_MOST_ATTEMPTS = 10
_MOST_CARDS = 10


def tokens(count: int | None) -> str:
    if count is None:
        return "tokens unknown"
    return (
        f"{count / 1e6:.1f}M tokens"
        if count >= 1e6
        else f"{count // 1000}k tokens"
        if count >= 1e4
        else counted(count, "token")
    )


def summary(usage: "results.Usage", briefly: bool = False, has_prices: bool = True) -> str:
    """A sum that lacks some attempts is a lower bound, and says so."""
    least = "≥" if briefly else "at least "
    parts = [least * bool(usage["tokens"] is not None and usage["without_tokens"]) + tokens(usage["tokens"])]
    if (cost := usage["cost"]) is not None:
        amount = f"{cost:,.2f}" if cost >= 0.01 else f"{cost:.4f}"
        parts.append(f"{least * bool(usage['without_cost'])}{amount} {usage['currency'] or ''}".rstrip())
    elif has_prices and not briefly:
        parts.append("cost unknown")
    return ", ".join(parts)


def of_card(attempts: "list[results.Attempt]", usage: "results.Usage") -> Iterator[str]:
    yield f"  used: {summary(usage)}, in {counted(usage['attempts'], 'attempt')}"
    for each in attempts[-_MOST_ATTEMPTS:]:
        how = "under way"
        if each["ended_at"]:
            how = (
                f"{each['outcome']} after {times.span(times.moment(each['ended_at']) - times.moment(each['began_at']))}"
            )
        used = f" ({summary(each['usage'])})" if each["usage"]["attempts"] else ""
        yield f"    {each['seat']}: {how}{used}" + (f": {each['reason']}" if each["reason"] else "")


def of_night(spending: "results.Spending") -> Iterator[str]:
    cards = [(f"#{id}", each) for id, each in spending["cards"].items()]
    rows = [*sorted(spending["seats"].items()), *cards[:_MOST_CARDS]]
    width = max(len(name) for name, _ in rows)
    for name, each in rows:
        used = summary(each, has_prices=spending["cost"] is not None)
        yield f"  {name:<{width}}  {used}, in {counted(each['attempts'], 'attempt')}"
    if len(cards) > _MOST_CARDS:
        yield "  and other cards, which used less"
