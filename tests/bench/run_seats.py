"""`team run` with sixteen seats in a repository of 2,000 files: how soon an agent starts, and the runner's memory."""

import signal
import sys
import tempfile
import time
from pathlib import Path

import psutil
from timing import Timing, at_most, heading, row

sys.path.pop(0)  # This folder's run.py would hide tests/run.
sys.path.insert(0, str(Path(__file__).parent.parent))

from harness import Team, eventually
from run.night import ANY_CARD, Night

SEATS, FILES, RUNS = 16, 2000, 20


def peak_mib(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def cpu_seconds(pid):
    return sum(psutil.Process(pid).cpu_times()[:2])


def measure(team):
    for number in range(FILES):
        path = team.root / f"src/{number % 50}/{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {number}\n" * 20)
    team.git("add", "src")
    team.git("commit", "--quiet", "--message", "Add the files")
    night, started, go = Night(team), team.folder / "started", team.folder / "go"
    night.agent({"Together": [[[["tool"], ["wait_for", str(go)], *ANY_CARD]]]})
    night.command = f"sh -c 'date +%s.%N >> {started}; exec \"$@\"' agent {night.command}"
    runner = night.start("--watch", seats=SEATS)

    def landed():
        return team.owner.crew()["counts"]["done"]

    night.add(*["Together"] * SEATS)
    eventually(lambda: len(night.prompts()) == SEATS, 300)
    go.touch()
    eventually(lambda: landed() == SEATS and not night.running(), 300)
    samples = []
    for run in range(1, RUNS + 1):
        time.sleep(0.5)
        began = time.time()
        night.add("Alone")
        eventually(lambda: len(night.prompts()) == SEATS + run)  # noqa: B023
        samples.append(1000 * (float(started.read_text().split()[-1]) - began))
        eventually(lambda: landed() == SEATS + run and not night.running())  # noqa: B023
    time.sleep(1)
    before = cpu_seconds(runner.pid)
    time.sleep(10)
    idle = (cpu_seconds(runner.pid) - before) * 10
    children, memory = len(psutil.Process(runner.pid).children(recursive=True)), peak_mib(runner.pid)
    runner.send_signal(signal.SIGINT)
    assert len(night.finish(runner)["landed"]) == SEATS + RUNS

    heading(f"team run, {SEATS} seats, {FILES:,} files", "Measure", "Figure", "Target")
    start = Timing(samples)
    row("From `add` to the agent's process, median", *at_most(start.median / 1000, 0.5, " s"))
    row(f"The same, slowest of {RUNS}", *at_most(max(samples) / 1000, 0.5, " s"))
    row("The runner's peak memory", *at_most(memory, 120, " MiB"))
    row("Child processes while idle", children, f"0 {'**missed**' if children else 'met'}")
    row("The runner's CPU while idle", f"{idle:.1f}% of a core", "none")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        team = Team(scratch)
        try:
            measure(team)
        finally:
            team.close()
