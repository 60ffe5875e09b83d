import re
import shlex
from typing import get_args

import pytest

from harness import CONTRACT
from teamrpc.protocol.vocabulary import Cause


def rows(team, **params):
    return team.lead.round(**params)["needs_you"]


def gated(team, card, *moves):
    api = team.member("api-core")
    api.claim(card)
    rev = api.contract(card, **CONTRACT)["card"]["rev"]
    if moves:
        team.lead.approve(card, rev=rev)
    for move in moves:
        api.call(move, card)


def wait_attentively(team, minutes, *members):
    for _ in range(minutes // 5):
        team.clock.advance(minutes=5)
        for member in (team.lead, *members):
            member.round()


def blocked(team, api):
    api.claim(1)
    api.block(1, kind="decision", note="which currency?")


def unlanded(team, api):
    folder = team.worktree("api")
    team.member("api-core", folder).pull()
    team.commit("a.py", "", folder)
    api.done(1)
    team.lead.add(blocked_by=[1])


def faulty_base(state):
    def scene(team, api):
        unlanded(team, api)
        team.lead.check(state, base="main", commit=team.git("rev-parse", "main"), cards=[1], text="2 failed")

    return scene


def lost(team, api):
    unlanded(team, api)
    team.git("merge", "--quiet", "api")
    assert team.lead.card(1)["landed_at"]
    team.git("reset", "--quiet", "--hard", "HEAD^")


def holder_away(team, api):
    api.claim(1)
    api.leave()


def lease_out(team, api):
    team.configure(tasks={"lease": "1m"})
    api.pull()
    team.clock.advance(minutes=2)


def handoff_unread(team, api):
    team.lead.assign(1, to="api-core")
    wait_attentively(team, 15, api)


def silent(team, api):
    api.pull()
    wait_attentively(team, 35, api)


def no_contract(team, api):
    team.configure(board={"gates": "always"})
    api.pull()


def cycle(team, api):
    team.lead.add(blocked_by=[1])
    team.lead.drop(2)
    team.lead.edit(1, blocked_by=[2])
    team.lead.reopen(2)


def wake_limit(team, api):
    team.configure(board={"wake-limit": 2})
    for _ in range(2):
        team.lead.ack([api.send("lead", text="thanks")["mail"]["id"]])


def seat_reports(team, event, **params):
    team.configure(seats=[{"name": "web"}])
    web = team.connect(team.owner.seat()["seats"][0]["identity"], transient=True)
    web.pull()
    web.turn(event=event, tmux_pane=7, **params)
    return lambda: web.turn(event="tool", detail=params["detail"])


def run_reports(team, method, **params):
    """Its commands need an agent, so tests/run has those. Here the next run clears the row."""

    def start():
        return team.owner.runner(step="start", seats=["pi-1"], agents=["pi"])["identities"]["pi-1"]

    def run_again():
        team.owner.runner(step="end", seats=["pi-1"])
        seat.client.close()
        start()

    seat = team.connect(start())
    seat.attempt(1)
    seat.call(method, **params)
    return run_again


OF_A_RUN = {
    "seat-stopped": lambda team, api: run_reports(team, "outcome", outcome="unauthorized", stop="agent", why="401"),
    "outage": lambda team, api: run_reports(team, "outcome", outcome="outage", outages=3),
    "refused": lambda team, api: run_reports(team, "standing", refused=["make"], repairs=["allow it"]),
}

# For each cause: how it comes about, its band, and what stands for `…` in its command.
SCENES = {
    "red-base": (faulty_base("red-base"), "stalled", None),
    "setup-failed": (faulty_base("setup-failed"), "stalled", None),
    **{cause: (scene, "stalled", None) for cause, scene in OF_A_RUN.items()},
    "lost": (lost, "stalled", None),
    "permission": (lambda team, api: seat_reports(team, "permission", detail="make"), "stalled", None),
    "agent-failed": (lambda team, api: seat_reports(team, "halt", failure="fault", detail="401"), "stalled", None),
    "blocked": (blocked, "stalled", None),
    "approval": (lambda team, api: gated(team, 1), "signature", None),
    "review": (lambda team, api: gated(team, 1, "start", "done"), "signature", None),
    "unlanded": (unlanded, "signature", None),
    "question": (lambda team, api: api.ask("lead", question="which?"), "signature", "this"),
    "holder-away": (holder_away, "unclaimed", None),
    "lease-out": (lease_out, "unclaimed", None),
    "handoff-unread": (handoff_unread, "stalled", None),
    "silent": (silent, "stalled", None),
    "no-contract": (no_contract, "stalled", "true"),
    "unknown-parent": (
        lambda team, api: team.lead.drop(api.edit(1, parent=api.add()["id"])["card"]["parent"]),
        "stalled",
        "",
    ),
    "unknown-blocker": (lambda team, api: api.edit(1, blocked_by=["nowhere"]), "stalled", ""),
    "cycle": (cycle, "stalled", ""),
    "wake-limit": (wake_limit, "stalled", "stop that"),
    "offered": (lambda team, api: team.lead.offer(1), "unclaimed", None),
    "unheld": (lambda team, api: None, "unclaimed", None),
}


@pytest.mark.parametrize("cause", get_args(Cause))
def test_each_cause_has_a_row_whose_command_clears_it(team, cause):
    bring_about, band, filling = SCENES[cause]
    team.lead.add()
    at_its_terminal = bring_about(team, team.member("api-core"))
    (row,) = [row for row in rows(team) if row["cause"] == cause]
    is_of_a_card = cause not in ("question", "wake-limit", "red-base", "setup-failed", *OF_A_RUN)
    assert (row["band"], row["card"]) == (band, "1" if is_of_a_card else None)
    program, *words = [{"…": filling, "NAME": "api-core"}.get(word, word) for word in shlex.split(row["command"])]
    if program == "tmux":
        assert words == ["attach", "-t", "%7"]
        at_its_terminal()
    elif cause in OF_A_RUN:
        at_its_terminal()
    else:
        assert team.shell(*words, id="owner").code == 0
    assert cause not in [row["cause"] for row in rows(team)]


def test_work_whose_commit_only_another_machine_knows_is_landed_by_command(team):
    team.lead.add()
    unlanded(team, team.member("api-core"))
    elsewhere = re.sub(r'"commit":"\w+",?', "", team.owner.snapshot()["text"])
    team.owner.restore(elsewhere, replace=True)
    assert [row["command"] for row in rows(team)] == ["team landed 1 reason …"]


def test_work_that_goes_well_has_no_row(team):
    api, paused = team.member("api-core"), team.member("billing-core")
    for member in (api, paused):
        team.lead.add()
        member.pull()
    team.lead.add(blocked_by=[1])
    paused.pause("3h")
    for _ in range(3):
        wait_attentively(team, 25, api)
        api.note(1, text="going well")
    assert rows(team) == []


def test_rows_go_by_band_then_cause_then_priority_then_age(team):
    lead, api, gone = team.lead, team.member("api-core"), team.member("billing-core")
    for priority in ("low", "high", "", "", "low", "high", "high", "high", "high"):
        lead.add(priority=priority)
    lead.add(blocked_by=["nowhere"], priority=0)
    lead.offer(1)
    for card in (4, 3, 5):
        gated(team, card)
        team.clock.advance(seconds=1)
    gated(team, 6, "start", "done")
    api.ask("owner")
    gone.claim(7)
    gone.claim(8)
    gone.block(8, kind="decision", note="stuck")
    gone.leave()
    lead.add(blocked_by=[8])
    lead.add(blocked_by=[8, 2])
    found = rows(team)
    assert [(row["card"], row["cause"]) for row in found] == [
        *[("5", "approval"), ("4", "approval"), ("3", "approval"), ("6", "review"), (None, "question")],
        *[("7", "holder-away"), ("1", "offered"), ("2", "unheld"), ("9", "unheld")],
        *[("8", "blocked"), ("10", "unknown-blocker")],
    ]
    assert (found[7]["reason"], found[9]["reason"]) == (
        "nobody holds it; holds up 1 card",
        "blocked (decision): stuck; holds up 2 cards",
    )
    printed = team.shell(id="lead").out
    assert printed.index("YOUR SIGNATURE") < printed.index("UNCLAIMED") < printed.index("STALLED")


def test_counts_stay_true_when_the_limit_cuts_lists(team):
    lead, api = team.lead, team.member("api-core")
    for _ in range(4):
        lead.add()
        lead.block(lead.add(), kind="decision", note="why")
        api.ask("lead")
    round = lead.round(limit=2)
    assert [row["band"] for row in round["needs_you"]] == ["signature"] * 2 + ["unclaimed"] * 2 + ["stalled"] * 2
    assert (len(round["lanes"]["blocked"]), len(round["waiting"]), len(round["recent"])) == (2, 2, 2)
    counts = [round["counts"][key] for key in ("signature", "unclaimed", "stalled", "needs_you", "blocked", "waiting")]
    assert counts == [4, 4, 4, 12, 4, 4]


def test_agents_come_lead_first_and_looking_consumes_nothing(team):
    api = team.member("api-core")
    team.lead.assign(team.lead.add(), to="api-core")
    api.contract(1, **CONTRACT)
    team.lead.send("api-core", text="hello")
    round = api.round()
    assert [
        [agent[key] for key in ("name", "state", "listening", "lead", "you", "unread", "needs_you")]
        for agent in round["agents"]
    ] == [["lead", "live", "off", True, False, 1, 0], ["api-core", "live", "off", False, True, 1, 1]]
    assert round["agents"][1]["cards"] == round["lanes"]["plan"] != []
    assert api.round()["waiting"] == round["waiting"]
    assert [(mail["shown_at"], mail["read_at"]) for mail in round["waiting"]] == [(None, None)] * 2


def test_a_sources_cycle_is_reported_with_a_command_that_quotes_its_path(team):
    team.configure(tasks={"source": "file", "path": "my tasks; true.yaml"})
    path = team.root / "my tasks; true.yaml"
    path.write_text("- {id: a, title: A, blocked-by: b}\n- {id: b, title: B, blocked-by: a}\n")
    (row,) = rows(team)
    assert "#a → #b → #a" in row["reason"] and shlex.split(row["command"]) == ["$EDITOR", path.name]
    path.write_text("- {id: a, title: A}\n- {id: b, title: B, blocked-by: a}\n")
    assert [row["cause"] for row in rows(team)] == ["unheld"]


def test_since_gives_the_outcome_of_that_time_alone(team):
    lead, api = team.lead, team.member("api-core")
    for title in ("Yesterday's", "Gated", "Retaken"):
        lead.add(title)
    api.done(api.pull())
    team.clock.advance(hours=13)
    gated(team, 2, "start", "done")
    lead.review(2, exit=1)
    api.done(2)
    lead.review(2, exit=0)
    api.pull()
    team.clock.advance(hours=1)
    team.member("billing-core").pull()
    round = lead.round(since="12h")
    assert {kind: [(each["title"], each["by"]) for each in events] for kind, events in round["outcome"].items()} == {
        "done": [("Gated", "lead")],
        "verified": [("Gated", "lead")],
        "landed": [],
        "returned": [],
        "rejected": [("Gated", "lead")],
        "retaken": [("Retaken", "billing-core")],
    }
    assert round["outcome"]["done"][0]["detail"] == "for api-core"
    assert lead.round(since="20h", limit=1)["counts"]["done_since"] == 2
    assert "outcome" not in lead.round()
