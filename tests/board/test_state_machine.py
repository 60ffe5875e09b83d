"""Several members take every action in any order, while sessions end, the task file and its branch change,
and the clock jumps. Each step must keep every promise.
"""

import json
import tempfile
import uuid
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import HealthCheck, Phase, event, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from harness import CONTRACT, FILE_SOURCE, Clock, Team
from teamclient import Refusal
from teamshell.render import wording

WORKERS = ["api-core", "billing-core", "docs"]
OWN, SOURCED = ["1", "2", "3", "4", "5", "6", "7"], ["m1", "m2"]
DAY = 24 * 60
HELD_LANES = ("plan", "execute", "review")

callers = st.sampled_from([*WORKERS, "lead", "owner"])
ids = st.sampled_from(OWN + SOURCED)
blockers = st.lists(ids, max_size=2)
parents = st.just("") | ids
paths = st.lists(st.sampled_from([".", "src", "src/a.py", "src/b.py", "src2", "docs"]), min_size=1, max_size=2)
moves = st.one_of(
    st.sampled_from([("reclaim", {}), ("contract", {"verify": "make test"})]),  # they undo the most
    st.tuples(
        st.sampled_from(["claim", "offer", "reclaim", "start", "done", "landed", "unblock", "reopen", "drop"]),
        st.just({}),
    ),
    st.tuples(st.just("assign"), st.fixed_dictionaries({"to": callers})),
    st.tuples(st.just("edit"), st.fixed_dictionaries({"blocked_by": blockers, "priority": st.integers(0, 2)})),
    st.tuples(st.just("edit"), st.fixed_dictionaries({"parent": parents})),
    st.tuples(st.just("block"), st.fixed_dictionaries({"on": ids})),
    st.tuples(st.just("approve"), st.fixed_dictionaries({"rev": st.integers(1, 9)})),
    st.sampled_from(
        [
            ("contract", CONTRACT),
            ("contract", {"verify": "pytest"}),
            ("contract", {"goal": ""}),
            ("reject", {"reason": "no"}),
            ("review", {"exit": 1}),
            ("review", {"reason": "read it"}),
            ("block", {"kind": "decision", "note": "why"}),
            ("note", {"text": "so far"}),
        ]
    ),
)
task_files = st.lists(
    st.fixed_dictionaries(
        {
            "id": st.sampled_from(SOURCED),
            "title": st.sampled_from(["A task", "A task", "Something else"]),
            "blocked-by": blockers,
            "parent": parents,
            "status": st.sampled_from(["open", "done"]),
        }
    ),
    unique_by=lambda record: record["id"],
)
mishaps = st.lists(st.tuples(st.sampled_from(["holder", "lead"]) | callers, moves), min_size=3, max_size=8)


def covers(folder, path):
    return folder in (".", path) or path.startswith(f"{folder}/")


class Ticks(Clock):
    """It moves a little each time that it is read, so that a run does not depend on the machine's speed."""

    def __call__(self):
        self.offset += 0.001
        return 1_800_000_000 + self.offset


class Board(RuleBasedStateMachine):
    postgres = None

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.team = Team(self.scratch.name)
        self.team.clock = Ticks()
        if self.postgres:
            self.team.env["TEAM_STORE"] = self.postgres.new_database()
        self.cards = {}
        self.unread = {}  # the id of mail that was sent by name and not read, and whom it is for
        self.approved = {}  # the terms that each card's last approval was given for, and by whom
        self.passed = set()  # the cards that a review has closed
        self.parked = set()  # the cards that have been parked, and not leased since
        self.commits = self.sessions = 0

    def teardown(self):
        try:
            if self.cards:
                self.the_round_prints_and_an_export_makes_an_equal_board()
        finally:
            self.team.close()
            self.scratch.cleanup()
            if self.postgres:
                self.postgres.drop_database(self.team.env["TEAM_STORE"])

    def the_round_prints_and_an_export_makes_an_equal_board(self):
        owner = self.team.owner
        assert wording.plain(wording.lines("round", {}, owner.round())[0]).startswith("team beacon")
        owner.send("docs", text="any action may prune")
        export = owner.snapshot()["text"]
        unread = {row["id"] for row in rows(export) if row["type"] == "mail" and "read_at" not in row}
        assert self.unread.keys() <= unread
        owner.restore(export, replace=True)
        assert lasting(owner.snapshot()["text"]) == lasting(export)

    @initialize(gates=st.sampled_from(["contract", "contract", "always"]), wip=st.sampled_from([2, 9, 9]))
    def set_up(self, gates, wip):
        team, self.wip = self.team, wip
        team.configure(tasks=FILE_SOURCE, board={"gates": gates, "wip": {"execute": wip}, "wake-limit": 2})
        team.write_tasks([{"id": "m1"}])
        self.commit_the_files()
        self.folders = {"api-core": team.worktree("api")}
        self.members = {name: team.member(name, self.folders.get(name)) for name in [*WORKERS, "lead", "owner"]}
        for fields in ({}, {}, {"blocked_by": ["1"]}, {"parent": "3"}):
            team.lead.add(**fields)

    def commit_the_files(self):
        self.team.git("add", ".agents")
        self.team.git("commit", "--quiet", "--allow-empty", "--message", "Plan")

    def look(self):
        """Every card that has ever been on the board, by id."""
        found = {}
        for id in OWN + SOURCED:
            try:
                found[id] = self.team.owner.card(id)
            except Refusal as refusal:
                assert refusal.id == "card.unknown"
        return found

    def attempt(self, caller, action, **params):
        before = self.cards
        try:
            result = self.members[caller].call(action, **params)
        except Refusal as refusal:
            assert refusal.repair, refusal.message
            assert without_leases(self.look()) == without_leases(before), f"{refusal.id} changed a card"
            return None
        event(action)
        card = result.get("card")
        former = card and before.get(card["id"])
        if action == "approve" and card["rev"] > former["rev"]:
            assert caller == "owner" or (caller == "lead" and card["holder"] != "lead")
            self.approved[card["id"]] = (terms(card), caller)
        if action == "review" and card["lane"] == "done":
            assert caller == "owner" or (caller == "lead" and former["holder"] != "lead")
            self.passed.add(card["id"])
            event("closed by review")
        if action in ("claim", "assign", "next") and former and card["holder"] not in (None, former["holder"]):
            assert not former["waits_on"] and not open_children(former)
            if former["holder"]:
                event("retaken")
                assert action == "next" and (former["lease_until"] or card["id"] in self.parked)
                ran_out = not former["lease_until"] or former["lease_until"] <= self.team.owner.round()["now"]
                assert ran_out or self.states[former["holder"]] != "live"
        if action in ("done", "review") and former["lane"] != card["lane"] == "done":
            assert not former["waits_on"] and not open_children(former)
        if action in ("start", "next") and former and former["lane"] != card["lane"] == "execute":
            assert self.team.owner.list(lane="execute")["total"] <= self.wip
        return result

    @rule(id=ids, steps=mishaps)
    def any_moves(self, id, steps):
        for caller, (action, params) in steps:
            holder = self.cards.get(id, {}).get("holder") or "docs"
            self.attempt(holder if caller == "holder" else caller, action, card=id, **params)
            self.all_holds()

    @rule(id=st.sampled_from(["1", "2", "m1"]), caller=callers, usual=st.sampled_from([1, 4, 5]), steps=mishaps)
    def any_moves_under_way(self, id, caller, usual, steps):
        self.the_usual_next_moves(id, caller, True, usual)
        self.any_moves(id, steps)

    @rule(id=ids, caller=callers, gate=st.booleans(), steps=st.integers(1, 6))
    def the_usual_next_moves(self, id, caller, gate, steps):
        """Chance alone would seldom take a card through both gates."""
        for _ in range(steps):
            if not (card := self.cards.get(id)):
                return
            holder, signer = card["holder"] or caller, "owner" if card["holder"] == "lead" else "lead"
            if card["lane"] == "backlog":
                self.attempt("lead", "assign", card=id, to=caller)
            elif card["lane"] == "review":
                self.attempt(signer, "review", card=id, exit=0, commit=card["work"]["commit"])
            elif card["lane"] != "plan":
                self.attempt(holder, "done" if card["lane"] == "execute" else "unblock", card=id)
            elif (gate or card["gated"]) and not all(terms(card)):
                self.attempt(holder, "contract", card=id, **CONTRACT)
            elif card["gated"] and not (card["approval"] or {}).get("counts"):
                self.attempt(signer, "approve", card=id, rev=card["rev"])
            else:
                self.attempt(holder, "start", card=id)
            self.all_holds()

    @rule(
        caller=st.sampled_from([*WORKERS, "lead"]), flags=st.sampled_from([{}, {}, {"mine": True}, {"release": True}])
    )
    def pull(self, caller, flags):
        self.attempt(caller, "next", **flags)

    @rule(caller=callers, blocked_by=blockers, assignee=st.sampled_from(["", "docs"]))
    def add(self, caller, blocked_by, assignee):
        if OWN[-1] not in self.cards:
            self.attempt(caller, "add", title="A task", blocked_by=blocked_by, assignee=assignee)

    @rule(caller=st.sampled_from(WORKERS), finisher=st.sampled_from([None, *WORKERS]))
    def split(self, caller, finisher):
        card = (self.attempt(caller, "next") or {}).get("card")
        self.all_holds()
        if (
            card
            and OWN[-1] not in self.cards
            and (added := self.attempt(caller, "add", title="Part", parent=card["id"]))
        ):
            self.all_holds()
            assert added["card"]["found_in"] == card["id"] and not self.cards[card["id"]]["lease_until"]
            event("split")
            if finisher:
                self.the_usual_next_moves(added["card"]["id"], finisher, False, 6)

    @rule(records=task_files)
    def save_the_task_file(self, records):
        self.team.write_tasks(records)

    @rule(length=st.integers(0, 80))
    def save_the_task_file_slowly(self, length):
        file, before = self.team.root / FILE_SOURCE["path"], progress(self.cards)
        whole = file.read_bytes()
        for part in (whole[:length], whole):
            file.write_bytes(part)
            self.all_holds()
        assert progress(self.cards) == before

    @rule(records=task_files, detached=st.booleans())
    def visit_another_branch(self, records, detached):
        team, before = self.team, progress(self.cards)
        self.commit_the_files()
        self.commits += 1
        team.git("switch", "--quiet", *(["--detach"] if detached else ["--create", f"side-{self.commits}"]))
        team.write_tasks(records)
        self.commit_the_files()
        self.all_holds()
        team.git("switch", "--quiet", "main")
        self.all_holds()
        assert progress(self.cards).items() >= before.items()

    @rule(to=st.lists(callers, max_size=3), pulls=st.booleans(), hours=st.sampled_from([0, 0, 26]))
    def a_session_comes_and_goes(self, to, pulls, hours):
        self.sessions += 1
        session = self.team.connect(str(uuid.UUID(int=self.sessions)), transient=True)
        session.turn("start")
        name = session.me()["name"]
        self.members[name] = session
        for receiver in to:
            self.members[receiver].ack([session.send(receiver, text="hello")["mail"]["id"]])
        self.all_holds()
        if pulls:
            self.attempt(name, "next")
        self.team.clock.advance(hours=hours)
        self.team.owner.send("docs", text="any action may prune")
        session.turn("end")

    @rule(merge=st.booleans())
    def commit_or_merge(self, merge):
        self.commits += 1
        if merge:
            self.team.git("merge", "--quiet", "api")
        else:
            self.team.commit("a.py", str(self.commits), self.folders["api-core"])

    @rule(caller=callers, action=st.sampled_from(["hold", "hold", "unhold"]), paths=paths)
    def hold_or_let_go(self, caller, action, paths):
        self.attempt(caller, action, paths=paths)

    @rule(caller=callers, to=st.one_of(callers, st.just("all")), ask=st.booleans())
    def write(self, caller, to, ask):
        sent = self.attempt(caller, "ask", to=to) if ask else self.attempt(caller, "send", to=to, text="hello")
        if sent and to != "all":
            self.unread[sent["mail"]["id"]] = to

    @rule(caller=callers)
    def read_one(self, caller):
        for mail in self.members[caller].mail()[:1]:
            if mail["kind"] == "ask":
                self.unread[self.attempt(caller, "answer", re=mail["id"], text="so")["mail"]["id"]] = mail["from"]
            else:
                self.attempt(caller, "ack", ids=[mail["id"]])
            self.unread.pop(mail["id"], None)

    @rule(caller=callers, move=st.sampled_from([("leave", {}), ("pause", {"for": "1h"}), ("listen", {"busy": True})]))
    def step_away(self, caller, move):
        self.attempt(caller, move[0], **move[1])

    @rule(
        minutes=st.sampled_from([2, 11, 31, 31, DAY + 60, 8 * DAY, 31 * DAY, -90]),
        pullers=st.lists(st.sampled_from(WORKERS), max_size=2),
    )
    def time_passes(self, minutes, pullers):
        self.team.clock.advance(minutes=minutes)
        for caller in pullers:
            self.all_holds()
            self.attempt(caller, "next")

    @rule()
    def export_and_import(self):
        """An import derives every column and counter afresh, so a difference is one that had drifted."""
        owner = self.team.owner
        text = owner.snapshot()["text"]
        owner.restore(text, replace=True)
        again = owner.round()
        assert self.look() == self.cards
        assert {**again["counts"], "waiting": 0} == {**self.round["counts"], "waiting": 0}  # any action may prune
        assert [(row["card"], row["cause"]) for row in again["needs_you"]] == self.rows

    @invariant()
    def all_holds(self):
        owner, before = self.team.owner, self.cards
        self.cards, self.round = self.look(), owner.round(limit=1000)
        self.states = {"owner": "live"} | {agent["name"]: agent["state"] for agent in self.round["agents"]}
        self.rows = [(row["card"], row["cause"]) for row in self.round["needs_you"]]
        shown = {
            id: card
            for id, card in self.cards.items()
            if card["lane"] != "dropped" and (card["holder"] or not card["missing"])
        }
        self.one_holder_a_card(shown)
        self.no_way_round_the_gate(before)
        self.no_mail_is_lost_or_left_without_its_card()
        self.counters_and_indexes_agree_with_the_cards(shown)
        self.each_card_waits_on_what_it_should(shown)
        self.what_begun_work_waits_for_goes_first(shown)
        self.whatever_nobody_can_move_has_a_row(shown)
        for first, second in combinations(owner.holds()["paths"], 2):
            overlap = covers(first["path"], second["path"]) or covers(second["path"], first["path"])
            assert first["holder"] == second["holder"] or not overlap
        for id, card in before.items():
            assert (
                self.cards[id]["rev"] >= card["rev"] and self.cards[id]["notes"][: card["note_count"]] == card["notes"]
            )

    def one_holder_a_card(self, shown):
        by_agents = [(card["id"], agent["name"]) for agent in self.round["agents"] for card in agent["cards"]]
        assert sorted(by_agents) == [
            (id, card["holder"]) for id, card in shown.items() if card["holder"] not in (None, "owner")
        ]
        for card in self.cards.values():
            assert card["lane"] == "blocked" or bool(card["holder"]) == (card["lane"] in HELD_LANES)
            assert (card["lane"] == "blocked") == bool(card["block"])
        leases = [card["holder"] for card in shown.values() if card["lease_until"]]
        assert None not in leases and len(leases) == len(set(leases))

    def no_way_round_the_gate(self, before):
        for id, card in self.cards.items():
            if card["lane"] != "done":
                self.passed.discard(id)
            if card["lane"] == "done" and card["done_by"] is None:
                assert card["source"] == "file"
            elif card["done_by"] == "its children":
                assert not card["gated"]
            elif card["gated"] and card["lane"] in ("execute", "review", "done"):
                signed_terms, signer = self.approved[id]
                assert all(terms(card)) and terms(card) == signed_terms and card["approval"]["by"] == signer
                assert signer == "owner" or signer != (card["holder"] or card["done_by"])
                assert card["lane"] != "done" or id in self.passed

    def no_mail_is_lost_or_left_without_its_card(self):
        waiting = self.round["waiting"]
        around = {id: to for id, to in self.unread.items() if to in self.states}
        assert around.items() <= {mail["id"]: mail["to"] for mail in waiting}.items()
        assert self.round["counts"]["waiting"] == len(waiting)
        for agent in self.round["agents"]:
            assert agent["unread"] == sum(mail["to"] == agent["name"] for mail in waiting)
        for mail in waiting:
            assert mail["from"] != mail["to"]
            if mail["kind"] == "handoff":
                assert self.cards[mail["card"]]["holder"] == mail["to"]
            if mail["kind"] == "offer":
                assert self.cards[mail["card"]]["lane"] == "backlog"
            if "awaits review" in mail["text"]:
                assert self.cards[mail["card"]]["lane"] == "review"

    def counters_and_indexes_agree_with_the_cards(self, shown):
        counts, listed = self.round["counts"], self.team.owner.list()
        assert (sorted(card["id"] for card in listed["cards"]), listed["total"]) == (list(shown), len(shown))
        lanes = Counter(card["lane"] for card in shown.values())
        assert all(counts[lane] == lanes[lane] for lane in ("backlog", *HELD_LANES, "blocked", "done"))
        assert counts["unlanded"] == sum(card["lane"] == "done" and not card["landed_at"] for card in shown.values())
        assert counts["needs_you"] == len(self.rows)
        backlog = [card for card in shown.values() if card["lane"] == "backlog"]
        ready = [card["id"] for card in backlog if not card["waits_on"] and not open_children(card)]
        assert sorted(card["id"] for card in self.team.owner.list(ready=True)["cards"]) == ready

    def what_begun_work_waits_for_goes_first(self, shown):
        unfinished = {id: card for id, card in shown.items() if card["lane"] != "done"}
        begun = [id for id, card in unfinished.items() if card["holder"] or (card["work"] and not card["work"]["home"])]
        hurried, pending = set(), begun
        for id in pending:
            blockers = unfinished.keys() & blockers_of(line_from(id, unfinished))
            awaited = {*blockers, *(child for child, card in unfinished.items() if card["parent"] == id)} - hurried
            hurried |= awaited
            pending += awaited
        ready = [card["id"] in hurried for card in self.team.owner.list(ready=True)["cards"] if not card["priority"]]
        assert ready == sorted(ready, reverse=True)

    def each_card_waits_on_what_it_should(self, shown):
        """Worked out afresh from the cards' own fields, with none of what the board derives."""
        unfinished = {id: card for id, card in shown.items() if card["lane"] != "done"}
        landed = {id for id, card in self.cards.items() if card["landed"]}
        for id, card in shown.items():
            line = line_from(id, unfinished)
            blocks = {each["id"]: each["block"] for each in line.values() if each["block"]}
            is_own_ancestor = any(each["parent"] == id for each in line.values())
            above = {other for other in blocks if other != id or is_own_ancestor}
            stopped = {other for other in above if not blocks[other]["parked"]}
            assert set(card["waits_on"]) == (blockers_of(line) - landed) | stopped, json.dumps(card)

            children = {each["id"] for each in self.cards.values() if each["parent"] == id}
            done, still_open = len(children & landed), len(children & shown.keys() - landed)
            if not self.may_wait_on_a_slip(id):
                assert card["children"] == ({"total": done + still_open, "landed": done} if done + still_open else None)
            still_open, block = open_children(card), card["block"]
            if card["done_by"] == "its children":
                event("landed with its children")
                assert card["landed"] and done and not still_open
            if card["lane"] == "backlog" and done and not (still_open or card["waits_on"]):
                assert card["gated"] or card["work"], "it should have landed by itself"
            assert block or not (still_open and card["holder"])
            if block and block["parked"]:
                self.parked.add(id)
                assert card["waits_on"] or (still_open and card["holder"]), "it should have come back"
            elif card["lease_until"]:
                self.parked.discard(id)

    def may_wait_on_a_slip(self, id):
        """A child has left the task file, which has a fault that every listing reports."""
        has_left = any(each["parent"] == id and each["missing"] for each in self.cards.values())
        return has_left and any(FILE_SOURCE["path"] in each for each in self.team.owner.list().get("warnings", ()))

    def whatever_nobody_can_move_has_a_row(self, shown):
        flagged = [id for id, _ in self.rows if id]
        assert len(flagged) == len(set(flagged)) and set(flagged) <= set(shown)
        paused = {agent["name"] for agent in self.round["agents"] if agent["paused_until"]}

        def is_seen_to(id, through=()):
            """It has a row, or a holder that can move it; or it waits on a card that is seen to."""
            card = shown.get(id)
            if not card or id in through:
                return False
            if id in flagged:
                return True
            if card["holder"] and not (card["block"] and card["block"]["parked"]):
                unsigned = card["lane"] == "plan" and all(terms(card)) and not card["contract"]["rejected"]
                unsigned = unsigned and not (card["approval"] or {}).get("counts")
                present = self.states[card["holder"]] == "live" or card["holder"] in paused
                return present and card["lane"] in ("plan", "execute") and not unsigned
            children = [each["id"] for each in shown.values() if each["parent"] == id and not each["landed"]]
            if open_children(card) > len(children):
                return self.may_wait_on_a_slip(id)
            # The row about an unknown blocker is that of the ancestor which names it.
            unknown = set(card["waits_on"]) - shown.keys()
            others = [*card["waits_on"], *children, *([card["parent"]] if unknown else ())]
            return any(is_seen_to(other, (*through, id)) for other in others)

        for id, card in shown.items():
            assert card["lane"] == "done" or is_seen_to(id), json.dumps(card)


def line_from(id, unfinished):
    """The card and its ancestors, as far as they are unfinished."""
    line = {}
    while id in unfinished and id not in line:
        line[id], id = unfinished[id], unfinished[id]["parent"]
    return line


def blockers_of(line):
    return {id for card in line.values() for id in (*card["blocked_by"], *(card["block"] or {"on": ()})["on"])}


def open_children(card):
    return card["children"]["total"] - card["children"]["landed"] if card["children"] else 0


def progress(cards):
    return {id: (card["lane"], card["holder"], card["block"], card["landed_at"]) for id, card in cards.items()}


def rows(export):
    return [json.loads(line) for line in export.splitlines()]


def lasting(export):
    """Without what the import itself changes: it is a call, and it is logged."""
    found = [row for row in rows(export)[1:-1] if row.get("kind") != "imported"]
    return [{**row, "called_at": None} if row.get("name") == "owner" else row for row in found]


def terms(card):
    return [(card["contract"] or {}).get(line) for line in CONTRACT]


def without_leases(cards):
    """Even a refused call renews its caller's lease."""
    return {id: {**card, "lease_until": bool(card["lease_until"])} for id, card in cards.items()}


@pytest.mark.timeout(1800)
def test_no_order_of_actions_breaks_the_boards_promises(request, monkeypatch):
    if request.config.getoption("store") == "postgresql":
        monkeypatch.setattr(Board, "postgres", request.getfixturevalue("postgres"))
    examples = request.config.getoption("examples")
    chosen = settings(
        max_examples=examples,
        stateful_step_count=60,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(3)(Board), settings=chosen)
