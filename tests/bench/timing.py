"""Timing things side by side, and printing the figures as Markdown."""

import statistics
import time
from dataclasses import dataclass


@dataclass
class Timing:
    samples: list

    @property
    def median(self):
        return statistics.median(self.samples)

    @property
    def p99(self):
        return sorted(self.samples)[min(len(self.samples) - 1, int(len(self.samples) * 0.99))]

    def __str__(self):
        return f"{figure(self.median)} ({figure(self.p99)})"


def figure(number):
    return f"{number:,.{0 if number >= 100 else 1 if number >= 10 else 2}f}"


def interleaved(work, runs):
    """Milliseconds for each piece of work, which takes the run's number. They take turns, after one warm-up each.

    A piece that returns a float has timed itself.
    """
    samples = {name: [] for name in work}
    for run in range(runs + 1):
        names = list(work)
        for name in names[run % len(names) :] + names[: run % len(names)]:
            began = time.perf_counter()
            own = work[name](run)
            samples[name].append(1000 * (own if isinstance(own, float) else time.perf_counter() - began))
    return {name: Timing(each[1:]) for name, each in samples.items()}


def heading(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def at_least(ratio, target):
    """The cells for a ratio and its target."""
    return (
        f"{ratio:.{1 if ratio >= 2 else 2}f}×",
        f"{target}× {'met' if ratio >= target else '**missed**'}" if target else "none",
    )


def at_most(value, target, unit="×"):
    return f"{value:.2f}{unit}", f"{target}{unit} {'met' if value <= target else '**missed**'}"
