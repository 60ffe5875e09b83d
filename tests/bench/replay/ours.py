"""`team run`, as it comes. Its start, with its try of the base, is part of its time."""

import shlex

from bench.replay.way import Way
from harness import TEAM

BACK_OFF = 5 / 60
"""The default, in minutes, so that it shrinks with all the other times."""


class TeamRun(Way):
    def set_up(self):
        back_off = f"{round(1000 * BACK_OFF * self.stage.minute) or 1}ms"
        self.team.configure(tasks={"verify": self.check}, run={"back-off": back_off})
        (self.stage.folder / "script.json").write_text("{}")
        for card in self.plan.cards:
            self.team.owner.add(f"Card {card.id}", id=card.id, blocked_by=card.blockers)

    def run(self):
        agent = shlex.join(self.script("agent.py", "team"))
        with open(self.team.folder / "output", "w") as output:
            command = [TEAM, "run", "--yes", "--agent", agent, "--seats", str(self.agents)]
            self.team.spawn(command, "owner", stdout=output, stderr=output).wait()
