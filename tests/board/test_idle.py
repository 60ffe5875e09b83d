"""Who is told of a card that becomes takeable."""

from teamrpc.board.members import members


def test_a_member_is_told_of_a_card_that_it_once_released(team):
    first, second = team.member("first"), team.member("second")
    card = team.lead.add()["id"]
    first.pull(), first.pull(release=True), second.pull()
    assert first.pull() is None
    second.pull(release=True)
    assert [mail["card"] for mail in first.mail()] == [card]


def test_sessions_that_ended_idle_cost_a_change_nothing(team, monkeypatch):
    for number in range(10):
        team.member(f"past-{number}").pull()
    team.clock.advance(hours=1)
    present, lead = team.member("present"), team.lead
    present.pull()
    loaded, load = set(), members.load
    monkeypatch.setattr(members, "load", lambda tx, row: loaded.add(row["name"]) or load(tx, row))
    monkeypatch.setattr(members, "everyone", lambda tx: [])  # a shared store's way to save round trips
    lead.add()
    assert loaded == {"lead", "present"}
    assert len(present.mail()) == 1
