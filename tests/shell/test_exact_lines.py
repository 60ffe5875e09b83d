"""Phrasings that the manual's wording invites, and lines that a script may compare whole."""

import pytest


def test_the_task_files_refusals_are_whole_lines_and_the_repair_names_the_file(team):
    team.use_tasks("tasks:\n  - id: a\n")
    assert team.shell("next", id="web").err.splitlines() == [
        "team next: the task file is not a list",
        "  → each record starts with `- id:` (.agents/tasks.yaml, line 1)",
    ]
    (team.root / ".agents/tasks.yaml").unlink()
    assert team.shell("next", id="web").err.splitlines()[0] == "team next: the task file is not there"
    assert ".agents/tasks.yaml" in team.shell("list").err


@pytest.mark.parametrize("word", ["card", "--ready"])
def test_next_calls_another_commands_field_unexpected(team, word):
    run = team.shell("next", word, id="web")
    assert (run.code, run.err.splitlines()[0]) == (2, f'team next: unexpected "{word}"')


def test_the_rounds_limit_may_stand_bare(team):
    team.lead.add(), team.lead.add()
    assert len(team.shell("round", 1, "--json").json["needs_you"]) == 1
    assert len(team.shell("round", "since", "1h", "--json").json["needs_you"]) == 2


def test_stdin_fills_only_one_field(team):
    assert team.shell("add", "-", "description", "-", stdin="text").code == 2
    assert team.lead.list()["total"] == 0


def test_only_a_team_file_that_is_not_there_is_mended_by_init(team):
    team.configure(seat=[])
    assert team.lead.refusal("next").repair == "mend .agents/team.yaml"
    (team.root / ".agents/team.yaml").unlink()
    assert team.lead.refusal("next").repair == "team init"
