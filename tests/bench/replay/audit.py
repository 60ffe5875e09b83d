"""What a replay came to. It asks git and the log of agents and checks, and takes no tool's word."""

from collections import Counter
from typing import NamedTuple

from bench.replay import weave


class Result(NamedTuple):
    minutes: float
    agents_checks: int
    queues_checks: int
    returned: int
    red: list
    """The commits at which main has stood, and which fail the check."""
    wrongly_blamed: list
    """The cards that came back to an agent, though they merged with main and passed there."""
    lost: list
    """The cards of which main lacks something."""
    spent: dict
    """The minutes of an average agent, by what they went on."""


def audit(way, minutes):
    checks, returns = way.stage.notes("check"), way.stage.notes("returned")
    own = sum(bool(each["card"]) for each in checks)
    red = [each for each in way.git("rev-list", "--walk-reflogs", "main").split() if way.is_red(each)]
    blamed = [each["card"] for each in returns if way.merges_green(each["main"], each["commit"])]
    return Result(minutes, own, len(checks) - own, len(returns), red, blamed, _lost(way), _spent(way, minutes))


def _lost(way):
    """A card leaves its own file, its migration, what its crashed agent wrote, and its lines in the files of others."""
    main, ids = way.git("rev-parse", "main"), {card.id for card in way.plan.cards}
    paths = way.paths(main)
    migrated = {path.partition("-")[2] for path in paths if path.startswith("migrations/")}
    lost = {
        card.id
        for card in way.plan.cards
        if f"cards/{card.id}" not in paths
        or (card.crash_at and f"drafts/{card.id}" not in paths)
        or (card.migrates and card.id not in migrated)
    }
    for path in {path for card in way.plan.cards for path in card.files}:
        found = weave.split(way.try_git("cat-file", "blob", f"{main}:{path}").stdout if path in paths else None)
        lines = way.plan.weaves[path]
        missing = Counter(weave.lines(lines, ids)) - Counter(found)
        lost |= {added for text, added, removed in lines if added and not removed and text in missing}
    return sorted(lost)


def _spent(way, minutes):
    stage = way.stage
    spent = {
        kind: sum(each["minutes"] for each in stage.notes(kind) if each["card"]) / way.agents
        for kind in ("work", "repair", "check", "wait")
    }
    at_work = sum(each["at"] for each in stage.notes("ended")) - sum(each["at"] for each in stage.notes("began"))
    spent["commands"] = at_work / stage.minute / way.agents - sum(spent.values())
    return spent | {"idle": minutes - sum(spent.values())}
