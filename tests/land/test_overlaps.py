"""`team overlaps` lists what a real merge would stop at, and nothing else."""

import pytest

from seat_worktrees import SeatWorktree


def lines(**changed):
    return "".join(f"{changed.get(name, name)}\n" for name in "abcdefghi")


@pytest.fixture
def seats(team):
    team.commit("shared", lines())
    return [SeatWorktree(team, name) for name in ("one", "two", "three")]


def overlaps(team):
    return {tuple(each["cards"]): each["paths"] for each in team.shell("overlaps", "--json").json["overlaps"]}


def test_only_a_real_conflict_is_listed_and_nothing_is_changed(team, seats):
    one, two, three = seats
    first, second, _ = (seat.begin() for seat in seats)
    assert team.shell("overlaps").lines == ["no overlaps"]
    one.commit("shared", lines(a="one"))
    one.member.done(first)
    two.write("shared", lines(a="two"))
    three.write("shared", lines(i="three"))
    before = [((seat.git_dir / "index").read_bytes(), seat.status()) for seat in seats]
    assert team.shell("overlaps").lines == [f"#{first} conflicts with #{second} in 1 file", "  shared"]
    assert [((seat.git_dir / "index").read_bytes(), seat.status()) for seat in seats] == before


def test_a_conflict_with_the_base_is_not_blamed_on_a_pair(team, seats):
    one, two, three = seats
    first, second = one.begin(), two.begin()
    one.write("shared", lines(a="one"))
    two.write("shared", lines(a="one", e="two"))
    team.commit("shared", lines(a="base"))
    three.begin()
    three.write("shared", lines(a="base", i="three"))
    assert overlaps(team) == {(first,): ["shared"], (second,): ["shared"]}


def test_conflicts_between_different_paths_are_found(team, seats):
    one, two, three = seats
    (team.root / "old").mkdir()
    team.commit("old/code", lines())
    first, second, third = (seat.begin() for seat in seats)
    one.git("mv", "old", "new")
    one.write("name")
    two.write("old/more")
    three.write("name/inner")
    found = overlaps(team)
    assert found == {(first, second): ["new/more"], (first, third): ["name"]}


def test_a_stacked_card_answers_only_for_its_own_changes(team, seats):
    root = team.worktree("mine")
    member, cards = team.member("stacker", root), []
    for path, text in (("shared", lines(a="lower")), ("README", "upper\n"), ("README", "top\n")):
        cards.append(member.claim(team.lead.add())["card"]["id"])
        team.commit(path, text, cwd=root)
        member.done(cards[-1])
    team.commit("later", "text\n")
    other = seats[0].begin()
    seats[0].write("shared", lines(a="other"))
    assert overlaps(team) == {(cards[0], other): ["shared"]}
