import pytest

from harness import CONTRACT


def drain(member, **params):
    order = []
    while id := member.pull(**params):
        order.append(id)
        member.done(id)
    return order


def test_a_held_card_is_renewed_though_a_better_one_appears(team):
    team.use_tasks([{"id": "m1"}])
    seat = team.member("api-core")
    first = seat.next()
    team.write_tasks([{"id": "m0", "priority": 1}, {"id": "m1"}])
    team.clock.advance(minutes=5)
    again = seat.next()
    assert (first["renewed"], again["renewed"], again["card"]["id"]) == (False, True, "m1")
    assert again["card"]["lease_until"] > first["card"]["lease_until"]
    assert again["card"]["rev"] == first["card"]["rev"]
    assert seat.pull(mine=True) == "m1"


@pytest.mark.parametrize(
    ("priorities", "order"),
    [
        (["low", 10, None, "high", 2], [4, 1, 3, 0, 2]),
        (["P4", "someday", "Normal", "P0", "backlog", "CRITICAL", "low"], [3, 5, 2, 6, 0, 4, 1]),
        ([1.5, -1, "010", 9, 0], [1, 4, 0, 3, 2]),
    ],
)
def test_priorities_order_the_pull(team, priorities, order):
    team.use_tasks([{"id": f"m{index}", "priority": each} for index, each in enumerate(priorities)])
    assert drain(team.member("api-core")) == [f"m{index}" for index in order]


@pytest.mark.parametrize(("fallback", "order"), [("file", ["m2", "m10", "1"]), ("id", ["m10", "m2", "1"])])
def test_without_priorities_the_fallback_orders_and_own_cards_follow(team, fallback, order):
    team.lead.add("The board's own")
    team.use_tasks([{"id": "m2"}, {"id": "m10"}])
    team.lead.round()
    team.use_tasks([{"id": "m2"}, {"id": "m10"}], fallback=fallback)
    assert drain(team.member("api-core")) == order


def test_release_returns_only_the_callers_lease_and_that_card_then_comes_last(team):
    team.use_tasks([{"id": "m1"}, {"id": "m2"}])
    one, other = team.member("one"), team.member("other")
    assert one.pull() == "m1"
    assert other.next(release=True)["summary"] == "nothing is held"
    assert one.next(release=True)["summary"] == "released m1"
    assert one.next(release=True)["summary"] == "nothing is held"
    assert drain(one) == ["m2", "m1"]


def test_assignees_and_what_a_seat_has_limit_its_pull(team):
    tasks = [
        {"id": "theirs", "assignee": "Web"},
        {"id": "gpu", "needs": ["GPU"]},
        {"id": "elsewhere", "repos": ["other"]},
        {"id": "here", "repos": ["beacon"]},
        {"id": "mine", "assignee": "API-Core"},
    ]
    team.use_tasks(tasks, seats=[{"name": "api-core", "has": ["gpu"]}, "web"])
    seat = team.member("api-core")
    assert drain(seat, mine=True) == ["mine"]
    assert seat.next(mine=True)["summary"] == "nothing is assigned to you"
    assert drain(seat) == ["gpu", "here"]
    team.use_tasks(tasks, seats=[{"name": "api-core"}, "web"], pull="any")
    assert drain(seat) == ["theirs"]


def test_blockers_hold_a_card_back_and_the_empty_answer_says_why(team):
    team.use_tasks([{"id": "c", "blocked-by": ["a", "b"]}, {"id": "a"}, {"id": "b"}, {"id": "d", "blocked-by": "zz"}])
    one, other, third = (team.member(name) for name in ("one", "other", "third"))
    assert (one.pull(), other.pull()) == ("a", "b")
    assert "2 wait on #a, #b, #zz" in third.next()["warnings"][0]
    assert "#a, #b" in third.refusal("claim", "c").message
    one.done("a")
    assert third.pull() is None
    other.done("b")
    assert third.pull() == "c"


def test_ordinary_calls_keep_a_lease_and_silence_loses_it(team):
    team.use_tasks([{"id": "m1"}])
    holder, taker = team.member("holder"), team.member("taker")
    holder.pull()
    holder.note("m1", text="half way")
    for call in [
        holder.list,
        holder.inbox,
        lambda: holder.refused("show", "nope"),
        lambda: holder.refused("claim", 9),
    ] * 2:
        team.clock.advance(minutes=20)
        call()
        assert taker.pull() is None
    team.clock.advance(minutes=31)
    taken = taker.next()
    assert taken["card"]["notes"][0]["text"] == "half way"
    assert all(part in taken["warnings"][0] for part in ("holder", str(team.root), "branch main", "half way"))
    assert "taker has taken it" in holder.mail()[0]["text"]
    assert holder.refused("done", "m1") == holder.refused("note", "m1", text="more") == "card.retaken"
    assert holder.next(release=True)["status"] == "none"
    assert (card := taker.card("m1"))["holder"] == "taker"
    assert card["lane"] == "execute"


def test_an_idle_connection_renews_nothing_and_a_gone_holder_loses_its_card_after_the_grace(team):
    team.use_tasks([{"id": "m1"}])
    holder, taker = team.connect("holder"), team.member("taker")
    holder.pull()
    holder.client.close()
    assert taker.pull() is None
    team.clock.advance(seconds=61)
    assert taker.pull() == "m1"


def test_a_third_lost_lease_blocks_the_card_for_the_lead(team):
    team.use_tasks([{"id": "m1"}])
    lead = team.lead
    for name in ("first", "second", "third"):
        assert team.member(name).pull() == "m1"
        team.clock.advance(minutes=31)
    assert team.member("fourth").pull() is None
    assert lead.card("m1")["lane"] == "blocked"
    assert "lost 3 times" in lead.mail()[0]["text"]
    lead.unblock("m1")
    assert team.member("fourth").pull() == "m1"


def test_next_leases_a_handed_card_before_it_takes_one(team):
    team.use_tasks([{"id": "best", "priority": 1}, {"id": "handed"}])
    seat = team.member("api-core")
    team.lead.assign("handed", to="api-core", note="start with the tests")
    pulled = seat.next()
    assert (pulled["card"]["id"], pulled["card"]["lane"]) == ("handed", "execute")
    assert pulled["warnings"] == ['lead handed you #handed: "start with the tests"']
    assert seat.mail() == []


@pytest.mark.parametrize(
    "act", [lambda seat: seat.block("m1", kind="decision", note="which?"), lambda seat: seat.contract("m1", **CONTRACT)]
)
def test_a_card_that_waits_for_the_lead_keeps_its_holder_and_frees_the_seat(team, act):
    team.use_tasks([{"id": "m1"}, {"id": "m2"}])
    seat = team.member("api-core")
    seat.pull()
    card = act(seat)["card"]
    assert (card["holder"], card["lease_until"]) == ("api-core", None)
    assert seat.pull() == "m2"


def test_one_idle_member_is_woken_for_each_card_that_becomes_takeable(team):
    team.use_tasks([{"id": "a"}, {"id": "b", "blocked-by": "a"}, {"id": "c", "blocked-by": "a"}])
    worker = team.member("worker")
    worker.pull()
    idlers = [team.member(f"idle-{number}") for number in range(3)]
    assert [each.pull() for each in idlers] == [None] * 3
    worker.done("a")
    assert sorted(mail["card"] for each in idlers for mail in each.mail()) == ["b", "c"]
    assert worker.pull() == "b"
    assert [mail["card"] for each in idlers for mail in each.mail()] == ["c"]


def test_an_idle_listener_is_woken_when_a_lease_runs_out(team):
    team.use_tasks([{"id": "m1"}], lease="2m")
    team.member("holder").pull()
    idler = team.connect("idler")
    idler.listen("wake")
    assert idler.pull() is None
    assert idler.heard("team/wake") == []
    team.clock.advance(minutes=3)
    [wake] = idler.heard("team/wake")
    assert wake["mail"][0]["card"] == "m1"


def test_a_pause_keeps_the_lease_and_ends_in_a_wake(team):
    team.use_tasks([{"id": "m1"}])
    holder, taker = team.connect("holder"), team.member("taker")
    holder.pull()
    holder.listen("wake")
    holder.pause("3h")
    team.clock.advance(hours=2.9)
    assert taker.pull() is None
    assert taker.refused("reclaim", "m1") == "reclaim.holder-live"
    assert holder.heard("team/wake") == []
    team.clock.advance(hours=0.101)
    assert "pause is over" in holder.heard("team/wake")[0]["prompt"]
    assert taker.pull() is None


def test_a_wait_stops_under_a_clock_that_does_not_advance(team):
    team.use_tasks([], cadence="0.05s")
    team.clock = lambda: 1_800_000_000.0
    assert team.member("api-core").next(wait=True)["summary"] == "stopped waiting"


def test_word_of_a_takeable_card_is_withdrawn_once_its_receiver_has_other_work(team):
    idler = team.member("idler")
    assert idler.pull() is None
    team.lead.add("Told of this one")
    assert [mail["card"] for mail in idler.mail()] == ["1"]
    team.lead.add("But this is better", priority=1)
    assert (idler.pull(), idler.mail()) == ("2", [])


def test_a_holder_that_waits_for_an_answer_keeps_its_lease(team):
    team.use_tasks([{"id": "m1"}])
    holder, taker = team.connect("holder"), team.member("taker")
    holder.pull()
    holder.client.begin("ask", {"to": "owner", "wait": True})
    team.clock.advance(minutes=20)
    holder.client.channel.tend()
    team.clock.advance(minutes=20)
    assert taker.pull() is None
