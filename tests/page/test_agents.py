"""The Agents tab, during a real `team run`, and when a real agent host dies."""

import os
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browsing import Board, act, audit, press
from harness import eventually
from hosts import INTERACTIVE, Hosts, scratch_team
from models import HOST_PATIENCE, Act
from run.night import ANY_CARD, CRASH, Night

MARKUP = "<b>Reading</b> the <script>tests"


def desk(page, name):
    return page.locator(f'.desk[data-key="{name}"]')


def agents_of(visit, team, id="owner"):
    return visit(Board(team, id=id).link.replace("/?", "/agents?"))


def test_a_seat_is_watched_messaged_paused_and_resumed(team, visit, axe):
    night, go = Night(team), team.folder / "go"
    talking = [["say", f"{MARKUP}\n"], ["tool"], ["wait_for", str(go)], ["usage", 184_000, 0.61], *ANY_CARD]
    night.agent({"Round": [[CRASH], [talking]], "Later": [[[["tool"], ["sleep"]]]]})
    night.add("Round half to even", "Later")
    team.owner.edit("2", blocked_by=["1"])
    page, process = agents_of(visit, team), night.start()
    seat = desk(page, "seat-1")
    expect(seat.locator(".said")).to_contain_text(MARKUP)
    expect(seat.locator(".held")).to_contain_text("#1 Round half to even")
    expect(seat.locator(".chip")).to_have_text("at work")
    expect(seat.locator(".tries b")).to_have_text(["crashed", "under way"])
    expect(seat.locator("footer")).to_contain_text("2 attempts: tokens unknown, cost unknown")

    act(seat, "Pause", **{"for": "2h"})
    expect(seat.locator(".why")).to_have_text("Paused, ending in 1h: lead paused it")
    audit(page, axe)
    go.touch()
    expect(seat.locator("footer")).to_contain_text("2 attempts: at least 184k tokens, at least 0.61 USD")
    eventually(lambda: team.owner.card("1")["landed"])
    act(seat, "Message", text="Keep the cents")
    assert night.outcomes("2") == []
    act(seat, "Resume")
    assert "Keep the cents" in eventually(lambda: night.prompts("Later"))[0]
    [pause] = (seen := team.owner.timeline("1h"))["pauses"]
    assert pause["ends_at"] < seen["now"]

    process.kill()
    expect(seat.locator(".chip")).to_have_text("its run is over")
    expect(seat.locator(".tries li").last).to_contain_text("interrupted its run was killed")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    audit(page, axe)


def test_any_member_shows_what_the_board_knows_and_only_a_lead_may_pause(team, visit, card):
    api, _ = team.member("api-core"), team.member("web-ui")
    api.claim(card)
    api.send("owner", text="The schema is in")
    api.pause("10m")
    page = agents_of(visit, team, id="web-ui")
    member = desk(page, "api-core")
    expect(member.locator(".held")).to_contain_text("Split")
    expect(member.locator(".said li")).to_contain_text(["claimed", "to owner: The schema is in", "paused"])
    expect(member.locator("footer")).to_contain_text("Cost unknown")
    expect(member.get_by_role("button")).to_have_text(["Message"])
    press(member, "Message")
    api.note(card, text="Half way")
    expect(member.locator(".said")).to_contain_text("Half way")
    expect(member.locator("form.action")).to_be_visible()


@pytest.fixture
def hosts(team):
    if not Path("/proc/self").exists():
        pytest.skip("what a host leaves running is found in /proc, which macOS lacks")
    with scratch_team() as own:
        own.env |= {name: value for name, value in team.env.items() if name == "TEAM_STORE"}
        yield (hosts := Hosts(own))
        hosts.close()


@pytest.mark.timeout(600)
def test_a_real_host_dies_while_it_holds_a_card(hosts, visit):
    team = hosts.team
    team.owner.add("Split the invoice job")
    team.configure(seats=[{"name": "api", "launch": INTERACTIVE["claude"]}])
    hosts.install("claude").script += [Act("next", {})]
    assert team.shell("up", "--yes", id="owner").code == 0
    page = agents_of(visit, team)
    eventually(lambda: team.owner.card("1")["holder"], HOST_PATIENCE)
    expect(desk(page, "api").locator(".held")).to_contain_text("Split the invoice job")
    expect(desk(page, "api").locator("code")).to_have_text("team peek api")
    os.kill(int(hosts.tmux("list-panes", "-t", hosts.tmux.windows()["api"], "-F", "#{pane_pid}")), signal.SIGKILL)
    expect(desk(page, "api").locator(".chip")).to_have_text("gone")
    expect(desk(page, "api").locator(".why")).to_contain_text("gone")
    expect(desk(page, "api").get_by_role("button")).to_have_text(["Message"])
    page.keyboard.press("s")
    expect(page.locator("#left li")).to_contain_text("api is gone")
