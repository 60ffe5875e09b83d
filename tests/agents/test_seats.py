"""`team up` and `team down`, in a tmux server of the test's own."""

import json
import os
import pty
import signal

import pytest

from harness import PATIENCE, TEAM, eventually

# It leaves its environment in a file named after its seat, and then stays.
AGENT = 'name=${TEAM_ID#seat:}; env > "$HOME/env"$$; mv "$HOME/env"$$ "$HOME/${name%:*}"; exec sleep 600'


@pytest.fixture
def tmux(hosts):
    return hosts.tmux


def up(team, *words, **options):
    return team.shell("up", *words, id="owner", **options)


def statuses(run):
    return {seat["name"]: seat["status"] for seat in run.json["seats"]}


def states(team):
    return {agent["name"]: agent["state"] for agent in team.owner.round()["agents"]}


def environment(team, seat):
    path = team.folder / "home" / seat
    eventually(path.exists)
    return dict(line.split("=", 1) for line in path.read_text().splitlines() if "=" in line)


def test_up_starts_each_seat_once_and_a_dead_pane_is_gone_until_it_is_started_again(team, tmux):
    seats = [{"name": "web", "launch": AGENT, "count": 2}, {"name": "off", "launch": AGENT, "stopped": True}]
    team.configure(seats=[*seats, {"name": "manual"}])
    racing = [team.spawn([TEAM, "up", "--yes", "--json"], id="owner") for _ in range(2)]
    outcomes = [json.loads(each.communicate(timeout=120)[0])["seats"] for each in racing]
    assert sorted([seat["status"] for seat in each] for each in outcomes) == [
        ["running", "running", "recorded"],
        ["started", "started", "recorded"],
    ]
    assert list(tmux.windows()) == ["web", "web-2"]
    first = environment(team, "web")["TEAM_ID"]
    web = team.connect(first, transient=True)
    web.claim(web.add())
    assert "TEAM_ID" not in tmux("show-environment", "-g")
    os.kill(int(tmux("list-panes", "-t", tmux.windows()["web"], "-F", "#{pane_pid}")), signal.SIGKILL)
    eventually(lambda: states(team)["web"] == "gone")
    eventually(lambda: "1" in tmux("list-panes", "-a", "-F", "#{pane_dead}"))
    again = up(team, "--json")
    assert statuses(again) == {"web": "started", "web-2": "running", "manual": "recorded"}
    assert list(tmux.windows()) == ["web", "web-2"]
    assert again.json["seats"][0]["identity"] != first
    assert team.connect(again.json["seats"][0]["identity"], transient=True).me()["cards"][0]["id"] == "1"
    assert team.shell("down", "web-2", id="owner").lines == ["web-2  stopped"]
    assert states(team) == {"web": "live", "web-2": "gone", "off": "absent", "manual": "live"}


def test_a_pane_keeps_no_silent_agent_live_and_a_quiet_one_is_left_alone(team, tmux):
    team.configure(seats=[{"name": "web", "launch": AGENT}], board={"quiet": "1s"})
    up(team, "--yes")
    eventually(lambda: states(team)["web"] == "quiet")
    assert statuses(up(team, "--json")) == {"web": "running"}


def test_a_launch_runs_only_after_the_owner_has_seen_it(team, tmux):
    def at_terminal(answer):
        ours, theirs = pty.openpty()
        process = team.spawn([TEAM, "up"], stdin=theirs)
        os.write(ours, answer)
        out = process.communicate(timeout=120)[0].decode()
        os.close(ours)
        os.close(theirs)
        return out

    team.configure(seats=[{"name": "web", "launch": AGENT}])
    assert team.shell("up", "--yes", "--json", id="web").json["error"]["id"] == "up.caller"
    assert team.shell("down", "--json", id="web").json["error"]["id"] == "up.caller"
    assert up(team, "--json").json["error"]["id"] == "up.unconfirmed"
    assert AGENT in at_terminal(b"n\n")
    assert (tmux.windows(), states(team)) == ({}, {"web": "absent"})
    assert "web  started" in at_terminal(b"y\n")
    team.shell("down", id="owner")
    team.configure(seats=[{"name": "web", "launch": "true\n\x1b[1Atouch ran"}])
    changed = up(team)
    assert changed.code == 1
    assert "true\\u000a\\u001b[1Atouch ran" in changed.out


def test_trust_and_cwd_are_checked_before_anything_starts(team, tmux):
    (team.root / "out").symlink_to(team.folder / "home")
    for cwd, refusal in (("out", "up.trust"), ("..", "up.trust"), ("missing", "up.cwd")):
        seats = [{"name": "api", "launch": AGENT}, {"name": "web", "launch": AGENT, "cwd": cwd}]
        team.configure(seats=seats, trust=["~/../beacon"])
        assert up(team, "--yes", "--json").json["error"]["id"] == refusal
    assert tmux.windows() == {}


def test_a_seat_has_the_owners_environment_less_the_trackers_token_and_odd_text_stays_text(team, tmux):
    folder = team.root / "é #{pane_id} #(touch ran);"
    folder.mkdir()
    seats = [{"name": "web.1", "launch": AGENT, "cwd": folder.name}]
    team.configure(seats=seats, tasks={"github": {"repo": "a/b"}})
    path = team.root / ".agents/team.yaml"
    path.write_text(path.read_text().replace("beacon", '"a.b: #(touch ran);"'))
    tmux.open("earlier", "sleep 600")
    assert up(team, "--yes", env={"MODEL_KEY": "mine", "GH_TOKEN": "the broker's"}).code == 0
    seen = environment(team, "web.1")
    assert (seen["MODEL_KEY"], seen["PWD"], seen["TMUX_PANE"]) == ("mine", str(folder), tmux.windows()["web.1"])
    assert "GH_TOKEN" not in seen
    assert team.shell("down", id="owner").code == 0
    assert list(tmux.windows()) == ["earlier"]


def test_down_keeps_whatever_is_not_committed_and_every_branch(team, tmux):
    names = ["clean", "edited", "new", "ignored", "detached"]
    team.commit(".gitignore", "*.env\n")
    team.configure(seats=[{"name": name, "launch": AGENT} for name in names], workspace={"mode": "worktree"})
    assert up(team, "--yes").code == 0
    trees = {name: team.root / ".worktrees" / name for name in names}
    assert environment(team, "clean")["PWD"] == str(trees["clean"])
    assert team.git("status", "--porcelain") == "?? .agents/"
    commit = team.commit("work", "done\n", cwd=trees["clean"])
    for name, path in (("edited", "README"), ("new", "notes"), ("ignored", "keys.env")):
        (trees[name] / path).write_text("unsaved\n")
    team.git("checkout", "--detach", cwd=trees["detached"])
    run = team.shell("down", id="owner")
    assert (run.code, run.err.count("kept"), tmux.windows()) == (0, 4, {})
    assert [name for name in names if trees[name].exists()] == names[1:]
    assert up(team, "clean", "edited").code == 0
    assert team.git("rev-parse", "HEAD", cwd=trees["clean"]) == commit
    assert (trees["edited"] / "README").read_text() == "unsaved\n"


def test_here_runs_one_seat_in_this_terminal_and_passes_on_its_exit(team, tmux):
    team.configure(seats=[{"name": "web", "launch": "team me; read line; exit 7"}, {"name": "api"}])
    assert up(team, "--here").code == 2
    assert "has no launch" in up(team, "api", "--here").err
    process = team.spawn([TEAM, "up", "web", "--here", "--yes"], id="owner")
    eventually(lambda: b"You are web, a seat" in process.stdout.readline())
    assert "running already" in up(team, "web", "--here").err
    assert "end it in its own terminal" in team.shell("down", id="owner").err
    process.communicate(b"\n", timeout=PATIENCE)
    assert (process.returncode, states(team)["web"], tmux.windows()) == (7, "gone", {})


def test_a_seat_on_a_shared_store_is_started_seen_and_stopped(team, tmux, database):
    team.env["TEAM_STORE"] = database
    team.configure(seats=[{"name": "web", "launch": AGENT}])
    assert [statuses(up(team, "--yes", "--json"))["web"] for _ in range(2)] == ["started", "running"]
    assert team.shell("down", id="owner").lines == ["web  stopped"]
    assert (states(team), team.store.exists()) == ({"web": "gone"}, False)


def test_a_launch_that_fails_leaves_its_pane_to_show_why(team, tmux):
    team.configure(seats=[{"name": "web", "launch": "no-such-agent"}])
    run = up(team, "--yes", "--json")
    assert (run.code, statuses(run)["web"]) in ((1, "failed"), (0, "started"))  # a slow failure is not waited for
    eventually(lambda: states(team)["web"] == "gone")
    assert "no-such-agent" in tmux("capture-pane", "-p", "-S", "-50", "-t", tmux.windows()["web"])


@pytest.mark.parametrize(
    ("launch", "run"),
    [
        ("codex -m gpt", "codex --no-daemon -m gpt 'You are on a team: see `team me`.'"),
        ("A=codex /bin/codex --search begin", "A=codex /bin/codex --no-daemon --search begin"),
        ("codex --no-daemon resume --last", "codex --no-daemon resume --last"),
        ("codex 'use <b> & $x; then #4'", "codex --no-daemon 'use <b> & $x; then #4'"),
        ("codex; bash", "codex --no-daemon; bash"),
    ],
)
def test_codex_is_launched_apart_from_its_daemon_and_with_a_first_prompt(team, tmux, launch, run):
    team.configure(seats=[{"name": "web", "launch": launch}])
    assert up(team).lines[1] == f"  {run}"
