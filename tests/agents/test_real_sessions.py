"""One worker to a member, in the real hosts: second sessions, nested ones, subagents, and sessions that carry on."""

import os
import signal
import time
from subprocess import DEVNULL

import pytest

from harness import eventually
from hosts import INTERACTIVE, ONE_TURN
from models import HOST_PATIENCE, Act, Shell, Tool, Until, Write

pytestmark = pytest.mark.timeout(600)

# Codex's sandbox would keep a host that it starts from its model.
UNCONFINED = {**ONE_TURN, "codex": ONE_TURN["codex"].replace("exec", "exec -s danger-full-access")}


def agents(team):
    return {agent["name"]: agent for agent in team.owner.round()["agents"]}


def holders(team):
    return [team.owner.card(card)["holder"] for card in (1, 2, 3, 4)]


@pytest.fixture(autouse=True)
def _four_cards(team):
    for _ in range(4):
        team.owner.add()


@pytest.mark.parametrize(
    ("outer", "inner", "id"),
    [
        ("claude", "claude", "api"),
        ("claude", "codex", "api"),
        ("codex", "claude", None),
        ("codex", "codex", "api"),
        ("gemini", "gemini", "api"),
        ("pi", "gemini", "api"),
        ("gemini", "pi", None),
    ],
)
def test_a_nested_session_is_somebody_else_in_its_hooks_shell_and_tools(team, hosts, outer, inner, id):
    models = {host: hosts.install(host) for host in dict.fromkeys((outer, inner))}
    after = []
    models[outer].script += [Shell("team join api; team claim 1"), Shell(f"{UNCONFINED[inner]} </dev/null")]
    models[inner].script += [
        lambda: team.shell("send", "to", "api", "text", "stop the migration", id="owner"),
        Shell("team claim 2 && team hold inner.txt; team inbox --ack"),
        Act("claim", {"card": "3"}),
        Write(str(team.root / "inner.txt")),
        lambda: after.append(models[inner].requests[-1]),
        None,
    ]
    models[outer].script += [
        lambda: after.append(team.shell("round", "--json", id="owner").json["agents"]),
        Act("claim", {"card": "4"}),
    ]
    code, output = hosts.run(UNCONFINED[outer], id=id)
    assert code == 0, output
    first, second, third, fourth = holders(team)
    assert first == fourth == "api"
    assert second == third
    assert second.startswith("team-agent-")
    assert (team.root / "inner.txt").exists()
    assert "stop the migration" not in after[0]
    assert ("another session is api" in after[0]) == bool(id)
    assert "stop the migration" in models[outer].requests[-1]
    assert {agent["name"]: agent["state"] for agent in after[1]} == {"api": "live", second: "gone"}


@pytest.mark.parametrize("id", ["api", None])
def test_a_nested_claude_that_continues_the_very_same_conversation_is_somebody_else(team, hosts, id):
    model = hosts.install("claude")
    model.script += [Shell("team claim 1"), Shell(f"{ONE_TURN['claude']} --resume $CLAUDE_CODE_SESSION_ID </dev/null")]
    model.script += [Shell("team claim 2"), Act("claim", {"card": "3"}), None, Shell("team claim 4")]
    assert hosts.run(ONE_TURN["claude"], id=id)[0] == 0
    first, second, third, fourth = holders(team)
    assert first == fourth != second == third
    assert second


@pytest.mark.parametrize("host", ONE_TURN)
def test_a_restart_after_a_crash_carries_on(team, hosts, host):
    model = hosts.install(host)
    model.script += [Shell("team claim 1 && touch begun && sleep 5")]
    crashing = team.spawn(ONE_TURN[host].split(), id="api", stdin=DEVNULL, start_new_session=True)
    eventually((team.root / "begun").exists, HOST_PATIENCE)
    os.killpg(crashing.pid, signal.SIGKILL)
    model.script += [Shell("team claim 2"), Act("claim", {"card": "3"})]
    assert hosts.run(ONE_TURN[host], id="api")[0] == 0
    assert holders(team) == ["api", "api", "api", None]


@pytest.mark.parametrize(
    ("host", "command"), [("claude", "/clear"), ("codex", "/new"), ("gemini", "/clear"), ("pi", "/new")]
)
def test_a_new_conversation_in_one_host_carries_on_and_a_second_host_does_not(team, hosts, host, command):
    model = hosts.install(host)
    options = {"codex": "--no-daemon", "gemini": "--approval-mode yolo -i"}.get(host, "")
    launch = INTERACTIVE[host].replace("--approval-mode auto_edit", "")
    hosts.tmux.open(host, f"env TEAM_ID=api {launch} {options} hello")
    hosts.tmux.shows(host, "Finished.")
    if host == "codex":
        hosts.tmux.shows(host, "Worked for")  # It refuses the command until its hooks have run.

    def enter(text, has_worked):
        def press_again():
            """A host may ask to confirm, or take an Enter that closely follows other keys for part of a paste."""
            time.sleep(1)
            return has_worked() or hosts.tmux("send-keys", "-t", hosts.tmux.windows()[host], "Enter")

        hosts.tmux.type(host, text)
        eventually(press_again, HOST_PATIENCE)

    enter(command, lambda: "Finished." not in hosts.tmux.screen(host))
    enter("a first prompt", lambda: "Finished." in hosts.tmux.screen(host))
    model.script += [Until("carry onward"), Shell("team claim 1"), Act("claim", {"card": "2"})]
    enter("carry onward", lambda: holders(team)[1])
    eventually(lambda: not agents(team)["api"]["busy"], HOST_PATIENCE)
    model.script += [Shell("team claim 3"), Act("claim", {"card": "4"})]
    assert hosts.run(ONE_TURN[host], id="api")[0] == 0
    first, second, third, fourth = holders(team)
    assert first == second == "api"
    assert third == fourth
    assert third.startswith("team-agent-")
    assert agents(team)["api"]["state"] == "live"


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_subagent_works_under_its_sessions_holds_and_takes_no_card(team, hosts, host):
    model = hosts.install(host)
    subagent = [
        Shell("team hold by-shell.txt"),
        Act("hold", {"paths": ["by-tool.txt"]}),
        *(Write(str(team.root / name)) for name in ("parent.txt", "by-shell.txt", "by-tool.txt")),
        Shell("team next"),
        Act("claim", {"card": "2"}),
        Shell("touch finished"),
    ]
    model.script += [Shell("team next && team hold parent.txt")]
    if host == "claude":
        model.script += [
            Tool("Agent", {"description": "Help", "prompt": "help", "run_in_background": False}),
            *subagent,
        ]
    else:
        model.script += [Tool("multi_agent_v1.spawn_agent", {"message": "help"})]
        model.script += [Shell("until [ -e finished ]; do sleep 0.2; done")]
        model.subagent_script += subagent
    code, output = hosts.run(ONE_TURN[host])
    assert code == 0, output
    assert {path.name for path in team.root.glob("*.txt")} == {"parent.txt", "by-shell.txt", "by-tool.txt"}
    assert holders(team) == [*agents(team), None, None, None]
    told = next(request for request in model.requests if "`claim` is for the main agent" in request)
    assert "`next` is for the main agent" in told
    assert "claimed" not in told.partition("team hold by-shell.txt")[2]


def test_a_session_of_the_agent_sdk_is_woken_and_ends_with_its_input(team, hosts):
    model = hosts.install("claude")
    streams = ["--output-format", "stream-json", "--verbose", "--input-format", "stream-json"]
    claude = team.spawn(["claude", *streams], id="api", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}, stdout=DEVNULL)
    claude.stdin.write(b'{"type": "user", "message": {"role": "user", "content": "hello"}}\n')
    claude.stdin.flush()
    model.hears("hello")
    eventually(lambda: not agents(team)["api"]["busy"], HOST_PATIENCE)
    time.sleep(3)  # long enough for a wait to give up, if it would
    team.owner.send(to="api", text="the schema has changed")
    model.hears("the schema has changed")
    claude.stdin.close()
    assert claude.wait(HOST_PATIENCE) == 0


def test_one_query_of_the_agent_sdk_is_not_held_up(team, hosts):
    hosts.install("claude").script += [Act("me")]
    streams = ["--output-format", "stream-json", "--verbose", "--input-format", "stream-json"]
    claude = team.spawn(["claude", *streams], env={"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"})
    prompt = b'{"type": "user", "message": {"role": "user", "content": "hello"}}\n'
    assert b"Finished." in claude.communicate(prompt, timeout=25)[0]
