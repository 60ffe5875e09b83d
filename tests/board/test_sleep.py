"""Time in which nobody could call counts against nobody."""

import time

import pytest


@pytest.fixture
def sleep(team, monkeypatch):
    """As on a real machine, the wall clock moves on and the monotonic one does not."""

    def for_(minutes):
        wall = time.time
        monkeypatch.setattr(time, "time", lambda: wall() + minutes * 60)

    return for_


def test_a_lease_and_a_hold_have_as_long_left_after_sleep_as_before(team, sleep):
    holder, peer = team.connect("docs"), team.member("api-core")
    team.lead.add()
    holder.pull(), holder.hold(["src"])
    team.clock.advance(minutes=20)
    peer.pull()
    sleep(minutes=8 * 60)
    assert (peer.pull(), peer.refused("hold", ["src"])) == (None, "path.held")
    team.clock.advance(minutes=9)
    assert peer.pull() is None
    team.clock.advance(minutes=2)
    assert peer.pull() == "1"


def test_sleep_revives_no_lease_that_had_run_out(team, sleep):
    team.lead.add()
    team.member("docs").pull()
    team.clock.advance(minutes=35)
    team.lead.add(blocked_by=["1"])
    sleep(minutes=60)
    assert team.member("api-core").pull() == "1"


def test_a_pause_that_ends_in_sleep_leaves_a_moment_to_wake_up_in(team, sleep):
    docs, peer = team.member("docs"), team.member("api-core")
    team.lead.add()
    docs.pull(), docs.pause("2h")
    team.clock.advance(minutes=60)
    peer.pull()
    sleep(minutes=5 * 60)
    assert peer.pull() is None
