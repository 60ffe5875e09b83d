"""The Plan tab, and the layout and the search behind it."""

import random
from itertools import pairwise

from playwright.sync_api import expect

from browsing import Board, audit
from teampage import layout
from teamrpc.board.cards import chain

MARKUP = "<img src=x onerror=alert(1)>"


def node(page, id):
    return page.locator(f'.node[data-key="{id}"]')


def plan_of(visit, team, query=""):
    return visit(Board(team, id="owner").link.replace("/?", f"/plan?{query}&"))


def test_any_graph_is_laid_out_downwards_and_its_longest_chain_is_found():
    for seed in range(40):
        chance = random.Random(seed)
        cards = [str(number) for number in range(chance.randint(2, 60))]
        edges = tuple({tuple(sorted(chance.sample(cards, 2), key=int)): None for _ in range(chance.randint(1, 90))})
        drawn = layout.lay_out(tuple(chance.sample(cards, len(cards))), edges)
        rows = {card: index for graph in drawn.graphs for index, row in enumerate(graph.rows) for card in row}
        assert sorted([*rows, *drawn.loose], key=int) == cards
        assert all(rows[start] < rows[end] for start, end in edges)
        for graph in drawn.graphs:
            assert all([*row.values()] == sorted({*row.values()} & {*range(graph.columns)}) for row in graph.rows)
        depth, reach = {}, {}
        lines = [line[:2] for graph in drawn.graphs for line in graph.lines]
        waits = {card: [start for start, end in edges if end == card] for card in cards}
        for card in cards:
            depth[card] = 1 + max((depth[other] for other in waits[card]), default=0)
            reach[card] = {each for start, end in lines if end == card for each in (start, *reach[start])}
        assert set(lines) <= set(edges) and all(start in reach[end] for start, end in edges)
        longest = chain.longest(waits, ())
        assert len(longest) == max(depth.values()) and set(pairwise(longest)) <= set(edges)


def test_a_cycle_is_drawn_and_searched_to_an_end():
    [graph] = layout.lay_out(("a", "b", "c"), (("a", "b"), ("b", "c"), ("c", "a"), ("a", "a"))).graphs
    assert len(graph.rows) == 3
    assert sorted(chain.longest({"a": ["c", "a"], "b": ["a"], "c": ["b"]}, ())) == ["a", "b", "c"]


def test_the_plan_shows_what_waits_on_what_and_follows_a_landing(team, visit, axe, card):
    owner, api = team.owner, team.member("api-core")
    owner.add("Bill in euros", id="euros")
    owner.add("Store", id="store", parent="euros")
    owner.add(MARKUP, id="print", parent="euros", blocked_by=["store"])
    owner.add("Launch", id="launch", blocked_by=["euros", card])
    api.start(api.claim("store")["card"])
    page = plan_of(visit, team)
    expect(page.locator(".chain .id")).to_have_text(["#store", "#print", "#euros", "#launch"])
    expect(node(page, card)).to_contain_text("can be taken")
    expect(node(page, "store")).to_contain_text("under way api-core")
    expect(node(page, "print")).to_contain_text(f"{MARKUP} waits on #store")
    expect(page.locator("path.on-chain")).to_have_count(2)
    above, below = (node(page, id).bounding_box() for id in ("store", "print"))
    line = page.locator('path[data-start="store"]').bounding_box()
    assert abs(line["y"] - above["y"] - above["height"]) < 6 and abs(line["y"] + line["height"] - below["y"]) < 6
    node(page, "launch").hover()
    expect(page.locator(".node.lit")).to_have_count(2)
    audit(page, axe)

    api.done("store")
    expect(node(page, "euros")).to_contain_text("1 of 2 landed")
    expect(node(page, "print")).to_contain_text("can be taken")
    assert node(page, "print").bounding_box() == below
    node(page, card).locator(".card-link").click()
    expect(page.locator("#card")).to_contain_text("Split")
    page.keyboard.press("Escape")

    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".graph > svg").first).to_be_hidden()
    audit(page, axe)
    node(page, "euros").locator(".into").click()
    expect(page.locator(".node .id")).to_have_text(["#store", "#print"])


def test_a_large_plan_folds_and_says_what_it_leaves_out(team, visit):
    tasks = [{"id": "old", "title": "Finished"}, {"id": "big", "title": "Large"}]
    tasks += [{"id": f"o{number}", "title": "Past", "parent": "old", "status": "done"} for number in range(5)]
    tasks += [{"id": f"b{number}", "title": "Part", "parent": "big"} for number in range(250)]
    tasks += [{"id": f"d{number}", "title": "Past", "status": "done"} for number in range(20)]
    team.use_tasks(tasks)
    page = plan_of(visit, team)
    expect(page.locator(".plan-head")).to_contain_text("277 cards, of which 201 are drawn")
    expect(page.locator(".left-out")).to_contain_text(["21 landed cards", "50 unfinished cards"])
    page.get_by_role("link", name="Draw landed cards").click()
    expect(node(page, "old")).to_contain_text("5 of 5 landed")
    expect(node(page, "o1")).to_have_count(0)
    page.get_by_role("link", name="Go into #big", exact=True).click()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".node .id")).to_have_text([f"#b{number}" for number in range(200, 250)])
    page.goto(page.url.replace("under=big", "under=nowhere"))
    expect(page.get_by_role("alert")).to_contain_text("there is no card")
