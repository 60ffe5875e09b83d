"""A YAML file's size, depth and aliases: just under each limit it is read, and far over it costs little."""

import json
import sys

import pytest

from harness import TEAM, TEAM_FILE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce RLIMIT_AS")

MIB = 1024 * 1024
TASK_FILE, GOOD = ".agents/tasks.yaml", "- {id: good, title: Good}\n"
CAPPED = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (768 << 20, 768 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
os.execv(sys.argv[1], sys.argv[1:])
"""


def pull(team):
    """The id that `team next` claims with 768 MiB of address space, or else its refusal."""
    out, err = team.python(CAPPED, TEAM, "next", "--json", id="web").communicate()
    assert err == b""
    document = json.loads(out)
    return document["error"]["message"] if "error" in document else document["task"]["id"]


def nested(depth):
    return "[" * depth + "]" * depth


def test_size(team):
    team.use_tasks("")
    padding = "#" + "x" * 1022 + "\n"
    team.write_tasks((GOOD + padding * 65536)[: 64 * MIB])
    assert pull(team) == "good"
    for path in (team.root / TASK_FILE, team.root / ".agents/team.yaml"):
        for size in (64 * MIB + 1, 4096 * MIB):
            with path.open("wb") as file:
                file.truncate(size)
            assert "larger than 64 MiB" in pull(team)
        path.unlink()


def test_depth(team):
    team.use_tasks(f"{GOOD}- {nested(31)}")
    assert pull(team) == "good"
    for deep in (nested(32), nested(1_000_000), "- " * 1_000_000):
        team.write_tasks(f"{GOOD}- {deep}")
        assert f"nested more than 32 levels deep ({TASK_FILE}, line 2)" in pull(team)
    team.write_tasks(f"{GOOD}- &deep {nested(31)}\n- [*deep]")
    assert "over 32 levels deep" in pull(team)


@pytest.mark.parametrize(("aliases", "outcome"), [(254, "good"), (257, "with its aliases expanded it is over 64 MiB")])
def test_aliases(team, aliases, outcome):
    first = f"- {{id: good, title: Good, description: &long {'x' * 256 * 1024}}}\n"
    team.use_tasks(first + "".join(f"- {{id: {number}, title: A, description: *long}}\n" for number in range(aliases)))
    assert outcome in pull(team)


def test_aliases_that_multiply(team):
    levels = [f"&l{level} [{', '.join([f'*l{level - 1}' if level else 'x'] * 10)}]" for level in range(20)]
    team.use_tasks("".join(f"- {each}\n" for each in levels))
    assert "with its aliases expanded it is over 64 MiB" in pull(team)
    team.write_tasks("- &self [*self]")
    assert "names no anchor" in pull(team)
    (team.root / ".agents/team.yaml").write_text(f"{TEAM_FILE}tools: [{', '.join(levels)}]")
    assert "with its aliases expanded it is over 64 MiB" in pull(team)


def test_a_large_file_of_the_wrong_kind(team):
    values = "[" + "1," * (30 * MIB) + "]"
    team.use_tasks(f'{{"tasks": {values}}}')
    assert pull(team) == "the task file is not a list"
    team.write_tasks(f"- {values}")
    assert "more than 500,000 values" in pull(team)
    team.write_tasks("- x\n" * 50_000)
    assert pull(team).endswith("\n49,980 more records are not tasks")
    for items in (values, "- \n" * (21 * MIB)):
        team.write_tasks(items)
        assert "more than 100,000 of its items are not records" in pull(team)


@pytest.mark.parametrize(("field", "limit"), [("title", 500), ("description", 256 * 1024)])
def test_a_long_field_costs_only_its_own_record(team, field, limit):
    team.use_tasks([{"id": "fits", field: "x" * limit}, {"id": "long", field: "x" * (limit + 1)}])
    result = team.owner.records()
    assert [card["id"] for card in result["cards"]] == ["fits"]
    assert result["problems"][0].startswith(f"long is not a task: {field} has {limit + 1:,} ")
