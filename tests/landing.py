"""A team whose cards are done in a worktree, and wait to land."""

import shlex

from harness import TEAM
from teamclient import Refusal

VERIFY = """\
echo run >> "$HOME/runs"
if test -e "$HOME/once"; then mv "$HOME/once" "$HOME/doing"; . "$HOME/doing"; fi
if test -e "$HOME/broken"; then echo the machine is broken; exit 1; fi
if test -e bad && ! test -e mend; then echo bad is there; exit 1; fi
if test -e left && test -e right; then echo left and right clash; exit 1; fi
git rev-parse HEAD >> "$HOME/passed"
"""


class Landing:
    def __init__(self, team):
        self.team = team
        self.root = team.root
        self.home = team.folder / "home"
        self.work = team.worktree("work")
        self.author = team.member("author", self.work)
        (self.home / "verify").write_text(VERIFY)

    def checked(self, **keys):
        self.team.configure(tasks={"verify": 'sh "$HOME/verify"'}, **keys)

    def during_next_check(self, script):
        (self.home / "once").write_text(script)

    def team_command(self, *words):
        """For a script that runs during a check."""
        variables = {**self.team.env, **self.team.shell_env, "TEAM_ID": "owner"}
        settings = [f"{name}={value}" for name, value in variables.items() if name.startswith("TEAM_")]
        return shlex.join(["env", *settings, TEAM, *words])

    def submit(self, files, title="A task", start="main"):
        """A done card with one commit. `files` maps each path to its text, or to None to delete it."""
        id = self.team.lead.add(title)["id"]
        self.team.git("switch", "--quiet", "--create", f"cards/{id}", start, cwd=self.work)
        self.author.claim(id)
        self.finish(id, dict.fromkeys(files.split(), id) if isinstance(files, str) else files)
        return id

    def finish(self, id, files):
        for path, text in files.items():
            if text is None:
                self.team.git("rm", "--quiet", "--", path, cwd=self.work)
            else:
                (self.work / path).parent.mkdir(parents=True, exist_ok=True)
                (self.work / path).write_text(text)
        self.team.git("add", "--all", "--force", cwd=self.work)
        self.team.git("commit", "--quiet", "--message", f"Work on {id}", cwd=self.work)
        try:
            self.author.done(id)
        except Refusal as refusal:
            assert refusal.id == "done.unverified"
            self.author.done(id, verified=refusal.details["run"]["command"])

    def run(self, *words, **options):
        return self.team.shell("land", "--yes", *words, **{"id": "owner", **options})

    def land(self, *words, **options):
        run = self.run("--json", *words, **options)
        assert run.code == 0, run
        return run.json

    def start(self, *words, **options):
        return self.team.spawn([TEAM, "land", "--yes", *words], id="owner", **options)

    def tip(self, name="main"):
        return self.team.git("rev-parse", name)

    def trailers(self, name="main"):
        """The cards that the branch's merges name, oldest first."""
        return self.team.git("log", "--reverse", "--format=%(trailers:key=Team-Card,valueonly)", name).split()

    def status(self):
        return self.team.git("status", "--porcelain", "--", ".", ":!.agents").splitlines()

    def card(self, id):
        return self.team.owner.card(id)

    def rows(self):
        return self.team.owner.round()["needs_you"]


def reasons(result):
    return {each["card"]: each["reason"] for each in result["waiting"]}
