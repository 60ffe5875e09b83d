"""Which member a host's session is, and what its hooks refuse, with the hosts' events and variables imitated."""

import fcntl
import json
import os

import pytest

from harness import PATIENCE, TEAM
from teamrpc.workspace import processes


class Claude:
    """A Claude Code process and its current session."""

    def __init__(self, team, session, id="api", starts=True):
        self.team, self.session, self.id = team, session, id
        self.process = team.python("input()")
        self.told = json.dumps(self.hook("SessionStart", source="startup")) if starts else ""

    @property
    def env(self):
        return {"CLAUDE_CODE_SESSION_ID": self.session, "CLAUDE_PID": str(self.process.pid)}

    def hook(self, name, **fields):
        return hook(self.team, "claude", name, self.session, self.id, self.env, **fields)

    def shell(self, *words):
        return self.team.shell(*words, id=self.id, env=self.env)

    def name(self):
        return self.shell("me", "--json").json["name"]


def hook(team, host, name, session, id="api", env=None, **fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(team.root), **fields}
    run = team.shell("hook", host, id=id, env=env, stdin=json.dumps(event))
    assert (run.code, run.err) == (0, "")
    return json.loads(run.out or "{}")


def decision(answer):
    return answer.get("hookSpecificOutput", {}).get("permissionDecision")


def states(team):
    return {agent["name"]: agent["state"] for agent in team.owner.round()["agents"]}


@pytest.mark.usefixtures("both_transports")
@pytest.mark.parametrize("has_hooks", [True, False])
def test_two_sessions_under_one_identity_get_different_cards(team, has_hooks):
    for _ in range(2):
        team.owner.add()
    first, second = Claude(team, "one", starts=has_hooks), Claude(team, "two", starts=has_hooks)
    assert "claimed 1" in first.shell("next").out
    run = second.shell("next")
    assert "claimed 2" in run.out
    assert "another session is api" in (second.told if has_hooks else run.err)
    assert first.name() == team.shell("me", "--json", id="api").json["name"] == "api" != second.name()


def test_a_second_session_that_only_reads_is_not_told_that_there_is_no_mail(team):
    Claude(team, "one")
    assert Claude(team, "two", starts=False).shell("inbox", "--json").json["error"]["id"] == "caller.displaced"


def test_a_session_inside_a_seat_takes_neither_its_mail_nor_a_card_and_frees_nothing(team):
    team.use_tasks([{"id": "a"}, {"id": "b"}], seats=["api"])
    seat = Claude(team, "seat")
    seat.shell("next")
    team.owner.send(to="api", text="stop the migration")
    nested = Claude(team, "nested")
    assert "only a seat" in nested.shell("next").err
    assert [nested.hook(name) for name in ("UserPromptSubmit", "Stop", "SessionEnd")] == [{}] * 3
    assert states(team) == {"api": "live"}
    assert "stop the migration" in json.dumps(seat.hook("PostToolUse"))


@pytest.mark.parametrize("source", ["clear", "compact", "resume"])
def test_each_of_two_sessions_stays_its_own_member_in_a_new_context(team, source):
    sessions = [Claude(team, "one"), Claude(team, "two")]
    for each in sessions:
        each.shell("hold", each.session)
    names = [each.name() for each in sessions]
    for each in reversed(sessions):
        if source == "resume":
            each.hook("SessionEnd")
            each.process.kill()
            each.process = team.python("input()")
        else:
            each.session += " again"
        each.hook("SessionStart", source=source)
    assert [each.name() for each in sessions] == names


@pytest.mark.parametrize("has_hooks", [True, False])
def test_a_restart_after_a_crash_carries_on_and_the_crashed_session_cannot_come_back(team, has_hooks):
    crashed = Claude(team, "one", starts=has_hooks)
    crashed.shell("join")
    crashed.process.kill()
    os.waitid(os.P_PID, crashed.process.pid, os.WEXITED | os.WNOWAIT)
    assert Claude(team, "two").name() == "api"
    crashed.hook("SessionEnd")  # as its waiting hook reports, a moment later
    assert states(team) == {"api": "live"}
    assert Claude(team, "one").name() != "api"


def test_a_shell_that_cannot_see_processes_does_not_take_a_live_host_for_dead(team):
    Claude(team, "one")
    sandboxed = {"CODEX_SESSION_ID": "two", "CODEX_THREAD_ID": "two"}
    assert team.shell("join", "--json", id="api", env=sandboxed).json["member"]["name"] != "api"


def test_a_process_on_another_machine_is_judged_by_its_presence(team):
    team.env["TEAM_MACHINE"] = "laptop"
    Claude(team, "one").process.kill()
    team.env["TEAM_MACHINE"] = "desk"
    assert Claude(team, "two").name() != "api"
    team.shell("leave", id="api")
    assert Claude(team, "three").name() == "api"


def test_a_second_session_can_inherit_the_member_once_the_first_has_ended(team):
    first, second = Claude(team, "one"), Claude(team, "two")
    assert second.shell("join", "api").code == 1
    first.hook("SessionEnd")
    assert second.shell("join", "api").code == 0
    assert second.name() == "api" != Claude(team, "three").name()


def test_sessions_in_codexs_daemon_are_different_members(team):
    relay = "import subprocess, sys\nfor line in sys.stdin: subprocess.run(sys.argv[2:], input=line, text=True)"
    daemon = team.python(relay, "app-server", TEAM, "hook", "codex", id="api")

    def is_api(session, source):
        event = {"hook_event_name": "SessionStart", "session_id": session, "cwd": str(team.root), "source": source}
        daemon.stdin.write(json.dumps(event).encode() + b"\n")
        daemon.stdin.flush()
        return b"You are api" in daemon.stdout.readline()

    events = [("a", "startup"), ("b", "clear"), ("c", "startup"), ("d", "clear"), ("b", "compact")]
    assert [is_api(*event) for event in events] == [True, True, False, False, True]


def test_another_host_that_runs_claudes_hooks_is_not_kept_waiting_or_taken_for_the_seat(team):
    seat = Claude(team, "seat")
    event = json.dumps({"hook_event_name": "Stop", "session_id": "other", "cwd": str(team.root)})
    for env in ({}, {"CLAUDE_PROJECT_DIR": str(team.root)}, {**seat.env, "CLAUDE_CODE_ENTRYPOINT": "cli"}):
        waiter = team.spawn([TEAM, "hook", "claude", "--wait"], id="api", env=env)
        waiter.communicate(event.encode(), timeout=PATIENCE)
        assert waiter.returncode == 0
    assert "another session is api" in json.dumps(hook(team, "claude", "SessionStart", "other", env=seat.env))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd src && team next", "deny"),
        ("bash -lc 'team claim 4'", "deny"),
        ('echo "$(.venv/bin/team --json inbox --ack)"', "deny"),
        ("git commit -m 'Explain team next' && team note 1 text done", None),
        ("team done 1", None),
    ],
)
def test_a_subagent_leaves_cards_and_mail_to_its_session(team, command, expected):
    session, call = Claude(team, "one"), {"tool_name": "Bash", "tool_input": {"command": command}}
    assert decision(session.hook("PreToolUse", agent_id="helper", **call)) == expected
    assert session.hook("PreToolUse", **call) == {}


def test_an_edit_in_the_repository_is_denied_while_the_board_cannot_answer(team):
    team.store.mkdir()
    (team.store / "board.db").write_text("not a database, " * 100)

    def write(path):
        return hook(team, "claude", "PreToolUse", "one", tool_name="Write", tool_input={"file_path": str(path)})

    answer = write("new/a.py")
    assert decision(answer) == "deny"
    assert "is damaged" in answer["hookSpecificOutput"]["permissionDecisionReason"]
    assert list(write(team.folder / "notes.txt")) == ["systemMessage"]


def test_a_held_path_is_denied_behind_a_stopped_writer(team):
    team.use_tasks([{"id": "a"}])
    team.member("peer").hold(["a.py"])
    with open(team.store / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        team.write_tasks([{"id": "b"}])
        answer = hook(team, "claude", "PreToolUse", "one", tool_name="Edit", tool_input={"file_path": "a.py"})
    assert decision(answer) == "deny"


def test_a_process_that_may_not_be_signalled_is_running(monkeypatch):
    def refuse(pid, number):
        raise PermissionError

    monkeypatch.setattr(os, "kill", refuse)
    assert processes.is_running(os.getpid())


@pytest.mark.skipif(not os.path.exists("/proc/self/stat"), reason="needs /proc")
def test_a_later_process_with_the_same_id_is_another():
    assert processes.is_running(os.getpid(), processes.started(os.getpid()))
    assert not processes.is_running(os.getpid(), "1")


@pytest.mark.parametrize("text", ["host:[", "host:[1,2,3]", 'host:["a",1]', 'host:["\\u0000",0,"b"]', "binding:"])
def test_any_text_is_still_an_identity(team, text):
    name = team.shell("join", "--json", id=text).json["member"]["name"]
    assert Claude(team, "one", id=text).name() == name
