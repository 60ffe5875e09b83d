"""Seats, a user's worktree, the lead, the owner and the lander act in random orders, over real git.

Every file that anybody writes has a name and a text of its own, so it can be traced to its card at any time.
"""

import itertools
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from harness import CONTRACT, TEAM, Team
from teamclient import Refusal
from teamshell.worktrees import making

SEATS = ("api", "web")
WORKERS = st.sampled_from([*SEATS, "dev"])
PICK = st.integers(0, 20)
VERIFY = '! ls bad-* 2>/dev/null && git rev-parse HEAD >> "$HOME/passed"'
# It kills the lander's whole process group at its n-th call, before or after the real git has run.
KILLING_GIT = """#!/bin/sh
echo >> "$HOME/calls"
count=$(wc -l < "$HOME/calls")
[ $count = "$KILL_BEFORE" ] && kill -9 0
{git} "$@"; code=$?
[ $count = "$KILL_AFTER" ] && kill -9 0
exit $code
"""


seen = Counter()
"""How often the rarer things have happened, over all runs."""


class Night(RuleBasedStateMachine):
    postgres = None

    @initialize()
    def set_up(self):
        self.scratch = tempfile.TemporaryDirectory()
        team = self.team = Team(self.scratch.name)
        if self.postgres:
            team.env["TEAM_STORE"] = self.postgres.new_database()
        team.configure(tasks={"verify": VERIFY})
        team.git("add", ".agents")
        team.commit("shared", "0")
        team.commit("notes", "0")
        self.home = Path(team.env["HOME"])
        (self.home / "passed").touch()
        (self.home / "git").write_text(KILLING_GIT.format(git=shutil.which("git")))
        (self.home / "git").chmod(0o755)
        self.folders = {name: Path(making.ensure(str(team.root), name, "main", for_seat=True).path) for name in SEATS}
        self.folders["dev"] = team.worktree("dev")
        self.workers = {name: team.member(name, folder) for name, folder in self.folders.items()}
        self.on = {}
        """The card that each worker last took, which it may have lost since."""
        self.written = {}
        """The card of each file; None for the owner's."""
        self.withdrawn = set()
        self.edits = {}
        """What the owner has written and not committed."""
        self.numbers = itertools.count(1)
        self.is_half_landed = False
        self.ids = [team.lead.add(blocked_by=[1] if number == 5 else [])["id"] for number in range(8)]

    def teardown(self):
        if hasattr(self, "team"):
            self.team.close()
            if self.postgres:
                self.postgres.drop_database(self.team.env["TEAM_STORE"])
            self.scratch.cleanup()

    def cards(self, *lanes):
        return [card for card in map(self.team.lead.card, self.ids) if card["lane"] in lanes]

    def pick(self, number, *lanes):
        found = [card for card in self.cards(*lanes) if not card["landed"]]
        return found[number % len(found)] if found else None

    def holds(self, name):
        card = name in self.on and self.team.lead.card(self.on[name])
        return card if card and (card["holder"], card["lane"]) == (name, "execute") else None

    def commit(self, name, *options):
        folder = self.folders[name]
        self.team.git("add", "--all", cwd=folder)
        message = ["--no-edit"] if options else ["--message", f"Work {next(self.numbers)}"]
        self.team.git("commit", "--quiet", "--allow-empty", *message, *options, cwd=folder)

    def new_file(self, folder, card, prefix="file"):
        path = f"{prefix}-{next(self.numbers)}"
        (folder / path).write_text(path)
        self.written[path] = card

    @rule(name=WORKERS, is_gated=st.sampled_from([False, False, True]))
    def pull(self, name, is_gated):
        worker = self.workers[name]
        if id := worker.pull():
            self.on[name] = id
            if is_gated and not worker.card(id)["contract"]:
                self.team.lead.approve(id, rev=worker.contract(id, **CONTRACT)["card"]["rev"])
            if worker.card(id)["lane"] == "plan":
                worker.start(id)

    @rule(name=WORKERS, kind=st.sampled_from(["file", "file", "file", "bad", "shared"]), commits=st.booleans())
    def write(self, name, kind, commits):
        """A seat goes on writing after it has lost its card. A user's own files are not teamrpc's to keep apart."""
        card = name in self.on and self.team.lead.card(self.on[name])
        if self.holds(name) or (card and name in SEATS and card["holder"] != name and card["lane"] != "done"):
            self.new_file(self.folders[name], card["id"], "bad" if kind == "bad" else "file")
            if kind == "shared":
                (self.folders[name] / "shared").write_text(str(next(self.numbers)))
            if commits or name == "dev":
                self.commit(name)

    @rule(name=WORKERS, kind=st.sampled_from(["file", "file", "bad", "shared"]), is_gated=st.booleans())
    def do_a_card(self, name, kind, is_gated):
        self.pull(name, is_gated)
        if self.holds(name):
            self.mend(name)
            self.write(name, kind, commits=True)
            self.submit(name)

    @rule(name=WORKERS)
    def mend(self, name):
        if (card := self.holds(name)) and card["work"]["returned"]:
            folder = self.folders[name]
            for path in folder.glob("bad-*"):
                if self.written[path.name] == card["id"]:
                    path.unlink()
                    self.withdrawn.add(path.name)
            self.commit(name)
            self.team.git("merge", "--quiet", "--no-edit", "-X", "ours", "main", cwd=folder)

    @rule(name=WORKERS)
    def submit(self, name):
        if card := self.holds(name):
            with suppress(Refusal):
                self.workers[name].done(card, verified=VERIFY)

    @rule(name=WORKERS)
    def amend_away_a_submitted_file(self, name):
        card = name in self.on and self.team.lead.card(self.on[name])
        folder = self.folders[name]
        if card and not card["landed"] and card["work"]["commit"] == self.team.git("rev-parse", "HEAD", cwd=folder):
            added = self.team.git("show", "--format=", "--name-only", "--diff-filter=A", cwd=folder).split()
            is_on_branch = self.team.git("branch", "--show-current", cwd=folder) == card["work"]["branch"]
            if is_on_branch and (own := [path for path in added if self.written.get(path) == card["id"]]):
                (folder / own[0]).unlink()
                self.withdrawn.add(own[0])
                self.new_file(folder, card["id"])
                self.commit(name, "--amend")
                seen["amended"] += 1

    @rule(number=PICK)
    def review(self, number):
        if card := self.pick(number, "review"):
            self.team.lead.review(card, reason="read it")

    @rule(number=PICK)
    def reject(self, number):
        if card := self.pick(number, "review", "done"):
            self.team.lead.reject(card, reason="not so")
            seen["rejected"] += 1

    @rule(number=PICK, drops=st.sampled_from([False, False, False, True]))
    def reclaim(self, number, drops):
        if card := self.pick(number, "execute", "review", "blocked"):
            self.team.lead.drop(card) if drops else self.team.lead.reclaim(card)
            seen["reclaimed"] += 1

    @rule(name=st.sampled_from(SEATS))
    def pass_unfinished_work_to_the_other_seat(self, name):
        [other] = set(SEATS) - {name}
        self.pull(name, is_gated=False)
        if (card := self.holds(name)) and not self.holds(other):
            self.new_file(self.folders[name], card["id"])
            self.team.lead.reclaim(card)
            with suppress(Refusal):
                self.workers[other].claim(card["id"])
                self.on[other] = card["id"]
                assert (self.folders[other] / list(self.written)[-1]).exists()
                seen["passed on"] += 1

    @rule(kill=st.none() | st.tuples(st.sampled_from(["KILL_BEFORE", "KILL_AFTER"]), st.integers(1, 60)))
    def land(self, kill):
        (self.home / "calls").write_text("")
        env = {"PATH": f"{self.home}:{self.team.env['PATH']}", kill[0]: str(kill[1])} if kill else {}
        lander = self.team.spawn([TEAM, "land", "--yes", "--json"], "owner", env=env, start_new_session=True)
        out, err = lander.communicate(timeout=120)
        assert lander.returncode in (0, -9) and not err, (out, err)
        self.is_half_landed = bool(lander.returncode)
        seen["killed"] += self.is_half_landed

    @rule(name=WORKERS, commits=st.booleans())
    def land_a_card_while_the_owner_works(self, name, commits):
        """Single rules seldom fall into this order by chance."""
        self.do_a_card(name, "file", is_gated=False)
        self.owner_works(commits, is_shared=False)
        self.land(kill=None)

    @rule(commits=st.booleans(), is_shared=st.booleans())
    def owner_works(self, commits, is_shared):
        root = self.team.root
        if (root / ".git/index.lock").exists() or (is_shared and self.is_half_landed):
            return
        self.new_file(root, None)
        paths = [list(self.written)[-1], "shared" if is_shared else "notes"]
        (root / paths[-1]).write_text(f"hers {next(self.numbers)}")
        self.edits |= {path: (root / path).read_text() for path in paths}
        if commits:
            self.team.git("add", *self.edits)
            self.team.git("commit", "--quiet", "--message", "Hers", "--", *self.edits)
            self.edits = {}

    @invariant()
    def the_base_has_only_the_signed_work_of_cards_that_have_landed(self):
        git, cards = self.team.git, {card["id"]: card for card in map(self.team.lead.card, self.ids)}
        history = git("rev-list", "main").split()
        for path in set(git("ls-tree", "--name-only", "main").split()) & self.written.keys():
            assert path not in self.withdrawn
            assert not self.written[path] or cards[self.written[path]]["landed"], path
        for card in cards.values():
            commit = card["work"] and card["work"]["commit"]
            assert card["landed"] == (card["lane"] == "done" and commit in history), card
            assert not (card["landed"] and card["gated"]) or card["review"]
            assert not card["landed"] or card["work"]["landed"] in history

    @invariant()
    def the_lander_has_put_only_commits_that_passed_at_the_tip_and_no_card_twice(self):
        moves = [line.split(" ", 1) for line in self.team.git("log", "-g", "--format=%H %gs", "main").splitlines()]
        landings = {commit for commit, why in moves if why == "team land"}
        assert landings <= set((self.home / "passed").read_text().split())
        trailers = self.team.git("log", "--format=%(trailers:key=Team-Card,valueonly)", "main").split()
        assert len(trailers) == len(set(trailers))
        seen["landed"] = max(seen["landed"], len(trailers))

    @invariant()
    def no_file_is_lost_and_the_owners_are_untouched(self):
        root = self.team.root
        kept = {line.partition(" ")[2] for line in self.team.git("rev-list", "--all", "--objects").splitlines()}
        for path in self.written.keys() - kept - self.withdrawn:
            assert any((folder / path).exists() for folder in (root, *self.folders.values())), path
        assert {path: (root / path).read_text() for path in self.edits} == self.edits
        if not self.is_half_landed:
            changed = self.team.git("--no-optional-locks", "status", "--porcelain").splitlines()
            assert {line.split()[-1] for line in changed} == self.edits.keys()

    @invariant()
    def a_seat_has_no_files_of_another_unlanded_card(self):
        landed = {card["id"] for card in self.cards("done") if card["landed"]}
        for name in SEATS:
            if card := self.holds(name):
                owners = {self.written.get(path.name) for path in self.folders[name].iterdir()}
                assert owners <= {None, card["id"], *landed}


@pytest.mark.timeout(3600)
def test_no_order_of_work_and_landing_breaks_the_invariant(request, monkeypatch):
    if request.config.getoption("store") == "postgresql":
        monkeypatch.setattr(Night, "postgres", request.getfixturevalue("postgres"))
    chosen = settings(
        max_examples=max(1, request.config.getoption("examples") // 2),
        stateful_step_count=50,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(1)(Night), settings=chosen)
    assert all(seen[each] for each in ("landed", "killed", "rejected", "reclaimed", "amended", "passed on")), seen
