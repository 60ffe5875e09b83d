"""The Night tab: a real run's night, and the start that each browser keeps."""

import time

from playwright.sync_api import expect

from browsing import Board, audit, await_live, press
from run.night import CRASH, Night, team_says, writes


def night_of(visit, team):
    return visit(Board(team, id="owner").link.replace("/?", "/night?"))


def titles(page, section):
    return page.locator(f"#{section} .card-link bdi")


def test_the_morning_after_a_run(team, visit, axe):
    night = Night(team)
    mend = [["run", "git merge main"], ["usage", 20_000, 0.25], *writes("README", "both\n")]
    main_moves = ["run", 'cd "$TEAM_HOME" && echo theirs > README && git commit -m Theirs README', False]
    night.agent(
        {
            "Clashes": [[[["usage", 100_000, 1], main_moves, *writes("README")]], [mend]],
            "Asks": [
                [CRASH],
                [[["tool"], ["rate_limit"]]],
                [[team_says("ask to owner question '<i>Which</i> rate?'")]],
            ],
        }
    )
    night.add("Clashes", "Asks")
    team.owner.add("Follows", blocked_by=["2"])
    assert night.run()["landed"] == ["1"]
    page = night_of(visit, team)
    expect(page.locator(".totals b")).to_have_text(["1", "1", "2"])
    expect(page.locator(".totals")).to_contain_text("5 attempts: at least 120k tokens, at least 1.25 USD")
    expect(page.locator("#landed li")).to_contain_text("by seat-1120k tokens, 1.25 USD, in 2 attempts")
    expect(page.locator("#came_back li")).to_contain_text("to seat-1now landed")
    expect(page.locator("#left .reason")).to_contain_text(["<i>Which</i> rate?", "it waits for #2"])
    expect(page.locator("#cost li").last).to_contain_text("tokens unknown, cost unknown, in 3 attempts")
    drawn = page.locator('.seat[data-key="seat-1"] a').evaluate_all("all => all.map((each) => each.classList[0])")
    assert sorted(drawn) == ["back", "failed", "landed", "other", "other", "paused", "submitted", "submitted"]
    audit(page, axe)
    page.locator(".seat .landed path").click()
    expect(page.locator("#card")).to_contain_text("Clashes")
    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    audit(page, axe)


def test_the_last_look_outlasts_a_reload_a_second_tab_and_a_new_port(team, visit, card):
    api = team.member("api-core")

    def land(title):
        api.done(api.claim(api.add(title))["card"])

    def come_back(hours):
        """A new tab of the same browser, that much later by its clock."""
        tab = page.context.new_page()
        tab.clock.set_fixed_time(time.time() + 3600 * hours)
        tab.goto(link)
        await_live(tab)
        return tab

    land("Evening")
    page = night_of(visit, team)
    expect(page.locator(".night-head")).to_contain_text("This browser has not looked before")
    expect(titles(page, "landed")).to_have_text(["Evening"])
    land("Night")
    expect(titles(page, "landed")).to_have_text(["Night", "Evening"])  # A tab that stands open has not been looked at.

    link = Board(team, id="owner").link.replace("/?", "/night?")
    morning = come_back(hours=9)
    expect(morning.locator("h2").first).to_have_text("Since you last looked")
    expect(titles(morning, "landed")).to_have_text(["Night"])
    expect(titles(morning, "left")).to_have_text(["Split"])
    morning.reload()
    expect(titles(morning, "landed")).to_have_text(["Night"])
    expect(titles(come_back(hours=9.1), "landed")).to_have_text(["Night"])

    noon = come_back(hours=13)
    expect(noon.locator("#landed li")).to_have_text("Nothing has landed")
    noon.get_by_role("link", name="The one before").click()
    expect(titles(noon, "landed")).to_have_text(["Night"])
    noon.get_by_label("Another start").fill("2020-02-03T04:05")
    press(noon, "Show")
    expect(noon.locator(".night-head")).to_contain_text("From Mon 03 Feb, 04:05")
    expect(titles(noon, "landed")).to_have_text(["Night", "Evening"])
    noon.goto(noon.url.replace("2020", "never"))
    expect(noon.get_by_role("alert")).to_contain_text("not a date and time")


def test_cards_that_came_in_done_are_no_news(team):
    (team.root / "plan.md").write_text("- [x] Long done\n- [ ] To do\n")
    assert team.shell("adopt", "plan.md", id="owner").code == 0
    assert team.owner.timeline("1h")["counts"] == {"attempts": 0, "landed": 0, "came_back": 0, "left": 1}
