"""What an edit overwrites can be got back from the card's log."""

from teamrpc.protocol.limits import LARGEST_TEXT


def replaced(events):
    return [(event["kind"], event["detail"]) for event in events if event["kind"].startswith("replaced")]


def test_each_overwritten_value_is_logged_whole_and_once(team):
    long = "line\n" * (LARGEST_TEXT // 5 - 1) + "end"
    card = team.lead.add("First", description=long, needs=["gpu", "docker"])
    team.lead.edit(card, title="Second", description=long)
    team.lead.edit(card, description="", needs=[], priority="high")
    team.lead.edit(card, priority="high")
    expected = [("replaced title", "First"), ("replaced description", long), ("replaced needs", "gpu, docker")]
    assert replaced(team.lead.log(card)["events"]) == expected
    assert max(len(event["detail"]) for event in team.lead.round()["recent"]) <= 1000
    exported = team.shell("export", id="owner").out
    assert team.shell("import", "-", "--replace", id="owner", stdin=exported).code == 0
    assert replaced(team.lead.log(card)["events"]) == expected


def test_so_is_a_contracts_term(team):
    team.lead.contract(team.lead.add(), goal="Split it", verify="true")
    team.lead.contract(1, goal="Merge it", verify="true")
    assert replaced(team.lead.log(1)["events"]) == [("replaced goal", "Split it")]
