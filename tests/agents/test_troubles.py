"""Seats that stop working, as their hooks report it: limits, failures, prompts, unfinished cards and deaths."""

import json
import time
from datetime import datetime, timedelta

import pytest

from harness import CONTRACT, eventually
from teamagents.hosts.codex_transcript import Transcript
from teamrpc.protocol.times import moment


def seated(team, **settings):
    """The identity of a seat that has pulled card 1, and a connection of its own."""
    team.configure(seats=[{"name": "api"}], **settings)
    team.owner.add("Split the invoice job")
    identity = team.owner.seat()["seats"][0]["identity"]
    api = team.connect(identity, transient=True)
    api.pull()
    return identity, api


def hook(team, id, name, host="claude", env=None, **fields):
    event = json.dumps({"hook_event_name": name, "session_id": "s1", "cwd": str(team.root), **fields})
    run = team.shell("hook", host, id=id, env=env, stdin=event)
    assert (run.code, run.err) == (0, "")
    answer = json.loads(run.out or "{}")
    assert "systemMessage" not in answer
    return answer


def rows(team):
    return [(row["cause"], row["reason"]) for row in team.owner.round()["needs_you"]]


def pause_of(team, api):
    until = api.me()["paused_until"]
    return until and round(moment(until) - team.clock())


def test_a_seat_that_is_started_again_has_a_whole_stall_time_for_its_card(team):
    seated(team, board={"stall": "5m"})
    team.clock.advance(86400)
    team.owner.seat(step="launch")
    assert rows(team) == []
    team.clock.advance(301)
    assert rows(team) == [("silent", "api has written nothing to it for 5m")]


def test_a_limit_with_no_reset_time_backs_off_and_holds_wakes_until_the_model_answers(team):
    _, api = seated(team)
    pauses = []
    for _ in range(8):
        api.turn(event="prompt")
        api.turn(event="halt", failure="limit", detail="429")
        pauses.append(pause_of(team, api))
        team.owner.send(to="api", text="news")
        assert api.refused("wait", timeout="0s") == "wait.timeout"
        assert rows(team) == []
        team.clock.advance(pauses[-1] + 1)
        assert [each["text"][:18] for each in api.wait()["mail"] if not each["from"]] == ["Your pause is over"]
    assert [each // 60 for each in pauses] == [1, 1, 2, 4, 8, 16, 30, 30]
    api.turn(event="halt", failure="limit", detail="a week", retry_after=86400)
    assert rows(team) == [("agent-failed", 'api is without its model for over 6h: "a week"')]
    api.note(1, text="back at work")
    api.turn(event="tool")
    assert (pause_of(team, api), rows(team)) == (None, [])


@pytest.mark.parametrize(
    ("host", "fields", "is_limit"),
    [
        ("claude", {"error": "overloaded"}, True),
        ("claude", {"error": "billing_error", "last_assistant_message": "\x1b[2JToo low"}, False),
        ("pi", {"error": "Connection error."}, True),
        ("pi", {"error": "429: insufficient_quota", "status": 429}, False),
    ],
)
def test_a_failure_pauses_a_seat_or_gets_a_row(team, host, fields, is_limit):
    id, api = seated(team)
    hook(team, id, "StopFailure", host, **fields)
    assert bool(api.me()["paused_until"]) == is_limit
    assert [cause for cause, reason in rows(team) if reason.isprintable()] == ([] if is_limit else ["agent-failed"])


def test_codex_gives_each_failure_once_and_a_reset_on_another_day(tmp_path):
    reset = datetime.now().astimezone() + timedelta(days=2)
    error = {"message": f"Try again at {reset:%b %dth, %Y %I:%M %p}.", "codex_error_info": "usage_limit_exceeded"}
    transcript = Transcript(str(path := tmp_path / "rollout.jsonl"))
    assert transcript.new_failure() is None
    path.write_text(json.dumps({"payload": {"type": "task_complete", "turn_id": "a", "error": error}}) + "\n")
    assert 0 < time.time() + transcript.new_failure()["retry_after"] - reset.timestamp() < 120
    path.write_text(path.read_text() + '{"half')
    assert transcript.new_failure() is None


def test_a_prompts_row_outlasts_other_tools_and_goes_with_its_own_or_a_denial(team):
    id, _ = seated(team)
    asked = {"tool_name": "Bash", "tool_input": {"command": "rm -r build"}}
    assert hook(team, id, "PermissionRequest", **asked) == {}
    hook(team, id, "PostToolUse", tool_name="Read", tool_input={"file_path": "a"})
    assert rows(team) == [("permission", 'api asks for permission: "rm -r build"')]
    hook(team, id, "PostToolUse", **asked)
    assert rows(team) == []
    hook(team, id, "PermissionRequest", agent_id="a subagent", tool_name="Write", tool_input={"file_path": "/a"})
    assert rows(team) == [("permission", 'api asks for permission: "edit /a"')]
    hook(team, id, "Interrupt")
    assert rows(team) == []


def test_each_turn_has_one_reminder_whatever_the_host_says_of_earlier_hooks(team):
    id, _ = seated(team)
    assert hook(team, id, "Stop", background_tasks=[{"id": "tests"}]) == {}
    assert hook(team, id, "Stop", env={"TEAM_RUN": "1"}) == {}
    for _ in range(2):
        assert "`team done 1`" in hook(team, id, "Stop", stop_hook_active=True)["reason"]
        assert rows(team) == []
        assert hook(team, id, "Stop", stop_hook_active=True) == {}
        assert [cause for cause, _ in rows(team)] == ["silent"]
        hook(team, id, "UserPromptSubmit")


@pytest.mark.parametrize(
    "rest",
    [
        lambda team, api: api.ask("owner", question="which?"),
        lambda team, api: api.contract(1, **CONTRACT),
        lambda team, api: api.block(1, kind="decision", note="which?"),
        lambda team, api: team.owner.edit(1, blocked_by=[team.owner.add()["id"]]),
        lambda team, api: api.pause("1h"),
        lambda team, api: api.done(1),
    ],
)
def test_a_seat_with_a_reason_to_rest_is_not_reminded(team, rest):
    _, api = seated(team)
    rest(team, api)
    assert api.turn(event="stop", remind=True)["prompt"] == ""


def test_a_persons_own_session_is_not_reminded_paused_or_listed(team):
    team.member("worker").claim(team.owner.add())
    assert hook(team, "worker", "Stop") == {}
    hook(team, "worker", "StopFailure", error="rate_limit")
    hook(team, "worker", "PermissionRequest", tool_name="Bash")
    assert (team.member("worker").me()["paused_until"], rows(team)) == (None, [])


def test_the_lead_is_told_once_of_a_seat_that_dies_with_a_card_and_never_after_down(team, hosts):
    launch = "team next; while test ! -e $HOME/crash-${TEAM_ID%:*}; do sleep 0.1; done"
    seats = [{"name": name, "launch": launch} for name in ("crashes", "stopped")]
    team.configure(seats=[*seats, {"name": "boss", "leads": True}])
    cards = [team.owner.add(), team.owner.add()]
    started = team.shell("up", "--yes", "--json", id="owner").json["seats"]
    boss = team.server(started[2]["identity"])
    boss.call("listen", mode="wake")
    eventually(lambda: all(team.owner.card(card)["holder"] for card in cards))
    assert team.shell("down", "stopped", id="owner").code == 0
    (hosts.home / "crash-seat:crashes").touch()
    assert "crashes has died while it held" in boss.notification("team/wake")["prompt"]
    boss.call("listen", mode="wake")
    assert len(boss.call("inbox")["mail"]) == 1


@pytest.mark.parametrize(("host", "event"), [("claude", "PermissionRequest"), ("gemini", "Notification")])
def test_hooks_from_an_earlier_setup_are_reported_by_doctor_and_up(team, hosts, host, event):
    team.configure(seats=[{"name": "api", "launch": "sleep 600", "cli": host}])
    team.shell("setup", host)
    settings = json.loads((path := hosts.home / f".{host}/settings.json").read_text())
    del settings["hooks"][event]
    path.write_text(json.dumps(settings))
    for run in (team.shell("doctor", id="owner"), team.shell("up", "--yes", id="owner")):
        assert "out of date" in run.out + run.err
        assert f"team setup {host}" in run.out + run.err


def test_a_lead_is_briefed_on_leading_and_a_worker_on_whom_to_ask(team):
    team.configure(seats=[{"name": "boss", "leads": True}, {"name": "api"}])
    boss, api = (
        hook(team, seat["identity"], "SessionStart")["hookSpecificOutput"]["additionalContext"]
        for seat in team.owner.seat()["seats"]
    )
    assert "`team land` checks the done cards" in boss
    assert "team ask to boss question" in api
    assert "You lead" not in api
