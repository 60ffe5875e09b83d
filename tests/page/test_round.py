"""A lead's round in Chromium, at each width and in each theme."""

import pytest
from playwright.sync_api import expect

from browsing import Board, act, audit, await_live, check_layout, press, row
from harness import CONTRACT, eventually

HOSTILE = "<img src=x onerror=alert(1)> \"'></textarea><script>alert(2)</script> {{7*7}} \u202egnp.exe"
UNBROKEN = "W" * 300


def fill_the_board(team):
    api, gone = team.member("api-core"), team.member("docs-writer")
    for title in ("To approve", "To reject", "To review", "To unblock"):
        api.claim(api.add(title, priority="high"))
    for card in "123":
        rev = api.contract(card, **CONTRACT)["card"]["rev"]
    team.owner.approve("3", rev=rev)
    api.start("3")
    api.done("3", note="All three jobs run")
    api.block("4", kind="decision", note="Which currency?")
    gone.claim(gone.add("To reclaim"))
    gone.start("5")
    gone.leave()
    api.add("To assign", priority="urgent")
    api.add("To offer")
    api.add("To wait", blocked_by=["1"])
    api.ask(to="lead", question="Drop the duplicates?")
    return api


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("width", [390, 1280, 2560])
def test_a_leads_round(team, visit, axe, width, theme):
    board = Board(team, id="owner")
    api = fill_the_board(team)
    page = visit(board.link, width, theme)
    expect(page).to_have_title("(8) beacon · Team")
    assert "token" not in page.url
    expect(page.locator(".agent h3")).to_have_text(["lead", "api-core", "docs-writer"])
    expect(page.locator(".agent").first.locator(".chip")).to_have_text(["lead", "you", "5 unread"])
    expect(row(page, "To unblock").locator(".reason")).to_contain_text("Which currency?")
    expect(row(page, "To review").locator("code")).to_have_text("team review 3")
    tops = {page.locator(f"#{band}").bounding_box()["y"] for band in ("signature", "unclaimed", "stalled")}
    assert len(tops) == (1 if width == 2560 else 3)
    ground = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(ground) < 128) == (theme == "dark")
    row(page, "To review").get_by_role("button", name="Review").click()
    expect(page.locator("form.action")).to_contain_text("Three jobs")
    audit(page, axe)
    page.keyboard.press("Escape")
    assert team.owner.round()["counts"]["waiting"] == 5  # Looking has consumed nothing.

    act(row(page, "To approve"), "Approve")
    act(row(page, "To reject"), "Reject", reason="It tests nothing")
    act(row(page, "To review"), "Review", reason="I read the diff")
    act(row(page, "A question"), "Answer", text="Yes, drop them")
    act(row(page, "To unblock"), "Unblock", note="Use EUR")
    act(row(page, "To reclaim"), "Reclaim")
    act(row(page, "To assign"), "Assign", to="api-core")
    act(row(page, "To offer"), "Offer")
    act(page.locator(".bar"), "Message", to="api-core", text="Good work")
    act(page.locator(".bar"), "New card", title="Brand new", blocked_by="1, 2")
    expect(page.locator("#signature li")).to_have_text(["Nothing to sign or answer"])
    cards = {card["title"]: card for card in api.list()["cards"]}
    assert cards["To approve"]["approval"]["by"] == "lead"
    assert cards["To reject"]["contract"]["rejected"] == "It tests nothing"
    assert (cards["To review"]["lane"], cards["To review"]["review"]["reason"]) == ("done", "I read the diff")
    assert (cards["To unblock"]["lane"], cards["To reclaim"]["lane"]) == ("plan", "backlog")
    assert cards["To assign"]["holder"] == "api-core" and cards["To offer"]["offered_at"]
    assert cards["Brand new"]["blocked_by"] == ["1", "2"]
    assert {"Yes, drop them", "Good work"} <= {mail["text"] for mail in api.mail()}
    assert not team.owner.round()["agents"][0]["unread"]  # Each notice has gone with its cause.
    api.send("lead", text="Thanks")
    api.send("lead", text="On to the next")
    page.get_by_role("button", name="Mark mine read").click()
    eventually(lambda: not team.owner.round()["agents"][0]["unread"])

    page.get_by_role("link", name="Board", exact=True).click()
    await_live(page)
    expect(page.locator(".tile")).to_have_count(9)
    audit(page, axe)
    page.get_by_role("searchbox").press_sequentially("approve")
    expect(page.locator(".tile")).to_have_count(1)
    page.locator(".tile a").click()
    card = page.get_by_role("dialog", name="Card")
    expect(card.locator(".contract")).to_contain_text("approved by lead")
    expect(card.locator(".related a")).to_have_text(["#8 To wait", "#9 Brand new"])
    act(card, "Note", text="Start with the tests")
    expect(card.locator(".notes")).to_contain_text("Start with the tests")
    expect(card.locator(".rail li").last).to_contain_text("api-core added")
    audit(page, axe)


def test_users_text_stays_text_and_breaks_no_layout(team, visit):
    board = Board(team, id="owner")
    member, text = team.member("w" * 40), f"{HOSTILE} {UNBROKEN}"
    card = member.add(text, description=f"\n\t{text}\n", priority="<b>x</b>" + "W" * 60, milestone=HOSTILE, id="i" * 80)
    member.claim(card)
    member.contract(card, **dict.fromkeys(CONTRACT, text))
    member.block(card, kind="decision", note=text)
    member.ask(to="lead", question=text)
    page = visit(board.link, 390)

    def check(place):
        expect(page.locator(place).first).to_contain_text(HOSTILE.replace("\u202e", "\\u202e"))
        assert page.locator("img[src=x], script:not([src])").count() == 0
        check_layout(page)

    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 900})
        for place in ("#stalled .subject", "#stalled .reason", ".missions", ".mail .text", "#blocked"):
            check(place)
    page.goto(f"{board.origin}/board")
    check(".tile")
    page.locator(".tile a").click()
    for place in ("#card h2", "#card .contract", "#card .notes"):
        check(place)
    act(page.locator("#card"), "Edit", priority="low")
    edited = member.card(card)
    assert (edited["title"], edited["description"], edited["priority"]) == (text, card["description"], "low")
    assert team.owner.log(card)["events"][-1]["detail"] == "priority"


def test_a_card_shows_its_family_and_its_forms_change_it(team, visit, axe):
    board, api = Board(team, id="owner"), team.member("api-core")
    api.add("Bill in euros", id="epic")
    api.add("Store it", id="story", parent="epic")
    api.add(HOSTILE, id="step", parent="story")
    api.add("Choose a rate", id="rate", parent="epic", status="done")
    api.add("Other work", id="other")
    page = visit(board.link, 390)
    page.goto(f"{board.origin}/board")
    page.locator(".tile[data-key=epic] a").click()
    children = page.locator("#card [data-key=children]")
    expect(children).to_contain_text("1 of 2 landed")
    expect(children.locator("li")).to_have_count(3)
    audit(page, axe)
    children.locator("li[data-depth='2'] a").click()
    expect(page.locator("#card .terms")).to_contain_text("Bill in euros")
    act(page.locator("#card"), "Edit", parent="epic", labels="needs design, db")
    act(page.locator("#card"), "Block", on="other")
    expect(page.locator("#card .notice")).to_contain_text("waits for #other")
    assert (api.card("step")["parent"], api.card("step")["labels"]) == ("epic", ["needs design", "db"])


def test_an_empty_board_says_what_to_do(team, visit, axe):
    page = visit(Board(team).link, 390)
    expect(page).to_have_title("beacon · Team")
    expect(page.locator(".welcome")).to_contain_text("team init")
    audit(page, axe)
    act(page.locator(".welcome"), "Add the first card", title="The first")
    expect(row(page, "The first")).to_be_visible()
    expect(page.locator(".welcome")).to_have_count(0)


def test_a_contract_that_changed_under_the_form_is_not_signed(team, visit):
    board = Board(team, id="owner")
    api = fill_the_board(team)
    page = visit(board.link)
    row(page, "To approve").get_by_role("button", name="Approve").click()
    form = page.locator("form.action")
    expect(form).to_contain_text("Three jobs")
    api.contract("1", acceptance="Anything goes")
    expect(page.locator("#recent li").first).to_contain_text("contracted")
    form.locator("[type=submit]").click()
    expect(form.get_by_role("alert")).to_contain_text("is not as it was")
    form.locator(".remedies").get_by_role("link", name="#1").click()
    expect(page.locator("#card .contract")).to_contain_text("Anything goes")
    page.keyboard.press("Escape")
    assert api.card("1")["approval"] is None
    row(page, "To approve").get_by_role("button", name="Approve", exact=True).click()
    expect(form).to_contain_text("Anything goes")


def test_a_refusals_remedy_is_a_button_that_works(team, visit):
    board, api = Board(team, id="owner"), team.member("api-core")
    api.ask(to="lead", question="Which currency?")
    page = visit(board.link)
    row(page, "A question").get_by_role("button", name="Answer").click()
    page.get_by_label("Your answer").fill("EUR")
    team.owner.answer(1, text="USD")
    page.locator("form.action [type=submit]").click()
    press(page.get_by_role("alert"), "Message")
    page.get_by_role("textbox", name="Message").fill("No, EUR")
    press(page, "Send")
    expect(page.locator("form.action")).to_have_count(0)
    assert [mail["text"] for mail in api.mail()] == ["USD", "No, EUR"]


def test_a_row_that_no_form_can_mend_shows_the_command(team, visit):
    team.use_tasks([{"id": "t1", "title": "Stranded", "blocked-by": ["nowhere"]}])
    stranded = row(visit(Board(team).link), "Stranded")
    expect(stranded.locator("code")).to_have_text("$EDITOR .agents/tasks.yaml")
    expect(stranded.locator("[data-form]")).to_have_count(0)


def test_the_keyboard_alone_does_the_work(team, visit):
    board = Board(team, id="owner")
    api = fill_the_board(team)
    page = visit(board.link)
    hit = page.keyboard.press
    for key in "jjjk":
        hit(key)
    hit("Enter")
    expect(page.locator("#card h2")).to_have_text("To reject")
    hit("Escape")
    expect(row(page, "To reject").get_by_role("link")).to_be_focused()
    hit("a")
    expect(page.locator("form.action")).to_be_focused()
    hit("Control+Enter")
    expect(row(page, "To review").get_by_role("link", name="To review")).to_be_focused()
    assert api.card("2")["approval"]

    hit("n")
    expect(page.get_by_label("Title")).to_be_focused()
    page.keyboard.type("jab n/m")
    hit("Escape")
    hit("b")
    page.wait_for_url("**/board")
    await_live(page)
    hit("n")
    expect(page.get_by_label("Title")).to_have_value("jab n/m")
    hit("Enter")
    expect(page.locator("#compose")).to_be_hidden()
    expect(page.locator(".tile")).to_have_count(9)
    hit("/")
    page.keyboard.type("jab")
    expect(page.locator(".tile")).to_have_count(1)


def test_a_long_lane_is_paged_and_the_address_keeps_the_view(team, visit):
    team.use_tasks([{"id": f"t{number}", "title": f"Task {number}"} for number in range(230)])
    page = visit(Board(team).link)
    page.get_by_role("link", name="and 30 more, on the Board").click()
    page.get_by_role("link", name="See all 230").click()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".tile")).to_have_count(110)
    page.get_by_role("link", name="Previous page").click()
    expect(page.locator(".tile")).to_have_count(120)
    page.get_by_role("link", name="Next page").click()
    await_live(page)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.get_by_role("link", name="Task 229").click()
    page.reload()
    expect(page.locator("#card h2")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.go_back()
    expect(page.locator("#card")).to_be_hidden()
    expect(page.locator(".tile")).to_have_count(110)
