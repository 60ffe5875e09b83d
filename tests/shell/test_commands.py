import json
import os
import pty
import shlex
import signal
import subprocess

import pytest

from harness import TEAM, eventually, program
from teamshell import catalog, grammar, help

both = pytest.mark.usefixtures("both_transports")


@both
def test_a_round_in_the_shells_own_words(team):
    team.member("billing-core")

    def say(who, *words, **options):
        run = team.shell(*words, id=who, **options)
        assert run.code == 0, run.err
        return run.lines

    assert say("lead", "add", "Split the job", "priority", "high") == ["added #1  Split the job"]
    assert say("lead", "assign", "#1", "to", "billing-core") == ["assigned #1 to billing-core"]
    assert say("lead", "ask", "to", "billing-core", "question", "what is left on #1?") == ["asked billing-core [2]"]
    assert say("billing-core", "answer", "2", "text", "-", stdin="the\ntests\n") == ["answered lead, re: 2"]
    assert say("lead", "inbox", "--ack") == ["[3] answer from billing-core, re: 2", "  > the", "  > tests"]
    assert say("lead", "inbox") == ["no unread mail"]
    round = "\n".join(say("lead"))
    assert all(part in round for part in ("billing-core", "holds #1", "not listening", "PLAN  1", "WAITING  1"))
    assert say("billing-core", "done", "1") == ["#1 is done"]


@both
def test_json_is_one_document_with_nothing_on_stderr(team):
    team.member("api-core")
    sent = team.shell("send", "api-core", "hello", "--json", id="lead").json
    assert (sent["schema"], sent["told"]) == ({"name": "team.send", "version": 1}, ["api-core"])
    assert "not listening" in sent["warnings"][0]
    assert team.shell("--json").json["schema"]["name"] == "team.round"
    refused = team.shell("claim", "7", "--json", id="lead")
    assert (refused.code, refused.json["error"]["id"]) == (1, "card.unknown")


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        (["--title=A", "--blocked-by", "3", "4,5"], {"title": "A", "blocked_by": ["3", "4", "5"]}),
        (["--blocked-by", "#3", "A task", "priority", "1"], {"title": "A task", "blocked_by": ["3"], "priority": "1"}),
        (["description", "priority", "high"], {"title": "description", "priority": "high", "description": None}),
        (["priority", "high", "A task"], {"title": "A task", "priority": "high"}),
        (["priority"], {"title": "priority"}),
        (["note", "priority", "high"], {"title": "note"}),
        (["--", "--help"], {"title": "--help"}),
        (["--verbose is ignored", "description", "--json output"], {"title": "--verbose is ignored"}),
    ],
)
def test_the_grammar(team, words, fields):
    assert fields.items() <= team.shell("add", "--json", *words).json["card"].items()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["offer", "5", "to", "web"], "team offer: offer does not take to; assign, send, ask do"),
        (["assign", "4"], "team assign: assign needs to"),
        (["assign", "4", "--to"], "team assign: to needs a value"),
        (["note", "4", "fix", "the", "bug"], 'team note: unexpected "the"'),
        (["list", "lane", "doing"], "team list: lane must be backlog or plan"),
        (["list", "limit", "1.5"], 'team list: limit must be a whole number, not "1.5"'),
        (["add", "a", "title", "b"], "team add: title is given twice"),
        (["add", "two\nlines"], "team add: title must be one line"),
        (["pause", "10"], 'team pause: for: "10" is not a duration'),
        (["asign"], "team asign: no such command; did you mean assign?"),
    ],
)
def test_a_bad_invocation_exits_2_and_names_its_cause(team, words, message):
    run = team.shell(*words, id="lead")
    assert (run.code, run.out) == (2, "")
    assert run.err.startswith(message)


def test_every_command_has_help_and_an_example_that_parses(team, capsys):
    overview = team.shell("--help").out
    for name, command in catalog.COMMANDS.items():
        assert f"\n  {name} " in overview
        help.of_command(command)
        assert f"example:\n  team {name}" in capsys.readouterr().out
        grammar.parse(command, shlex.split(command.example.partition(" >")[0].partition(" <")[0])[1:])


def test_completion_completes_in_bash_and_loads_in_zsh(team):
    script = """eval "$(team completion bash)"; COMP_WORDS=(team "$@"); COMP_CWORD=$#
    $(complete -p team | sed 's/.*-F //') ; echo "${COMPREPLY[@]}" """

    def complete(*words):
        return team.spawn(["bash", "-c", script, "bash", *words]).communicate()[0].decode().split()

    assert complete("rec") == ["reclaim"]
    assert complete("assign", "--t") == ["--to"]
    assert complete("list", "--lane", "b") == ["backlog", "blocked"]
    zsh = team.spawn([program("zsh"), "-n"])
    assert zsh.communicate(team.shell("completion", "zsh").out.encode()) == (b"", b"")


def who_is(team, env, terminal):
    controller, device = pty.openpty()
    process = team.spawn([TEAM, "join", "--json"], env=env, stdin=device if terminal else subprocess.DEVNULL)
    document = json.loads(process.communicate(timeout=60)[0])
    os.close(controller)
    os.close(device)
    return document["member"]["name"] if "member" in document else document["error"]["id"]


@both
def test_who_is_calling(team):
    session = {"CLAUDE_CODE_SESSION_ID": "0b0e7c52-9f5c-4a0e-8a55-0e4d0e3f7f11"}
    assert who_is(team, {}, terminal=True) == who_is(team, {"TEAM_ID": "owner"}, terminal=False) == "owner"
    assert who_is(team, {}, terminal=False) == who_is(team, {"GEMINI_CLI": "1"}, terminal=True) == "caller.nobody"
    agent = who_is(team, session, terminal=True)
    assert agent.startswith("team-agent-")
    assert who_is(team, {**session, "TEAM_ID": "owner"}, terminal=False) == agent
    assert who_is(team, {**session, "TEAM_ID": "api-core"}, terminal=False) == "api-core"


@both
def test_plan_mode_comes_from_the_environment(team):
    assert team.shell("add", "x", "--json", env={"TEAM_MODE": "plan"}).json["error"]["id"] == "mode.plan"


def is_listening(team, name):
    return any(agent["name"] == name and agent["listening"] != "off" for agent in team.owner.round()["agents"])


@both
def test_wait_blocks_until_waking_mail_and_marks_it_shown(team):
    waiter = team.spawn([TEAM, "wait"], id="api-core")
    eventually(lambda: is_listening(team, "api-core"))
    team.lead.send("all", text="wakes nobody")
    team.lead.send("api-core", text="wake up")
    assert waiter.communicate(timeout=30)[0] == b"[2] message from lead\n  > wake up\n"
    assert team.shell("wait", "--timeout", "0.1s", id="api-core").code == 3
    assert team.owner.round()["agents"][1]["state"] == "live"
    assert [(bool(mail["shown_at"]), mail["read_at"]) for mail in team.member("api-core").mail()][1] == (True, None)


@both
def test_ask_waits_for_its_answer_and_two_that_ask_each_other_do_not_hang(team):
    other = team.member("api-core")
    asker = team.spawn([TEAM, "ask", "api-core", "ready?", "--wait", "--json"], id="lead")
    [question] = eventually(other.mail)
    other.answer(question["id"], text="yes")
    assert json.loads(asker.communicate(timeout=30)[0])["answer"]["text"] == "yes"
    assert team.lead.mail() == []

    asker = team.spawn([TEAM, "ask", "api-core", "--wait"], id="lead")
    eventually(other.mail)
    assert other.ask("lead", question="and you?", wait=True)["incoming"]["from"] == "lead"
    assert b"> and you?" in asker.communicate(timeout=30)[0]


@both
def test_listen_streams_a_notification_a_line(team):
    listener = team.spawn([TEAM, "listen", "wake", "--json"], id="api-core")
    eventually(lambda: is_listening(team, "api-core"))
    team.lead.send("api-core", text="hello")
    assert [json.loads(listener.stdout.readline())["method"] for _ in range(2)] == ["team/mail", "team/wake"]
    listener.send_signal(signal.SIGINT)
    assert listener.wait(30) == 0


def test_a_reader_that_cannot_print_acks_nothing(team):
    reader = team.member("api-core")
    team.lead.send("api-core", text="hello")
    read_end, write_end = os.pipe()
    os.close(read_end)
    assert team.spawn([TEAM, "inbox", "--ack"], id="api-core", stdout=write_end).wait(30) != 0
    os.close(write_end)
    assert len(reader.mail()) == 1


@both
def test_init_up_issues_and_next_set_a_repository_going(team):
    (team.root / ".agents/team.yaml").unlink()
    assert team.shell("init", "web", "--json").json["written"] == [".agents/team.yaml", ".agents/tasks.yaml"]
    assert team.shell("init", "other", "--json").json["written"] == []
    team.write_tasks([{"id": "b", "priority": "low"}, {"id": "a", "priority": "high"}])
    assert team.shell("issues").lines[1:] == ["b  A task", "  priority: low", "a  A task", "  priority: high"]
    [seat] = team.shell("up", "--no-launch", "--json", id="owner").json["seats"]
    assert list(seat) == ["name", "identity"]
    assert team.shell("next", id=seat["identity"]).lines[-1] == "team next: claimed a"
