"""What is particular to a board in PostgreSQL. `--store postgresql` runs the board's own tests on it."""

import json
import os
import socket

from harness import TEAM, Team, eventually, program
from postgres import PASSWORD, free_port


def test_teams_that_share_a_database_see_nothing_of_each_other(shared):
    others = [Team(shared.folder, name) for name in ("night", "quoted")]
    others[0].configure(session="night")
    (others[1].root / ".agents/team.yaml").write_text("format: 1\nproject: 'bea\"con; DROP SCHEMA x; é'\n")
    for number, each in enumerate([shared, *others]):
        each.env["TEAM_STORE"] = shared.env["TEAM_STORE"]
        assert each.lead.add(f"Task {number}")["id"] == "1"
        each.member(f"only-{number}").hold(["src"])
    for number, each in enumerate([shared, *others]):
        assert [card["title"] for card in each.lead.list()["cards"]] == [f"Task {number}"]
        assert [agent["name"] for agent in each.lead.round()["agents"]] == ["lead", f"only-{number}"]
    for each in others:
        each.close()


def test_order_and_ranges_ignore_the_databases_collation(shared, postgres):
    assert postgres.sql("SELECT 'a' < 'B'", shared.env["TEAM_STORE"]) == [(True,)]
    ids = ["B", "Z-1", "Z.0", "Z_0", "a", "a10", "a2"]
    shared.use_tasks([{"id": id} for id in reversed(ids)], fallback="id")
    assert [card["id"] for card in shared.lead.list()["cards"]] == ids
    shared.member("api-core").hold(["src/A", "src/é", "src-old", "src2", "Src/x"])
    assert [hold["path"] for hold in shared.lead.holds(["src"])["paths"]] == ["src/A", "src/é"]


def test_a_seat_whose_clock_is_an_hour_off_neither_steals_nor_loses_a_lease(shared):
    def pull(name, offset):
        process = shared.spawn([program("faketime"), "-f", offset, TEAM, "next", "--json"], id=name)
        return (json.loads(process.communicate(timeout=60)[0])["task"] or {}).get("id")

    shared.use_tasks([{"id": "m1"}])
    assert pull("behind", "-1h") == "m1"
    assert pull("right", "+0") is None
    assert pull("ahead", "+1h") is None
    assert pull("behind", "-1h") == "m1"
    # On a store that goes by each process's clock, the same seats do steal: so their clocks really were off.
    del shared.env["TEAM_STORE"]
    shared.shell("connect", "--forget")
    assert (pull("right", "+0"), pull("ahead", "+1h")) == ("m1", "m1")


def test_processes_that_meet_an_empty_database_together_all_succeed(shared):
    adding = [shared.spawn([TEAM, "add", f"Task {number}"], id=f"seat-{number}") for number in range(5)]
    assert [process.communicate(timeout=120)[1] for process in adding] == [b""] * 5
    assert [card["id"] for card in shared.lead.list()["cards"]] == list("12345")


def test_a_killed_listener_is_gone_at_once(shared):
    server = shared.server("api-core")
    server.call("listen", mode="wake")
    assert shared.lead.round()["agents"][1]["listening"] == "wake"
    server.kill()
    eventually(lambda: shared.lead.round()["agents"][1]["state"] == "gone")


def test_a_broken_team_file_keeps_the_clone_with_its_team(shared):
    shared.lead.add("Kept")
    (shared.root / ".agents/team.yaml").write_text("project: [\n")
    listed = shared.shell("list")
    assert "Kept" in listed.out and "last good settings" in listed.err
    (shared.root / ".git/team-key").unlink()
    assert shared.shell("list", "--json").json["error"]["id"] == "list.file"


def test_a_newer_format_is_refused_and_a_dropped_board_is_not_made_again_under_its_members(shared, postgres):
    url = shared.env["TEAM_STORE"]
    shared.lead.add()
    [(schema,)] = postgres.sql("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'team%'", url)
    postgres.sql(f"UPDATE {schema}.facts SET value = '99' WHERE id = 'format'", url)
    assert shared.lead.refused("list") == "store.format"
    postgres.sql(f"DROP SCHEMA {schema} CASCADE", url)
    assert shared.lead.refused("add", "Another") == "store.gone"


def test_each_way_of_missing_the_database_is_explained_without_the_password(team, postgres):
    postgres.sql("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' LOCALE_PROVIDER libc TEMPLATE template0")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        cases = {
            postgres.url(port=free_port()): ("store.unreachable", "refused"),
            postgres.url(port=silent.getsockname()[1]): ("store.unreachable", "timeout"),
            postgres.url("nowhere"): ("store.unreachable", "does not exist"),
            postgres.url().replace(PASSWORD, f"{PASSWORD}x"): ("store.unreachable", "password authentication failed"),
            postgres.url().replace(PASSWORD, f"a@{PASSWORD}"): ("store.address", "@"),
            postgres.url().replace(PASSWORD, f"{PASSWORD}/b"): ("store.address", "/"),
            postgres.url().replace(PASSWORD, f"{PASSWORD}%zz"): ("store.address", "not valid"),
            postgres.url().replace("postgresql", "mysql"): ("store.address", "postgresql://"),
            f"postgresql://127.0.0.1:{free_port()}/x?password={PASSWORD}": ("store.unreachable", "refused"),
            postgres.url("postgres"): ("store.unwritable", "permission denied"),
            postgres.url().replace("://", ":/"): ("store.address", "postgresql://"),
            f"host=127.0.0.1 dbname=team password={PASSWORD}": ("store.address", "postgresql://"),
            f"postgresql://127.0.0.1?password=a@{PASSWORD}": ("store.address", "@"),
            postgres.url("latin"): ("store.encoding", "LATIN1"),
        }
        for url, (id, reason) in cases.items():
            team.env["TEAM_STORE"] = url
            refusal = team.connect("lead", transient=True).refusal("add", "A task")
            assert (refusal.id, reason in refusal.message) == (id, True), refusal.message
            assert PASSWORD not in refusal.message + refusal.repair
    assert not team.store.exists()


def test_a_value_that_the_database_cannot_hold_costs_only_its_own_call(shared):
    lead, needs = shared.lead, [os.urandom(200).hex() for _ in range(20)]
    assert lead.refused("add", "Too needy", needs=needs) == "store.value"
    assert lead.add()["id"] == "1"


def test_a_live_board_moves_to_the_database_and_back_whole(team, database):
    team.use_tasks([{"id": "m1"}, {"id": "m2", "blocked-by": "m1"}], seats=["api-core"])
    team.member("api-core").pull()
    team.member("api-core").note("m1", text="é 漢 🙂 \\ ' \" $1 :now")
    team.member("api-core").hold(["src"])
    team.lead.ask("api-core", question="how far?", key="once")
    board = team.shell("export").out
    advice = team.shell("connect", database).err.partition("to bring it along: ")[2]
    assert team.spawn(["sh", "-c", advice], id="owner").communicate(timeout=120)[0].startswith(b"imported 2 cards")
    assert team.shell("export").out == board
    elsewhere = team.shell("show", "m1", "--json", env={"TEAM_MACHINE": "laptop"}).json
    assert elsewhere["card"]["work"]["worktree"] == f"{os.uname().nodename}:{team.root}"
    assert team.shell("done", "m1", id="api-core").code == 0
    assert team.shell("next", id="api-core").lines[-1] == "team next: claimed m2"
    board = team.shell("export").out
    team.shell("connect", "--forget")
    assert team.shell("import", "--replace", id="owner", stdin=board).code == 0
    assert team.shell("export").out == board
    assert team.shell("done", "m2", id="api-core").out == "#m2 is done\n"
