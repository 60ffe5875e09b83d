"""The SQL is written once, for both databases."""

import re

from harness import PROJECT
from teamrpc.store.base import statement
from teamrpc.store.postgres.driver import PostgreSQL


def named_statements():
    for file in sorted((PROJECT / "teamrpc/store/sql").glob("*.sql")):
        yield from (f"{file.stem}.{name}" for name in re.findall("^-- name: (.+)", file.read_text(), re.MULTILINE))


def test_postgresql_can_run_every_named_statement(database):
    store = PostgreSQL(database, ("beacon", "beacon"))
    names = [name for name in named_statements() if not name.startswith("postgres.")]
    assert len(names) > 70
    for name in names:
        store.begin(write=True)
        print(name)
        store.rows(name, **dict.fromkeys(re.findall(r":(\w+)", statement(name)), 0))
        store.rollback()
    store.close()
