import select

import pytest

from harness import TEAM, eventually
from teamrpc.store.postgres import driver, pipeline


@pytest.fixture
def by_proxy(shared, postgres, proxy):
    """The environment of a caller whose link to the database can be cut."""
    return {"TEAM_STORE": shared.env["TEAM_STORE"].replace(f":{postgres.port}/", f":{proxy.port}/")}


def connect(team, name, env, **options):
    direct, team.env = team.env, {**team.env, **env}
    member = team.connect(name, **options)
    team.env = direct
    return member


def agent(team, name):
    return next(each for each in team.owner.round()["agents"] if each["name"] == name)


@pytest.mark.parametrize("lost", ["request", "answer"])
def test_a_write_happens_once_wherever_its_connection_is_cut(shared, proxy, by_proxy, lost):
    receiver, sender = shared.member("receiver"), connect(shared, "owner", by_proxy, transient=True)
    sender.send("receiver", text="0")
    for trip in range(1, 30):
        proxy.cut_at = (proxy.round_trips + trip, lost)
        assert sender.send("receiver", text=str(trip))["mail"]["id"] == trip + 1
        if proxy.cut_at:
            break
    assert 3 < trip < 29
    assert [mail["text"] for mail in receiver.mail()] == [str(number) for number in range(trip + 1)]


@pytest.mark.parametrize(("lost", "made"), [("request", False), ("answer", True)])
def test_a_commit_that_cannot_be_settled_is_unknown_and_a_key_makes_it_safe(
    shared, proxy, by_proxy, monkeypatch, lost, made
):
    monkeypatch.setattr(driver, "_TIME_TO_SETTLE", 0.5)
    adder = connect(shared, "owner", by_proxy, transient=True)
    for key in "abc":
        before = proxy.round_trips
        adder.add(key=key)
    proxy.cut_at, proxy.down_after_cut = (2 * proxy.round_trips - before, lost), True
    assert adder.refused("add", "A task", key="d") == "store.unknown"
    assert shared.owner.list()["total"] == 3 + made
    proxy.down = False
    assert adder.add(key="d")["id"] == "4"
    assert shared.owner.list()["total"] == 4


def test_a_database_that_stops_answering_is_an_error_and_not_a_hang(shared, proxy, by_proxy, monkeypatch):
    adder = connect(shared, "lead", by_proxy, transient=True)
    adder.add()
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "SILENCE", 0.3)
        proxy.mute = proxy.down = True
        assert adder.refused("add", "Never") == "store.unreachable"
    proxy.mute = proxy.down = False
    assert adder.add()["id"] == "2"


def test_a_listener_comes_back_by_itself_and_gets_what_it_is_owed(shared, proxy, by_proxy):
    server = shared.server("api-core", env=by_proxy)
    server.call("listen", mode="wake")
    proxy.down = True
    proxy.cut()
    eventually(lambda: agent(shared, "api-core")["state"] == "gone")
    shared.connect("passer-by").join()  # A new connection sweeps the dead ones away.
    shared.lead.send("api-core", text="while you were away")
    assert server.request("team/list")["error"]["data"]["id"] == "store.unreachable"
    proxy.down = False
    assert server.notification("team/wake")["mail"][0]["text"] == "while you were away"
    assert (agent(shared, "api-core")["state"], agent(shared, "api-core")["listening"]) == ("live", "wake")
    shared.lead.send("api-core", text="and now")
    assert [server.notification("team/mail")["mail"]["id"] for _ in range(2)] == [1, 2]


def test_a_bell_rings_without_the_recheck_even_after_a_cut_or_in_the_middle_of_a_call(shared, proxy, by_proxy):
    def is_rung(timeout=30):
        return bool(select.select([channel.fileno()], [], [], timeout)[0])

    def falls_silent():
        channel.tend()
        return not is_rung(0.2)

    listener = connect(shared, "api-core", by_proxy)
    channel = listener.client.channel
    listener.listen("on")
    for disturb in (proxy.cut, lambda: None):
        disturb()
        eventually(falls_silent)
        shared.lead.send("api-core", text="hello")
        assert is_rung()
        listener.list()  # This reads the ring off the socket.
        assert is_rung(0)


def test_a_wait_outlasts_the_outage(shared, proxy, by_proxy):
    shared.use_tasks([], cadence="1s")
    waiter = shared.spawn([TEAM, "next", "--wait"], id="api-core", env=by_proxy)
    assert any(b"waiting every" in line for line in iter(waiter.stdout.readline, b""))
    proxy.down, tried = True, proxy.refused
    proxy.cut()
    eventually(lambda: proxy.refused > tried + 2)
    shared.lead.add("At last")
    proxy.down = False
    assert waiter.communicate(timeout=60)[0].endswith(b"team next: claimed 1\n")


def test_a_member_has_its_grace_after_an_outage_however_long_ago_it_last_beat(team, own_postgres):
    team.env["TEAM_STORE"] = own_postgres.url()
    team.use_tasks([{"id": "m1"}], board={"grace": "2m"})
    team.clock.advance(minutes=-10)
    team.connect("holder").pull()
    own_postgres.stop(crash=True)
    team.clock.advance(minutes=10)
    own_postgres.start()
    assert team.member("taker").pull() is None
    team.clock.advance(minutes=3)
    assert team.member("taker").pull() == "m1"
