"""An action lands on what the user saw, and happens once."""

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from browsing import Board, act, await_live, press, row
from harness import CONTRACT, Team, eventually


def send(page):
    page.locator("form.action [type=submit]").click()


def alert(page):
    return page.locator("form.action").get_by_role("alert")


def open_card(visit, board, id):
    page = visit(f"{board.link}&card={id}")
    return page, page.locator("#card")


def release(page, held):
    """Let a request go on that was held back. Playwright hears of one only during a call."""
    eventually(lambda: page.evaluate("true") and held)[0].continue_()


def send_and_lose_the_answer(page):
    def lose(route):
        route.fetch()
        route.abort()

    page.route("**/actions/*", lose, times=1)
    send(page)
    expect(alert(page)).to_contain_text("did not answer")
    page.errors[:] = [error for error in page.errors if "net::ERR_" not in error]


@pytest.mark.parametrize(("key", "field"), [("n", "title"), ("m", "text")])
def test_a_draft_whose_answer_was_lost_is_carried_out_once(team, visit, key, field):
    api = team.member("api-core")
    page = visit(Board(team, id="owner").link)

    def made():
        return [each[field] for each in (*api.list()["cards"], *api.mail())]

    def lose(text):
        page.keyboard.press(key)
        page.locator(f"form.action [name={field}]").fill(text)
        if key == "m":
            page.locator("[name=to]").select_option("api-core")
        send_and_lose_the_answer(page)
        page.reload()
        await_live(page)
        page.keyboard.press(key)
        expect(page.locator(".restored")).to_be_visible()

    lose("One")
    send(page)
    expect(page.locator("form.action")).to_have_count(0)
    assert made() == ["One"]

    lose("Two")
    page.locator(f"form.action [name={field}]").fill("Three")
    send(page)
    expect(alert(page)).to_contain_text("did arrive")
    assert made() == ["One", "Two"]
    press(page, "Send this as well")
    expect(page.locator("form.action")).to_have_count(0)
    assert made() == ["One", "Two", "Three"]


def test_an_edit_over_anothers_shows_both_texts_and_can_go_on(team, visit):
    api, card = team.member("api-core"), team.owner.add("Split")
    page, drawer = open_card(visit, Board(team, id="owner"), 1)
    press(drawer, "Edit")
    page.get_by_label("Title").fill("My title")
    api.edit(card, title="Their <title>", description="Their details", priority="low")
    send(page)
    expect(alert(page).locator("dd")).to_have_text(["Their <title>", "My title"])
    page.get_by_label("Description").fill("My details")
    press(page, "Save mine over it")
    expect(alert(page).locator("dd")).to_have_text(["Their <title>", "My title", "Their details", "My details"])
    assert api.card(card)["title"] == "Their <title>"
    press(page, "Save mine over it")
    expect(drawer.locator("article > h2")).to_have_text("My title")
    assert (api.card(card)["description"], api.card(card)["priority"]) == ("My details", "low")


def test_a_kept_draft_is_over_the_text_that_it_was_typed_over(team, visit, card):
    api = team.member("api-core")
    page, drawer = open_card(visit, Board(team, id="owner"), card)
    press(drawer, "Contract")
    page.get_by_label("Goal").fill("Mine")
    page.keyboard.press("Escape")
    api.contract(card, goal="Theirs")
    expect(drawer.locator(".contract")).to_contain_text("Theirs")
    press(drawer, "Contract")
    send(page)
    expect(alert(page).locator("dd")).to_have_text(["Theirs", "Mine"])
    assert api.card(card)["contract"]["goal"] == "Theirs"


def test_a_move_is_refused_once_its_cause_has_changed(team, visit, card):
    gone, live = team.member("gone"), team.member("live")
    gone.claim(card)
    gone.leave()
    page = visit(Board(team, id="owner").link)
    press(row(page, "Split"), "Reclaim")
    expect(page.locator("form.action")).to_be_visible()
    team.owner.reclaim(card)
    live.claim(card)
    send(page)
    expect(alert(page)).to_contain_text("live holds it now")
    press(page, "Cancel")

    team.owner.approve(card, rev=live.contract(card, **CONTRACT)["card"]["rev"])
    live.start(card)
    live.done(card)
    press(row(page, "Split").filter(has_text="awaits review"), "Reject")
    page.get_by_label("Reason").fill("No tests")
    team.owner.review(card, exit=1)
    for _ in range(2):
        with page.expect_response("**/actions/reject*"):
            send(page)
        expect(alert(page)).to_contain_text("failed a review")
    assert live.card(card)["approval"]
    live.done(card)
    press(page, "Look again")
    expect(alert(page)).to_have_count(0)
    expect(page.get_by_label("Reason")).to_have_value("No tests")
    send(page)
    expect(page.locator("form.action")).to_have_count(0)
    assert (live.card(card)["lane"], bool(live.card(card)["approval"])) == ("execute", True)


def test_a_reclaim_is_refused_once_its_holder_is_back_and_can_still_be_made(team, visit):
    api = team.member("api-core")
    api.claim(card := api.add("Split"))
    api.leave()
    page = visit(Board(team, id="owner").link)
    press(row(page, "Split"), "Reclaim")
    expect(page.locator("form.action")).to_be_visible()
    api.join()
    send(page)
    expect(alert(page)).to_contain_text("api-core is back")
    assert api.card(card)["holder"] == "api-core"
    press(alert(page), "Reclaim")
    expect(alert(page)).to_have_count(0)
    send(page)
    expect(page.locator("form.action")).to_have_count(0)
    assert api.card(card)["holder"] is None


def test_a_tab_does_nothing_to_another_board_on_its_port(team, visit, tmp_path_factory):
    team.owner.add("Ours")
    first = Board(team, id="owner")
    page, drawer = open_card(visit, first, 1)
    press(drawer, "Drop")
    expect(page.locator("form.action")).to_be_visible()
    first.stop()
    other = Team(tmp_path_factory.mktemp("other"))
    try:
        other.owner.add("Theirs")
        page.context.new_page().goto(Board(other, id="owner", port=first.url.port).link)
        expect(page.locator("#trouble")).to_contain_text("another board")
        send(page)
        expect(alert(page)).to_contain_text("another board")
        expect(drawer.locator("article > h2")).to_have_text("Ours")
        assert other.owner.card(1)["lane"] == "backlog"
    finally:
        page.context.close()
        other.close()
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


def test_a_double_click_is_one_action(team, visit):
    board, api = Board(team, id="owner"), team.member("api-core")
    api.add("Split")
    for text in ("One", "Two", "Three"):
        api.send("lead", text=text)
    page = visit(board.link)

    def double_click(target, once_it_shows):
        """Its second press comes after the page has changed under the pointer."""
        target.click()
        once_it_shows()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    mails = page.locator(".mail")
    double_click(mails.first.get_by_role("button", name="Mark read"), lambda: expect(mails).to_have_count(2))
    act(page.locator(".bar"), "New card", title="After it")
    assert team.owner.round()["counts"]["waiting"] == 2
    page.goto(f"{board.origin}/board")
    await_live(page)
    title = page.locator("#card article > h2")
    double_click(page.locator(".tile a").first, lambda: expect(title).to_be_visible())
    assert title.is_visible()


def test_a_refusal_shows_though_its_form_was_closed_meanwhile(team, visit):
    page, held = visit(Board(team).link), []
    page.route("**/actions/*", lambda route: held.append(route))
    page.keyboard.press("n")
    page.get_by_label("Title").fill("x" * 2000)
    send(page)
    page.keyboard.press("Escape")
    expect(page.locator("form.action")).to_have_count(0)
    release(page, held)
    expect(page.locator("#toasts")).to_contain_text("the limit is")


def test_no_button_can_be_pressed_before_the_scripts_have_run(team, visit):
    page, held = visit(Board(team).link), []
    page.route("**/forms.js", lambda route: held.append(route))
    page.reload(wait_until="commit")
    page.wait_for_function("document.readyState === 'interactive'", polling=20)
    with pytest.raises(PlaywrightTimeout):
        page.get_by_role("button", name="New card").click(timeout=1000)
    release(page, held)
    act(page.locator(".bar"), "New card", title="Early")
