"""`list` by text and holder."""


def ids(team, **filters):
    """Every page of the list, whose totals must all be true."""
    found, totals, paging = [], set(), {}
    while True:
        page = team.owner.list(limit=2, **filters, **paging)
        found += [card["id"] for card in page["cards"]]
        totals.add(page["total"])
        if not page["cursor"]:
            assert totals == {len(found)}
            return found
        paging = {"cursor": page["cursor"]}


def test_filters_page_in_pull_order_across_lanes(team):
    api = team.member("api-core")
    for title in ("Invoice tables", "Other", "Split the INVOICE job", "Export", "Invoice mail", "100% done"):
        api.add(title)
    api.edit("4", description="One row for each invoice")
    api.edit("5", priority="high")
    for card in "123":
        api.claim(card)
    api.done("1")
    api.start("3")
    assert ids(team, text="invoice") == ["5", "3", "4", "1"]
    assert ids(team, text="invoice", lane="backlog") == ["5", "4"]
    assert ids(team, holder="api-core") == ["2", "3"]
    assert ids(team, holder="api-core", text="invoice") == ["3"]
    assert ids(team, holder="api-core", lane="plan") == ["2"]
    assert ids(team, text="%") == ["6"]
    assert ids(team, text="_") == []


def test_dropped_cards_and_a_members_done_ones_are_listed_by_their_lane(team):
    api = team.member("api-core")
    api.claim(finished := api.add("Finished"))
    api.done(finished)
    team.lead.drop(api.add("Unwanted"))
    api.add("Wanted")

    def titles(**filters):
        return [card["title"] for card in api.list(**filters)["cards"]]

    assert titles(lane="dropped") == titles(lane="dropped", text="wanted") == ["Unwanted"]
    assert (titles(lane="done", holder="api-core"), titles(lane="done", holder="lead")) == (["Finished"], [])
