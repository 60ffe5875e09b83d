"""`team up --agent HOST`: from a plan to a merged main, with a host that has never seen the repository."""

import json
import os
import pty
import re
import tomllib

import pytest
import yaml

from harness import TEAM, eventually, program
from models import HOST_PATIENCE, Shell, Until, Write
from teamagents.seats import launches

pytestmark = pytest.mark.timeout(600)

HEAD = "format: 1\nproject: beacon  # ours\ntasks: {verify: 'true'}\n"
SEATS = [{"name": "lead", "agent": "claude", "leads": True}, {"name": "claude", "agent": "claude", "count": 2}]


def up(team, *words):
    return team.shell("up", *words, id="owner")


def newly_signed_in(team, hosts, host):
    """The host's model. The host trusts no folder, and asks before all that its sandbox does not cover."""
    program("bwrap"), program("socat")
    model = hosts.install_agent(host)
    if host == "claude":
        state = json.loads((hosts.home / ".claude.json").read_text())
        hosts.write(".claude.json", {**state, "projects": {}, "hasSeenAutoDefaultNudge": True})
        hosts.write(".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    else:
        hosts.write(".codex/config.toml", re.sub(r"projects\..*", "", (hosts.home / ".codex/config.toml").read_text()))
    return model


def permission_rows(team):
    return [row["reason"] for row in team.owner.round()["needs_you"] if row["cause"] == "permission"]


@pytest.mark.parametrize(("host", "cwd"), [("claude", "."), ("claude", "web"), ("codex", ".")])
def test_a_seat_lands_a_card_with_no_dialog_and_still_asks_before_it_edits_elsewhere(team, hosts, host, cwd):
    model = newly_signed_in(team, hosts, host)
    (team.root / "web").mkdir()
    team.commit("web/a.py", "")
    # One script serves every session, so the lead is left out.
    seats = [{"name": "api", "agent": host, "cwd": cwd}]
    team.configure(seats=seats, workspace={"mode": "worktree"}, tasks={"verify": f"test -f {cwd}/job.py"})
    team.owner.add()
    model.script += [
        Shell("team next"),
        Write(str(team.root / ".worktrees/api" / cwd / "job.py")),
        Shell("git add job.py && git commit -m Job && team done 1"),
        Until("Now elsewhere"),
        Write(str(team.root / "elsewhere.py")),
    ]
    assert "api  started" in at_terminal(team, ["--land"], "y\ny\n")
    eventually(lambda: team.owner.card(1)["landed"], HOST_PATIENCE)
    assert (team.root / cwd / "job.py").exists()
    team.owner.send(to="api", text="Now elsewhere")
    assert "elsewhere.py" in eventually(lambda: permission_rows(team), HOST_PATIENCE)[0]
    assert not (team.root / "elsewhere.py").exists()
    assert team.shell("down", id="owner").code == 0
    if host == "codex":  # Another hook in the same file gets no trust, and nothing else is left to ask about.
        config, hooks = hosts.home / ".codex/config.toml", json.loads((hosts.home / ".codex/hooks.json").read_text())
        trusted = tomllib.loads(config.read_text())["hooks"]["state"]
        hooks["hooks"]["Stop"] += [{"hooks": [{"type": "command", "command": "true"}]}]
        hosts.write(".codex/hooks.json", hooks)
        assert "Change them?" not in at_terminal(team, [], "y\n")
        assert tomllib.loads(config.read_text())["hooks"]["state"] == trusted


def at_terminal(team, words, answers):
    ours, theirs = pty.openpty()
    process = team.spawn([TEAM, "up", *words], stdin=theirs)
    os.write(ours, answers.encode())
    out, err = process.communicate(timeout=HOST_PATIENCE)
    os.close(ours), os.close(theirs)
    return (out + err).decode()


@pytest.fixture
def team_file(team, hosts):
    """With a `claude` that only stays."""
    hosts.write("bin/claude", "#!/bin/sh\nexec sleep 600\n")
    (hosts.home / "bin/claude").chmod(0o755)
    team.env["PATH"] = f"{hosts.home}/bin:{team.env['PATH']}"
    (path := team.root / ".agents/team.yaml").write_text(HEAD)
    return path


@pytest.mark.parametrize("workspace", ["", "workspace:\n    base: main\n", "workspace: {base: main}"])
def test_seats_are_added_to_the_team_file_once_and_started_with_a_lander(team, hosts, team_file, workspace):
    team_file.write_text(HEAD + workspace)
    started = up(team, "--agent", "claude", "--seats", "2", "--yes")
    assert (started.code, started.err) == (0, "")
    assert list(hosts.tmux.windows()) == ["lead", "claude", "claude-2", "_land"]
    written = yaml.safe_load(text := team_file.read_text())
    assert text.startswith(HEAD) and written["seats"] == SEATS
    assert written["workspace"] == {"mode": "worktree", **({"base": "main"} if workspace else {})}
    assert json.loads((hosts.home / ".claude.json").read_text())["projects"][str(team.root)]["hasTrustDialogAccepted"]
    assert "claude-2  running already" in up(team, "--agent", "claude", "--seats", "2").lines
    assert up(team, "--agent", "claude", "--json").json["error"]["id"] == "up.declared"
    assert team_file.read_text() == text
    team_file.write_text(HEAD)
    assert team.shell("down", id="owner").code == 0 and not hosts.tmux.windows()


def test_what_cannot_work_is_refused_with_the_team_file_unchanged(team, team_file):
    def refused(text, *words, id="owner"):
        team_file.write_text(text)
        error = team.shell("up", "--json", "--yes", *words, id=id).json["error"]
        assert team_file.read_text() == text
        return error["id"]

    assert refused(HEAD) == "up.seats"
    assert refused(HEAD, "--agent", "claude", id="api") == "up.caller"
    assert refused(HEAD, "--agent", "claude", "--seats", "api") == "up.invocation"
    assert refused("format: 1\nproject: beacon\n", "--agent", "claude") == "up.unchecked"
    assert refused(json.dumps(yaml.safe_load(HEAD)), "--agent", "claude") == "up.declare"


def test_no_seat_starts_while_verify_fails_on_the_base(team, hosts, team_file):
    team_file.write_text(HEAD.replace("'true'", "'false'"))
    assert up(team, "--agent", "claude", "--yes", "--json").json["error"]["id"] == "run.red-base"
    assert not hosts.tmux.windows()
    assert "lead  started" in up(team, "--land", "--yes").lines


def test_a_hosts_settings_change_only_if_the_owner_agrees_to_that(team, hosts, team_file):
    team.configure(seats=[{"name": "api", "launch": "claude"}], workspace={"mode": "worktree"})
    started = up(team, "--yes")
    assert "team setup claude" in started.err and started.lines[-1].endswith("team up --land")
    team.shell("down", id="owner")
    assert f"trust in {team.root}," in at_terminal(team, [], "n\n")
    assert list(hosts.tmux.windows()) == ["api"] and not list(hosts.home.glob(".claude*"))
    team.shell("down", id="owner")
    at_terminal(team, [], "y\n")
    assert "claude is set up" in team.shell("doctor").out


@pytest.mark.parametrize(
    ("command", "is_lone"),
    [
        ("claude --model opus 'Begin; now'", True),
        ("claude; echo ended", False),
        ("claude && codex", False),
        ("claude\necho ended", False),
        ("MODE=1 claude", False),
        ("cd web", False),
    ],
)
def test_only_a_launch_that_is_a_host_alone_replaces_its_shell(command, is_lone):
    assert launches.in_place_of_shell(command) == (f"exec {command}" if is_lone else command)
