"""Each real agent takes a card from backlog to main under `team run`, against a scripted model."""

import threading
from pathlib import Path

import psutil
import pytest

from harness import eventually
from hosts import working_in
from models import HOST_PATIENCE, TOKENS_IN, TOKENS_OUT, Act, Shell, Tool, Write
from run.night import Night
from teamagents.run.acp.agents import AGENTS
from teamshell.worktrees import making


class RealNight(Night):
    """One card for one seat, beside a peer that holds held.txt."""

    def __init__(self, hosts, name, **run):
        self.model = hosts.install_agent(name)
        super().__init__(hosts.team)
        self.configure(verify="test ! -e held.txt && touch verified", run=run)
        self.team.commit(".gitignore", "verified\n")
        self.team.member("peer").hold(["held.txt"])
        self.add("Do the work")
        self.command, self.seat = name, f"{name}-1"
        self.folder = making.path_of(str(self.team.root), self.seat)

    def write(self, path):
        return Write(f"{self.folder}/{path}")

    def finishing(self):
        return [self.write("work.txt"), Shell("git add -A"), Shell("git commit -m 'Do it'"), Shell("team done 1")]

    def assert_lands(self):
        before, result = self.team.git("rev-parse", "main"), self.run()
        assert (result["landed"], result["left"], result["warnings"]) == (["1"], {}, [])
        assert self.team.git("diff", "--name-only", before, "main") == "work.txt"
        assert self.team.owner.card("1")["done_by"] == self.seat
        assert {each["name"] for each in self.team.owner.members()["members"]} <= {"owner", "peer", self.seat}
        return result

    def notes(self):
        return [(note["by"], note["text"]) for note in self.team.owner.card("1")["notes"]]


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_takes_a_card_to_main_with_no_setup_and_no_person(hosts, name):
    night, agent, has_tools = RealNight(hosts, name), AGENTS[name], name not in ("pi", "copilot")
    model = night.model
    if searches := name in ("claude", "codex", "pi"):  # They have no tool for it, so the prompt allows them this.
        model.script += [Shell("grep -Hn beacon README")]
    model.script += [night.write("held.txt")] * (name != "pi")  # It asks about nothing.
    model.script += [Act("note", {"card": "1", "text": "by the tool"})] * has_tools + night.finishing()
    if name == "codex":  # Left to itself, it uses a login shell.
        model.script[-1] = Tool("exec_command", {"cmd": "team done 1", "yield_time_ms": 30_000})

    usage = night.assert_lands()["usage"]

    assert night.outcomes("1") == ["submitted"]
    assert ("README:1:beacon" in model.requests[-1]) == searches
    assert night.notes() == [(night.seat, "by the tool")] * has_tools
    assert usage["tokens"] == (len(model.requests) * (TOKENS_IN + TOKENS_OUT) if agent.counts_tokens else None)
    assert (usage["cost"] is not None) == (name in ("claude", "opencode"))


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "pi"])
def test_after_team_setup_each_attempt_is_still_the_seat_and_ends(hosts, name):
    night = RealNight(hosts, name)
    assert night.team.shell("setup", name).code == 0
    night.model.script += [Shell("team note 1 text 'by the shell'"), None, None]  # It ignores the reminder too.
    night.model.script += [Act("note", {"card": "1", "text": "by the tool"})] * (name != "pi")
    night.model.script += [night.write("held.txt"), *night.finishing()]

    night.assert_lands()

    assert night.outcomes("1") == ["unfinished", "submitted"]
    assert [by for by, _ in night.notes()] == [night.seat] * (1 if name == "pi" else 2)


def shell_patch(path):
    """After another command, so that Codex does not see the patch and run its hook for edits."""
    return Shell(f"true && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch\nEOF")


def test_codexs_shell_is_guarded_with_no_process_and_is_refused_once_the_server_is_down(hosts):
    night, team, seen = RealNight(hosts, "codex"), hosts.team, []
    log = team.folder / "pythons"
    hosts.write("site/sitecustomize.py", f"import sys; print(*sys.orig_argv, file=open({str(log)!r}, 'a'))")
    team.env["PYTHONPATH"] = str(hosts.home / "site")

    def look():
        files = sorted(file.name for file in Path(night.folder).glob("*.txt"))
        seen.append((files, night.model.requests[-1].count("is held by peer"), log.read_text().count(" hook codex")))

    def kill_server():
        [pid] = [pid for pid, command in working_in(team.folder).items() if b"\0mcp\0" in command]
        (server := psutil.Process(pid)).kill()
        eventually(lambda: server.pid not in working_in(team.folder))

    night.model.script += [Shell("true"), shell_patch("held.txt"), shell_patch("work.txt"), look]
    night.model.script += [night.write("held.txt"), look]
    night.model.script += [kill_server, night.write("held.txt"), shell_patch("held.txt"), look, None, None]
    night.model.script += night.finishing()[1:]

    night.assert_lands()

    assert seen == [(["work.txt"], 1, 0), (["work.txt"], 2, 1), (["work.txt"], 3, 2)]
    assert night.outcomes("1") == ["unfinished", "submitted"]


def test_a_subagent_of_codex_has_a_shell_and_is_kept_off_a_held_path(hosts):
    night, done = RealNight(hosts, "codex"), threading.Event()
    night.model.subagent_script += [shell_patch("work.txt"), shell_patch("held.txt"), done.set]
    night.model.script += [Tool("multi_agent_v1.spawn_agent", {"message": "help"}), lambda: done.wait(HOST_PATIENCE)]
    night.model.script += night.finishing()[1:]
    night.assert_lands()


@pytest.mark.parametrize(("name", "status", "outcome"), [("codex", 429, "outage"), ("qwen", 401, "unauthorized")])
def test_a_failure_of_the_models_api_is_not_taken_for_a_finished_turn(hosts, name, status, outcome):
    night = RealNight(hosts, name, **{"back-off": "1h"})
    night.model.status = status
    run = night.start()
    assert eventually(lambda: any(night.outcomes("1")), HOST_PATIENCE)
    run.terminate()
    run.wait()
    assert night.outcomes("1") == [outcome]
