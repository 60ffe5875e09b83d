import pytest


def test_the_second_claim_is_told_who_won_and_a_repeat_changes_nothing(team):
    card = team.lead.add()
    first = team.member("api-core").claim(card)["card"]
    assert (first["lane"], first["holder"], first["lease_until"]) == ("plan", "api-core", None)
    assert team.member("api-core").claim(f"#{card['id']}")["card"] == first
    assert team.member("billing-core").refusal("claim", 1).message == "#1 is held by api-core"


def test_assign_gives_the_card_and_its_handoff_together_or_not_at_all(team):
    card, receiver, other = team.lead.add(), team.member("billing-core"), team.member("api-core")
    assert team.lead.assign(card, to="Billing-Core", note="by Friday")["told"] == ["billing-core"]
    [handoff] = receiver.mail()
    assert (handoff["kind"], handoff["from"], handoff["card"], handoff["text"]) == ("handoff", "lead", "1", "by Friday")
    assert team.lead.refusal("assign", card, to="api-core").repair == "team reclaim 1"
    assert other.mail() == []


def test_assign_to_an_unknown_name_lists_the_near_ones_and_invents_nobody(team):
    card = team.lead.add()
    team.member("billing-core")
    for action, params in (("assign", {"card": card}), ("send", {"text": "hello"}), ("ask", {})):
        assert "did you mean billing-core?" in team.lead.refusal(action, to="biling-core", **params).message
    assert team.lead.card(card) == card
    assert [agent["name"] for agent in team.lead.round()["agents"]] == ["lead", "billing-core"]


def test_a_card_and_mail_wait_for_an_absent_seat(team):
    team.configure(seats=[{"name": "web"}])
    card = team.lead.add()
    assert "not on the bus" in team.lead.assign(card, to="web")["warnings"][0]
    assert team.member("peer").refused("reclaim", card) == "reclaim.holder-absent"
    assert team.member("peer").refused("done", card) == "card.held"
    team.seats = {seat["name"]: seat["identity"] for seat in team.owner.seat()["seats"]}
    me = team.member("web").me()
    assert ([each["id"] for each in me["cards"]], me["mail"][0]["kind"]) == (["1"], "handoff")


def test_a_peer_reclaims_only_from_a_holder_that_has_stopped(team):
    card, holder, peer = team.lead.add(), team.connect("holder"), team.member("peer")
    holder.claim(card)
    holder.note(card, text="half way")
    assert peer.refused("reclaim", card) == "reclaim.holder-live"
    holder.client.close()
    assert "has 1m to come back" in peer.refusal("reclaim", card).message
    team.clock.advance(seconds=61)
    reclaimed = peer.reclaim(card)["card"]
    assert (reclaimed["lane"], reclaimed["holder"], reclaimed["notes"][0]["text"]) == ("backlog", None, "half way")
    assert "peer has taken #1 back" in team.member("holder").mail()[0]["text"]


@pytest.mark.parametrize(("minutes", "stopped"), [(11, False), (31, True)])
def test_a_quiet_holder_has_stopped_only_once_its_lease_is_over(team, minutes, stopped):
    card, peer = team.lead.add(), team.member("peer")
    team.member("holder").pull()
    team.clock.advance(minutes=minutes)
    if stopped:
        assert peer.reclaim(card)["former_holder"] == "holder"
    else:
        assert "quiet, with a lease" in peer.refusal("reclaim", card).message


def test_the_lead_always_reclaims_and_learns_which_paths_stay_held(team):
    card, holder = team.lead.add(), team.member("api-core")
    holder.claim(card)
    holder.hold(["src", "docs/a.md"])
    run = team.shell("reclaim", "1", id="lead")
    assert run.lines[1] == "2 paths stay held by api-core until it stops"


def test_a_reclaim_withdraws_an_unread_handoff(team):
    card, receiver = team.lead.add(), team.member("api-core")
    team.lead.assign(card, to="api-core")
    team.lead.reclaim(card)
    assert [mail["kind"] for mail in receiver.mail()] == ["event"]


def test_an_offer_reaches_the_live_wakes_the_free_and_goes_to_the_first_claim(team):
    card, free, occupied = team.lead.add(), team.connect("free"), team.connect("occupied")
    occupied.claim(team.lead.add())
    team.member("left").leave()
    for member in (free, occupied):
        member.listen("wake")
    offered = team.lead.offer(card, note="whoever is free")
    assert offered["told"] == ["occupied", "free"]
    assert (offered["card"]["holder"], offered["card"]["lane"]) == (None, "backlog")
    assert offered["card"]["offered_at"]
    assert (len(free.heard("team/wake")), len(occupied.heard("team/wake"))) == (1, 0)
    assert occupied.claim(card)["card"]["offered_at"] is None
    assert free.refused("claim", card) == "card.held"
    assert free.mail() == []


def test_ids_count_from_one_skip_those_in_use_and_are_never_reused(team):
    team.lead.add(id=2)
    assert [team.lead.add()["id"] for _ in range(2)] == ["1", "3"]
    team.lead.drop(3)
    assert team.lead.add()["id"] == "4"
    assert team.lead.refused("add", "Again", id=3) == "add.id"


def test_list_pages_in_pull_order_with_true_totals(team):
    team.use_tasks([{"id": f"m{number}", "priority": 9 - number, "title": f"Tâche {number}"} for number in range(7)])
    seat = team.member("api-core")
    seat.claim("m3")
    seat.done(seat.pull() and "m3")
    seat.claim("m5")
    seen, page = [], {"cursor": ""}
    while page["cursor"] is not None:
        page = seat.list(limit=3, cursor=page["cursor"])
        seen += [card["id"] for card in page["cards"]]
        assert page["total"] == 7
    assert seen == ["m6", "m5", "m4", "m2", "m1", "m0", "m3"]

    def ids(**filters):
        whole, lines = seat.list(**filters), seat.lines(**filters)
        assert all(line.items() <= card.items() for line, card in zip(lines["cards"], whole["cards"], strict=True))
        assert (lines["total"], lines["cursor"]) == (whole["total"], whole["cursor"])
        return [card["id"] for card in whole["cards"]]

    assert ids(holder="API-core") == ids(lane="plan") == ["m5"]
    assert ids(limit=3) == ["m6", "m5", "m4"]
    assert ids(ready=True, limit=2) == ["m6", "m4"]
    assert ids(text="TÂCHE 4") == ["m4"]
    assert ids(text="%") == []
    assert seat.refused("list", cursor="2") == "params.cursor"
