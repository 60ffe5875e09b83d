"""With many unlanded cards, git is asked only about those that its changes bear on."""

import pytest

from landing import Landing
from teamrpc.board.work import base_watch
from teamrpc.workspace import landed

TEXT = "".join(f"line {number}\n" for number in range(30))


@pytest.fixture
def it(team, monkeypatch):
    monkeypatch.setattr(base_watch, "_FEW", 0)
    monkeypatch.setattr(base_watch, "_WATCHED_BRANCHES", 1)
    team.commit("old", TEXT)
    it, find = Landing(team), landed.find

    def asked():
        """The cards that git is asked about in the next call."""
        ids = []
        with monkeypatch.context() as patch:
            patch.setattr(landed, "find", lambda folder, tip, cards: ids.extend(cards) or find(folder, tip, cards))
            team.owner.round()
        return sorted(ids)

    it.asked = asked
    return it


def test_a_merge_or_a_squash_is_seen_even_after_a_rename(it, team):
    merged, renamed, waiting = it.submit("a"), it.submit({"old": f"first\n{TEXT}"}), it.submit("b")
    team.commit("other", "")
    assert it.asked() == []
    team.git("merge", "--quiet", "--no-edit", "--strategy=ours", f"cards/{merged}")
    assert it.asked() == [merged] and it.card(merged)["landed"]
    team.git("mv", "old", "new")
    team.git("commit", "--quiet", "--message", "Rename")
    assert it.asked() == [renamed] and not it.card(renamed)["landed"]
    team.commit("new", f"first\n{TEXT}")
    assert it.asked() == [renamed] and it.card(renamed)["landed"]
    team.git("reset", "--quiet", "--hard", "HEAD~")
    assert waiting in it.asked() and not it.card(renamed)["landed"]
    team.commit("new", f"first\n{TEXT}more\n")
    assert it.asked() == [renamed] and it.card(renamed)["landed"]


def test_a_rewritten_commit_is_seen_at_once_on_a_watched_branch_and_by_the_lander_on_any(it, team):
    older, steady, newest = it.submit("a"), it.submit("b"), it.submit("c")
    for id in (newest, older):
        team.git("switch", "--quiet", f"cards/{id}", cwd=it.work)
        team.git("commit", "--quiet", "--amend", "--message", "Amended", cwd=it.work)
    assert it.asked() == [newest] and it.card(newest)["lane"] == "execute"
    result = it.land()
    assert (result["landed"], result["returned"]) == ([steady], [older])
