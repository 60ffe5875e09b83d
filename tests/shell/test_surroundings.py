"""The programs in odd surroundings: closed or full streams, names that are not UTF-8, a folder that is gone."""

import os

import pytest

from harness import PATIENCE

NOT_UTF8 = os.fsdecode(b"caf\xe9")


def bash(team, script):
    process = team.spawn(["bash", "-c", script], id="web")
    err = process.communicate(timeout=PATIENCE)[1].decode()
    assert "Traceback" not in err
    return process.returncode, err


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_is_an_empty_one(team, closed):
    assert bash(team, f"exec team add x description - {closed}") == (0, "")
    assert team.lead.list()["total"] == 1
    assert bash(team, f"exec teamrpc {closed}") == (0, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full, as on macOS")
def test_output_that_cannot_be_written_is_an_error(team):
    assert bash(team, "team list >/dev/full") == (1, "team: [Errno 28] No space left on device\n")


def test_an_identity_that_is_not_utf8_is_refused(team):
    assert team.shell("list", "--json", id=NOT_UTF8).json["error"]["id"] == "caller.identity"


@pytest.mark.sqlite
def test_a_store_whose_path_is_not_utf8_is_refused(team):
    assert team.shell("add", "x", "--json", env={"TEAM_STORE": NOT_UTF8}).json["error"]["id"] == "store.path"


def test_a_branch_and_a_worktree_need_not_be_utf8(team):
    worktree = team.worktree(NOT_UTF8)
    team.lead.add()
    assert team.shell("next", id="web", cwd=worktree).code == 0
    team.commit("a.py", "", worktree)
    assert team.shell("done", 1, id="web", cwd=worktree).code == 0
    work = team.shell("show", 1, "--json").json["card"]["work"]
    assert (work["branch"], work["worktree"]) == (NOT_UTF8, str(worktree))


@pytest.mark.parametrize("uri", [None, "file:///a%00b", "http://[x"])
def test_a_server_with_no_folder_to_serve_says_so_and_can_be_given_one(team, uri):
    (gone := team.root / "gone").mkdir()
    server = team.server(initialize=False, cwd=gone)
    assert "result" in server.request("rpc.discover")
    gone.rmdir()
    assert server.request("initialize", {"rootUri": uri})["error"]["data"]["id"] == "initialize.invocation"
    assert "result" in server.request("initialize", {"rootUri": team.root.as_uri()})
    assert server.request("team/wait", {"timeout": 10**400})["error"]["code"] == -32602


@pytest.mark.parametrize("words", ["done m1", "review m1", "up --no-launch", "down", "init", "import board.jsonl"])
def test_plan_mode_refuses_a_command_by_its_name_before_it_runs_anything(team, words):
    team.use_tasks([{"id": "m1"}], verify="touch ran")
    team.lead.pull()
    error = team.shell(*words.split(), "--json", id="lead", env={"TEAM_MODE": "plan"}).json["error"]
    assert (error["id"], error["message"].split()[0]) == ("mode.plan", words.split()[0])
    assert not (team.root / "ran").exists()
