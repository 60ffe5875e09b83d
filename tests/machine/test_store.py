"""The embedded store under crashes, crowds and a machine that misbehaves."""

import fcntl
import json
import os
import random
import shutil
import signal
import stat
import time

import apsw
import pytest

from harness import PROJECT, SERVER, TEAM, Team, eventually, program
from teamrpc.store.base import FORMAT
from teamrpc.store.sqlite import write_lock

WRITER = """
import itertools, sys
from teamclient import Client
with Client(".", "lead", transient=True) as client:
    for number in itertools.count():
        card = client.add(title="A task")["card"]["id"]
        client.assign(card=card, to="api-core", note="go")
        print(card, flush=True)
"""


def query(team, sql):
    db = apsw.Connection(str(team.store / "board.db"))
    try:
        return db.execute(sql).fetchall()
    finally:
        db.close()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name in ("board.db", "board.db-wal")}


def test_many_processes_open_a_new_store_at_once(team):
    adds = [team.spawn([TEAM, "add", "x", "--json"]) for _ in range(10)]
    assert sorted(int(json.loads(each.communicate(timeout=120)[0])["card"]["id"]) for each in adds) == [*range(1, 11)]


NEXT_RELEASE = """
import sys
from teamrpc.store import base
base.FORMAT += 1
released = base._read
script = f"INSERT INTO facts VALUES ('migrated', '1'); UPDATE facts SET value = '{base.FORMAT}' WHERE id = 'format';"
base._read = lambda path: script if path == f"migrations/{base.FORMAT}.sql" else released(path)
from teamshell.main import main
main()
"""


def test_a_migration_runs_once_in_a_crowd_and_the_older_release_then_refuses_the_store(team):
    team.lead.add()
    upgraded = [team.python(NEXT_RELEASE, *words) for words in (["list"], ["add", "x"]) * 4]
    assert [(each.communicate(timeout=120)[1], each.returncode) for each in upgraded] == [(b"", 0)] * 8
    before = contents(team.store)
    run = team.shell("add", "x")
    assert run.code == 1
    assert f"the store has format {FORMAT + 1}, and this teamrpc reads up to format {FORMAT}" in run.err
    assert team.lead.refused("list") == "store.format"
    assert contents(team.store) == before


def test_kill_9_at_any_moment_loses_no_confirmed_write_and_leaves_no_half_one(team):
    receiver, chance, confirmed = team.member("api-core"), random.Random(7), []
    for _ in range(8):
        writer = team.python(WRITER)
        first = writer.stdout.readline()
        time.sleep(chance.uniform(0, 0.02))
        writer.kill()
        confirmed += (first + writer.stdout.read()).decode().split()
    held = {card["id"] for card in team.lead.list(holder="api-core", limit=1000)["cards"]}
    assert set(confirmed) <= held == {mail["card"] for mail in receiver.inbox(limit=1000)["mail"]}
    assert query(team, "PRAGMA integrity_check") == [("ok",)]


def test_a_result_follows_the_sync_of_its_commit(team):
    team.lead.add()
    trace = team.folder / "trace"
    traced = [program("strace"), "-y", "-o", trace, "-e", "trace=pwrite64,fdatasync,fsync,write", TEAM, "add", "x"]
    assert team.spawn(traced).wait(60) == 0
    calls = [line for line in trace.read_text().splitlines() if "board.db-wal" in line or line.startswith("write(1")]
    assert [line.partition("(")[0].replace("data", "") for line in calls[-3:]] == ["pwrite64", "fsync", "write"]


def test_a_sender_killed_between_commit_and_bell_still_wakes(team):
    receiver = team.server("api-core")
    receiver.call("listen", mode="wake")
    dies = "import os; from teamrpc.store.sqlite.driver import SQLite; from teamshell.main import main\n"
    dies += "SQLite._ring = lambda store, ids: ids and not store._db.in_transaction and os.kill(os.getpid(), 9); main()"
    assert team.python(dies, "send", "api-core", "hello", id="lead").wait(60) == -signal.SIGKILL
    assert receiver.notification("team/wake")["mail"][0]["text"] == "hello"


def test_reads_write_nothing_and_do_not_wait_for_a_writer(team):
    member = team.member("api-core")
    member.claim(team.lead.add())
    before = contents(team.store)
    with open(team.store / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        team.clock.advance(minutes=1)
        assert member.list()["total"] == len(member.me()["cards"]) == member.round()["counts"]["plan"] == 1
    assert contents(team.store) == before


def test_short_processes_keep_the_log_short(team):
    for _ in range(150):
        with team.connect("lead", transient=True).client as client:
            client.add(title="A task")
    assert (team.store / "board.db-wal").stat().st_size < 1_500_000


def in_namespace(team, script):
    """Run a script with its own mounts, in which the store is a small filesystem."""
    team.store.mkdir()
    mounted = f"{program('mount')} -t tmpfs -o size=2m tmpfs .git/team || exit; {script}"  # Never the real disk.
    process = team.spawn([program("unshare"), "--map-root-user", "--mount", "bash", "-c", mounted])
    out, err = (each.decode() for each in process.communicate(timeout=120))
    if err.startswith("unshare:"):
        pytest.skip(f"unshare cannot make a mount namespace: {err}")
    assert "Traceback" not in err
    return out.splitlines(), err


def test_a_full_disk_is_a_clear_error_and_loses_nothing(team):
    fill = "cat /dev/zero > .git/team/fill 2>/dev/null"
    out, err = in_namespace(team, f"team add one; {fill}; team add two; rm .git/team/fill; team add three; team list")
    assert "is full, so nothing was changed" in err
    assert [line.split()[-1] for line in out] == ["one", "three", "one", "three"]


def test_a_read_only_store_is_a_clear_error_and_can_still_be_read(team):
    out, err = in_namespace(team, "team add one; mount -o remount,ro .git/team; team add two; team list")
    assert "cannot be written" in err
    assert [line.split()[-1] for line in out] == ["one", "one"]


@pytest.mark.parametrize("damage", [b"", b"not a database" * 1000, None], ids=["emptied", "overwritten", "cut"])
def test_a_damaged_store_is_named_and_left_untouched(team, damage):
    team.shell("add", "x")
    query(team, "PRAGMA wal_checkpoint(TRUNCATE)")
    database = team.store / "board.db"
    database.write_bytes(database.read_bytes()[:6000] if damage is None else damage)
    before = database.read_bytes()
    for words in (["list"], ["add", "y"]):
        error = team.shell(*words, "--json").json["error"]
        assert (error["id"], "docs/recovery.md" in error["repair"]) == ("store.damaged", True)
    assert database.read_bytes() == before


def test_the_documented_rescue_saves_a_store_whose_index_is_hit(team):
    program("sqlite3")
    for words in (["add", "Keep me"], ["claim", "1"], ["note", "1", "half way"]):
        team.shell(*words, id="api-core")
    query(team, "PRAGMA wal_checkpoint(TRUNCATE)")
    [(offset,)] = query(team, "SELECT (rootpage - 1) * 4096 FROM sqlite_schema WHERE name = 'cards_by_stage'")
    with open(team.store / "board.db", "r+b") as database:
        database.seek(offset)
        database.write(b"\xff" * 4096)
    assert team.shell("list", "--json").json["error"]["id"] == "store.damaged"
    rescue = (PROJECT / "docs/recovery.md").read_text().partition("```bash")[2].partition("```")[0]
    process = team.spawn(["bash", "-e", "-c", rescue], id="owner")
    assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 0)
    [card] = team.shell("list", "--json").json["cards"]
    assert (card["holder"], card["notes"][0]["text"]) == ("api-core", "half way")


def test_a_running_server_does_not_write_to_a_deleted_store(team):
    server = team.server("api-core")
    server.call("add", title="one")
    shutil.rmtree(team.store)
    assert server.request("team/add", {"title": "two"})["error"]["data"]["id"] == "store.gone"


def test_a_store_that_cannot_be_reached_is_no_reason_to_make_another(team):
    run = team.shell("add", "x", env={"TEAM_STORE": str(team.folder / "unmounted/store")})
    assert (run.code, team.store.exists(), (team.folder / "unmounted").exists()) == (1, False, False)


def test_the_store_is_private_and_nothing_is_left_behind(team):
    clean, crashed = team.server("clean"), team.server("crashed")
    for server in (clean, crashed):
        server.call("listen", mode="wake")
    assert {stat.S_IMODE(path.stat().st_mode) for path in [team.store, *team.store.rglob("*")]} == {0o600, 0o700}
    clean.process.stdin.close()
    clean.process.wait(30)
    crashed.kill()
    team.shell("wait", "--timeout", "0", id="next-listener", env={"TEAM_SERVER": SERVER})
    assert list((team.store / "bells").iterdir()) == []
    assert [agent["state"] for agent in team.owner.round()["agents"]] == ["live", "gone", "gone"]


@pytest.mark.parametrize("has_fifos", [True, False])
def test_without_inotify_presence_and_wakes_still_work(team, monkeypatch, has_fifos):
    def unsupported(*_):
        raise PermissionError

    monkeypatch.setattr("teamrpc.store.sqlite.bells._watch", lambda path: None)
    if not has_fifos:
        monkeypatch.setattr(os, "mkfifo", unsupported)
    listener = team.connect("api-core")
    listener.listen("wake")
    assert team.shell("send", "api-core", "hello", id="lead").err == ""
    assert "team/wake" in [next(listener.client.notifications(30))[0] for _ in range(2)]


def test_with_sockets_denied_and_only_the_store_writable(team):
    card = team.lead.add()
    sandbox = [program("bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--bind", team.store, team.store]
    denied = "?socket,socketpair,?socketcall"
    sandbox += ["--unshare-pid", "--die-with-parent", program("strace"), "-f", "-o", "/dev/null"]
    sandbox += ["-e", f"trace={denied}", "-e", f"inject={denied}:error=EPERM"]

    def inside(id, *words):
        return team.spawn([*sandbox, TEAM, *words], id=id)

    assert inside("api-core", "claim", card["id"]).communicate(timeout=60)[0] == b"claimed #1  A task\n"
    waiter = inside("api-core", "wait")
    eventually(lambda: team.owner.round()["agents"][1]["listening"] == "wake")
    assert inside("lead", "send", "api-core", "hello").wait(60) == 0
    assert b"> hello" in waiter.communicate(timeout=60)[0]


def test_worktrees_subfolders_and_submodules_find_their_own_board(tmp_path, request):
    outer, inner = Team(tmp_path, "dépôt principal"), Team(tmp_path, "inner")
    for team in (outer, inner):
        request.addfinalizer(team.close)
        team.git("add", ".")
        team.git("commit", "--quiet", "--message", "Add the team")
    outer.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(inner.root), "sub module")
    outer.git("commit", "--quiet", "--message", "Add a submodule")
    submodule = outer.root / "sub module"
    outer.git("worktree", "add", "--quiet", str(tmp_path / "sub-tree"), cwd=submodule)
    for folder in (outer.root, outer.root / ".agents", outer.worktree("wörk"), submodule, tmp_path / "sub-tree"):
        outer.shell("add", folder.name, cwd=folder)

    def titles(folder):
        return [card["title"] for card in outer.shell("list", "--json", cwd=folder).json["cards"]]

    assert titles(outer.root) == ["dépôt principal", ".agents", "wörk"]
    assert titles(submodule) == ["sub module", "sub-tree"]
    assert outer.git("status", "--porcelain") == ""


def test_a_repository_with_no_team_gets_no_store_from_a_look(team):
    (team.root / ".agents/team.yaml").unlink()
    assert [team.shell(*words, id="x").code for words in (["round"], ["list"], ["next"])] == [0, 0, 1]
    assert not team.store.exists()


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_repository_follows_its_own_task_file(team, relocate):
    team.use_tasks([{"id": "m1"}])
    team.shell("next", id="api-core")
    moved = team.folder / "moved"
    relocate(team.root, moved)
    (moved / ".agents/tasks.yaml").write_text("- {id: m1, title: x}\n- {id: m2, title: y}\n")
    assert team.shell("done", "m1", id="api-core", cwd=moved).out == "#m1 is done\n"
    assert team.shell("next", id="api-core", cwd=moved).lines[-1] == "team next: claimed m2"


def test_a_clock_that_jumps_back_keeps_no_dead_holders_lease_and_loses_no_wake(team):
    team.use_tasks([{"id": "m1"}])
    team.member("holder").pull()
    listener, taker = team.connect("listener"), team.member("taker")
    team.lead.send(listener.join()["member"]["name"], text="hello")
    team.clock.advance(hours=-24)
    listener.listen("wake")
    assert len(listener.heard("team/wake")) == 1
    assert taker.pull() is None
    team.clock.advance(minutes=31)
    assert taker.pull() == "m1"


def test_a_clock_that_jumps_ahead_loses_no_mail_and_a_holder_that_calls_keeps_its_card(team):
    team.use_tasks([{"id": "m1"}])
    holder = team.member("holder")
    holder.pull()
    team.lead.send("holder", text="hello")
    team.clock.advance(hours=24 * 400)
    assert len(holder.mail()) == 1
    team.lead.add()
    assert (team.member("taker").pull(), len(holder.mail())) == ("1", 1)


def test_a_stopped_writer_costs_a_listener_one_thread_and_repeats_no_wake(team, monkeypatch):
    listener = team.connect("api-core")
    listener.listen("wake")
    team.lead.send("api-core", text="hello")
    enter = write_lock.enter
    monkeypatch.setattr(write_lock, "enter", lambda path, patience: enter(path, min(patience, 0.1)))
    with open(team.store / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert len(listener.heard("team/wake")) == 1
        descriptors = len(os.listdir("/dev/fd"))
        assert [listener.heard("team/wake") for _ in range(6)] == [[]] * 6
        assert listener.refused("add", "x") == "store.busy"
        assert len(os.listdir("/dev/fd")) <= descriptors
    monkeypatch.undo()
    assert listener.heard("team/wake") == []
    assert listener.mail()[0]["shown_at"]
