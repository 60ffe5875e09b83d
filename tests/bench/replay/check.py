"""The plan's one check, for every way: `check.py STAGE`. It takes its time, and now and then it flakes."""

import os
import random
import re
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent.parent))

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


def flakes(stage, card, run):
    """A card's nth check flakes in every way or in none. No commit flakes twice, so a second try always tells."""
    if random.Random(f"{stage.seed} {card} {run}").random() >= FLAKY:
        return False
    commit = os.popen("git rev-parse HEAD").read()
    stage.note("flake", commit=commit)
    return sum(each["commit"] == commit for each in stage.notes("flake")) == 1


if __name__ == "__main__":
    stage, card = Stage(sys.argv[1]), card_here()
    stage.note("check", card=card, minutes=stage.check)
    is_flake = flakes(stage, card, sum(each["card"] == card for each in stage.notes("check")) - 1)
    time.sleep(stage.check * stage.minute)
    sys.exit("FAILED" if is_flake or faults(files("needs", "made", "migrations")) else 0)
