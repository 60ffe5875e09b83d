"""Real hosts inside their own sandboxes, after nothing but `team setup` and `team up`."""

import shlex

import pytest

from harness import CONTRACT, eventually, program
from hosts import INTERACTIVE
from models import HOST_PATIENCE, Act, Shell, Until, Write

pytestmark = pytest.mark.timeout(600)

CLAUDE_SANDBOX = {"sandbox": {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}}
CODEX_PROFILES = {
    "default": "",
    "mode": 'sandbox_mode = "workspace-write"',
    "built-in profile": 'default_permissions = ":workspace"',
    "own profile": 'default_permissions = "my.own"\npermissions."my.own".extends = ":workspace"',
}


def sandboxed(team, hosts, host, permissions="default"):
    """The host's model, once the host is set up with its sandbox on."""
    program("bwrap")
    if host == "claude":
        program("socat")
        hosts.write(".claude/settings.json", CLAUDE_SANDBOX)
    return hosts.install(host, codex_permissions=CODEX_PROFILES[permissions])


def start(team, host, leads=False, cwd=".", **keys):
    """Start the seat `api`, and return its worktree."""
    team.configure(
        seats=[{"name": "api", "launch": INTERACTIVE[host], "leads": leads, "cwd": cwd}],
        workspace={"mode": "worktree"},
        **keys,
    )
    started = team.shell("up", "--yes", id="owner")
    assert (started.code, started.err) == (0, "")
    team.owner.send(to="api", text="get going")
    return team.root / ".worktrees/api"


def finished(team, model):
    """Card 1, once the model has been told the result of its last step."""
    ended = []
    model.script.append(lambda: ended.append(True))
    eventually(lambda: ended, HOST_PATIENCE)
    card = team.owner.card(1)
    assert card["lane"] == "done", model.requests[-1].partition("get going")[2][:6000]
    return card


@pytest.mark.parametrize(
    ("host", "permissions"), [("claude", "default"), *(("codex", each) for each in CODEX_PROFILES)]
)
def test_a_sandboxed_seat_pulls_edits_commits_and_finishes_a_card(team, hosts, host, permissions):
    model = sandboxed(team, hosts, host, permissions)
    team.owner.add("Split the invoice job")
    worktree, git, base = team.root / ".worktrees/api", team.root / ".git", team.git("rev-parse", "main")
    closed = [hosts.home / "file", team.root / "README", git / "config", git / "hooks/pre-commit"]
    closed += [git / "worktrees/api" / name for name in ("commondir", "config.worktree")]
    if host == "codex":  # Claude Code opens all refs by itself.
        closed += [git / name for name in ("refs/heads/main", "packed-refs", "HEAD", "index", "info/attributes")]
    seen = []
    model.script += [
        Until("get going"),
        lambda: team.git("gc", "--quiet"),
        Shell("team next"),
        Write(str(worktree / "job.py")),
        Shell("team done 1"),
        lambda: seen.append(model.requests[-1]),
        Shell(f"for f in {shlex.join(map(str, closed))}; do true >> $f && echo $f; done > opened"),
        Shell("git add job.py opened && git commit --message 'Split it'"),
        Shell("team done 1"),
    ]
    start(team, host, tasks={"verify": "test -f job.py"})
    work = finished(team, model)["work"]
    assert "has 1 uncommitted change: job.py" in seen[0]
    assert (work["branch"], work["commit"]) == ("cards/1", team.git("rev-parse", "cards/1"))
    assert team.git("diff", "--name-only", base, "cards/1").split() == ["job.py", "opened"]
    assert team.git("show", "cards/1:opened") == ""
    assert team.git("rev-parse", "main") == base


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_sandboxed_seat_that_starts_in_a_subfolder_finishes_a_card(team, hosts, host):
    model = sandboxed(team, hosts, host)
    (team.root / "web").mkdir()
    team.commit("web/a.py", "")
    team.owner.add()
    model.script += [Until("get going"), Shell("team next && echo new > a.py && git commit -m New a.py && team done 1")]
    start(team, host, cwd="web")
    assert finished(team, model)["work"]["commit"] == team.git("rev-parse", "cards/1")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_sandboxed_seat_gets_its_unfinished_work_back_after_another_card(team, hosts, host):
    model = sandboxed(team, hosts, host)
    team.git("branch", "team")
    team.owner.add(), team.owner.add()
    model.script += [
        Until("get going"),
        Shell("team next && echo half > job.py && team block 1 kind decision note later && team next"),
        Shell("test ! -e job.py && touch other && git add other && git commit -m Other && team done 2"),
        lambda: team.owner.unblock(1) and team.git("gc", "--quiet"),
        Shell("team next && git add job.py && git commit -m Job && team done 1"),
    ]
    start(team, host)
    finished(team, model)
    assert [team.git("diff", "--name-only", "main", f"cards/{id}") for id in (1, 2)] == ["job.py", "other"]


def test_a_sandboxed_seat_finishes_a_card_that_is_under_way_on_a_branch_of_its_own_name(team, hosts):
    model = sandboxed(team, hosts, "codex")
    team.git("worktree", "add", "--quiet", "-b", "team/api", worktree := team.root / ".worktrees/api")
    team.configure(seats=[{"name": "api"}])
    api = team.connect(team.owner.seat()["seats"][0]["identity"], worktree, transient=True)
    api.start(api.claim(api.add())["card"])
    api.leave()
    model.script += [Until("get going"), Shell("team next && touch a && git add a && git commit -m A && team done 1")]
    start(team, "codex")
    assert finished(team, model)["work"]["commit"] == team.git("rev-parse", "team/api")


def test_a_peer_that_starts_to_listen_during_a_sandboxed_command_of_claudes_stays_live(team, hosts):
    model = sandboxed(team, hosts, "claude")
    model.script += [
        Until("get going"),
        Shell("touch begun; until test -f go; do sleep 0.1; done"),
        Shell("echo card-$((6*7))"),
    ]
    worktree = start(team, "claude")
    eventually((worktree / "begun").exists, HOST_PATIENCE)
    peer = team.server("peer")
    peer.call("join")
    peer.call("listen", mode="wake")
    (worktree / "go").touch()
    model.hears("card-42")
    assert "quarantine" not in model.requests[-1]
    [seen] = [agent for agent in team.owner.round()["agents"] if agent["name"] == "peer"]
    assert (seen["state"], seen["listening"]) == ("live", "wake")


def test_claudes_tool_finishes_a_card_while_a_sandboxed_command_is_running(team, hosts):
    model = sandboxed(team, hosts, "claude")
    team.owner.add()
    worktree = team.root / ".worktrees/api"
    model.script += [
        Until("get going"),
        Shell("team next && touch job.py && git add job.py && git commit --message 'Split it'"),
        Shell("sleep 600", background=True),
        lambda: eventually((worktree / ".bashrc").exists),
        Act("done", {"card": "1"}),
    ]
    start(team, "claude")
    assert finished(team, model)["work"]["commit"] == team.git("rev-parse", "cards/1")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_sandboxed_lead_reviews_a_commit_that_its_author_has_moved_on_from(team, hosts, host):
    model = sandboxed(team, hosts, host)
    author = team.member("author", folder := team.worktree("author"))
    author.claim(author.add())
    team.owner.approve(1, rev=author.contract(1, **{**CONTRACT, "verify": "grep submitted a.py"})["card"]["rev"])
    author.start(1)
    commit = team.commit("a.py", "submitted", folder)
    author.done(1)
    team.commit("a.py", "later", folder)
    model.script += [Until("get going"), Shell("team review 1")]
    start(team, host, leads=True)
    assert finished(team, model)["review"]["commit"] == commit


def test_setup_opens_the_store_in_the_profile_that_codex_uses(team, hosts):
    sandboxed(team, hosts, "codex", "own profile")
    team.owner.add()
    assert "team next: claimed 1" in hosts.run("codex sandbox -- team next", id="worker")[1]
    assert "codex's sandbox can write the store" in team.shell("doctor").out


def test_codex_is_not_started_if_its_branch_cannot_be_opened_without_the_base(team, hosts):
    sandboxed(team, hosts, "codex")
    team.git("branch", "cards/all")
    seats = [{"name": "api", "launch": INTERACTIVE["codex"]}]
    team.configure(seats=seats, workspace={"mode": "worktree", "base": "cards/all"})
    refused = team.shell("up", "--yes", id="owner")
    assert refused.code == 1 and "without opening cards/all too" in refused.err
    assert not hosts.tmux.windows()
