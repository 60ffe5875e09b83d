"""The benchmark of a whole plan, on a handful of cards: its counts are right, and each can be other than zero."""

import pytest

from bench.replay import history, ours, plan, rivals, weave
from bench.replay.audit import audit
from bench.replay.plan import Card, Plan

CARDS = [
    Card("c1", [], ["list"], 1, migrates=True),
    Card("c2", [], ["list"], 1, migrates=True, crash_at=0.5),
    Card("c3", ["c1"], [], 3, bad="elsewhere"),
    Card("c4", [], [], 1, bad="anywhere"),
]
PLAN = Plan(CARDS, {"list": [["", None, None], ["c1\n", "c1", None], ["c2\n", "c2", None]]}, seed=1)


@pytest.fixture
def replayed(tmp_path):
    ways = []

    def replay(kind, drawn=PLAN):
        ways.append(kind(tmp_path / "way", drawn, agents=2, minute=0.01))
        ways[0].run()
        return ways[0]

    yield replay
    ways[0].team.close()


def test_the_bound_is_the_agents_share_or_the_longest_chain():
    assert plan.bound(PLAN, agents=2) == ((2 + 4 + 7 + 5) / 2, 2 + 7)


@pytest.mark.parametrize("kind", [ours.TeamRun, rivals.Pushing])
def test_a_sound_way_gets_the_whole_plan_to_main(replayed, kind):
    result = audit(replayed(kind), minutes=1)
    assert (result.red, result.wrongly_blamed, result.lost) == ([], [], [])
    assert result.agents_checks >= len(CARDS) + 2
    assert bool(result.queues_checks) == bool(result.returned) == (kind is ours.TeamRun)


def test_a_red_commit_lost_work_and_a_wrong_blame_are_counted(replayed):
    class Careless(rivals.Racing):
        def agent(self, id):
            return self.script("agent.py", "push", "true")

    way = replayed(Careless, PLAN._replace(cards=[card._replace(migrates=False) for card in CARDS[:3]]))
    team, start = way.team, way.team.git("rev-parse", "HEAD")
    red = way.git("rev-list", "main", "--", "needs/c3")
    for card in ("c1", "c3"):
        way.stage.note("returned", card=card, commit=team.git("rev-parse", card), main=start)
    result = audit(way, minutes=1)
    assert red in result.red and start not in result.red
    assert (result.wrongly_blamed, result.lost, result.agents_checks) == (["c1"], [], 0)
    team.git("merge", "--quiet", way.main)
    team.git("rm", "--quiet", "cards/c3")
    team.commit("list", "c1\n")
    team.git("push", "--quiet", "origin", "main")
    assert audit(way, minutes=1).lost == ["c2", "c3"]


def test_a_history_s_cards_wait_only_for_those_whose_lines_they_need(team):
    texts = ["a\nb\nc\n", "A\nb\nc\n", "A\nb\nc\nd", "AA\nb\nc\nd"]
    for text in texts:
        team.commit("file", text)
    team.git("rm", "--quiet", "file")
    team.git("commit", "--quiet", "--message", "Remove it")
    drawn = history.read(team.root, 4, seed=1)
    assert [card.blockers for card in drawn.cards] == [[], [], ["c1"], ["c2", "c3"]]
    ids, lines = [card.id for card in drawn.cards], drawn.weaves["project/file"]
    assert ["".join(weave.lines(lines, ids[:count])) for count in range(4)] == texts
    assert ("".join(weave.lines(lines, ["c2"])), weave.lines(lines, ids)) == ("a\nb\nc\nd", [])
