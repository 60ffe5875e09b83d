"""What lies between a client and PostgreSQL: poolers, TLS and distance."""

import psycopg
import pytest

from teamrpc.store.postgres import pooler


@pytest.mark.parametrize("settings", [{}, {"server_round_robin": 1}, {"default_pool_size": 1}], ids=str)
def test_a_pooler_in_transaction_mode_is_refused_and_left_as_it_was(team, postgres, database, settings):
    with postgres.pooler("transaction", **settings) as port:
        url = postgres.url(database.rpartition("/")[2], port)
        with psycopg.connect(url) as one, psycopg.connect(url) as two:
            for user in (one, two)[: settings.get("default_pool_size", 2)]:
                user.execute("SELECT 1")
        assert team.shell("connect", url, "--json").json["error"]["id"] == "store.pooler"
        with psycopg.connect(url) as user:
            assert "team_" not in user.execute("SHOW search_path").fetchone()[0]
    assert postgres.sql("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'team%'", database) == []


def test_a_pooler_that_passes_at_first_is_refused_when_it_changes_the_session(team, postgres, database, monkeypatch):
    monkeypatch.setattr(pooler, "shares_sessions", lambda *_: False)
    with postgres.pooler("transaction") as port:
        team.env["TEAM_STORE"] = url = postgres.url(database.rpartition("/")[2], port)
        first, second = team.connect("one", transient=True), team.connect("two", transient=True)
        first.add("Kept")
        second.list()
        assert first.refused("add", "In a session that another has set up") == "store.pooler"
        with psycopg.connect(url) as user:
            user.execute("SELECT 1")
            assert second.refused("add", "In a fresh session") == "store.pooler"
    team.env["TEAM_STORE"] = database
    assert [card["title"] for card in team.lead.list()["cards"]] == ["Kept"]


@pytest.mark.parametrize("size", [20, 1])
def test_a_pooler_in_session_mode_works(team, postgres, database, size):
    with postgres.pooler("session", default_pool_size=size) as port:
        assert team.shell("connect", postgres.url(database.rpartition("/")[2], port)).code == 0
        team.shell("add", "Kept")
        assert "Kept" in team.shell("list").out


@pytest.mark.parametrize("options", ["sslmode=verify-full", "sslmode=verify-full&sslrootcert=system"])
def test_verify_full_trusts_the_systems_authorities_and_no_others(team, own_postgres, options):
    trusting = {"SSL_CERT_FILE": str(own_postgres.use_tls())}
    url = f"{own_postgres.url()}?{options}"
    named = url.replace("127.0.0.1", "localhost") + "&hostaddr=127.0.0.1"
    assert "certificate verify failed" in team.shell("connect", named).err
    assert "does not match host name" in team.shell("connect", url, env=trusting).err
    assert team.shell("connect", named, env=trusting).code == 0


def test_finishing_one_of_many_blockers_costs_no_more_round_trips_than_any_card(team, postgres, database, proxy):
    team.env["TEAM_STORE"] = postgres.url(database.rpartition("/")[2], proxy.port)
    blockers = [f"t{number}" for number in range(300)]
    team.use_tasks([*({"id": id} for id in ["first", "lone", *blockers]), {"id": "release", "blocked-by": blockers}])
    worker, trips = team.member("api-core"), {}
    for id in ("first", "lone", "t7"):
        worker.claim(id)
        before = proxy.round_trips
        worker.done(id)
        trips[id] = proxy.round_trips - before
    assert trips["t7"] <= trips["lone"] + 1
    assert worker.card("release")["waits_on"] == [id for id in blockers if id != "t7"]


def test_common_writes_send_their_reads_ahead(team, postgres, database, proxy):
    def trips(action):
        before = proxy.round_trips
        action()
        return proxy.round_trips - before

    team.env["TEAM_STORE"] = postgres.url(database.rpartition("/")[2], proxy.port)
    worker, lead = team.member("api-core"), team.lead

    def ack():
        id = lead.send("api-core", text="hello")["mail"]["id"]
        return trips(lambda: worker.ack([id]))

    def note_and_done():
        card = worker.pull()
        return trips(lambda: worker.note(card, text="half done")) + trips(lambda: worker.done(card))

    # The fewest of several, since a call now and then also prunes, or reads a file that has just been saved.
    assert min(trips(worker.add) for _ in range(5)) <= 4
    assert min(ack() for _ in range(5)) <= 2
    assert min(note_and_done() for _ in range(5)) <= 3 + 3
