"""The hooks that the MCP server answers. The test's own process stands for the host, as the parent of both."""

import json
import os
import signal
from pathlib import Path

import psutil
import pytest

from agents.test_hooks import agents, context, event, hook
from agents.test_mcp import Mcp
from harness import PATIENCE, SERVER, eventually

HELD = '\\"src\\" is held by peer'


@pytest.fixture
def server(team):
    """As Claude Code starts it, for a session that is in its first turn."""
    team.env |= {"CLAUDE_PROJECT_DIR": str(team.root), "CLAUDE_CODE_SESSION_ID": "s1"}
    team.member("peer").hold(["src"])
    assert team.shell("setup", "claude").code == 0
    hook(team, "SessionStart")
    hook(team, "UserPromptSubmit")
    return Mcp(team, "--if-team", id="worker")


def call(server, team, name, meta=None, host="claude", **fields):
    arguments = {"host": host, **json.loads(event(team, name)), **fields}
    response = server.request("tools/call", {"name": "hook", "arguments": arguments, "_meta": meta or {}})
    return response.get("error") or json.loads(response["result"]["content"][0]["text"])


def installed(team, name, index, env=None, **fields):
    """Start a command that `team setup` has written."""
    settings = json.loads(Path(team.env["HOME"], ".claude/settings.json").read_text())
    command = settings["hooks"][name][0]["hooks"][index]["command"]
    process = team.spawn(["/bin/sh", "-c", command], id="worker", env={"CLAUDE_PID": str(os.getpid()), **(env or {})})
    process.stdin.write(event(team, name, **fields).encode())
    process.stdin.close()
    return process


def edit(team, path):
    """The answer, and whether the command had to open the board itself."""
    arguments = {"file_path": path, "content": "long\n" * 100_000}
    log = team.folder / "imports"
    (team.folder / "sitecustomize.py").write_text(f"open({str(log)!r}, 'w')")
    log.unlink(missing_ok=True)
    process = installed(
        team, "PreToolUse", 0, {"PYTHONPATH": str(team.folder)}, tool_name="Write", tool_input=arguments
    )
    answer = process.stdout.read().decode()
    assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")
    return answer, log.exists()


def test_mail_that_comes_between_calls_is_shown_once_and_only_to_the_main_agent(team, server):
    assert call(server, team, "PostToolUse") == {}
    team.lead.send(to="worker", text="the schema has changed")
    assert call(server, team, "PostToolUse", agent_id="a1") == {}
    assert "the schema has changed" in context(call(server, team, "PostToolUse", agent_id=""))
    assert call(server, team, "PostToolUse") == {}


def test_only_a_hook_around_a_tool_can_call_it(team, server):
    team.lead.send(to="worker", text="the schema has changed")
    answers = [
        call(server, team, "PostToolUse", {"claudecode/toolUseId": "toolu_1"}),
        call(server, team, "PostToolUse", {"threadId": "s1", "callId": "call_1"}, "codex"),
        call(server, team, "PostToolUse", {}, "codex"),
        call(server, team, "AfterTool", {}, "gemini"),
        call(server, team, "PostToolUse", {}, ["claude"]),
        *(call(server, team, name) for name in ("Stop", "SessionEnd", "SessionStart")),
    ]
    assert {each["message"] for each in answers} == {"there is no tool hook; the tools are look and act"}
    assert "the schema has changed" in context(call(server, team, "PostToolUse"))


def test_an_edit_is_guarded_whether_the_server_answers_hangs_or_is_dead(team, server):
    def check(by_itself):
        denial, opened = edit(team, "src/a.py")
        assert HELD in denial
        assert "deny" not in edit(team, "free.py")[0]
        return opened == by_itself

    eventually(lambda: check(by_itself=False))  # On a busy machine the server may be too slow for one.
    server.process.send_signal(signal.SIGSTOP)
    assert check(by_itself=True)
    server.process.kill()
    server.process.wait()
    assert check(by_itself=True)


def test_the_guard_follows_a_board_that_is_replaced_or_moved(team, server):
    assert HELD in edit(team, "src/a.py")[0]
    team.store.rename(team.folder / "old")
    team.shell("hold", "new", id="peer")
    assert "is held by peer" in edit(team, "new/a.py")[0]
    assert "deny" not in edit(team, "src/a.py")[0]
    assert team.shell("connect", "server", f"env TEAM_STORE={team.folder}/old {SERVER}", id="owner").code == 0
    assert HELD in edit(team, "src/a.py")[0]


def test_the_server_waits_for_mail_and_the_hook_takes_over_when_it_dies(team, server):
    def start_waiting():
        waiter = installed(team, "Stop", 1)
        eventually(lambda: psutil.Process(waiter.pid).cmdline()[3:4] == ["team-wait"])
        eventually(lambda: agents(team)["worker"]["listening"] == "wake")
        return waiter

    def wakes(waiter):
        team.lead.send(to="worker", text="secret words")
        assert waiter.wait(PATIENCE) == 2
        assert waiter.stderr.read().startswith(b"Team mail from lead.")
        eventually(lambda: agents(team)["worker"]["listening"] != "wake")

    hook(team, "Stop")
    start_waiting().terminate()
    eventually(lambda: agents(team)["worker"]["listening"] != "wake")
    wakes(start_waiting())
    hook(team, "UserPromptSubmit")
    hook(team, "Stop")
    waiter = start_waiting()
    server.process.kill()
    server.process.wait()
    wakes(waiter)


def test_the_server_loads_no_more_of_the_sdk_than_stdio_needs(team):
    server = team.shell("mcp", env={"PYTHONVERBOSE": "1"})
    loaded = {line.split("'")[1].partition(".")[0] for line in server.err.splitlines() if line.startswith("import '")}
    assert "mcp_types" in loaded
    assert not loaded & {"cryptography", "httpx2", "starlette", "uvicorn"}
