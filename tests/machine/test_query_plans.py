"""No query that the common methods make may scan a table that grows with the board."""

import re

import apsw

from harness import CONTRACT
from teamrpc.store.sqlite.driver import SQLite

GROWING = ("cards", "mail", "events", "notes", "blockers", "holds", "replies")
# Partial indexes that hold only the work in flight, so that walking all of one costs what the answer does.
IN_FLIGHT = ("cards_leased", "cards_watched", "mail_passing")


def test_no_hot_query_scans_a_growing_table(team, monkeypatch):
    team.use_tasks([{"id": "a"}, {"id": "b", "blocked-by": "a"}, {"id": "c"}, {"id": "d"}])
    lead, seat, idler = team.lead, team.connect("api-core"), team.connect("idler")
    seen = {}
    for name in ("_query", "_execute"):

        def record(store, sql, arguments, original=getattr(SQLite, name)):  # noqa: B008
            seen[sql] = arguments if isinstance(arguments, dict) else arguments[0]
            return original(store, sql, arguments)

        monkeypatch.setattr(SQLite, name, record)

    idler.listen("wake", changes=True)
    idler.pull(mine=True)
    seat.hold(["src/a.py"])
    seat.holds(["src"])
    seat.note(seat.pull(), text="a note", key="once")
    lead.offer("c")
    seat.claim("c")
    seat.contract("c", **CONTRACT)
    lead.assign("d", to="idler")
    idler.heard("team/wake")
    idler.answer(lead.ask("idler")["mail"]["id"], text="fine")
    lead.reclaim("d")
    team.clock.advance(minutes=2)
    lead.ack([lead.mail()[0]["id"]])
    seat.done("a")
    lead.add(blocked_by=["b"])
    for read in (
        lead.list,
        lead.round,
        lead.log,
        seat.me,
        seat.inbox,
        lambda: lead.show("a"),
        lambda: lead.round(since="1h"),
    ):
        read()
    lead.list(holder="api-core")

    db = apsw.Connection(str(team.store / "board.db"))
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)  # as the driver does
    steps = [
        (step[3], sql) for sql, arguments in seen.items() for step in db.execute(f"EXPLAIN QUERY PLAN {sql}", arguments)
    ]
    scans = [
        each
        for each in steps
        if re.match(f"SCAN ({'|'.join(GROWING)})\\b", each[0]) and not each[0].endswith(IN_FLIGHT)
    ]
    assert len(seen) > 50
    assert scans == []
