"""A team for `team run`, with scripted agents. tests/run and the benchmark share it."""

import json

import psutil

from harness import TEAM
from run import scripted_agent

COMMIT = [["run", "git add -A"], ["run", "git commit -m 'Do the work'"]]
CRASH = [["tool"], ["crash"]]


def writes(path, text="new\n"):
    """The steps of a turn that does a whole card."""
    return [["edit", path, text], ["finish"]]


ANY_CARD = [["run", "echo $TEAM_CARD > card-$TEAM_CARD", False], ["finish"]]


def team_says(command):
    return ["run", f"team {command}", False]


class Night:
    def __init__(self, team):
        self.team = team
        self.script = team.folder / "script.json"
        self.configure()
        self.agent()

    def configure(self, verify="test ! -e broken", run=None, **keys):
        tasks = {**({"verify": verify} if verify else {}), **keys.pop("tasks", {})}
        self.team.configure(tasks=tasks, run={"back-off": "20ms", **(run or {})}, **keys)

    def agent(self, cards=None, turns=(ANY_CARD,), **script):
        """`cards` gives, for a card's title, each attempt's turns."""
        self.command = scripted_agent.command(self.script, cards=cards or {}, turns=turns, **script)

    def add(self, *titles, **params):
        return [self.team.owner.add(title, **params)["id"] for title in titles]

    def words(self, *words, seats=1):
        own = ["--agent", self.command, "--seats", str(seats)] if seats else []
        return ["run", "--yes", *own, *map(str, words)]

    def run(self, *words, seats=1):
        """The result, with `left` as a mapping."""
        ran = self.team.shell(*self.words("--json", *words, seats=seats), id="owner")
        return self._checked(ran.json, ran.code)

    def refused(self, *words, seats=1):
        return self.team.shell(*self.words("--json", *words, seats=seats), id="owner").json["error"]

    def start(self, *words, seats=1):
        return self.team.spawn([TEAM, *self.words("--json", *words, seats=seats)], "owner")

    def finish(self, process):
        out, err = process.communicate(timeout=60)
        assert err == b""
        return self._checked(json.loads(out), process.returncode)

    def _checked(self, result, code):
        assert "error" not in result, result
        assert code == (4 if result["left"] else 0)
        assert not self.running()
        return {**result, "left": {each["card"]: each["reason"] for each in result["left"]}}

    def log(self, kind):
        return scripted_agent.log(self.script, kind)

    def prompts(self, text=""):
        return [each["text"] for each in self.log("prompt") if text in each["text"]]

    def running(self):
        """The agents, and the children that they have left, which still run."""
        found = []
        for each in self.log("session") + self.log("child"):
            try:
                process = psutil.Process(each.get("child", each["pid"]))
                is_the_same = process.create_time() < each["at"] + 2  # In a long night, ids are used again.
                found += [process.pid] if is_the_same and process.status() != psutil.STATUS_ZOMBIE else []
            except psutil.NoSuchProcess:
                pass
        return found

    def outcomes(self, card):
        return [each["outcome"] for each in self.team.owner.show(card).get("attempts", ())]

    def rows(self):
        return {row["cause"]: row for row in self.team.owner.round()["needs_you"]}

    def on_main(self, path):
        return self.team.git("show", f"main:{path}")
