"""Hooks, MCP, the page and `doctor`, in a clone on another machine that has only run `team connect`."""

import json
import os
import subprocess

import pytest

from browsing import Board
from harness import PATIENCE, TEAM, eventually


@pytest.fixture(params=["database", "ssh"])
def laptop(request, team, clone):
    """From here on the team's processes start in the connected clone, and `team.lead` stays at home."""
    folder, way = clone("laptop"), request.getfixturevalue(request.param)
    words = [way] if request.param == "database" else ["server", way.command]
    if request.param == "database":
        assert team.shell("connect", way).code == 0
    team.lead.add("Split the job")
    team.shell_env["TEAM_MACHINE"] = "laptop"
    assert team.shell("connect", *words, cwd=folder).code == 0
    team.root = folder
    yield folder
    assert not (folder / ".git/team/board.db").exists()


def test_hooks_mcp_the_page_and_doctor_are_on_the_one_board(team, laptop):
    def event(name, **fields):
        return json.dumps({"hook_event_name": name, "session_id": "s1", "cwd": str(laptop), **fields})

    lead = team.lead
    lead.hold(["src"])
    edit = event("PreToolUse", tool_name="Write", tool_input={"file_path": str(laptop / "src/job.py")})
    answer = json.loads(team.shell("hook", "claude", id="worker", stdin=edit).out)["hookSpecificOutput"]
    assert (answer["permissionDecision"], "held by lead" in answer["permissionDecisionReason"]) == ("deny", True)

    mcp = team.spawn([TEAM, "mcp"], id="worker", stderr=subprocess.DEVNULL, bufsize=0)
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    for message in (
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "act", "arguments": {"action": "claim", "card": "1"}}},
    ):
        mcp.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        assert "id" not in message or "result" in json.loads(mcp.stdout.readline())
    assert (lead.card(1)["holder"], lead.card(1)["work"]["worktree"]) == ("worker", f"laptop:{laptop}")

    vigil = team.spawn([TEAM, "hook", "claude", "--wait"], id="worker", env={"CLAUDE_PID": str(os.getpid())})
    vigil.stdin.write(event("Stop").encode())
    vigil.stdin.close()
    eventually(lambda: lead.round()["agents"][1]["listening"] == "wake", 2 * PATIENCE)
    lead.send("worker", text="wake up")
    assert (vigil.wait(PATIENCE), b"mail from lead" in vigil.stderr.read()) == (2, True)

    board = Board(team, id="owner")
    assert "Split the job" in board.get().text
    board.act("add", title="From the page")
    assert lead.card(2)["title"] == "From the page"

    findings = team.shell("doctor", "--json", id="owner").json["findings"]
    assert [each for each in findings if each["status"] == "fault"] == []
