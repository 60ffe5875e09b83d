"""Claude Code and Codex, with their sandboxes on, when their hooks call the MCP server."""

import json

import psutil
import pytest

from agents.test_host_paths import patch
from agents.test_real_hosts import idle
from agents.test_sandboxes import sandboxed
from harness import TEAM
from hosts import INTERACTIVE, ONE_TURN, working_in
from models import Shell, Tool, Until, Write

pytestmark = pytest.mark.timeout(600)

HOSTS = ["claude", "codex"]


def open_session(hosts, host):
    hosts.tmux.open(host, f"{INTERACTIVE[host]} {'--no-daemon' * (host == 'codex')} hello")


def kill_server(team):
    """For good: Claude Code starts it again, so the program that its settings name is made to fail first."""
    (team.folder / "no-server").touch()
    [pid] = [pid for pid, command in working_in(team.folder).items() if b"\0mcp\0" in command]
    psutil.Process(pid).kill()


@pytest.mark.parametrize("host", HOSTS)
def test_holds_mail_and_the_wake_outlast_the_server(team, hosts, host):
    model = sandboxed(team, hosts, host)
    settings = hosts.home / {"claude": ".claude.json", "codex": ".codex/config.toml"}[host]
    settings.write_text(settings.read_text().replace('"test -x', f'"test -e {team.folder}/no-server && exit; test -x'))
    (team.root / "held").mkdir()
    (team.root / "held/a.txt").write_text("old\n")
    team.member("peer").hold(["held"])

    def send(text):
        return lambda: team.shell("send", "to", "worker", "text", text, id="peer")

    model.script += [Shell("team join worker"), send("first news"), Write(str(team.root / "held/b.txt")), Shell("true")]
    open_session(hosts, host)
    idle(team, "worker")
    assert "first news" in model.requests[-1]
    assert "ook failed" not in hosts.tmux.screen(host)

    kill_server(team)
    model.script += [Until("second news"), Write(str(team.root / "held/c.txt")), Write(str(team.root / "free.txt"))]
    model.script += [patch("a.txt", "cd held && "), patch("a.txt", workdir=f"{team.root}/held")] * (host == "codex")
    model.script.append(send("third news"))
    team.member("peer").send(to="worker", text="second news")
    model.hears("third news")
    assert (team.root / "free.txt").exists()
    assert {file.name: file.read_text() for file in (team.root / "held").iterdir()} == {"a.txt": "old\n"}
    hosts.tmux.shows(host, "ook failed")


@pytest.mark.parametrize("host", HOSTS)
def test_with_no_team_no_hook_fails_and_nothing_is_left(team, hosts, host):
    (team.root / ".agents/team.yaml").unlink()
    model = hosts.sign_in(host)
    assert team.shell("setup", host, cwd=team.folder).code == 0
    model.script += [Shell("true"), Write(str(team.root / "a.txt"))]
    open_session(hosts, host)
    hosts.tmux.shows(host, "Finished.")
    assert (team.root / "a.txt").exists()
    assert not any(text in hosts.tmux.screen(host) for text in ("ook failed", "ook error", "team hook"))
    assert not team.store.exists()


def test_a_subagent_in_a_worktree_of_its_own_is_kept_off_a_held_path(team, hosts):
    model = sandboxed(team, hosts, "claude")
    team.member("peer").hold(["held.txt"])
    written = []
    model.script += [
        Tool("Agent", {"description": "Help", "prompt": "help", "run_in_background": False, "isolation": "worktree"}),
        Write("held.txt"),
        Write("free.txt"),
        lambda: written.extend(team.root.rglob("*.txt")),
    ]
    code, output = hosts.run(ONE_TURN["claude"])
    assert code == 0, output
    assert [(file.name, file.parent.parent.name) for file in written] == [("free.txt", "worktrees")]


@pytest.mark.parametrize("host", HOSTS)
def test_the_first_releases_hooks_work_until_setup_replaces_them(team, hosts, host):
    model = hosts.install(host)
    path = hosts.home / {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}[host]
    new = json.loads(path.read_text())
    command = {"hooks": [{"type": "command", "command": f"exec {TEAM} hook {host}", "timeout": 15}]}
    old = {name: [command] for name in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")}
    path.write_text(json.dumps({**new, "hooks": old}))
    team.member("peer").hold(["held.txt"])
    model.script += [lambda: team.shell("send", "to", "worker", "text", "news", id="peer"), Shell("true")]
    model.script += [Write(str(team.root / "held.txt"))]
    assert hosts.run(ONE_TURN[host], id="worker")[0] == 0
    assert 'message from peer: "news"' in model.requests[-2]
    assert '"held.txt" is held by peer' in model.requests[-1]
    assert f"{host}: missing or out of date: hooks\n{'':16}→ team setup {host}" in team.shell("doctor").out
    assert team.shell("setup", host).code == 0
    assert json.loads(path.read_text()) == new
