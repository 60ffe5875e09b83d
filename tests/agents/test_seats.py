"""`team up` and `team down`, in a tmux server of the test's own."""

import json
import os
import pty
import signal
import sys

import psutil
import pytest

from harness import PATIENCE, TEAM, eventually, program
from hosts import TOOLS
from teamagents.hosts import first_prompt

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
    pane = tmux.windows()["web_1" if tmux("-V") == "tmux 3.7\n" else "web.1"]
    assert (seen["MODEL_KEY"], seen["PWD"], seen["TMUX_PANE"]) == ("mine", str(folder), pane)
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
    team.owner.add()
    assert team.shell("next", id=environment(team, "clean")["TEAM_ID"], cwd=trees["clean"]).code == 0
    commit = team.commit("work", "done\n", cwd=trees["clean"])
    for name, path in (("edited", "README"), ("new", "notes"), ("ignored", "keys.env")):
        (trees[name] / path).write_text("unsaved\n")
    team.commit("work", "on no branch\n", cwd=trees["detached"])
    run = team.shell("down", id="owner")
    assert (run.code, run.err.count("kept"), tmux.windows()) == (0, 4, {})
    assert [name for name in names if trees[name].exists()] == names[1:]
    identity = up(team, "clean", "edited", "--json").json["seats"][0]["identity"]
    assert team.shell("next", id=identity, cwd=trees["clean"]).code == 0
    assert team.git("rev-parse", "HEAD", cwd=trees["clean"]) == commit
    assert (trees["edited"] / "README").read_text() == "unsaved\n"


def test_each_seat_starts_once_its_own_worktree_is_set_up_and_a_failure_stops_no_other(team, tmux):
    team.commit(".gitignore", "port\n")
    # The second seat's set-up ends only once the first seat runs.
    wait = "case $PWD in */api) until test -f ~/web; do sleep 0.05; done; test -f ~/mended || cat no-such;; esac"
    workspace = {"mode": "worktree", "setup": [wait, "echo $TEAM_PORT >> port"]}
    team.configure(seats=[{"name": name, "launch": AGENT} for name in ("web", "api", "db")], workspace=workspace)
    first = up(team, "--yes")
    assert (first.code, list(tmux.windows())) == (1, ["web", "db"])
    assert "with your rights" in first.out and "could not be set up" in first.out and "api: cat: no-such" in first.err
    (team.folder / "home/mended").touch()
    assert "it is set up" in team.shell("down", id="owner").err
    assert up(team).code == 0
    seen = {name: environment(team, name) for name in ("web", "api", "db")}
    assert len({each["TEAM_PORT"] for each in seen.values()}) == 3
    for name, each in seen.items():
        assert (team.root / ".worktrees" / name / "port").read_text().split() == [each["TEAM_PORT"]]
        assert each["TEAM_HOME"] == str(team.root)
    team.shell("down", id="owner")
    team.configure(seats=[{"name": "web", "launch": AGENT}], workspace={**workspace, "setup": ["touch ran"]})
    assert up(team, "--json").json["error"]["id"] == "up.unconfirmed"


def test_a_branch_may_be_named_team_but_not_as_the_folder_of_the_cards_branches(team, tmux):
    team.configure(seats=[{"name": "web", "launch": AGENT}], workspace={"mode": "worktree"})
    team.git("branch", "cards")
    assert up(team, "--yes", "--json").json["error"]["id"] == "up.branch"
    assert "beside the branch cards" in team.shell("doctor").out
    team.git("branch", "--move", "cards", "team")
    assert up(team).code == 0


def test_the_lander_gets_a_window_once_verify_is_approved_and_goes_down_with_the_team(team, tmux):
    team.configure(seats=[{"name": "web", "launch": AGENT}], tasks={"verify": "true"})
    up(team, "--yes")
    assert up(team, "--land", "--json").json["error"]["id"] == "up.unconfirmed"
    assert up(team, "--land", "--yes", "--json").json["lander"] == {"status": "started"}
    author = team.member("author", folder := team.worktree("author"))
    author.start(author.claim(author.add())["card"])
    team.commit("work", "", folder)
    assert team.shell("done", 1, id="author", cwd=folder).code == 0
    eventually((team.root / "work").exists)
    assert up(team, "--land").lines == ["web  running already", "the lander  running already"]
    assert (team.shell("down", id="owner").lines, tmux.windows()) == (["web  stopped", "the lander  stopped"], {})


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
        ("codex -m gpt", "codex --no-daemon PROMPT -m gpt"),
        ("A=codex /bin/codex --search begin", "A=codex /bin/codex --no-daemon --search begin"),
        ("codex --no-daemon resume --last", "codex --no-daemon resume --last"),
        ("codex 'use <b> & $x; then #4'", "codex --no-daemon 'use <b> & $x; then #4'"),
        ("codex; bash", "codex --no-daemon PROMPT; bash"),
        ("claude --allowedTools Bash Edit 2>log", "claude PROMPT --allowedTools Bash Edit 2>log"),
        ("claude --dangerously-skip-permissions begin", None),
        ("claude -p < prompt.md", None),
        ("gemini --yolo -m flash", "gemini -i PROMPT --yolo -m flash"),
        ("gemini -i begin", None),
        ("pi --model m -c", "pi PROMPT --model m -c"),
        ("pi -c @plan.md", None),
    ],
)
def test_a_launch_gets_a_first_prompt_unless_it_has_one_and_codex_keeps_off_its_daemon(team, tmux, launch, run):
    team.configure(seats=[{"name": "web", "launch": launch}])
    assert up(team).lines[1] == f"  {run or launch}".replace("PROMPT", f"'{first_prompt.TEXT}'")


# Each process ignores the gentle signals, and leaves its id in a file. Two leave the session and lose their parent.
STUBBORN = """\
trap '' HUP INT TERM
stay='echo $$ > "$HOME/pid"$$; mv "$HOME/pid"$$ "$HOME/$0.pid"; exec sleep 600'
detach="import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])"
("$PYTHON" -c "$detach" sh -c "$stay" detached &)
("$PYTHON" -c "$detach" $FORGET sh -c "$stay" forgetful &)
sh -c "$stay" child &
sh -c "$stay" agent
"""


def stubborn(team, forgets):
    """Start such a seat, and return its processes. With `forgets`, one of them also empties its environment."""
    home = team.folder / "home"
    (home / "stubborn").write_text(STUBBORN)
    team.configure(seats=[{"name": "web", "launch": 'cd . && sh "$HOME/stubborn"'}])
    forget = f"env -i HOME={home}" if forgets and sys.platform == "linux" else ""
    assert up(team, "--yes", env={"PYTHON": sys.executable, "FORGET": forget}).code == 0
    eventually(lambda: len(list(home.glob("*.pid"))) == 4)
    return [psutil.Process(int(path.read_text())) for path in home.glob("*.pid")]


def running(processes):
    return [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def test_down_ends_all_that_a_launch_has_started_and_nothing_else(team, tmux):
    started = stubborn(team, forgets=True)
    started[0].suspend()
    bystander = team.spawn(["sleep", "600"], id=up(team, "--no-launch", "--json").json["seats"][0]["identity"])
    assert team.shell("down", id="owner").lines == ["web  stopped"]
    assert (running(started), bystander.poll(), states(team)) == ([], None, {"web": "gone"})


def test_closing_a_pane_ends_all_that_its_launch_has_started(team, tmux):
    started = stubborn(team, forgets=True)
    tmux("kill-pane", "-t", tmux.windows()["web"])
    eventually(lambda: states(team) == {"web": "gone"})
    assert running(started) == []


@pytest.mark.parametrize("command", [["down"], ["up", "--yes"]])
def test_an_agent_that_has_outlived_its_pane_is_ended_too(team, tmux, command):
    started = stubborn(team, forgets=False)
    os.kill(int(tmux("list-panes", "-t", tmux.windows()["web"], "-F", "#{pane_pid}")), signal.SIGKILL)
    eventually(lambda: "1" in tmux("list-panes", "-a", "-F", "#{pane_dead}"))
    assert running(started) == started
    team.configure(seats=[{"name": "web", "launch": AGENT}])
    assert (team.shell(*command, id="owner").code, running(started)) == (0, [])


def test_down_ends_a_seat_that_has_since_been_marked_stopped_or_taken_out(team, tmux):
    team.configure(seats=[{"name": "web", "launch": AGENT}, {"name": "api", "launch": AGENT}])
    up(team, "--yes")
    team.configure(seats=[{"name": "web", "launch": AGENT, "stopped": True}])
    assert (team.shell("down", id="owner").lines, tmux.windows()) == (["web  stopped", "api  stopped"], {})


@pytest.mark.parametrize(("action", "quiet"), [("next", "1h"), ("next", "1s"), ("claim 1", "1h")])
def test_down_leaves_a_seat_that_is_at_work_by_hand(team, tmux, action, quiet):
    team.configure(seats=[{"name": "web", "launch": "true"}], workspace={"mode": "worktree"}, board={"quiet": quiet})
    team.owner.add()
    up(team, "--yes")
    eventually(lambda: "1" in tmux("list-panes", "-a", "-F", "#{pane_dead}"))
    identity, tree = up(team, "--no-launch", "--json").json["seats"][0]["identity"], team.root / ".worktrees/web"
    assert team.shell(*action.split(), id=identity, cwd=tree).code == 0
    eventually(lambda: states(team)["web"] == ("quiet" if quiet == "1s" else "live"))
    run = team.shell("down", id="owner")
    assert (run.code, run.lines, tree.exists()) == (1, ["web  running"], True)
    assert states(team)["web"] != "gone"
    assert f"TEAM_ID={identity} team leave" in run.err
    team.shell("leave", id=identity)
    assert (team.shell("down", id="owner").code, tree.exists()) == (0, False)


@pytest.mark.parametrize("build", ["system", "new"])
@pytest.mark.parametrize(
    "options",
    [
        "set -g destroy-unattached on",
        "set -g exit-unattached on",
        "set -g base-index 1; set -g pane-base-index 1; set -g renumber-windows on; new-session -d -s main",
        "set -g default-command 'exit 1'; set -g default-shell /bin/false; set -g remain-on-exit on",
        "set-hook -g after-new-window 'split-window cat'; set-hook -g after-new-session 'display -p hello'",
        "set -g no-such-option on",
    ],
)
def test_seats_start_and_stop_whatever_tmux_conf_says(team, tmux, options, build):
    if build == "new":
        team.env["PATH"] = f"{os.path.dirname(program(f'{TOOLS}/tmux-new/bin/tmux'))}:{team.env['PATH']}"
    (team.folder / "home/.tmux.conf").write_text(f"{options}\n")
    team.configure(seats=[{"name": "web", "launch": AGENT}, {"name": "api.v2", "launch": AGENT}])
    assert statuses(up(team, "--yes", "--json")) == {"web": "started", "api.v2": "started"}
    assert statuses(up(team, "--json")) == {"web": "running", "api.v2": "running"}
    assert team.shell("down", id="owner").lines == ["web  stopped", "api.v2  stopped"]


def test_a_dot_is_left_out_where_tmux_refuses_it_and_a_seat_that_fails_harms_no_other(team, tmux):
    """tmux 3.7 refuses a window name with a dot. This one also refuses the name `bad`."""
    strict = team.folder / "bin/tmux"
    strict.parent.mkdir()
    refuse = 'for word; do case $word in api.v2|bad) echo "invalid window name: $word" >&2; exit 1;; esac; done'
    strict.write_text(f'#!/bin/sh\n{refuse}\nexec {program("tmux")} "$@"\n')
    strict.chmod(0o755)
    team.configure(seats=[{"name": name, "launch": AGENT} for name in ("web", "bad", "api.v2")])
    run = up(team, "--yes", "--json", env={"PATH": f"{strict.parent}:{team.env['PATH']}"})
    assert (run.code, statuses(run)) == (1, {"web": "started", "bad": "failed", "api.v2": "started"})
    assert "invalid window name: bad" in run.json["seats"][1]["reason"]
    assert list(tmux.windows()) == ["web", "api_v2"]
    assert environment(team, "web")["TEAM_ID"] == run.json["seats"][0]["identity"]


def test_a_pane_has_the_variables_of_up_and_none_of_an_older_tmux_server(team, tmux, database):
    psycopg = pytest.importorskip("psycopg")
    tmux.open("earlier", "sleep 600")
    for name, value in (("PGSSLMODE", "nonsense"), ("PYTHONHOME", "/missing"), ("STALE", "1")):
        tmux("set-environment", "-g", name, value)
    given = psycopg.conninfo.conninfo_to_dict(database)
    team.env["TEAM_STORE"] = f"postgresql:///{given.pop('dbname')}"
    late = {f"PG{name.upper()}": str(value) for name, value in given.items()} | {"MODEL_KEY": "a secret"}
    team.configure(seats=[{"name": "web", "launch": AGENT}])
    assert statuses(up(team, "--yes", "--json", env=late)) == {"web": "started"}
    seen = environment(team, "web")
    assert (late.items() <= seen.items(), "STALE" in seen) == (True, False)
    assert "a secret" not in tmux("list-panes", "-a", "-F", "#{pane_start_command}") + tmux("show-environment", "-g")
