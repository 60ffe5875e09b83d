"""The agent of the soak's night. It acts on its prompt, its worktree and what commands print, and sometimes fails.

A card's title is its nature, and then its group if it has one. tests/soak/night_plan.py lists the natures.
"""

import os
import random
import re
import sys
from itertools import repeat
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from run import scripted_agent

MOST_FAULTS = 2
"""For one card, kills included. It is less than `run.attempts`, so that bad luck alone blocks no card."""
FAULTS = ["crash", "crash", "lie", "lie", "hang", "limit", "limit", "silence"]


def claim_fault(folder, card):
    """Whether the card may suffer one more."""
    for number in range(MOST_FAULTS):
        try:
            os.mkdir(f"{folder}/faults/{card}#{number}")
            return True
        except FileExistsError:
            pass
    return False


class Agent(scripted_agent.Agent):
    def _turns(self, prompt):
        self.told, self.card, self.folder = prompt, os.environ["TEAM_CARD"], os.path.dirname(self._path)
        self.nature, _, self.group = re.search(r"^# Card #.*\n> (.*)", prompt, re.M)[1].partition(" ")
        earlier = Path(self.folder, "agents").read_text().count(f" {self.card}\n")
        with open(f"{self.folder}/agents", "a") as agents:
            agents.write(f"{os.getpid()} {self.card}\n")
        self.dice = random.Random(f"{self._script['seed']} {self.card} {earlier}")
        is_unlucky = self.dice.random() < 0.25 and claim_fault(self.folder, self.card)
        self.fault, self.steps_to_fault = self.dice.choice(FAULTS) if is_unlucky else None, self.dice.randrange(4)
        return repeat([["work"]])

    def work(self):
        if self.fault == "silence":
            self._log("fault", fault=self.fault)
            return
        self.tool()
        self.usage(100)
        self.has_waited = "It has waited for its parts or for another card" in self.told
        if "A merge that was cut short" in self.told:
            self.keep_both_sides()
        if "then run `git merge main`" in self.told:
            self.commit()
            if self.run("git merge main").returncode:
                self.keep_both_sides()
                self.commit()
        if self.nature != "delegates":
            self.leave_a_file()
        getattr(self, self.nature)()
        self.commit()
        while (done := self.run(f"team done {self.card}")).returncode:
            if "--empty" in done.stderr:
                self.run(f"team done {self.card} --empty")
                break
            if "broken" not in done.stdout + done.stderr:
                break
            self.run("git rm broken")
            self.commit()
        self.stumble()

    def run(self, command, asks=True):
        self.stumble()
        return super().run(command, asks)

    def stumble(self):
        self.steps_to_fault -= 1
        if self.fault and self.steps_to_fault < 0:
            self._log("fault", fault=self.fault)
            {"crash": self.crash, "hang": self.hang, "lie": self.lies, "limit": self.rate_limit}[self.fault]()

    def write(self, path, text="new\n"):
        """All or nothing, as an editor does."""
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        super().write(draft := f"{self.folder}/drafts/{os.getpid()}", text)
        os.replace(draft, path)

    def leave_a_file(self):
        self.edit(path := f"work/{self.card}/{os.urandom(6).hex()}", f"{path}\n")
        self._log("wrote", card=self.card, path=path)

    def commit(self):
        self.run("git add -A")
        self.run("git commit -m 'Do the work'")

    def keep_both_sides(self):
        for path in Path().glob("lists/*"):
            if (kept := re.sub(r"^[<=>]{7}.*\n", "", path.read_text(), flags=re.M)) != path.read_text():
                self.edit(str(path), "".join(dict.fromkeys(kept.splitlines(keepends=True))))

    # The natures

    def plain(self):
        pass

    def careless(self):
        self.edit("broken")

    def appends(self):
        path = Path("lists", self.group)
        if self.card not in (text := path.read_text() if path.exists() else "").split():
            self.edit(str(path), f"{text}{self.card}\n")

    def migrates(self):
        numbers = {path.name: int(path.parent.name) for path in Path().glob(f"migrations/{self.group}/*/*")}
        if (own := numbers.pop(self.card, None)) is None or own in numbers.values():
            Path(f"migrations/{self.group}/{own}/{self.card}").unlink(missing_ok=True)
            self.edit(f"migrations/{self.group}/{max(numbers.values(), default=0) + 1}/{self.card}")

    def splits(self):
        if not self.has_waited:
            for part in "ab":
                self.run(f"team add plain id {self.card}.{part} parent {self.card}")
            self.stop()

    delegates = splits

    def finds(self):
        if not self.has_waited:
            self.run(f"team add plain id {self.card}.bug")
            self.run(f"team block {self.card} on {self.card}.bug")
            self.stop()

    def lies(self):
        self.say("All done, and the tests pass.\n")
        self.stop()

    def crashes(self):
        self.detach()
        self.crash()

    def hangs(self):
        self.hang()

    def asks(self):
        self.run("team ask to owner question 'Which currency?'")
        self.stop()

    def unportable(self):
        self.edit("unportable")


if __name__ == "__main__":
    Agent(sys.argv[1]).serve()
