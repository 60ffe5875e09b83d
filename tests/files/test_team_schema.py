"""The team file's classes, the problems that they give, and the fact that is stored from them."""

from dataclasses import fields

import pytest

from teamrpc.board import stored
from teamrpc.sources.files import team_schema
from teamrpc.sources.files.team_file import TeamFile


@pytest.mark.parametrize(
    ("sections", "shape"),
    [
        ([team_schema.Seat], stored.Seat),
        ([team_schema.GitHub, team_schema.Linear], stored.Tracker),
        ([team_schema.Policy], stored.Policy),
    ],
)
def test_a_section_that_is_stored_whole_has_the_keys_of_its_stored_type(sections, shape):
    assert {field.name for section in sections for field in fields(section)} == set(shape.__annotations__)


def test_every_problem_is_reported_in_the_files_order():
    text = b"seats:\n  - {name: a, count: x}\nboard:\n  wake_limit: -1\n  quite: 1m\nworkspace: shared\nformat: one\n"
    assert [(problem.node.line + 1, problem.message) for problem in TeamFile(text).problems] == [
        (2, "seats.count must be a whole number"),
        (4, "board.wake-limit must be a whole number"),
        (5, 'unknown key "board.quite"; the nearest known key is quiet'),
        (6, "workspace must be a mapping of `key: value` lines"),
        (7, "format must be a whole number"),
    ]


def test_only_what_the_file_gives_is_stored_and_it_is_stored_flat():
    text = b"format: 1\nproject: p\ntools: x\ntasks: {lease: 30m}\nboard: {grace: 0s, wip: {plan: 0, execute: 2}}\n"
    assert TeamFile(text).settings == {
        "project": "p",
        "session": "p",
        "seats": {},
        "lease": 1800,
        "grace": 0,
        "wip_execute": 2,
        "without_effect": ["tools"],
    }
