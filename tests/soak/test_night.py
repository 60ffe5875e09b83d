"""A night of `team run` with every kind of fault. The full one: pytest tests/soak/test_night.py --cards 200 -s"""

import json
import os
import random
import shlex
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from harness import TEAM, eventually
from run import scripted_agent
from run.night import Night
from soak import night_agent, night_plan
from soak.test_soak import exported

SEATS = 8
FAILURES = ("unfinished", "crashed", "released")
"""Not `stalled`, which a busy machine can cause."""


class Storm:
    """Runs the night to its end, and kills agents, checks and the runner on the way."""

    def __init__(self, night, dice, size):
        self.night, self.team, self.dice, self.size = night, night.team, dice, size
        self.kills = Counter()
        self._agents_seen = self._checks_seen = 0

    def blow(self):
        """The runner is killed a moment after the nth agent starts, so a slow machine gets no more kills."""
        for nth in sorted(self.dice.sample(range(4, self.size), 1 + self.size // 16)):
            runner = self._start()
            self._harass(runner, lambda nth=nth: self._agents_seen >= nth)
            if self.dice.random() < 0.5:  # As the lander is about to move the base.
                self._await_a_passed_check(runner)
            time.sleep(self.dice.random() * 0.5)
            assert runner.poll() is None, (runner.stderr.read(), self._lines("result"))
            self.dice.choice([os.kill, os.killpg])(runner.pid, signal.SIGKILL)
            runner.wait()
            self.kills["runner"] += 1
        runner = self._start()
        self._harass(runner, lambda: False)
        return runner

    def _await_a_passed_check(self, runner):
        deadline, passed = time.monotonic() + 3, self._lines("passed")
        self._harass(runner, lambda: self._lines("passed") != passed or time.monotonic() > deadline)

    def _start(self):
        with open(self.team.folder / "result", "w") as result:
            words = self.night.words("--json", seats=SEATS)
            return self.team.spawn([TEAM, *words], "owner", stdout=result, start_new_session=True)

    def _lines(self, name):
        return (self.team.folder / name).read_text().splitlines()

    def _harass(self, runner, is_enough):
        deadline = time.monotonic() + 180
        while runner.poll() is None and not is_enough():
            assert time.monotonic() < deadline, "the run neither starts an agent nor ends"
            time.sleep(0.1)
            for each in self._new_agents():
                deadline = time.monotonic() + 180
                if self.dice.random() < 0.08 and night_agent.claim_fault(self.team.folder, each[1]):
                    time.sleep(self.dice.random() * 0.3)
                    self._kill("agent", each[0], runner)
            checks, seen = self._lines("checks"), self._checks_seen
            self._checks_seen = len(checks)
            if checks[seen:] and self.dice.random() < 0.15:
                pid, commit = checks[-1].split()
                with suppress(FileExistsError):
                    (self.team.folder / "disturbed" / commit).mkdir()
                    self._kill("check", int(pid), runner)

    def _new_agents(self):
        new = [each.split() for each in self._lines("agents")[self._agents_seen :]]
        self._agents_seen += len(new)
        return [(int(pid), card) for pid, card in new]

    def _kill(self, what, pid, runner):
        """With the git or `team` that it is running."""
        with suppress(psutil.NoSuchProcess):
            if runner.pid in [each.pid for each in psutil.Process(pid).parents()]:
                victims = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
                self.kills[what] += 1
                for each in victims:
                    each.kill()


def working_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process.cmdline()] if process.environ().get("HOME") == str(folder / "home") else []
    return found


def files(team, commit):
    return team.git("ls-tree", "-r", "--name-only", commit).split("\n")


def needs(cards, id):
    """The cards that must land before this one."""
    found = [*cards[id]["blocked_by"], *(each for each in cards if cards[each]["parent"] == id)]
    return found + [each for each in cards if each == f"{id}.bug"]


def check_what_is_left(cards, left):
    hopeless = {id for id in cards if cards[id]["title"] in night_plan.UNFINISHABLE}
    waiting = {id: each for id in cards for each in needs(cards, id) if each in hopeless}
    assert set(left) == hopeless | set(waiting), left
    for id, reason in left.items():
        assert (f"waits for #{waiting[id]}" if id in waiting else night_plan.UNFINISHABLE[cards[id]["title"]]) in reason
    assert {id for id in cards if not cards[id]["landed"]} == set(left)


def check_main(team, cards):
    merged = team.git("log", "--reverse", "--format=%(trailers:key=Team-Card,valueonly)", "main").split()
    with_work = [id for id, card in cards.items() if card["landed"] and card["title"] not in ("epic", "delegates")]
    assert sorted(merged) == sorted(with_work), "each card is merged once"
    on_main = files(team, "main")
    for id in with_work:
        had = {path.split("/")[1] for path in files(team, cards[id]["work"]["commit"]) if path.startswith("work/")}
        assert had >= {id, *needs(cards, id)} & set(with_work), f"#{id} was finished without what it waited for"
        nature, _, group = cards[id]["title"].partition(" ")
        if nature == "appends":
            assert team.git("show", f"main:lists/{group}").split().count(id) == 1
        if nature == "migrates":
            assert sum(path.startswith("migrations/") and path.endswith(f"/{id}") for path in on_main) == 1
    tips = team.git("rev-list", "--walk-reflogs", "main").split()[:-1]
    assert not [tip for tip in tips if night_plan.is_red(files(team, tip))], "main was red"
    assert set(tips) <= set((team.folder / "passed").read_text().split()), "main was at an unchecked commit"
    assert team.git("status", "--porcelain", "--untracked-files=no") == ""
    return len(tips)


def check_that_no_work_is_lost(team, cards, written):
    on_main = set(files(team, "main"))
    kept = {line.partition(" ")[2] for line in team.git("rev-list", "--objects", "--all").split("\n")}
    kept |= {"/".join(path.parts[-3:]) for path in team.root.glob(".worktrees/*/work/*/*")}
    assert not [each["path"] for each in written if each["path"] not in kept], "work is lost"
    astray = [each["path"] for each in written if (each["path"] in on_main) != cards[each["card"]]["landed"]]
    assert not astray, "a card's files are on main if it has landed, and only then"


def check_blame(team, cards, attempts):
    for id, card in cards.items():
        nature, outcomes = card["title"].split()[0], Counter(each["outcome"] for each in attempts[id])
        if nature not in ("appends", "migrates", "unportable"):
            assert outcomes["submitted"] <= 1, f"#{id} came back, and had no fault"
        if nature not in night_plan.UNFINISHABLE:
            faults = len(list(team.folder.glob(f"faults/{id}#*")))
            assert sum(outcomes[each] for each in FAILURES) <= faults, (id, attempts[id])


def check_warnings(team, warnings):
    """A third of the lander's checks flake or are killed. When four come close together, it rightly says so."""
    if warnings:
        assert [each.partition(",")[0] for each in warnings] == ["checks often fail and then pass"]
        assert len(os.listdir(team.folder / "disturbed")) >= 4


@pytest.mark.timeout(0)  # The full one is long. `Storm` fails if nothing moves.
@pytest.mark.skipif(sys.platform != "linux", reason="what an agent leaves running is found in /proc, which macOS lacks")
def test_a_night_of_faults_and_kills_lands_all_that_can_land(team, request):
    size, seed, began = request.config.getoption("cards"), request.config.getoption("seed"), time.monotonic()
    night, dice = Night(team), random.Random(seed)
    for name in ("faults", "disturbed", "drafts"):
        (team.folder / name).mkdir()
    for name, text in {"verify": night_plan.VERIFY, "checks": "", "passed": "", "agents": ""}.items():
        (team.folder / name).write_text(text)
    verify = shlex.join(["sh", str(team.folder / "verify"), str(team.folder)])
    night.configure(verify, run={"attempts": 4}, board={"stall": "20s" if size > 50 else "6s"})
    night.command = night.command.replace(scripted_agent.__file__, night_agent.__file__)
    night.script.write_text(json.dumps({"seed": seed}))
    for params in night_plan.draw(dice, size):
        team.owner.add(**params)

    storm = Storm(night, dice, size)
    runner = storm.blow()
    result = json.loads((team.folder / "result").read_text() or "{}")
    assert (runner.returncode, runner.stderr.read()) == (4, b""), result
    with suppress(AssertionError):  # A killed run's watchers may still be at work.
        eventually(lambda: not working_in(team.folder), patience=10)
    assert (working_in(team.folder), night.running()) == ([], []), "processes are left"

    ids = [each["id"] for each in exported(team)["card"]]
    shown = {id: team.owner.show(id) for id in ids}
    assert len(shown) >= size
    cards, attempts = {id: shown[id]["card"] for id in ids}, {id: shown[id].get("attempts", ()) for id in ids}
    check_that_no_work_is_lost(team, cards, night.log("wrote"))
    tips = check_main(team, cards)
    check_blame(team, cards, attempts)
    check_what_is_left(cards, {each["card"]: each["reason"] for each in result["left"]})
    assert not [each["stopped"] for each in team.owner.crew()["seats"] if each["stopped"]]
    check_warnings(team, result["warnings"])

    came_back = night.prompts("The card was submitted, and came back")
    figures = {
        "seconds": round(time.monotonic() - began),
        "cards": len(cards),
        "left": len(result["left"]),
        "files written": len(night.log("wrote")),
        "moves of main": tips,
        "checks": len((team.folder / "checks").read_text().splitlines()),
        "flaky or killed checks": len(os.listdir(team.folder / "disturbed")),
        "attempts after a conflict": sum("lists/" in each for each in came_back),
        "attempts after a red check": sum("failed with exit" in each for each in came_back),
        "kills": dict(storm.kills),
        "faults": dict(Counter(each["fault"] for each in night.log("fault"))),
        "attempts": dict(Counter(each["outcome"] for made in attempts.values() for each in made)),
    }
    print(json.dumps(figures, indent=1))
    assert size < 200 or (all(figures.values()) and len(storm.kills) == 3)
