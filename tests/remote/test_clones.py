"""Separate clones, on separate machines, that share a board."""

import json
import stat

import pytest

from harness import CONTRACT, FILE_SOURCE
from postgres import PASSWORD, free_port

LAPTOP = {"TEAM_MACHINE": "laptop"}


@pytest.mark.parametrize("machine", [{}, LAPTOP], ids=["same machine", "another"])
def test_clones_on_different_commits_do_not_fight_over_the_task_file(shared, clone, machine):
    shared.use_tasks([{"id": "old"}])
    other = clone("other")
    shared.write_tasks([{"id": "new", "title": "Another task"}])
    rev = shared.owner.card("new")["rev"]
    assert shared.shell("next", id="one", cwd=other, env=machine).lines[-1] == "team next: claimed new"
    nothing = shared.shell("next", id="two", cwd=other, env=machine)
    assert nothing.lines[-1] == "team next: nothing is takeable"
    assert f"{shared.root}, not this clone's" in nothing.err
    assert [(card["id"], card["rev"]) for card in shared.owner.list()["cards"]] == [("new", rev + 1)]

    assert shared.shell("up", "--home", id="owner", cwd=other, env=machine).code == 0
    assert "old" in shared.shell("list", cwd=other, env=machine).out
    assert [card["id"] for card in shared.owner.list(lane="backlog")["cards"]] == ["old"]


def test_a_review_fetches_the_submitted_commit_or_says_that_it_is_not_pushed(shared, clone):
    other, lead = clone("other"), shared.lead
    lead.add()
    lead.add("After it", blocked_by=[1])
    shared.member("api-core")
    lead.assign(1, to="api-core")
    lead.contract(1, **{**CONTRACT, "verify": "grep -q split job.py"})
    lead.approve(1, rev=lead.card(1)["rev"])
    shared.git("switch", "--quiet", "--create", "job", cwd=other)
    commit = shared.commit("job.py", "split\n", other)
    for move in ("start", "done"):
        assert shared.shell(move, 1, id="api-core", cwd=other, env=LAPTOP).code == 0
    work = {"worktree": f"laptop:{other}", "branch": "job", "commit": commit, "home": False}
    assert lead.card(1)["work"].items() >= work.items()

    unpushed = shared.shell("review", 1, id="lead")
    assert (unpushed.code, "it has not been pushed" in unpushed.err) == (1, True)
    shared.git("push", "--quiet", "origin", "job", cwd=other)
    assert shared.shell("review", 1, id="lead").code == 0
    assert (lead.card(1)["lane"], lead.card(1)["review"]["commit"]) == ("done", commit)
    assert shared.member("next-up").pull() is None
    shared.git("merge", "--quiet", commit)
    assert shared.member("next-up").pull() == "2"


def test_the_same_path_on_another_machine_is_another_worktree(shared, clone):
    """As in containers that all mount their clone at /workspace."""
    other, lead = clone("other"), shared.lead
    lead.add()
    (other / "plan.md").write_text("three jobs")
    shared.shell("claim", 1, id="api-core", cwd=other, env=LAPTOP)
    shared.shell("contract", 1, "plan", "plan.md", id="api-core", cwd=other, env=LAPTOP)
    lead.contract(1, **CONTRACT)
    lead.approve(1, rev=lead.card(1)["rev"])
    (other / "plan.md").write_text("one job")
    assert lead.card(1)["approval"]
    shared.shell("me", id="api-core", cwd=other, env=LAPTOP)
    assert not lead.card(1)["approval"]


def test_work_on_another_machine_that_the_lead_marks_done_has_not_landed(shared, clone):
    other = clone("other")
    shared.lead.add()
    shared.shell("claim", 1, id="api-core", cwd=other, env=LAPTOP)
    assert "not landed" in shared.lead.done(1)["warnings"][0]


def test_connect_saves_a_store_privately_for_every_worktree_and_never_prints_its_password(team, database, postgres):
    assert "not connected" in team.shell("connect").out
    assert team.shell("connect", postgres.url(port=free_port())).code == 1
    saved = team.folder / "home/.config/teamrpc/connections.json"
    assert not saved.exists()
    runs = [team.shell("connect", "-", stdin=f"{database}\n"), team.shell("connect"), team.shell("connect", "--json")]
    runs.append(team.shell("doctor"))
    assert runs[2].json["store"] == database.replace(f":{PASSWORD}", "")
    assert not any(PASSWORD in run.out + run.err for run in runs)
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert not any(PASSWORD.encode() in file.read_bytes() for file in team.root.rglob("*") if file.is_file())

    team.shell("add", "In the database", id="lead", cwd=team.worktree("side"))
    assert team.server("api-core").call("list")["total"] == 1
    assert not (team.store / "board.db").exists()
    assert team.shell("list", "--json", env={"TEAM_STORE": str(team.folder / "aside")}).json["total"] == 0
    team.shell("connect", "--forget")
    assert (json.loads(saved.read_text()), team.shell("list", "--json").json["total"]) == ({}, 0)


@pytest.mark.parametrize("words", [["ssh box teamrpc"], ["--here", "--forget"], ["server", " "], ["--here=false"]])
def test_connect_refuses_what_it_cannot_make_sense_of(team, words):
    assert team.shell("connect", *words).code == 2


def test_a_damaged_file_of_connections_is_an_error_and_not_a_new_board(team):
    saved = team.folder / "home/.config/teamrpc/connections.json"
    saved.parent.mkdir(parents=True)
    for text in ("{", "[]", '{"a": 1}'):
        saved.write_text(text)
        assert team.shell("add", "A task", "--json").json["error"]["id"] == "connect.file"
    assert not team.store.exists()


def test_under_store_remote_a_clone_gets_no_board_of_its_own(team, clone, database):
    team.use_tasks([{"id": "m1"}])
    team.lead.add("From before")
    team.configure(store="remote", tasks=FILE_SOURCE)
    other = clone("other")
    for folder in (team.root, other):
        assert team.shell("next", "--json", id="api-core", cwd=folder).json["error"]["id"] == "store.remote"
    assert not (other / ".git/team").exists()
    assert "From before" in team.shell("export").out
    team.shell("connect", database, cwd=other)
    assert team.shell("next", id="api-core", cwd=other).lines[-1] == "team next: claimed m1"
    team.shell("connect", "--here")
    assert "From before" in team.shell("list").out


def test_connect_needs_the_team_file_that_names_the_team(team, database):
    (team.root / ".agents/team.yaml").unlink()
    assert team.shell("connect", database, "--json").json["error"]["repair"] == "team init"
