"""`team init`, and the commands that it is given."""

import pytest


@pytest.mark.parametrize("command", ["pytest -q", "true", "a: 'b' \"c\" # {d}", "one\n\ttwo \u2028 \U0001f984 \x7f"])
def test_its_commands_reach_the_team_file_as_they_were_typed(team, command):
    (team.root / ".agents/team.yaml").unlink()
    assert team.shell("init", "null", "--verify", command, "--setup", command).code == 0
    workspace = team.owner.workspace()
    assert (workspace["verify"], workspace["setup"]) == (command, [command])


def test_it_says_that_a_team_file_which_is_there_got_no_verify(team):
    before = (team.root / ".agents/team.yaml").read_text()
    assert "is unchanged: set verify in it yourself" in team.shell("init", "--verify", "make test").out
    assert (team.root / ".agents/team.yaml").read_text() == before
