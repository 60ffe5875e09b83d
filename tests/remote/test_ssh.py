"""The board is on `box`, behind real ssh; the work is in a clone on this machine."""

from pathlib import Path

import pytest

from harness import CONTRACT, TEAM, Member, eventually
from teamclient import Client, Refusal
from teamshell.worktrees import making


@pytest.fixture(autouse=True)
def on_the_box(team, monkeypatch):
    """Members in this process stand for those on the box. The shell and `far` are on the laptop."""
    monkeypatch.setenv("TEAM_MACHINE", "box")
    team.shell_env["TEAM_MACHINE"] = "laptop"


@pytest.fixture
def far(team, ssh, monkeypatch):
    """Makes one connection over ssh from a clone, each call of which is made from the laptop."""
    clients = []

    class OnTheLaptop(Member):
        def call(self, *arguments, **params):
            with monkeypatch.context() as patch:
                patch.setenv("TEAM_MACHINE", "laptop")
                return super().call(*arguments, **params)

    def far(name, folder):
        clients.append(Client(folder, name, server=ssh.command, environ=team.env))
        return OnTheLaptop(clients[-1])

    yield far
    for client in clients:
        client.close()


def test_worktree_commit_paths_and_verify_are_the_clients(team, clone, ssh):
    team.use_tasks([{"id": "m1"}], verify="test -f only-on-the-laptop")
    laptop = clone("laptop")
    assert team.shell("connect", "server", ssh.command, cwd=laptop).lines[0] == f"server: {ssh.command}"
    team.git("switch", "--quiet", "--create", "job", cwd=laptop)
    assert team.shell("next", id="api-core", cwd=laptop).lines[-1] == "team next: claimed m1"
    assert team.shell("hold", "tasks.yaml", id="api-core", cwd=laptop / ".agents").out == "holding .agents/tasks.yaml\n"
    (laptop / "only-on-the-laptop").write_text("")
    assert "1 uncommitted change: only-on-the-laptop" in team.shell("done", "m1", id="api-core", cwd=laptop).err
    commit = team.commit("only-on-the-laptop", "", laptop)
    done = team.shell("done", "m1", id="api-core", cwd=laptop)
    assert (done.code, f"in {laptop}" in done.err, "not landed" in done.err) == (0, True, True)
    work = {"worktree": f"laptop:{laptop}", "branch": "job", "commit": commit, "home": False}
    assert team.lead.card("m1")["work"].items() >= work.items()
    assert not (laptop / ".git/team").exists()


def test_a_seat_on_the_laptop_is_put_on_its_cards_branches_and_lands_by_pushing(team, clone, ssh):
    team.configure(tasks={"cadence": "1s"})
    laptop = clone("laptop")
    team.shell("connect", "server", ssh.command, cwd=laptop)
    folder = Path(making.ensure(str(laptop), "api", "main", for_seat=True).path)
    team.lead.add()
    team.git("bisect", "start", cwd=folder)
    assert "#1 was not taken" in team.shell("next", id="api", cwd=folder).err
    assert team.lead.card(1)["lane"] == "backlog"
    team.git("bisect", "reset", cwd=folder)
    assert team.shell("next", id="api", cwd=folder).code == 0
    team.commit("a", "", folder)
    assert team.shell("done", 1, id="api", cwd=folder).code == 0

    waiting = team.spawn([TEAM, "next", "--wait"], "api", folder)
    eventually(lambda: b"waiting" in waiting.stdout.readline())
    team.lead.add(blocked_by=[1])
    assert team.shell("land", "--push", "--json", id="owner", cwd=laptop).json["landed"] == ["1"]
    assert waiting.wait(30) == 0
    assert team.git("branch", "--show-current", cwd=folder) == "cards/2" and (folder / "a").exists()


def test_the_plan_file_and_the_head_that_count_are_the_clients(team, clone, far):
    laptop, lead = clone("laptop"), team.lead
    api, side = far("api-core", laptop), team.worktree("side")
    lead.add()
    lead.add("After it", blocked_by=[1])
    team.member("near", side).claim(1)
    commit = team.commit("schema.sql", "", side)
    team.member("near", side).done(1)
    team.git("merge", "--quiet", commit)
    assert "your HEAD lacks the commits of #1" in api.claim(2)["warnings"][0]

    (laptop / "docs").mkdir()
    (laptop / "alias").symlink_to("docs")
    (laptop / "docs/plan.md").write_text("three jobs")
    assert api.contract(2, **CONTRACT, plan=str(laptop / "alias/plan.md"))["card"]["contract"]["plan"] == "docs/plan.md"
    assert api.refused("hold", [str(team.root / "README")]) == "path.outside"
    lead.approve(2, rev=lead.card(2)["rev"])
    assert api.start(2)["card"]["lane"] == "execute"
    (laptop / "docs/plan.md").write_text("one job")
    api.refused("done", 2)
    assert (lead.card(2)["lane"], lead.card(2)["approval"]) == ("plan", None)


def test_a_reviewer_over_ssh_runs_verify_on_its_own_machine(team, clone, ssh):
    laptop, side, lead = clone("laptop"), team.worktree("side"), team.lead
    holder, ran = team.member("api-core", side), team.folder / "ran"
    holder.claim(lead.add())
    holder.contract(1, **{**CONTRACT, "verify": f"test -f job.py && git rev-parse --git-common-dir > {ran}"})
    lead.approve(1, rev=lead.card(1)["rev"])
    holder.start(1)
    team.commit("job.py", "", side)
    holder.done(1)
    team.git("push", "--quiet", "origin", "side")
    assert team.shell("review", 1, id="lead", cwd=laptop, env={"TEAM_SERVER": ssh.command}).code == 0
    assert (lead.card(1)["lane"], ran.read_text()) == ("done", f"{laptop}/.git\n")


def test_a_listener_comes_back_by_itself_and_gets_what_it_is_owed(team, clone, ssh, far):
    api = far("api-core", clone("laptop"))
    api.listen("wake")
    ssh.down = True
    ssh.cut()
    eventually(lambda: team.lead.round()["agents"][1]["state"] == "gone")
    team.lead.send("api-core", text="while you were away")
    api.client.pump(lambda: ssh.refused > 0, 60)
    refusal = api.refusal("add", "Never")
    assert (refusal.id, "not known" in refusal.message) == ("server.ended", False)
    ssh.down = False
    wake = next(params for method, params in api.client.notifications(60) if method == "team/wake")
    assert wake["mail"][0]["text"] == "while you were away"
    assert team.lead.list()["total"] == 0


def test_waits_go_on_through_a_cut_and_a_question_is_asked_once(team, clone, ssh, far):
    lead, client = team.lead, far("api-core", clone("laptop")).client
    asking = client.begin("ask", {"to": "lead", "question": "which?", "wait": True, "timeout": "10m"})
    assert next(client.notifications(60))[0] == "team/waiting"
    ssh.down = True
    ssh.cut()
    client.pump(lambda: ssh.refused > 0, 60)
    lead.answer(1, text="this one")
    ssh.down = False
    assert client.pump(lambda: client.is_answered(asking), 60)
    assert client.result(asking)["answer"]["text"] == "this one"
    assert lead.mail() == []


def test_a_shell_that_waits_can_be_stopped_while_the_link_is_down(team, clone, ssh):
    team.use_tasks([], cadence="1s")
    waiter = team.spawn([TEAM, "next", "--wait"], id="api-core", cwd=clone("laptop"), env={"TEAM_SERVER": ssh.command})
    assert any(b"waiting every" in line for line in iter(waiter.stdout.readline, b""))
    ssh.down = True
    ssh.cut()
    eventually(lambda: ssh.refused > 1)
    waiter.terminate()
    assert (waiter.communicate(timeout=60)[0], waiter.returncode) == (b"team next: stopped waiting\n", 0)


def test_a_write_whose_answer_is_lost_is_unknown_and_not_repeated(team, clone, ssh, far):
    api = far("api-core", clone("laptop"))
    api.list()
    ssh.mute = True
    adding = api.client.begin("add", {"title": "Once"})
    eventually(lambda: team.lead.list()["total"])
    ssh.cut()
    ssh.mute = False
    assert api.client.pump(lambda: api.client.is_answered(adding), 60)
    with pytest.raises(Refusal, match="whether it carried out the request is not known"):
        api.client.result(adding)
    assert api.list()["total"] == 1


def test_teamrpc_in_a_connected_clone_is_the_same_board(team, clone, ssh):
    laptop = clone("laptop")
    team.shell("connect", "server", ssh.command, cwd=laptop)
    server = team.server(cwd=laptop, env={"TEAM_ID": "api-core"})
    assert server.initialized["capabilities"]["experimental"]["team"]["identity"] == "api-core"
    server.call("listen", mode="wake")
    team.lead.assign(team.lead.add(), to="api-core")
    assert server.notification("team/wake")["mail"][0]["card"] == "1"
    assert server.call("done", card=1)["card"]["work"]["worktree"] == str(laptop)
    server.write(b"Content-Length: 2\r\n\r\n[]")
    assert server.response(None)["error"]["code"] == -32600
    assert server.request("team/hold", {"paths": 7})["error"]["code"] == -32602
    assert server.request("shutdown")["result"] is None
    server.write({"method": "exit"})
    assert server.process.wait(30) == 0
    assert not (laptop / ".git/team").exists()


def test_a_server_that_cannot_be_reached_or_has_no_checkout_is_not_saved(team, clone, ssh):
    laptop = clone("laptop")
    lost = team.shell("connect", "server", f"{ssh.command}-nowhere".replace(str(team.root), "/"), cwd=laptop)
    assert (lost.code, "--root FOLDER" in lost.err) == (2, True)
    ssh.down = True
    down = team.shell("connect", "server", ssh.command, cwd=laptop)
    assert (down.code, "the server has ended (" in down.err) == (1, True)
    assert "not connected" in team.shell("connect", cwd=laptop).out
