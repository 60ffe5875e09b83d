"""The plan's one check, for every way: `check.py STAGE`. It takes its time, and now and then it flakes."""

import random
import re
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).parent.parent.parent)

from bench.replay.plan import FLAKY
from bench.replay.stage import Stage


def faults(paths):
    """Those of these files that make a tree red: needs/CARD without made/CARD, and migrations with one number."""
    numbers = [path.partition("-")[0] for path in paths if path.startswith("migrations/")]
    return [
        path
        for path in paths
        if (path.startswith("needs/") and path.replace("needs/", "made/") not in paths)
        or numbers.count(path.partition("-")[0]) > 1
    ]


def files(*folders):
    return [str(path) for folder in folders for path in Path(folder).glob("*")]


def card_here():
    """The card whose branch this worktree is on. A queue checks in one that is detached."""
    head = Path(Path(".git").read_text().removeprefix("gitdir: ").strip(), "HEAD").read_text()
    return (found := re.search(r"/(c\d+)$", head)) and found[1]


def flakes(seed, card, run):
    """A card's nth check flakes in every way or in none. No run flakes straight after another."""
    this, last = (random.Random(f"{seed} {card} {each}").random() < FLAKY for each in (run, run - 1))
    return this and not last


if __name__ == "__main__":
    stage, card = Stage(sys.argv[1]), card_here()
    earlier = sum(each["card"] == card for each in stage.notes("check"))
    stage.spend("check", stage.check, card)
    sys.exit("FAILED" if faults(files("needs", "made", "migrations")) or flakes(stage.seed, card, earlier) else 0)
