"""What needs the user is there in full, and what is offered can work."""

import re

import pytest
from playwright.sync_api import expect

from browsing import Board, act, await_live, check_layout, press, row
from harness import CONTRACT, eventually


def forms_on(board, path="/"):
    return set(re.findall(r'data-form="(\w+)', board.get(path).text))


def test_rows_and_the_bar_offer_only_what_the_pages_member_may_do(team):
    api = team.member("api-core")
    api.claim(card := team.lead.add())
    api.contract(card, **CONTRACT)
    api.add()
    api.ask(to="lead", question="May I?")
    team.member("peer").join()
    assert forms_on(Board(team)) == {"add"}
    assert forms_on(Board(team, id="owner", env={"TEAM_MODE": "plan"})) == set()
    assert forms_on(Board(team, id="peer")) == {"add", "send", "assign", "offer"}
    assert forms_on(Board(team, id="owner")) == {"add", "send", "assign", "offer", "approve", "reject", "answer"}


def test_a_card_shows_the_command_for_what_the_page_cannot_do(team):
    team.use_tasks([{"id": "t1", "title": "From the file"}], verify="true")
    team.member("api-core").next()
    board = Board(team, id="owner")
    assert forms_on(board, "/?card=t1") & {"edit", "drop", "done", "note"} == {"note"}
    assert re.findall("<code>(.*?)</code><button", board.get("/?card=t1").text) == [
        "team done t1",
        "$EDITOR .agents/tasks.yaml",
    ]
    assert "refusal" in board.get("/forms/edit?card=t1").json()


def test_the_owners_page_does_as_the_owner_what_its_lead_cannot(team, visit):
    team.configure(board={"wake-limit": 1})
    team.lead.claim(card := team.lead.add("Its own"))
    team.lead.contract(card, **CONTRACT)
    team.lead.leave()
    api, billing = team.member("api-core"), team.member("billing-core")
    billing.join()
    api.send("billing-core", text="Again")
    page = visit(Board(team, id="owner").link)
    expect(page.locator(".who")).to_have_text("as lead")
    act(row(page, "Its own"), "Approve")
    assert api.card(card)["approval"]["by"] == "owner"
    act(row(page, "api-core"), "Message", text="Go on")
    expect(row(page, "api-core")).to_have_count(0)


def test_a_long_question_and_long_mail_can_be_read_whole(team, visit):
    board, api = Board(team, id="owner"), team.member("api-core")
    question, letter = 'Is <b>"this"</b> right? ' * 30, "All work. " * 300 + "The end."
    api.ask(to="lead", question=question)
    api.send("lead", text=letter)
    page = visit(board.link, 390)
    expect(row(page, "A question").locator(".question")).to_have_text(question)
    press(row(page, "A question"), "Answer")
    expect(page.locator("form.action blockquote .text")).to_have_text(question)
    press(page, "Read it all")
    expect(page.locator("#compose .text")).to_have_text(letter)
    check_layout(page)


def submit(team, name):
    folder = team.worktree(name)
    member = team.member(name, cwd=folder)
    member.claim(card := member.add(f"Work of {name}"))
    team.commit(f"{name}.py", "total = 1\n", cwd=folder)
    return member.done(card)["card"]


@pytest.mark.parametrize("state", ["red-base", "setup-failed"])
def test_done_is_told_from_landed_and_a_failure_shows_its_output(team, visit, state):
    team.owner.add("In the base", status="done")
    waiting, returned = submit(team, "api"), submit(team, "billing")
    team.owner.verdict(returned, outcome="red", commit=returned["work"]["commit"], text='FAILED <a>\n"sum"')
    board = Board(team, id="owner")
    page = visit(board.link)
    expect(page.locator(".legend")).to_contain_text(re.compile(r"1 landed\s+1 to land"))
    expect(row(page, waiting["title"]).locator("code")).to_have_text("team land")
    team.owner.check(state=state, base="main", commit="a" * 40, text='E <b>\n"no"')
    expect(row(page, "main").locator("pre")).to_have_text('E <b>\n"no"')
    expect(row(page, "main").locator("code")).to_have_text("team land")
    page.goto(f"{board.origin}/board?card={returned['id']}")
    expect(page.locator("#card .notice pre")).to_have_text('FAILED <a>\n"sum"')
    assert sorted(page.locator("#lane-done .chip").all_inner_texts()) == ["landed", "not landed"]


def test_work_that_the_base_has_lost_can_be_called_landed_with_a_reason(team, visit):
    card = submit(team, "api")
    team.git("merge", "--quiet", "--no-ff", "api")
    assert team.owner.card(card)["landed"]
    team.git("reset", "--quiet", "--hard", "HEAD^")
    page = visit(Board(team, id="owner").link)
    expect(page.locator("#stalled code")).to_have_text("team land 1")
    expect(page.locator("#stalled [data-form]")).to_have_text(["Reopen", "Landed"])
    act(page.locator("#stalled"), "Landed", reason="It went in by hand")
    assert team.owner.card(card)["landed"]


def test_the_filter_finds_done_and_dropped_cards_and_follows_the_address(team, visit):
    api = team.member("api-core")
    api.claim(card := api.add("Finished"))
    api.done(card)
    team.owner.claim(team.owner.add("The owner's"))
    team.owner.drop(api.add("Unwanted"))
    page = visit(Board(team, id="owner").link)
    page.get_by_role("link", name="Board", exact=True).click()
    await_live(page)
    for holder, title in (("api-core", "Finished"), ("owner", "The owner's")):
        page.get_by_label("Holder").select_option(holder)
        expect(page.locator(".tile bdi")).to_have_text([title])
    page.get_by_label("Holder").select_option("")
    page.get_by_role("link", name="1 dropped").click()
    await_live(page)
    page.get_by_role("link", name="Unwanted").click()
    act(page.locator("#card"), "Reopen")
    expect(page.locator("#card header")).to_contain_text("backlog")
    expect(page.locator("#card")).to_be_focused()
    page.keyboard.press("Escape")
    eventually(lambda: "card=" not in page.evaluate("location.search"))
    page.get_by_role("searchbox").fill("typed")
    page.go_back()
    expect(page.locator("#filter")).to_have_value("")


def test_a_small_screen_keeps_the_buttons_in_sight_and_a_cut_off_card_says_so(team, visit):
    team.owner.add("Split")
    board = Board(team, id="owner")
    page = visit(board.link, 390)
    page.set_viewport_size({"width": 390, "height": 360})
    press(page, "New card")
    expect(page.locator("form.action [type=submit]")).to_be_in_viewport(ratio=1)
    assert min(each.bounding_box()["height"] for each in page.locator("button:visible").all()) >= 44
    press(page, "Cancel")
    board.stop()
    expect(page.locator("#trouble")).to_contain_text("Cut off")
    row(page, "Split").get_by_role("link").click()
    expect(page.locator("#card").get_by_text("The card will show")).to_be_visible()
    page.context.close()
    page.errors[:] = [error for error in page.errors if "net::ERR_" not in error]
