"""One plan, replayed to main by the same scripted agents in several ways. It measures coordination, and not models."""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from bench.replay import chart, history, ours, plan, rivals
from bench.replay.audit import audit
from bench.timing import at_most, heading, row

WAYS = {
    "team": ("team run", ours.TeamRun),
    "mergetrain": ("mergetrain", rivals.Mergetrain),
    "push": ("Each pushes, in turn", rivals.Pushing),
    "race": ("Each pushes, racing", rivals.Racing),
    "bare": ("mergetrain, no retry", rivals.BareMergetrain),
    "oracle": ("An ideal queue", rivals.Oracle),
}


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=100)
    parser.add_argument("--agents", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--history", metavar="REPO", help="take the changes from this repository's last commits")
    parser.add_argument("--check", type=float, default=plan.CHECK, help="the minutes that the check takes")
    parser.add_argument("--minute", type=float, default=2, help="the seconds that stand for a minute")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS)[:4])
    parser.add_argument("--in-turn", action="store_true", help="run one way after another, and not all at once")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the result as an SVG")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the repositories and logs in this folder")
    return parser.parse_args()


def replay(way):
    began = time.monotonic()
    try:
        way.run()
        return (time.monotonic() - began) / way.stage.minute
    finally:
        way.team.close()


def measure(drawn, given, folder):
    ways = {WAYS[key][0]: WAYS[key][1](folder / key, drawn, given.agents, given.minute) for key in given.ways}
    with ThreadPoolExecutor(1 if given.in_turn else len(ways)) as threads:
        times = list(threads.map(replay, ways.values()))
    return {name: audit(way, minutes) for (name, way), minutes in zip(ways.items(), times, strict=True)}


def report(title, results, bound, given):
    least = max(bound)
    columns = ["Agents' checks", "Queue's checks", "Sent back", "Red commits", "Wrongly blamed", "Lost"]
    heading(title, "Way", "Minutes", "Over the bound", *columns)
    for name, each in results.items():
        counts = each.agents_checks, each.queues_checks, each.returned
        faults = map(len, (each.red, each.wrongly_blamed, each.lost))
        row(name, f"{each.minutes:.1f}", f"{each.minutes / least:.2f}×", *counts, *faults)
    print(f"\nThe lower bound is {least:.1f} minutes: the cards' least times come to {bound.shared_out:.1f} for each")
    print(f"agent, and to {bound.longest_chain:.1f} along the longest chain. A minute is played in {given.minute} s.")
    print("Agents and checks sleep, so this measures coordination, and not models.")

    columns = ["Work", "Repairs", "Checks", "Waiting to push", "git and the tool", "No card"]
    heading("An average agent's minutes", "Way", *columns)
    for name, each in results.items():
        row(name, *(f"{minutes:.1f}" for minutes in each.spent.values()))

    others = {name: each for name, each in results.items() if name != WAYS["oracle"][0]}
    if (own := others.pop(WAYS["team"][0], None)) and others:
        heading("Targets", "Measure", "Figure", "Target")
        row("Time, over the bound", *at_most(own.minutes / least, 1.3))
        rivals_loss = min(each.minutes for each in others.values()) - least
        row("Time lost, over the better rival's", *at_most((own.minutes - least) / rivals_loss, 0.5))
        faults = len(own.red + own.wrongly_blamed + own.lost)
        row("Red, wrongly blamed or lost", faults, f"0 {'**missed**' if faults else 'met'}")
    print(f"\nLoad average over the last five minutes: {os.getloadavg()[1]:.1f}")


def main(given):
    size, seed = given.cards, given.seed
    drawn = history.read(given.history, size, seed) if given.history else plan.draw(size, seed)
    drawn = drawn._replace(check=given.check)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(exist_ok=True)
        results = measure(drawn, given, folder)
    title, bound = (
        f"{len(drawn.cards)} cards to main, by {given.agents} scripted agents",
        plan.bound(drawn, given.agents),
    )
    report(f"{title}, seed {seed}", results, bound, given)
    if given.chart:
        given.chart.write_text(chart.svg(title, results, max(bound)))


if __name__ == "__main__":
    main(options())
