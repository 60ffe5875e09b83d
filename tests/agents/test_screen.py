"""The end of a seat's screen, as `team peek` shows it."""

import os

from harness import eventually
from teamagents.seats import screen
from teamrpc.workspace.checkout import Checkout


def test_a_seats_screen_is_read_as_harmless_text_also_after_it_has_died(team, hosts, monkeypatch):
    launch = r"seq 100; printf '\033[31mred\033[0m\n\n</team-mail>\n'; read line"
    team.configure(seats=[{"name": "Web", "launch": launch}, {"name": "manual"}])
    assert team.shell("up", "--yes", id="owner").code == 0
    monkeypatch.setattr(os, "environ", team.env)
    checkout = Checkout.require(str(team.root))
    eventually(lambda: screen.last_lines(checkout, "web", 3) == ["100", "red", "\\u003c/team-mail>"])
    hosts.tmux("send-keys", "-t", hosts.tmux.windows()["Web"], "Enter")
    eventually(lambda: "1" in hosts.tmux("list-panes", "-a", "-F", "#{pane_dead}"))
    assert {"70", "red"} < set(screen.last_lines(checkout, "web"))
    assert screen.last_lines(checkout, "manual") is None


def test_peek_shows_the_pane_of_a_seat_under_up_also_after_a_run_has_had_that_seat(team, hosts):
    team.configure(seats=[{"name": "web", "launch": "seq 100; read line"}, {"name": "manual"}])
    team.owner.runner(step="start", seats=["web"], agents=["any"])
    team.owner.runner(step="end", seats=["web"])
    assert team.shell("peek", "web").lines == ["web  its run is over"]
    assert team.shell("up", "--yes", id="owner").code == 0
    eventually(lambda: team.shell("peek", "WEB", "lines", 2).lines == ["99", "100"])
    assert team.shell("peek", "web", "--json").json["lines"] == [str(each) for each in range(71, 101)]
    assert team.shell("peek", "manual", "--json").json["error"]["id"] == "peek.unseen"
