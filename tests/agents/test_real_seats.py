"""A night under `team up`, with the real hosts in tmux: first turns, reminders, prompts, limits and deaths."""

import os
import signal
import time

import pytest

from harness import TEAM, eventually
from hosts import INTERACTIVE
from models import HOST_PATIENCE, Act, Shell, Tool, Until
from teamrpc.protocol.times import moment

pytestmark = pytest.mark.timeout(600)

LAUNCHES = {**INTERACTIVE, "claude": "claude --permission-mode default --allowedTools Read Glob"}
REMINDER = "This is the only reminder"
# It ends only when the test lets it, so that no event of the host's can be what clears the row.
GUARDED = "touch asked.txt && until test -e go.txt; do sleep 0.2; done"
PI_GATE = """export default (pi) => pi.on("tool_call", async ({ input }, { ui }) => {
  if (input.command?.startsWith("touch") && !(await ui.confirm(input.command, ""))) return { block: true };
});"""


def soon(probe):
    return eventually(probe, HOST_PATIENCE)


def row(team, cause):
    return next((each for each in team.owner.round()["needs_you"] if each["cause"] == cause), None)


def paused_for(team):
    [until] = [agent["paused_until"] for agent in team.owner.round()["agents"] if agent["name"] == "api"]
    return until and moment(until) - time.time()


def seat(team, hosts, host):
    """The host's model, which takes card 1 at its first turn. The host does not retry for long."""
    model = hosts.install(host)
    team.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    if host == "codex":
        config = hosts.home / ".codex/config.toml"
        text = config.read_text().replace('"never"', '"on-request"')
        config.write_text(text.replace("wire_api =", "stream_max_retries = 0, request_max_retries = 0, wire_api ="))
    hosts.write(".pi/agent/settings.json", {"retry": {"enabled": False}})
    hosts.write(".pi/agent/extensions/gate.ts", PI_GATE)
    team.configure(seats=[{"name": "api", "launch": LAUNCHES[host], "role": "Owns billing"}], rules=["Be brief."])
    team.owner.add("Split the invoice job")
    model.script += [board(host, "next")]
    return model


def board(host, action, card=""):
    """Codex begins its first turn before its tools are up. The others would ask before they ran a command."""
    return Shell(f"team {action} {card}") if host == "codex" else Act(action, {"card": card} if card else {})


def up(team):
    started = team.shell("up", "--yes", id="owner")
    assert (started.code, started.err) == (0, "")


@pytest.mark.parametrize("host", LAUNCHES)
def test_a_seat_begins_is_reminded_once_shows_its_prompt_and_resumes_after_a_kill(team, hosts, host):
    model = seat(team, hosts, host)
    escalated = Tool("exec_command", {"cmd": GUARDED, "sandbox_permissions": "require_escalated", "justification": "?"})
    model.script += [Until(REMINDER), escalated if host == "codex" else Shell(GUARDED)]
    up(team)
    asking = soon(lambda: row(team, "permission"))
    assert all(text in model.requests[0] for text in ("Owns billing", "Be brief.", "Never merge a card"))
    assert (asking["card"], asking["reason"]) == ("1", f'api asks for permission: "{GUARDED}"')
    pane = hosts.tmux.windows()["api"]
    assert asking["command"] == f"tmux attach -t {pane}"
    time.sleep(2)  # A host ignores keys just after it has shown a prompt.
    assert row(team, "permission")
    hosts.tmux("send-keys", "-t", pane, "Enter")
    soon(lambda: (team.root / "asked.txt").exists() and not row(team, "permission"))
    assert not row(team, "silent")
    (team.root / "go.txt").touch()
    soon(lambda: row(team, "silent"))
    assert len({each.count(REMINDER) for each in model.requests} - {0}) == 1  # Claude Code quotes it twice.

    waiting = team.spawn([TEAM, "wait"], id="owner")
    os.kill(int(hosts.tmux("list-panes", "-t", pane, "-F", "#{pane_pid}")), signal.SIGKILL)
    assert b"api has died while it held #1" in waiting.communicate(timeout=HOST_PATIENCE)[0]
    model.script += [Until("You hold #1: Split the invoice job"), board(host, "done", "1")]
    up(team)
    soon(lambda: team.owner.card(1)["lane"] == "done")


@pytest.mark.parametrize("host", ["claude", "codex", "pi"])
def test_a_limit_pauses_a_seat_until_its_reset_and_bad_credentials_get_a_row(team, hosts, host):
    model = seat(team, hosts, host)
    reset = int(time.time()) + 7200
    if host == "claude":  # Only a subscription's limit has a reset time.
        team.env["CLAUDE_CODE_OAUTH_TOKEN"] = team.env.pop("ANTHROPIC_API_KEY")
        limit = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
        model.fault_headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    elif host == "codex":
        model.fault_fields = {"type": "usage_limit_reached", "code": None, "resets_at": reset}
    else:
        model.fault_headers = {"retry-after": 7200}
    model.script += [lambda: setattr(model, "status", 429), board(host, "me")]
    up(team)
    assert 7000 < soon(lambda: paused_for(team)) < 7300
    assert moment(team.owner.card(1)["lease_until"]) > reset
    assert team.owner.round()["needs_you"] == []

    model.status, model.fault_headers, model.fault_fields = 401, {}, {}
    assert team.shell("pause", "1s", "member", "api", id="owner").code == 0
    assert "401" in soon(lambda: row(team, "agent-failed"))["reason"]
    assert not paused_for(team)

    model.status = 200
    model.script += [Until("signed in again"), board(host, "done", "1")]
    assert team.shell("send", "to", "api", "text", "signed in again", id="owner").code == 0
    soon(lambda: team.owner.card(1)["lane"] == "done" and not row(team, "agent-failed"))
    assert "Your pause is over" in model.requests[-1]
