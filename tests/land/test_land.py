"""`team land`: what lands, what returns, and who is never blamed."""

import json
import os
import shlex
import signal

import pytest

from harness import TEAM, eventually, program
from landing import Landing, reasons
from teamrpc.workspace.checkout import SEAT_MARK, Checkout
from teamshell.land import merging
from teamshell.land.batch import Builder


@pytest.fixture
def it(team):
    return Landing(team)


def test_a_batch_takes_one_check_and_the_very_commit_that_passed_lands(it, team, both_transports):
    ids = [it.submit("a"), it.submit("b", "Team-Card: 9"), it.submit("c")]
    it.checked()
    for hook in ("post-merge", "post-checkout", "reference-transaction", "post-index-change", "commit-msg"):
        (it.root / ".git/hooks" / hook).write_text('#!/bin/sh\ntouch "$HOME/hooked"\n')
        (it.root / ".git/hooks" / hook).chmod(0o755)
    result = it.land(cwd=it.work)
    assert not (it.home / "hooked").exists()
    assert (result["landed"], result["returned"], result["waiting"], result["checks"]) == (ids, [], [], 1)
    assert (it.home / "passed").read_text().split() == [it.tip()]
    assert it.trailers() == ids
    assert (it.root / "c").exists() and it.status() == []
    assert all(it.card(id)["landed"] for id in ids)
    assert it.run().lines == ["team land: nothing to land"]


def test_without_verify_it_says_that_nothing_was_checked_and_lands_only_the_named(it):
    first, second = it.submit("a"), it.submit("b")
    assert "nothing was checked" in it.run(second).lines[-1]
    assert it.trailers() == [second] and not it.card(first)["landed"]
    assert not (it.root / ".worktrees").exists()


def test_nothing_lands_under_a_team_file_with_a_fault(it, team):
    it.submit("a")
    team.configure(tasks={"verify": "false", "leese": 3})
    ran = team.shell("land", "--yes", "--json", id="owner")
    assert ran.json["error"]["id"] == "land.file" and it.trailers() == []


def test_the_culprit_and_the_later_of_a_clash_return_with_the_output(it):
    left, bad, good, right = (it.submit(name) for name in ("left", "bad", "good", "right"))
    it.checked()
    result = it.land()
    assert (result["landed"], result["returned"]) == ([left, good], [bad, right])
    assert result["checks"] == len((it.home / "runs").read_text().split())
    assert it.card(bad)["lane"] == "execute" and "bad is there" in it.card(bad)["work"]["returned"]["text"]
    assert it.tip() in (it.home / "passed").read_text()


def test_a_conflict_returns_a_card_only_once_the_other_side_has_landed(it):
    bad, first, second = it.submit("shared bad"), it.submit("shared"), it.submit("shared")
    it.checked()
    result = it.land()
    assert (result["landed"], result["returned"]) == ([first], [bad, second])
    returned = it.card(second)["work"]["returned"]
    assert returned["cause"] == "conflict" and "shared" in returned["text"]


def test_a_flake_blames_nobody_and_is_logged(it, team):
    id = it.submit("a")
    it.checked()
    it.during_next_check("echo a fluke; exit 1")
    result = it.land()
    assert (result["landed"], result["checks"]) == ([id], 2)
    assert "flak" in json.dumps(team.owner.log())


def test_a_red_card_gets_both_outputs_if_they_differ(it, team):
    id = it.submit("bad")
    it.checked()
    it.during_next_check("echo a fluke; exit 1")
    it.land()
    told = team.lead.card(id)["work"]["returned"]["text"]
    assert "a fluke" in told and "bad is there" in told


def test_a_red_base_blames_nobody_and_a_later_card_may_mend_it(it, team):
    team.commit("bad", "")
    ids = [it.submit("a"), it.submit("b")]
    it.checked()
    result = it.land()
    assert (result["landed"], result["returned"], list(reasons(result))) == ([], [], ids)
    [row] = it.rows()
    assert row["cause"] == "red-base"
    assert it.land()["checks"] == 1
    assert it.land(ids[0])["checks"] == 3
    useless, mend = it.submit("c"), it.submit("mend")
    assert it.land()["landed"] == [mend, *ids, useless]
    assert it.rows() == []


def test_a_hanging_base_blames_nobody_and_a_mended_machine_is_noticed(it):
    id = it.submit("a")
    it.team.configure(tasks={"verify": 'test -e "$HOME/mended" || sleep 60'}, board={"verify-limit": "0.5s"})
    assert "fails on main itself" in reasons(it.land())[id]
    (it.home / "mended").touch()
    it.team.configure(tasks={"verify": 'test -e "$HOME/mended" || sleep 60'})
    assert it.land()["landed"] == [id]


def test_a_failed_set_up_is_the_cards_only_if_the_base_can_be_set_up(it):
    breaks = it.submit("x.lock")
    it.checked(workspace={"setup": ['! test -e x.lock && ! test -e "$HOME/offline"']})
    (it.home / "offline").touch()
    assert "set-up fails on main" in reasons(it.land())[breaks]
    assert [row["cause"] for row in it.rows()] == ["setup-failed"]
    (it.home / "offline").unlink()
    assert it.land()["returned"] == [breaks]


def test_a_base_that_moves_during_the_check_is_merged_and_checked_again(it):
    id = it.submit("a")
    it.checked()
    it.during_next_check('cd "$TEAM_HOME"; touch hers; git add hers; git commit -qm Hers; cd -')
    result = it.land()
    assert (result["landed"], result["checks"]) == ([id], 2)
    assert it.team.git("log", "-1", "--format=%s", "main^") == "Hers"


def test_a_card_that_is_dropped_or_rewritten_during_the_check_does_not_land(it):
    dropped, kept, rewritten = it.submit("a"), it.submit("b"), it.submit("c")
    it.checked()
    amend = f"cd {it.work}; echo new > c; git commit -qa --amend -m New; cd -"
    it.during_next_check(f"{it.team_command('reopen', dropped)}; {amend}")
    result = it.land()
    assert (result["landed"], result["returned"]) == ([kept], [rewritten])
    assert it.team.git("ls-files").split() == ["README", "b"]


def test_a_card_that_was_rewritten_before_the_lander_began_is_reported_as_returned(it, team):
    id = it.submit("a")
    team.git("commit", "--quiet", "--amend", "--message", "Another", cwd=it.work)
    assert it.land()["returned"] == [id] and it.trailers() == []


def test_a_card_whose_commit_an_earlier_one_has_gets_no_second_merge(it, team, monkeypatch):
    for name, value in team.env.items():  # The builder runs git from this process, which may have no author.
        monkeypatch.setenv(name, value)
    below = it.submit("a")
    above = it.submit("b", start=f"cards/{below}")
    cards = [{**card, "after": []} for card in reversed(team.owner.queue()["cards"])]
    batch = Builder(Checkout.require(str(it.root)), (), print).build("main", it.tip(), cards)
    assert (batch.length, batch.ids(1), it.trailers(batch.commits[1])) == (1, [above, below], [above])


def test_every_merge_of_a_batch_is_the_commit_that_git_would_make(it, team):
    for name in "abc":
        it.submit(name, "Tidy the café")
    team.git("config", "i18n.commitEncoding", "ISO-8859-1")
    it.land(env=dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), date := "1700000000 +0130"))
    team.env |= {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    options = ["-p", "main^", "-p", "main^2", "-m", merging.message("3", "Tidy the café"), "main^{tree}"]
    assert it.trailers() == ["1", "2", "3"] and team.git("commit-tree", *options) == it.tip()


def test_a_title_cannot_forge_a_trailer(team):
    message = merging.message("4", "Fine\n\nTeam-Card: 9\r\nSigned-off-by: owner\u2028Team-Card: 8")
    parsed = team.spawn(["git", "interpret-trailers", "--parse"]).communicate(message.encode())[0]
    assert parsed == b"Team-Card: 4\n"


def test_a_stacked_card_waits_with_the_card_below_it(it):
    below = it.submit("bad")
    above = it.submit("mend", start=f"cards/{below}")
    (it.root / "bad").write_text("hers")
    result = it.land()
    assert (result["landed"], list(reasons(result))) == ([], [below, above])
    (it.root / "bad").unlink()
    assert it.land()["landed"] == [below, above]


def test_a_change_to_the_team_file_or_its_target_needs_the_owners_signature(it, team):
    (it.root / "config").mkdir()
    (it.root / ".agents/team.yaml").rename(it.root / "config/team.yaml")
    (it.root / ".agents/team.yaml").symlink_to("../config/team.yaml")
    team.git("add", ".")
    team.git("commit", "--quiet", "--message", "Add the team")
    id = it.submit({"config/team.yaml": "format: 1\nproject: beacon\n# changed\n"})
    other = it.submit("config/other")
    result = it.land()
    assert result["landed"] == [other] and f"team review {id}" in reasons(result)[id]
    assert team.shell("review", id, id="owner").code == 0
    assert it.land()["landed"] == [id]


def test_merges_use_the_owners_drivers_and_signature(it, team):
    key = it.home / "key"
    assert team.spawn([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key]).wait() == 0
    team.commit(".gitattributes", "README merge=union\n")
    ids = [it.submit({"README": f"beacon\n{line}\n"}) for line in ("one", "two")]
    for name, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": f"{key}-lost"}.items():
        team.git("config", name, value)
    assert "could not commit" in reasons(it.land())[ids[0]]
    team.git("config", "user.signingKey", str(key))
    assert it.land()["landed"] == ids
    assert (it.root / "README").read_text() == "beacon\none\ntwo\n"
    assert "SSH SIGNATURE" in team.git("cat-file", "commit", "main")


def test_cards_land_on_their_own_bases_and_a_deleted_base_blames_nobody(it, team):
    first = it.submit("a")
    team.git("switch", "--quiet", "--create", "next")
    second = it.submit("b")
    team.git("switch", "--quiet", "--create", "gone")
    third = it.submit("c")
    team.git("switch", "--quiet", "next")
    team.git("branch", "--delete", "gone")
    result = it.land()
    assert (it.trailers("main"), it.trailers("next"), result["returned"]) == ([first], [second], [])
    assert "gone" in reasons(result)[third]


def test_a_card_does_not_bring_back_what_the_base_has_dropped_unless_it_is_named(it, team):
    clean = it.submit("a")
    team.commit("secret", "")
    carrier = it.submit("b")
    team.git("reset", "--quiet", "--hard", "HEAD^")
    result = it.land()
    assert (result["landed"], result["returned"]) == ([clean], []) and "has dropped" in reasons(result)[carrier]
    assert not (it.root / "secret").exists()
    assert it.land(carrier, clean)["warnings"] == [f"#{clean} has landed already"]
    assert it.trailers() == [clean, carrier]


def test_a_seats_spent_branch_is_deleted_and_its_card_under_way_is_warned_of_a_conflict(it, team):
    (it.root / ".git/worktrees/work" / SEAT_MARK).touch()
    first, second, third = (team.lead.add()["id"] for _ in range(3))
    for id, path in ((first, "a"), (second, "b")):
        it.author.claim(id)
        it.finish(id, {path: "done"})
    it.author.claim(third)
    (it.work / "a").write_text("under way")
    team.git("worktree", "add", "--quiet", str(team.folder / "look"), f"cards/{second}")
    assert it.land()["landed"] == [first, second]
    assert team.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/cards").split() == [second, third]
    assert [each["card"] for each in it.author.mail() if "conflicts with" in each["text"]] == [third]


def test_it_is_refused_to_a_worker_without_approval_and_with_an_old_git(it, team):
    it.submit("a")
    assert team.shell("land", "--json", id="author").json["error"]["id"] == "land.caller"
    it.checked()
    assert team.shell("land", "--json", id="lead").json["error"]["id"] == "land.unapproved"
    (it.home / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *" version") echo git version 2.37.1;; *) exec {program("git")} "$@";; esac\n'
    )
    (it.home / "git").chmod(0o755)
    assert "2.38" in it.run(env={"PATH": f"{it.home}:{team.env['PATH']}"}).err
    assert it.trailers() == [] and not (it.home / "runs").exists()


def test_a_watcher_lands_new_cards_notifies_once_and_stops_cleanly_in_a_check(it, team, both_transports):
    it.checked()
    told = it.home / "told"
    watcher = it.start("--watch", "--notify", f"cat >> {shlex.quote(str(told))}", start_new_session=True)
    assert any(b"watching" in line for line in watcher.stdout)
    assert it.run("--json").json["error"]["id"] == "land.running"
    first = it.submit("a")
    eventually(lambda: it.card(first)["landed"])
    blocked = team.lead.add("Undecided")["id"]
    it.author.claim(blocked)
    it.author.block(blocked, kind="decision", note="which one?")
    eventually(lambda: told.exists() and "which one?" in told.read_text())
    it.during_next_check("sleep 60")
    second = it.submit("b")
    eventually((it.home / "doing").exists)
    os.killpg(watcher.pid, signal.SIGINT)
    assert watcher.wait() == 0, watcher.stderr.read()
    assert it.trailers() == [first] and it.card(second)["lane"] == "done"
    *rows, end = map(json.loads, told.read_text().splitlines())
    assert [each["row"]["card"] for each in rows] == [blocked]
    assert (end["event"], end["result"]["landed"]) == ("end", [first])


def test_under_nohup_a_watcher_outlives_its_terminal(it, team, both_transports):
    watcher = team.spawn(["nohup", TEAM, "land", "--watch"], "owner", start_new_session=True)
    assert any(b"watching" in line for line in watcher.stdout)
    os.killpg(watcher.pid, signal.SIGHUP)
    card = it.submit("a")
    eventually(lambda: it.card(card)["landed"])
    assert watcher.poll() is None


def test_a_watcher_does_not_run_a_check_that_has_changed_since_it_was_approved(it, team):
    it.checked()
    watcher = it.start("--watch")
    assert any(b"watching" in line for line in watcher.stdout)
    team.configure(tasks={"verify": 'touch "$HOME/ran"'})
    it.submit("a")
    assert any(b"tasks.verify is new or changed" in line for line in watcher.stdout)
    assert not (it.home / "ran").exists()
