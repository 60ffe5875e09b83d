"""A night that 0.1.0 left half done is finished by `team up` and by `team run`.

midway-1.sql is that release's store after `team down`. The seat api has finished card 1 on team/api and begun card 2,
web has begun card 3 and has unread mail, and card 4 waits on them all.
"""

import os
import re
import sqlite3
import time
from contextlib import closing

import pytest

from formats.make import HERE
from harness import eventually
from hosts import Tmux
from run.night import ANY_CARD, Night

SEAT = """team inbox --ack >> "$HOME/mail"
while card=$(team next --wait | sed -n 's/^team next: claimed //p'); do
  test "$card" && echo $card > card-$card && git add -A && git commit -qm Work && team done $card
done"""


@pytest.fixture
def midway(team):
    if team.env.get("TEAM_STORE"):
        pytest.skip("the saved store is SQLite's")
    team.git("add", ".agents")
    team.git("commit", "--quiet", "--allow-empty", "--message", "Add the team")
    for seat in ("api", "web"):
        team.git("worktree", "add", "--quiet", "-b", f"team/{seat}", f".worktrees/{seat}")
    (team.root / ".worktrees/.gitignore").write_text("*\n")
    done = team.commit("card-1", "1\n", team.root / ".worktrees/api")
    (team.root / ".worktrees/api/half-2").write_text("half\n")
    (team.root / ".worktrees/web/half-3").write_text("half\n")
    text = (HERE / "midway-1.sql").read_text().replace("/srv/", f"{team.folder}/")
    text = re.sub(r'(?<="commit":")\w+', done, text).replace('"box"', f'"{os.uname().nodename}"')
    text = re.sub(r"\b(1\.799081\d+e\+09|1799081\d{3}(\.\d+)?)\b", str(int(time.time()) - 86400), text)
    team.store.mkdir(0o700)
    with closing(sqlite3.connect(team.store / "board.db")) as database:
        database.executescript(f"PRAGMA journal_mode = WAL; {text}")


def assert_all_is_on_main(team):
    files = set(team.git("ls-tree", "--name-only", "main").split())
    assert files >= {"card-1", "card-2", "card-3", "card-4", "half-2", "half-3"}
    merged = team.git("log", "--format=%(trailers:key=Team-Card,valueonly)", "main").split()
    assert sorted(merged) == ["1", "2", "3", "4"]


def test_team_up_finishes_it(team, midway):
    tmux = Tmux(team)
    seats = [{"name": name, "launch": SEAT} for name in ("api", "web")]
    team.configure(seats=seats, workspace={"mode": "worktree"}, tasks={"verify": "true", "cadence": "1s"})
    with closing(tmux):
        try:
            assert team.shell("up", "--land", "--yes", id="owner").code == 0
            eventually(lambda: team.owner.card(4)["landed"], 120)
            eventually(lambda: "Mind the cents" in (team.folder / "home/mail").read_text())
        finally:
            team.shell("down", id="owner")
    assert_all_is_on_main(team)


@pytest.mark.parametrize("own_seats", [0, 1], ids=["the team file's seats", "other seats"])
def test_team_run_finishes_it(team, midway, own_seats):
    night = Night(team)
    night.agent(turns=[ANY_CARD])
    seats = [{"name": name, "agent": night.command} for name in ("api", "web")]
    night.configure(seats=seats, workspace={"mode": "worktree"})
    assert night.run(seats=own_seats)["left"] == {}
    assert_all_is_on_main(team)
    assert all("Any earlier work is here" in night.prompts(f"# Card #{id}\n")[0] for id in (2, 3))
    assert "Any earlier work is here" not in night.prompts("# Card #4\n")[0]
