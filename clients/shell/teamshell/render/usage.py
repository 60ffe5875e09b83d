"""What agents have used, in words. What none of them reported is unknown, and never 0."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamrpc.protocol import times
from teamrpc.protocol.text import counted

if TYPE_CHECKING:
    from teamrpc.protocol import results

_MOST_ATTEMPTS = 10


def tokens(count: int | None) -> str:
    if count is None:
        return "tokens unknown"
    if count >= 1e6:
        return f"{count / 1e6:.1f}M tokens"
    return f"{count // 1000}k tokens" if count >= 1e4 else counted(count, "token")


def summary(usage: "results.Usage", briefly: bool = False) -> str:
    """A sum that lacks some attempts is a lower bound, and says so. A brief one leaves an unknown cost out."""
    least = "≥" if briefly else "at least "
    lacks_tokens = usage["tokens"] is not None and usage["without_tokens"]
    parts = [(least if lacks_tokens else "") + tokens(usage["tokens"])]
    if (cost := usage["cost"]) is not None:
        amount = f"{cost:,.2f}" if cost >= 0.01 else f"{cost:.4f}"
        parts.append(f"{least if usage['without_cost'] else ''}{amount} {usage['currency'] or ''}".rstrip())
    elif not briefly:
        parts.append("cost unknown")
    return ", ".join(parts)


def of_card(attempts: "list[results.Attempt]", usage: "results.Usage") -> Iterator[str]:
    yield f"  used: {summary(usage)}, in {counted(usage['attempts'], 'attempt')}"
    for each in attempts[-_MOST_ATTEMPTS:]:
        how = "under way"
        if each["ended_at"]:
            took = times.moment(each["ended_at"]) - times.moment(each["began_at"])
            how = f"{each['outcome']} after {times.span(took)}"
        used = f" ({summary(each['usage'])})" if each["usage"]["attempts"] else ""
        yield f"    {each['seat']}: {how}{used}" + (f": {each['reason']}" if each["reason"] else "")


def table(rows: "list[tuple[str, results.Usage]]") -> Iterator[str]:
    width = max((len(name) for name, _ in rows), default=0)
    for name, each in rows:
        yield f"  {name:<{width}}  {summary(each, briefly=True)}, in {counted(each['attempts'], 'attempt')}"
