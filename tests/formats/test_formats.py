"""Every release opens the stores and exports of all the releases before it. make.py saves them."""

import json
import os
import sqlite3
from contextlib import closing

import psycopg
import pytest

from formats.make import HERE, MOMENT, TASKS
from teamrpc.board.transfer.export_format import VERSION
from teamrpc.store.base import FORMAT, migrations

RELEASED_SCHEMA = "team_beacon_4f958379ab72a2e3"
SAVED = [f"store-{n}.sql" for n in range(1, FORMAT + 1)] + [f"export-{n}.jsonl" for n in range(1, VERSION + 1)]


def schema(script):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        return dict(database.execute("SELECT name, sql FROM sqlite_schema"))


def test_the_newest_saved_store_has_the_current_schema():
    saved = (HERE / f"store-{FORMAT}.sql").read_text(encoding="utf-8")
    advice = "the schema changed: add a format; or, if this one is not released, run tests/formats/make.py"
    assert schema(saved) == schema("".join(migrations(0))), advice


def put_in_postgresql(team, url, saved_store):
    """The board of the team `beacon`, under the name and in the dialect that its release gave it."""
    with closing(sqlite3.connect(":memory:")) as saved, psycopg.connect(url) as database:
        saved.executescript(saved_store)
        database.execute(f"CREATE SCHEMA {RELEASED_SCHEMA}; SET search_path = {RELEASED_SCHEMA}")
        database.execute("CREATE TABLE receipts (slot BIGINT PRIMARY KEY, transaction BIGINT NOT NULL, token TEXT)")
        for kind, table, sql in saved.execute(
            "SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL"
        ).fetchall():
            database.execute(sql.replace(" INTEGER", " BIGINT").replace(" TEXT", ' TEXT COLLATE "C"'))
            for row in saved.execute(f"SELECT * FROM {table}") if kind == "table" else ():
                database.execute(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(row))})", row)
        home = json.dumps({"path": str(team.root), "machine": os.uname().nodename, "chosen": False})
        database.execute("UPDATE facts SET value = %s WHERE id = 'home'", [home])


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
@pytest.mark.parametrize("name", SAVED)
def test_a_saved_board_opens_whole_and_carries_on(team, name, store, request):
    team.env.pop("TEAM_STORE", None)
    if store == "postgresql":  # connected, as the first release saved that
        url = request.getfixturevalue("database")
        (team.folder / "home/.config/teamrpc").mkdir(parents=True)
        connections = {str(team.root / ".git"): {"store": url}}
        (team.folder / "home/.config/teamrpc/connections.json").write_text(json.dumps(connections))
    text = (HERE / name).read_text(encoding="utf-8")
    team.clock = lambda: MOMENT + 60
    team.use_tasks(TASKS)
    if name.endswith(".sql") and store == "postgresql":
        put_in_postgresql(team, url, text.replace("/srv/", f"{team.folder}/"))
    elif name.endswith(".sql"):
        team.store.mkdir(0o700)
        with closing(sqlite3.connect(team.store / "board.db")) as database:
            database.executescript(f"PRAGMA journal_mode = WAL; {text}")
    else:
        team.owner.restore(text)
    lead, api, billing = team.lead, team.member("api-core"), team.member("billing-core")

    assert {card["id"]: (card["lane"], card["holder"]) for card in lead.list()["cards"]} == {
        "m1": ("execute", "api-core"),
        "m2": ("backlog", None),
        "1": ("review", "api-core"),
        "2": ("done", None),
        "3": ("plan", "billing-core"),
        "4": ("blocked", None),
    }
    first = lead.card(1)
    assert (first["description"], first["notes"][0]["text"]) == ("Déjà vu\nin two lines", "three jobs now")
    assert [lead.list(text=text)["total"] for text in ("DÉJÀ", "JOBS NOW", "split IT", "from the FILE")] == [4, 1, 1, 1]
    assert (first["contract"]["goal"], first["approval"]["by"]) == ("Split it", "lead")
    assert [event["kind"] for event in lead.log(5)["events"]] == ["added", "dropped"]
    assert (lead.card(2)["work"]["branch"], lead.card(2)["landed_at"]) == ("billing", None)
    needs = [(row["card"], row["cause"]) for row in lead.round()["needs_you"]]
    assert needs == [("1", "review"), ("2", "unlanded"), ("4", "blocked")]
    assert [mail["text"] for mail in billing.mail()] == ["start with the tests", "what is left?"]
    assert billing.refused("hold", ["src"]) == "path.held"

    assert lead.add("Blocked", description=first["description"], key="Blocked")["id"] == "4"
    assert lead.add("New")["id"] == "6"
    assert lead.review(1, exit=0)["card"]["lane"] == "done"
    api.done(api.pull())
    assert api.pull() == "m2"
