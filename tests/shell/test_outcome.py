"""What became of a card, as `team next` and `team round since` print it."""

from landing import Landing


def test_a_card_that_came_back_shows_the_checks_output_line_by_line_and_has_one_row_once_landed(team):
    it = Landing(team)
    team.configure(tasks={"verify": "if test -e bad; then echo first line; echo second line; exit 1; fi"})
    id = it.submit("bad")
    assert team.shell("land", "--yes", "--json", id="owner").json["returned"] == [id]
    assert "RETURNED  1" in team.shell("round", "since", "1h").out

    resumed = team.shell("next", id="author", cwd=it.work)
    assert "\n    first line\n    second line\n" in resumed.out and "\\n" not in resumed.out + resumed.err

    it.finish(id, {"bad": None, "good": "x"})
    team.shell("land", id="owner")
    morning = team.shell("round", "since", "1h").out
    assert morning.count(f"#{id} ") == 1 and "by author · came back once" in morning


def test_a_landing_that_git_does_not_show_says_so_in_the_round(team):
    id = Landing(team).submit("file")
    team.owner.landed(id, reason="shipped by hand")
    assert "without git's word: shipped by hand" in team.shell("round", "since", "1h").out
