"""What a host can rely on when it follows protocol.md."""

import pytest

from teamrpc.protocol.methods import ACTIONS
from teamrpc.protocol.params import fields


def woken_for(member):
    member.client.channel._listener.turn_ended()
    return [mail["card"] for wake in member.heard("team/wake") for mail in wake["mail"]]


def listening(team, name, **params):
    host = team.connect(name)
    host.listen("wake", **params)
    return host


def test_a_host_that_restarts_with_a_card_is_woken_for_it(team):
    first = team.connect("docs")
    team.lead.add()
    first.pull()
    first.listen("wake")
    assert woken_for(first) == []
    first.client.close()
    for _ in range(2):
        again = listening(team, "docs")
        assert woken_for(again) == ["1"] and len(again.mail()) == 1
        again.client.close()


def test_a_host_hears_of_cards_after_listen_alone_and_after_done(team):
    host, lead, deaf = listening(team, "docs"), listening(team, "lead"), listening(team, "helper", cards=False)
    team.owner.add()
    assert [woken_for(each) for each in (lead, deaf, host)] == [[], [], ["1"]]
    host.pull()
    team.owner.add()
    assert woken_for(host) == []
    host.done(1)
    assert woken_for(host) == ["2"]
    host.pull()
    host.next(release=True)
    assert woken_for(host) == []


def test_a_host_that_does_not_pull_by_itself_is_woken_for_a_card_that_was_there(team):
    team.owner.add()
    host = listening(team, "docs")
    team.clock.advance(seconds=2)
    assert woken_for(host) == ["1"]


def test_a_card_is_promised_to_one_member_for_two_minutes(team):
    stuck, well = listening(team, "stuck"), listening(team, "well")
    stuck.pull(), well.pull()
    team.owner.add()
    assert (woken_for(stuck), woken_for(well)) == (["1"], [])
    team.clock.advance(seconds=121)
    assert woken_for(well) == ["1"]


@pytest.mark.parametrize("busy", [True, False])
def test_a_busy_hosts_connection_keeps_its_lease(team, busy):
    team.use_tasks([{"id": "m1"}], lease="1m")
    host = listening(team, "docs")
    host.pull()
    host.listen(busy=busy)
    for _ in range(20):
        team.clock.advance(seconds=15)
        host.client.channel._beat_at = 1e-9
        host.client.channel.tend()
    assert team.member("api-core").pull() == (None if busy else "m1")


def test_a_busy_host_that_freezes_loses_its_lease(team):
    team.lead.add()
    host = listening(team, "docs")
    host.pull()
    host.listen(busy=True)
    team.clock.advance(minutes=31)
    assert team.member("api-core").pull() == "1"


@pytest.mark.parametrize("same_connection", [True, False])
def test_a_wait_gets_the_mail_though_a_connection_listens_for_wakes(team, same_connection):
    host = team.server("docs")
    host.call("listen", mode="wake")
    waiter = host if same_connection else team.server("docs", transient=True)
    waiting = waiter.begin("team/wait", {"timeout": 20})
    waiter.notification("team/waiting")
    team.lead.send("docs", text="hello")
    assert [mail["text"] for mail in waiter.response(waiting)["result"]["mail"]] == ["hello"]
    assert host.notification("team/wake", patience=0.2) is None


def test_add_and_then_assign_wake_once_within_the_gap(team, monkeypatch):
    monkeypatch.setattr("teamrpc.engine.listener._BURST", 60)
    host = listening(team, "docs")
    team.lead.add()
    [wake] = host.heard("team/wake")
    assert [step["method"] for step in wake["steps"]] == ["me", "ack"]
    team.lead.assign(1, to="docs")
    assert host.heard("team/wake") == []


def test_every_action_takes_a_key():
    assert [
        name for name, method in ACTIONS.items() if method.access == "acts" and "key" not in fields(method.params)
    ] == []


def test_a_repeated_key_gives_the_first_result_whatever_has_happened_since(team):
    team.lead.add(), team.lead.add()
    docs = team.connect("docs")
    pulled = docs.next(key="pull")
    done = docs.done(1, key="done")
    assert (docs.next(key="pull")["card"], docs.done(1, key="done")) == (pulled["card"], done)
    assert docs.card(2)["holder"] is None


def test_the_shell_does_not_run_verify_again_for_a_repeated_key(team):
    runs = team.folder / "runs"
    team.use_tasks([{"id": "m1"}], verify=f"echo ran >> {runs}")
    team.member("docs").pull()
    assert [team.shell("done", "m1", "--key", "k", id="docs").code for _ in range(2)] == [0, 0]
    assert runs.read_text() == "ran\n"


def test_a_path_called_key_can_be_held(team):
    assert team.shell("hold", "key", "src", id="docs").lines == ["holding key", "holding src"]


def test_keyed_calls_on_a_large_card_store_little(team):
    lead = team.lead
    lead.add(description="x" * 200_000)
    first = [lead.note(1, text="tiny", key=str(number)) for number in range(20)]
    assert len(team.owner.snapshot()["text"]) < 300_000
    again = lead.note(1, text="tiny", key="0")["card"]
    assert again == first[0]["card"]
