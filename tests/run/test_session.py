"""A session with a scripted agent, well or badly behaved."""

import asyncio
import os
import time
import tracemalloc

import psutil
import pytest

from harness import PATIENCE, eventually
from run import scripted_agent
from teamagents.run.acp import agents, failures
from teamagents.run.acp.permission import Policy
from teamagents.run.acp.session import Session
from teamagents.run.acp.turn import Usage
from teamrpc.protocol.refusal import Refusal


class Script:
    def __init__(self, team):
        self.team, self.path, self.events = team, team.folder / "script.json", []

    def session(self, *turns, start=(), row=None, **options):
        async def held(paths):
            return "held.py is held by peer" if "held.py" in paths else None

        environ = {**self.team.env, "PATH": os.defpath, "TEAM_ID": "api"}
        agent = agents.find(scripted_agent.command(self.path, start=start, turns=turns), environ)._replace(**row or {})
        folder = str(self.team.root)
        return Session(agent, folder, environ, Policy(folder, held), on_event=self.events.append, **options)

    def play(self, *turns, **options):
        async def prompts():
            async with self.session(*turns, **options) as session:
                return [await session.prompt("Go on.") for _ in turns]

        return asyncio.run(prompts())

    def log(self, kind):
        return scripted_agent.log(self.path, kind)

    def survivors(self):
        pids = [each["pid"] for each in self.log("session")] + [each["child"] for each in self.log("child")]
        return [pid for pid in pids if runs(pid)]


def runs(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def script(team):
    before = set(psutil.Process().children())
    yield (script := Script(team))
    assert not script.survivors()
    assert set(psutil.Process().children()) <= before


def test_a_session_has_the_teams_command_and_tools_and_reports_each_turn(team, script):
    first = [["say", "Let me "], ["say", "see.\x1b[2J\n"], ["edit", "a.py"], ["run", "team me"], ["usage", 900, 0.25]]
    turns = script.play(first, [["usage", 100, 0.75]], [["usage", 0]])

    assert [(turn.end, turn.tool_calls) for turn in turns] == [("finished", 2), ("finished", 0), ("finished", 0)]
    assert [turn.usage for turn in turns] == [Usage(900, 0.25, "USD"), Usage(100, 0.5, "USD"), Usage(None, None, None)]
    assert script.events == [("said", "Let me see.\\u001b[2J"), ("tool", "edit a.py"), ("tool", "team me")]
    assert (team.root / "a.py").exists()
    assert script.log("ran")[0]["code"] == 0
    [session] = script.log("session")
    assert {"name": "TEAM_ID", "value": "api"} in session["mcpServers"][0]["env"]


@pytest.mark.parametrize(("counts", "expected"), [("session", [900, 100]), (None, [None, None])])
def test_an_agents_row_says_what_its_counts_mean(script, counts, expected):
    turns = script.play([["usage", 900]], [["usage", 1000]], row={"tokens": counts})
    assert [turn.usage.tokens for turn in turns] == expected


def test_a_turn_that_stops_at_a_denial_can_be_continued(team, script):
    stopped, went_on = script.play(
        [["edit", "held.py"], ["stop", "cancelled"]], [["run", "touch x"], ["edit", "a.py"], ["stop", "max_tokens"]]
    )
    assert (stopped.end, went_on.end) == ("denied", "finished")
    assert "edit held.py: held.py is held by peer" in stopped.resumption
    assert [each.repair for each in went_on.denials] == ["add `touch` to run.allow"]
    assert [each["chosen"] for each in script.log("answer")] == ["reject_once", "reject_once", "allow_once"]


def test_a_rate_limit_and_bad_credentials_are_no_crash(script):
    began = time.time()
    limited, hidden, recovered, unauthorized = script.play(
        [["rate_limit", 600]],
        [["say", "Error: 429 Too Many Requests"]],
        [["say", "Error: 429 Too Many Requests"], ["tool"]],
        [["unauthorized"]],
        row={"trouble": "Error: "},
    )
    assert (limited.end, hidden.end, recovered.end) == ("limited", "limited", "finished")
    assert began < limited.resets_at - 600 < time.time()
    assert (hidden.resets_at, unauthorized.end) == (None, "unauthorized")


@pytest.mark.parametrize(
    ("message", "data", "end"),
    [
        ("Internal error", {"errorKind": "billing_error"}, "unauthorized"),
        ("429: check your plan and billing details", {"status": "RESOURCE_EXHAUSTED"}, "limited"),
        ("429", {"code": "insufficient_quota"}, "unauthorized"),
        ("Internal error", {"details": "529 Overloaded"}, "limited"),
        ("Internal error", {"details": "cannot read properties of undefined"}, "crashed"),
    ],
)
def test_an_error_is_read_for_its_cause(message, data, end):
    assert failures.of_error(-32603, message, data).end == end


@pytest.mark.parametrize(
    ("start", "steps", "reason"),
    [
        ([["crash", 3, "no such option"]], [], "exited with code 3"),
        ([["flood", 1, "Sign in first\n"], ["sleep"]], [], "did not start a session within 1s: Sign in first"),
        ([], [["detach"], ["crash", 7]], "exited with code 7: boom"),
        ([], [["flood", 1, '{"id":2,"result":"'], ["flood", 1, "x" * 5000, 1000], ["say", ""]], "over 4 MiB"),
        ([], [["flood", 1, '{"id":9,"method":"x"}\n' * 1000, 1000]], "faster than it read the answers"),
        ([], [["stop", None]], "no reason"),
    ],
    ids=["exit at start", "silent start", "crash", "huge reply", "flood of requests", "odd reply"],
)
def test_a_broken_agent_gives_a_clear_crash(script, start, steps, reason):
    turn, after = script.play(steps, [], start=start, seconds_to_start=1 if "1s" in reason else PATIENCE)
    assert (turn.end, after.end, turn.usage) == ("crashed", "crashed", Usage())
    assert reason in turn.reason


def test_garbage_and_floods_cost_little_memory_and_no_turn(script):
    garbage = [
        "\xff\xfe",
        "[1]",
        "7",
        '{"method":[]}',
        '{"id":2,"error":"x"}',
        '{"method":"session/update"}',
        "[" * 5000,
    ]
    steps = [
        ["flood", 1, "\n".join(garbage) + "\n"],
        ["flood", 2, "e" * 50_000, 1000],
        ["flood", 1, "x" * 50_000, 1000],
    ]
    tracemalloc.start()
    try:
        [turn] = script.play([*steps, ["flood", 1, "\n"], ["say", "y" * 500_000], ["tool"]])
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()
    assert (turn.end, turn.tool_calls) == ("finished", 1)
    assert [len(each.text) for each in script.events] == [200, len("Read")]


@pytest.mark.parametrize(("step", "next_end"), [("chatter", "finished"), ("hang", "crashed")])
def test_a_turn_is_cancelled_whether_or_not_the_agent_listens(script, step, next_end):
    async def cancelled():
        async with script.session([["tool"], ["say", "Hm.\n"], [step]], []) as session:
            turn = asyncio.create_task(session.prompt("Go on."))
            while len(script.events) < 2:
                await asyncio.sleep(0.02)
            session.cancel()
            return (await turn).end, (await session.prompt("Go on.")).end

    assert asyncio.run(cancelled()) == ("cancelled", next_end)


def test_closing_ends_an_agent_that_is_still_starting(script):
    async def closed(steps):
        session = script.session(start=[["sleep"]])
        turn = asyncio.create_task(session.prompt("Go on."))
        for _ in range(steps):
            await asyncio.sleep(0)
        await session.close()
        return (await turn).end

    assert {asyncio.run(closed(steps)) for steps in (1, 2, 3, 5, 30)} == {"cancelled"}


_RUNNER = """
import asyncio, os, sys
from teamagents.run.acp import agents, permission, session
agent = agents.find(sys.argv[1], os.environ)
asyncio.run(session.Session(agent, ".", os.environ, permission.Policy(".", None)).prompt("Go on."))
"""


def test_no_agent_outlives_a_runner_that_is_killed(team, script):
    runner = team.python(_RUNNER, scripted_agent.command(script.path, turns=[[["detach"], ["sleep"]]]))
    eventually(lambda: len(script.survivors()) == 2)
    started = [each.pid for each in psutil.Process(runner.pid).children(recursive=True)]
    runner.kill()
    runner.wait()
    eventually(lambda: not any(map(runs, started)))


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("codex", "npm install -g @agentclientprotocol/codex-acp"),
        ("pi", "pi needs pi, which"),
        ("claud", "did you mean claude?"),
        ("'open", "is not a command"),
        ("", "is not a command"),
    ],
)
def test_a_missing_program_is_refused_with_the_way_to_get_it(tmp_path, given, said):
    (tmp_path / "pi-acp").touch(0o755)
    with pytest.raises(Refusal) as raised:
        agents.find(given, {"PATH": str(tmp_path)})
    assert said in f"{raised.value.message} {raised.value.repair}"


def test_a_known_agent_keeps_its_row_when_it_is_given_more_options(tmp_path):
    (tmp_path / "qwen").touch(0o755)
    agent = agents.find("qwen --acp --model m", {"PATH": str(tmp_path)})
    assert (agent.mode, agent.command) == ("default", (f"{tmp_path}/qwen", "--acp", "--model", "m"))
